package registry

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/devicelock"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/memo"
)

// devices holds the open pools of the targets that are real devices, for all sweeps to share.
type devices struct {
	pools   memo.Cache[string, *measured.DevicePool]
	haveCPU atomic.Bool
}

func (d *devices) open(target string) (*measured.DevicePool, error) {
	api, name, _ := measured.Lookup(target)
	if api.Remote != nil { // whose devices come and go, so that a name may pick another each time
		info, err := measured.Find(context.Background(), api, name)
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", target, err)
		}
		d.haveCPU.CompareAndSwap(false, info.IsCPU)
		return d.pools.Value(api.Name+"/"+info.Address, func() *measured.DevicePool { return measured.OpenRemote(api, *info) }), nil
	}
	return d.pools.Get(context.Background(), target, func() (*measured.DevicePool, error) {
		pool, err := measured.OpenDevices(context.Background(), api, name)
		if err != nil {
			return nil, fmt.Errorf("target %s: %w", target, err)
		}
		if pool.Info().IsCPU {
			d.haveCPU.Store(true)
		}
		return pool, nil
	})
}

func (d *devices) close() { d.pools.Drain((*measured.DevicePool).Close) }

func openDevice(s *Set, r request) (backend.Backend, error) {
	api, name, _ := measured.Lookup(r.target)
	w, err := s.workload(r)
	if err != nil {
		return nil, err
	}
	if r.preview {
		var device *gpu.Info
		// If the device that decides is not here, nothing is collapsed.
		if api.RegisterCap == gpu.ByDevice && measured.Sets(r.spec, "reg_cap") {
			device, _ = measured.Find(context.Background(), api, name)
		}
		return measured.Preview(api, device, w.Workload, r.spec), nil
	}
	pool, err := s.devices.open(r.target)
	if err != nil {
		return nil, err
	}
	opened, err := measured.Open(pool, w.Workload, r.spec, &s.compilers)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// spareCPU keeps the simulator off the cores while they are measured, if one of these devices is the CPU.
func (d *devices) spareCPU(ctx context.Context) (release func(), err error) {
	if !d.haveCPU.Load() {
		return func() {}, nil
	}
	return devicelock.CPU.Share(ctx)
}
