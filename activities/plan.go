package activities

import (
	"context"
	"errors"
	"time"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// A target's first worker may bind it at once, or hours later.
const (
	minPoll = 50 * time.Millisecond
	maxPoll = 2 * time.Second
)

// storeActivities are the activities of a run that need no back end.
type storeActivities struct{ job.Queue }

// plan stores the list of the points that a target has still to evaluate.
func (a storeActivities) plan(ctx context.Context, plan payload.Plan) (planned payload.Planned, err error) {
	if plan.Target < 0 || plan.Target >= len(a.Sweep.Targets) {
		return planned, permanentf("sweep %s has no target %d", a.Sweep.ID, plan.Target)
	}
	sw, err := a.onceBound(ctx, plan.Target)
	if err != nil {
		return planned, err
	}
	sw, retryFailed, err := onceRechecked(ctx, sw, plan.Target)
	if err != nil {
		return planned, err
	}
	binding := sw.Targets[plan.Target]
	points, err := sw.Remaining(ctx, binding.Target)
	if err != nil {
		return planned, err
	}
	if plan.RetryFailed || retryFailed {
		failed, err := sw.Failed(ctx, binding.Target)
		if err != nil {
			return planned, err
		}
		points = append(failed, points...)
		if planned.List.Round, err = sw.NextRound(ctx, binding.Target); err != nil {
			return planned, err
		}
	}
	planned.Fingerprint = binding.Fingerprint
	planned.Slots, planned.Workers = a.SlotCount(ctx, plan.Target)
	planned.List.Points = len(points)
	if len(points) == 0 {
		planned.Settled, err = isSettled(ctx, sw, binding.Target)
		return planned, err
	}
	planned.List.ID, err = sw.PutList(ctx, points)
	return planned, err
}

// onceBound returns the sweep when a worker has bound the target.
func (a storeActivities) onceBound(ctx context.Context, target int) (sw *store.Sweep, err error) {
	err = poll(ctx, func() (bool, error) {
		sw, err = a.Sweep.Current(ctx)
		return err == nil && sw.Targets[target].Bound(), err
	})
	return sw, err
}

// poll waits for something that a worker records in the store.
func poll(ctx context.Context, isDone func() (bool, error)) error {
	for pause := minPoll; ; pause = min(pause*5/4, maxPoll) {
		if done, err := isDone(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// isSettled reports whether a target with no points left also has no search step to take and no leader to confirm.
func isSettled(ctx context.Context, sw *store.Sweep, target string) (bool, error) {
	if sw.Spec.Searches(target) {
		steps, err := sw.Steps(ctx, target, nil)
		if err != nil || len(steps) == 0 || steps[len(steps)-1].Status.Ended == "" {
			return false, err
		}
	}
	return leadersSettled(ctx, sw, target)
}

// finish writes the sweep's results file, or else says which targets have gaps.
func (a storeActivities) finish(ctx context.Context, _ none) (coverage payload.Coverage, err error) {
	sw, err := a.Sweep.Current(ctx)
	if err != nil {
		return coverage, err
	}
	progress, err := sw.Finish(ctx)
	for i, tally := range progress.Targets {
		if tally.Done < tally.Points {
			coverage.Gaps = append(coverage.Gaps, i)
		}
	}
	if errors.Is(err, store.ErrIncomplete) && len(coverage.Gaps) > 0 {
		return coverage, nil
	}
	return coverage, err
}

// notify calls the webhook that the store names.
func (a storeActivities) notify(ctx context.Context, ending payload.Ending) (none, error) {
	return nil, cluster.Notify(ctx, a.Sweep, cluster.EndingOf(ending))
}
