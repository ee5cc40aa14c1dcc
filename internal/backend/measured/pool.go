package measured

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/devicelock"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// Each child on a CPU holds a copy of the data, and each that compiles for a GPU may hold a context on it.
const (
	maxCPURunners = 4
	maxCompilers  = 8
)

// A DevicePool is one or more identical devices, with the children that drive them. It is safe for concurrent use.
//
// A GPU has one runner, which measures while other children compile. A CPU would be disturbed by
// those, so it has several runners that compile side by side, and wait while one measures.
type DevicePool struct {
	api      gpu.API
	info     gpu.Info
	runners  []*runner
	free     chan *runner
	compiler *runner        // nil on a CPU
	remote   *remoteRunners // takes the place of those three, if the API is remote
	slots    int
	launches atomic.Int64
}

// A runner is the child that has one device open, or the children that only compile for it.
type runner struct {
	children children
	deviceID deviceID
	lock     devicelock.Lock
}

// children is a child.Pool, or what stands in for one with a remote device.
type children interface {
	Call(ctx context.Context, r *request, timeout time.Duration) (*reply, error)
	Renew()
	Close()
}

// OpenDevices opens the devices that a name picks. Its error gives the remedy.
func OpenDevices(ctx context.Context, api gpu.API, deviceName string) (pool *DevicePool, err error) {
	if api.Remote != nil {
		info, err := Find(ctx, api, deviceName)
		if err != nil {
			return nil, err
		}
		return OpenRemote(api, *info), nil
	}
	first := role.NewPool(1)
	defer func() {
		if err != nil {
			first.Close()
		}
	}()
	infos, err := list(ctx, first, api)
	if err != nil {
		return nil, err
	}
	chosen, err := gpu.Choose(infos, deviceName)
	if err != nil {
		return nil, err
	}
	pool = newDevicePool(api, infos, chosen)
	pool.runners[0].children = first // which has the library loaded
	if _, err := pool.runners[0].call(ctx, request{Step: stepOpen}, driverTimeout); err != nil {
		return nil, fmt.Errorf("opening %s: %w", pool.info.Name, err)
	}
	return pool, nil
}

func newDevicePool(api gpu.API, infos []gpu.Info, chosen []int) *DevicePool {
	p, cores := &DevicePool{api: api, info: infos[chosen[0]]}, runtime.GOMAXPROCS(0)
	at := func(index, children int) *runner {
		return &runner{role.NewPool(children), deviceID{api.Name, index, p.info.Identity()}, lockOf(infos[index])}
	}
	if p.info.IsCPU {
		chosen = slices.Repeat(chosen[:1], min(cores, maxCPURunners))
	} else {
		p.slots = min(max(cores-1, 1), maxCompilers*len(chosen))
		p.compiler = at(chosen[0], p.slots)
	}
	p.slots, p.free = p.slots+len(chosen), make(chan *runner, len(chosen))
	for _, index := range chosen {
		s := at(index, 1)
		p.runners = append(p.runners, s)
		p.free <- s
	}
	return p
}

// Info describes the devices.
func (p *DevicePool) Info() gpu.Info { return p.info }

// Close returns when every child has gone.
func (p *DevicePool) Close() {
	for _, s := range p.runners {
		s.children.Close()
	}
	if p.compiler != nil {
		p.compiler.children.Close()
	}
	if p.remote != nil {
		p.remote.close()
	}
}

// Time measures a launch, and leaves its output unchecked. It takes
// arrays that start as zeros for ones that the kernel never reads. As with a back
// end, a launch that fails is an outcome, and an error is the machine's.
func (p *DevicePool) Time(ctx context.Context, launch *kernel.Launch, registerCap int, measure sweep.Measure) (sweep.Outcome, error) {
	args := launch.Arguments(fmt.Sprint("launch ", p.launches.Add(1)))
	j, err := p.newJob(&workload.Instance{Launch: launch, RegisterCap: registerCap, Grid: launch.Grid, Block: launch.Block, Args: args})
	if err != nil {
		return outcomeOf(err)
	}
	err = p.runWithRetry(ctx, j, measure)
	return j.outcome(err)
}

// suspects holds the first failure of each job whose device did not come back for the second try. It outlasts a pool, as a page does.
var suspects sync.Map

type suspect struct{ device, title, source string }

// runWithRetry runs a job. One that crashes, hangs or does damage may have been harmed
// by another, so it is run again, alone and in a new child, and that decides.
func (p *DevicePool) runWithRetry(ctx context.Context, j *job, measure sweep.Measure) error {
	key := suspect{p.info.Address, j.title, j.Source.Text}
	stored, _ := suspects.LoadAndDelete(key)
	first, _ := stored.(*fail.Error)
	if first == nil {
		err := p.run(ctx, &session{jobs: []*job{j}, measure: measure})
		if first = fail.As(err); first == nil || !first.NeedsRestart {
			return err
		}
	}
	j.result = result{}
	if err := p.run(ctx, &session{jobs: []*job{j}, measure: measure, alone: true}); err != nil {
		if errors.Is(err, gpu.ErrAbsent) { // starting afresh, it could take down every device that joins
			suspects.Store(key, first)
		}
		return err
	}
	backend.AddNote(&j.measured, "a first try failed, and a second, alone, did not: "+first.Reason)
	return nil
}

// call returns a *fail.Error that the child reports, along with its reply.
func (s *runner) call(ctx context.Context, r request, timeout time.Duration) (*reply, error) {
	r.Open, r.Timeout = s.deviceID, timeout
	answer, err := s.children.Call(ctx, &r, timeout)
	switch {
	case err != nil:
		return &reply{}, err
	case answer.MachineError != "":
		return answer, errors.New(answer.MachineError)
	case answer.Failure != nil:
		return answer, answer.Failure
	}
	return answer, nil
}
