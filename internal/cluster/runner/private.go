package runner

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/warpsweep/warpsweep/internal/cluster/embedded"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/store"
)

// runPrivate evaluates the targets that this machine has, on an embedded server.
func (r *Runner) runPrivate(ctx context.Context, lock *store.Lock, sw *store.Sweep, targets *Targets) (Result, error) {
	if r.Detach {
		return r.detach(ctx, lock, sw)
	}
	if err := lock.SetSweep(sw); err != nil {
		return Result{}, err
	}
	ctx, stopWatching := lock.Watch(ctx)
	defer stopWatching()
	ending, evaluated, err := r.evaluate(ctx, lock, sw, targets)
	if cause := context.Cause(ctx); errors.Is(cause, store.ErrDeleted) {
		return Result{}, cause
	}
	if err != nil {
		ending = store.Ending{State: store.StateStopped, Reason: err.Error(), Fault: ctx.Err() == nil}
	}
	if ending.Fault && targets.unavailable != nil {
		ending.Reason += "\n" + targets.unavailable.Error()
	}
	result, err := resultOf(ctx, sw, ending)
	result.Evaluated = max(evaluated, 0)
	return result, err
}

// evaluate also returns how many points it evaluated.
func (r *Runner) evaluate(ctx context.Context, lock *store.Lock, sw *store.Sweep, targets *Targets) (store.Ending, int, error) {
	before, kept, err := r.announce(ctx, sw)
	if err != nil {
		return store.Ending{}, 0, err
	}
	keys, _ := lock.IssueKeys(ctx) // recording the run reports a store that cannot be written
	server, err := embedded.Start(sw.Store().LocalDir(), keys)
	if err != nil {
		return store.Ending{}, 0, err
	}
	// The server's database holds no results, so a failure to close it loses nothing.
	defer func() { _ = server.Stop() }()
	meter := r.startMeter(ctx, sw, kept, before.Points)
	defer meter.Close()
	watch := newRecheckWatch(ctx, sw, before, r.Request.RetryFailed)
	stopWatching := watch.start(ctx, meter.Println, func(rows int) { meter.Add(-rows, 0) })
	defer stopWatching()

	var count atomic.Int64
	ending, err := r.Work(ctx, job.Job{
		Endpoint: server.Endpoint(), Sweep: sw, Backends: targets.backends, Set: targets.set, Request: r.Request,
		Progress: func(evaluated, reused int) {
			count.Add(int64(evaluated))
			meter.Add(evaluated, reused)
		},
		Warn: func(err error) { meter.Println(fmt.Sprintf("%s: %v; trying again", sw.Spec.Name, err)) },
	})
	if logged := server.LastError(); err != nil && ctx.Err() == nil && logged != nil {
		err = fmt.Errorf("%w\nThe embedded Temporal server last logged: %w", err, logged)
	}
	return ending, int(count.Load()), err
}
