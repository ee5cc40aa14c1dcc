package workflows

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

func newFleetDouble(each time.Duration, points int) *activitiesDouble {
	d := newDouble(each, points)
	d.slots = 200
	return d
}

func TestBundlesEvaluateEachPointOnceAndSlowTheHeartbeats(t *testing.T) {
	d := newFleetDouble(time.Second, 3000)
	d.cost = func(point int) time.Duration {
		if point%500 == 0 {
			return time.Minute // which cuts its batch short
		}
		return time.Second
	}
	d.fail = func(_ int, batch payload.Batch, _ int32) error {
		if batch.From <= 1234 && 1234 < batch.To && batch.Losses == 0 {
			return temporal.NewHeartbeatTimeoutError()
		}
		return nil
	}
	d.wantEachPointOnce(t, d.runSweep(false))
	if !slices.ContainsFunc(d.batches, func(b payload.Batch) bool { return b.Losses == 1 }) {
		t.Error("the lost batch was not split")
	}
	if last := d.batches[len(d.batches)-1]; last.HeartbeatInterval != 2*time.Second {
		t.Errorf("200 slots heartbeat every %v, which is not 100 a second", last.HeartbeatInterval)
	}
}

func TestAPermanentFaultInABundleEndsTheRun(t *testing.T) {
	d := newFleetDouble(time.Second, 500)
	d.fail = func(_ int, batch payload.Batch, _ int32) error {
		if batch.HeartbeatInterval > 0 {
			return temporal.NewApplicationError("the store is read-only", payload.PermanentFault)
		}
		return nil
	}
	if err := d.runSweep(false); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}

func TestSlowPointsInEveryBundleDoNotCloseTheWindow(t *testing.T) {
	const slots, points = 80, 400
	d := newDouble(10*time.Second, points)
	env := d.environment()
	// Each bundle's first batch waits until the list's last has begun.
	lastBegun := make(chan struct{})
	env.RegisterActivityWithOptions(func(ctx context.Context, batch payload.Batch) (payload.Stored, error) {
		switch {
		case batch.To == points:
			close(lastBegun)
		case batch.From%(slots/bundlesPerRound) == 0:
			<-lastBegun
		}
		batch.CountSlots = false
		return d.evaluate(ctx, batch)
	}, activity.RegisterOptions{Name: payload.EvaluateActivity, DisableAlreadyRegisteredCheck: true})
	planned, _ := d.plan(t.Context(), payload.Plan{})
	planned.Slots = slots
	cursor := &payload.Cursor{Planned: planned, Unscheduled: []payload.Range{{To: points}}, BatchPoints: 1}
	env.ExecuteWorkflow(payload.TargetWorkflow, payload.Work{Ref: d.sweep().Ref, Cursor: cursor})
	d.wantEachPointOnce(t, env.GetWorkflowError())
}
