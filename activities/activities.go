// Package activities does the work that workflows schedule: planning a target,
// evaluating a batch, confirming leaders and finishing a sweep. It is glue
// between the back ends and the store, and every activity is safe to repeat.
//
// Activities are registered for one run of one sweep, on that run's task
// queues, so no payload can turn them to another store, sweep or target.
//
// A point that fails is a row. Anything else that fails is an error, which
// Temporal retries.
package activities

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// heartbeatInterval is short, since a heartbeat is also how an activity learns of a pause.
const heartbeatInterval = time.Second

// Register adds the activities that need only the store to a worker. It is for package worker:
// other programs get these activities by calling its Serve.
func Register(registry worker.ActivityRegistry, queue job.Queue) {
	a := storeActivities{queue}
	register(registry, queue, payload.PlanActivity, a.plan)
	register(registry, queue, payload.FinishActivity, a.finish)
	register(registry, queue, payload.NotifyActivity, a.notify)
}

// A Target holds what a target's activities keep between calls. They can all go on with a new one.
type Target struct {
	*evaluator
	proposer func(context.Context, payload.Proposal) (payload.List, error)
}

// NewTarget fails unless the sweep is bound to the target's back end.
func NewTarget(queue job.Queue, target *job.Target) (*Target, error) {
	e := newEvaluator(queue, target)
	if bound, here := e.binding.Fingerprint, e.device.Fingerprint; here != bound {
		return nil, fmt.Errorf("%s is bound to fingerprint %s, but this worker's is %s", e.binding.Target, bound, here)
	}
	shareControl(e.Backend, e.Sweep, e.binding.Target)
	return &Target{e, proposer(e.Sweep, target)}, nil
}

func (t *Target) propose(ctx context.Context, proposal payload.Proposal) (payload.List, error) {
	return t.proposer(ctx, proposal)
}

// A Lender calls use with a target, whose back end stays open meanwhile.
type Lender func(ctx context.Context, use func(*Target) error) error

// RegisterTarget is [Register] for the activities of a target's task queue.
func RegisterTarget(registry worker.ActivityRegistry, queue job.Queue, lend Lender) {
	register(registry, queue, payload.EvaluateActivity, borrowing(lend, (*Target).evaluate))
	register(registry, queue, payload.ConfirmActivity, borrowing(lend, (*Target).confirm))
	register(registry, queue, payload.ProposeActivity, borrowing(lend, (*Target).propose))
}

func borrowing[In, Out any](lend Lender, do func(*Target, context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		err = lend(ctx, func(t *Target) (err error) {
			out, err = do(t, ctx, in)
			return err
		})
		return out, err
	}
}

// none is the input or result of an activity that has none.
type none = *struct{}

// register gives an activity its heartbeat, and marks the errors that retrying cannot fix.
func register[In, Out any](r worker.ActivityRegistry, queue job.Queue, name string, do func(context.Context, In) (Out, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, in In) (Out, error) {
		batch, _ := any(in).(payload.Batch)
		defer keepAlive(ctx, max(heartbeatInterval, batch.HeartbeatInterval), queue.Hung)()
		out, err := do(ctx, in)
		if store.FaultOf(err) == store.FaultPermanent {
			err = temporal.NewApplicationError(err.Error(), payload.PermanentFault)
		}
		return out, err
	}, activity.RegisterOptions{Name: name})
}

// keepAlive heartbeats on a timer, since one point or the wait for a slot may be long.
func keepAlive(ctx context.Context, interval time.Duration, hung func() bool) (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				if !hung() {
					activity.RecordHeartbeat(ctx)
				}
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		beating.Wait()
	}
}

// permanentf reports a request that can never succeed.
func permanentf(format string, args ...any) error {
	return temporal.NewNonRetryableApplicationError(fmt.Sprintf(format, args...), "Permanent", nil)
}
