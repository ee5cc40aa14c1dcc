package measured

import (
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// runtimeOf returns nil for an API that no runtime describes.
func runtimeOf(api gpu.API) *device.Runtime {
	if api.Runtime == "" {
		return nil
	}
	runtime, err := device.LoadRuntime(api.Runtime)
	if err != nil {
		panic(err) // it is embedded
	}
	return runtime
}

// imposeGeometry collapses the axes that the API's runtime decides, so that the device runs the program that the simulator does under it.
func (b *Backend) imposeGeometry(api gpu.API) {
	if b.runtime = runtimeOf(api); b.runtime == nil {
		return
	}
	imposed, caveat := workload.GeometryUnder(b.runtime, b.workload)
	if imposed != nil {
		b.imposed, b.description.Collapsed = imposed, imposed.Names()
		b.description.Caveats = append(b.description.Caveats, caveat)
	}
}

// instance is unsupported if all that it lacks is the shared memory that the GPU has, and the API does not offer.
func (b *Backend) instance(config sweep.Config, checked bool) (*workload.Instance, error) {
	on := b.pool.device(checked)
	if b.runtime == nil || b.runtime.Cooperation {
		return b.workload.Instance(config, on)
	}
	alone := on
	alone.Cooperation = false
	in, err := b.workload.Instance(config, alone)
	if err == nil {
		return in, nil
	}
	if _, otherErr := b.workload.Instance(config, on); otherErr != nil {
		return nil, otherErr
	}
	return nil, fail.Errorf(sweep.StatusUnsupported, "%v", err)
}
