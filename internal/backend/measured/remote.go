package measured

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/devicelock"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// remoteSlots is how many remote devices one sweep can keep busy. It cannot follow their number, since they come and go.
	remoteSlots = 8
	// maxDepartures is how many devices may leave during one session before that is reported.
	maxDepartures = 8
	// remoteKeptBytes is small, since a phone ends a page that holds much.
	remoteKeptBytes = 128 << 20
)

// OpenRemote returns a pool of all the devices of a remote API that are identical to one, now or later.
func OpenRemote(api gpu.API, info gpu.Info) *DevicePool {
	return &DevicePool{api: api, info: info, slots: remoteSlots, remote: &remoteRunners{api: api, info: info, known: map[gpu.Link]*remoteChild{}}}
}

// remoteRunners gives each session whichever device is idle.
type remoteRunners struct {
	api  gpu.API
	info gpu.Info

	mu    sync.Mutex
	known map[gpu.Link]*remoteChild
}

// run starts again on another device if one leaves, so that no point is blamed for that.
func (r *remoteRunners) run(ctx context.Context, s *session) (err error) {
	for range maxDepartures {
		if err = r.runOnce(ctx, s); !errors.Is(err, gpu.ErrGone) {
			return err
		}
		for _, j := range s.jobs {
			j.result = result{outputs: j.outputs} // which a second try would not fetch again
		}
	}
	return fmt.Errorf("%s left %d times during one point: %w", r.info.Name, maxDepartures, err)
}

func (r *remoteRunners) runOnce(ctx context.Context, s *session) error {
	link, err := r.api.Remote.Take(ctx, r.info)
	if err != nil {
		return err
	}
	defer link.Release()
	s.runner = &runner{children: r.childOn(link), lock: lockOf(r.info)}
	if machine := link.Machine(); machine != "" {
		s.runner.lock = devicelock.Labelled(machine)
	}
	if s.alone {
		s.runner.children.Renew()
	}
	j := s.jobs[0]
	title := cmp.Or(j.title, j.Source.Name)
	link.Announce(title, "")
	err = withLock(ctx, s.runner.lock.Hold, s.check, s.sample)
	link.Announce(title, j.summary(err))
	return err
}

// summary takes the error that the job's run ended with, if any.
func (j *job) summary(runErr error) string {
	switch failure := fail.As(runErr); {
	case failure != nil:
		return string(failure.Status)
	case runErr != nil:
		return "interrupted"
	case j.measured.TimeUS == nil:
		return "checked"
	}
	return fmt.Sprintf("%.1f µs", *j.measured.TimeUS)
}

func (r *remoteRunners) childOn(link gpu.Link) *remoteChild {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.known, func(other gpu.Link, _ *remoteChild) bool { return isGone(other) })
	if r.known[link] == nil {
		r.known[link] = &remoteChild{link: link, info: r.info}
	}
	return r.known[link]
}

func (r *remoteRunners) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.known {
		c.Close()
	}
	clear(r.known)
}

func isGone(link gpu.Link) bool {
	select {
	case <-link.Gone():
		return true
	default:
		return false
	}
}

// A remoteChild does a child's work in this process. Dropping its link is what killing a child is.
type remoteChild struct {
	link gpu.Link
	info gpu.Info

	mu          sync.Mutex // held through a call
	server      *deviceServer
	closeDevice func()
}

// Call returns [child.ErrTimeout] only if the link still works, since a silent network is no point's fault.
func (c *remoteChild) Call(ctx context.Context, r *request, timeout time.Duration) (*reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	done := make(chan *reply, 1)
	go func() { done <- c.handle(r) }()
	// The time that data spent on a slow network is given back, while that is enough to matter.
	for left := timeout; left > timeout/16 || timeout == 0; {
		transferred := c.link.TransferTime()
		expired, stop := child.After(left)
		select {
		case answer := <-done:
			stop()
			return c.settle(answer)
		case <-ctx.Done():
			stop()
			c.link.Drop()
			return nil, ctx.Err()
		case <-expired:
			left = c.link.TransferTime() - transferred
		}
	}
	if !c.link.Answers() {
		c.link.Drop()
		return nil, gpu.ErrGone
	}
	c.link.Reset()
	return nil, child.ErrTimeout
}

func (c *remoteChild) settle(answer *reply) (*reply, error) {
	if answer.MachineError != "" && isGone(c.link) {
		return nil, &departure{answer.MachineError}
	}
	if answer.NeedsRestart() {
		c.Renew()
	}
	return answer, nil
}

// A departure is a [gpu.ErrGone] that keeps the words of its cause.
type departure struct{ cause string }

func (d *departure) Error() string { return d.cause }
func (*departure) Unwrap() error   { return gpu.ErrGone }

func (c *remoteChild) handle(r *request) (answer *reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() { // as a child's crash would, this spares the worker
		if cause := recover(); cause != nil {
			answer = &reply{Failure: &fail.Error{Status: sweep.StatusRuntimeError, Reason: fmt.Sprint("the driver crashed: ", cause), NeedsRestart: true}}
		}
	}()
	if c.server == nil {
		device, closeDevice, err := c.link.Open()
		if err != nil {
			return &reply{MachineError: err.Error()}
		}
		c.server, c.closeDevice = &deviceServer{device: device, info: c.info, arrays: newArrays(device, c.info)}, closeDevice
		c.server.arrays.budget = remoteKeptBytes
	}
	// Both sides mark the arguments that a kernel writes to, so they must not share them.
	own := *r
	own.Tasks = slices.Clone(r.Tasks)
	for i := range own.Tasks {
		own.Tasks[i].Args = slices.Clone(own.Tasks[i].Args)
	}
	return c.server.handle(&own)
}

func (c *remoteChild) Renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server != nil {
		c.closeDevice()
		c.server = nil
	}
}

// Close ends a call in progress.
func (c *remoteChild) Close() {
	if c.mu.TryLock() {
		c.mu.Unlock()
	} else {
		c.link.Drop()
	}
	c.Renew()
}

// Fingerprint is that of a back end on a remote device, which has no compiler but its own.
func Fingerprint(api gpu.API, info gpu.Info) string { return fingerprintOf(api, info) }

// titlerOf names a point by its sweep and the axes that vary, which is what fits on a phone.
func titlerOf(spec sweep.Spec) func(sweep.Config) string {
	return func(config sweep.Config) string {
		var varied sweep.Config
		for _, axis := range spec.Axes {
			if value, found := config.Lookup(axis.Name); found && len(axis.Values) > 1 {
				varied = varied.With(axis.Name, value)
			}
		}
		return spec.Name + ": " + varied.String()
	}
}
