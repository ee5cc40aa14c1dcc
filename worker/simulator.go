package worker

import (
	"context"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
)

// simulatorOf returns a [job.Target]'s Simulator. It shares the compilers and the lifetime of the run's back ends.
func (w *runWorkers) simulatorOf(opened *openBackends, position int) func(context.Context) (registry.Simulator, error) {
	set := opened.registry()
	if set == nil {
		return nil
	}
	return func(ctx context.Context) (registry.Simulator, error) {
		name := set.SimulatorOf(w.sweep.Targets[position].Target, w.sweep.Spec)
		if name == "" {
			return registry.Simulator{}, nil
		}
		spec, err := w.sweep.FrozenWithTimeout(ctx, w.run.Timeout)
		if err != nil {
			return registry.Simulator{}, err
		}
		return set.OpenSimulator(name, spec, w.allowCommands), nil
	}
}

func (o *registryOpener) registry() *registry.Set { return o.set }
