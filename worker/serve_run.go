package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// reopenPause is how often a worker looks again for a device or a compiler that it lacked.
	reopenPause = 30 * time.Second
	// joinGap spreads a fleet's first requests for a run.
	joinGap = 2 * time.Millisecond
)

// serveRun serves a run until it ends or ctx does, starting over after any fault.
func (s *server) serveRun(ctx context.Context, active store.ActiveRun) {
	fault := faultLog{log: s.log.With("id", active.Sweep), message: "cannot serve a sweep"}
	for {
		err := s.tryRun(ctx, active)
		fault.note(ctx, err)
		// The fault may be a server that the fleet has overloaded.
		if err == nil || !sleep(ctx, retryPause+jitter(s.spread(checkGap, 0))) {
			return
		}
	}
}

func (s *server) tryRun(ctx context.Context, active store.ActiveRun) error {
	sw, err := s.store.Sweep(ctx, active.Sweep)
	if err != nil {
		return err
	}
	run, err := sw.Run(ctx)
	switch {
	case err != nil:
		return err
	case run.Token == active.Token && run.Copied:
		return errors.New(run.Ending.Reason + "; `resume` starts one for this store")
	case run.Token != active.Token || run.Ending != nil:
		if ended, err := sw.HasEnded(ctx, active.Token); err != nil || !ended {
			return cmp.Or(err, fmt.Errorf("the store has no record of its run %s", active.Token))
		}
		return s.store.Deactivate(ctx, active)
	}

	s.hasHadARun.Store(true)
	s.fleet.Store(int64(run.Workers))
	sleep(ctx, jitter(s.spread(joinGap, 0))) // or every worker would bind the targets
	ctx, abort := context.WithCancelCause(ctx)
	newOpener := func() opener { return &registryOpener{set: registry.NewSet(), sweep: sw, timeout: run.Timeout} }
	w := s.newRunWorkers(sw, run, newOpener, s.metrics.countPoints, abort)
	var opening sync.WaitGroup
	defer func() {
		abort(nil)
		opening.Wait()
		if s.slots.Draining() {
			w.close(s.drainTime)
		} else {
			w.close(0)
		}
	}()

	if run.Protocol != payload.Protocol {
		return w.refuseAll(ctx, fmt.Sprintf("the run was started by a warpsweep of protocol %d, and this worker's is %d; "+
			"`resume` from the workers' version restarts it", run.Protocol, payload.Protocol))
	}
	ended, err := s.client.HasEnded(ctx, sw, run)
	switch {
	case errors.Is(err, cluster.ErrNoWorkflow):
		return w.refuseAll(ctx, fmt.Sprintf("this worker polls %s, and %v", s.client.Endpoint, err))
	case err != nil || ended:
		return err
	}
	s.metrics.sweeps.Inc()
	defer s.metrics.sweeps.Dec()
	for position := range sw.Targets {
		opening.Go(func() { s.offer(ctx, w, position) })
	}
	opening.Go(func() { w.closeUnusedBackends(ctx) })
	return w.followRun(ctx)
}

// followRun returns nil when the run has ended. A worker that is not among its schedulers learns of that from the store, and ctx ends.
func (w *runWorkers) followRun(ctx context.Context) error {
	if !w.awaitVacancy(ctx, w.ref) {
		return context.Cause(ctx)
	}
	if err := w.schedule(); err != nil {
		return err
	}
	ending, err := w.client.Await(ctx, w.sweep, w.run)
	if err == nil {
		w.log.Info("the run has ended", "state", ending.State, "reason", ending.Reason)
		w.client.RingBell(ctx, w.store)
	}
	return err
}

// closeUnusedBackends leaves them open while there are so few runs that each always has a turn.
func (w *runWorkers) closeUnusedBackends(ctx context.Context) {
	for sleep(ctx, time.Second) {
		if w.runCount() > job.Seats {
			w.backends.closeIfUnused()
		}
	}
}

// A registryOpener opens back ends from the frozen sweep.
type registryOpener struct {
	set     *registry.Set
	sweep   *store.Sweep
	timeout time.Duration
	spec    memo.Cache[struct{}, sweep.Spec]
}

func (o *registryOpener) open(ctx context.Context, position int) (backend.Backend, error) {
	spec, err := o.spec.Get(ctx, struct{}{}, func() (sweep.Spec, error) { return o.sweep.FrozenWithTimeout(ctx, o.timeout) })
	if err != nil {
		return nil, storeFault{err}
	}
	target := o.sweep.Targets[position].Target
	if targetinfo.KindOf(target) == targetinfo.Browser {
		sw, err := o.sweep.Current(ctx)
		if err != nil {
			return nil, storeFault{err}
		}
		if target, err = registry.PageFor(target, sw.Targets[position].Description); err != nil {
			return nil, err
		}
	}
	return o.set.Open(target, spec)
}

func (o *registryOpener) close() { o.set.Close() }

// A storeFault is a failure to open a back end that says nothing about this machine.
type storeFault struct{ error }

func (f storeFault) Unwrap() error { return f.error }

// refuseAll refuses every target for a while, and returns the reason as an error.
func (w *runWorkers) refuseAll(ctx context.Context, reason string) error {
	for position := range w.targets {
		w.update(func() { w.targets[position].offer = store.Offer{Refusal: reason} })
	}
	sleep(ctx, checkInterval)
	return errors.New(reason)
}

// offer serves a target once it can be opened here. Until then it says why not.
func (s *server) offer(ctx context.Context, w *runWorkers, position int) {
	if registry.RunsPrograms(w.sweep.Spec, w.sweep.Targets[position].Target) && !s.allowCommands {
		w.refuse(position, targetinfo.Description{}, "it runs a program from the store, and this worker was started without --allow-commands")
		return
	}
	for {
		pause := reopenPause
		if targetinfo.KindOf(w.sweep.Targets[position].Target) == targetinfo.Browser {
			pause = retryPause
			if !w.awaitPage(ctx, position) {
				return
			}
		}
		err := w.backends.with(ctx, position, func(evaluator backend.Backend) error {
			pause = retryPause
			return w.add(ctx, position, evaluator.Describe())
		})
		if err == nil || ctx.Err() != nil {
			return
		}
		if errors.As(err, new(storeFault)) {
			pause = checkInterval
		}
		w.refuse(position, targetinfo.Description{}, err.Error())
		if !sleep(ctx, pause) {
			return
		}
	}
}
