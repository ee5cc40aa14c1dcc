package workflows

import (
	"errors"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

// targetWorkflow evaluates one target's remaining points, and then confirms its best ones.
func targetWorkflow(ctx workflow.Context, work payload.Work) (err error) {
	if work.Cursor == nil {
		if work.Cursor, err = plan(ctx, work); err != nil {
			return err
		}
	}
	queue := work.TargetQueue(work.Target.Position, work.Cursor.Fingerprint)
	steps, batches := onQueue(ctx, queue, work.Options), onQueue(ctx, queue, work.Options, workerLost)
	if work.Cursor.Settled {
		return nil // so a target that is done needs no worker
	}
	w := window{Cursor: work.Cursor, queue: queue, options: work.Options, selector: workflow.NewSelector(ctx)}
	for more := true; more; {
		err := w.evaluateList(batches)
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == payload.ListLost {
			work.Cursor = nil // planning stores a list again
			return workflow.NewContinueAsNewError(ctx, payload.TargetWorkflow, work)
		}
		if err != nil {
			return err
		}
		if w.historyIsFull() {
			return workflow.NewContinueAsNewError(ctx, payload.TargetWorkflow, work)
		}
		if !work.Target.Searched {
			break
		}
		if more, err = w.nextStep(steps); err != nil {
			return err
		}
	}
	return workflow.ExecuteActivity(steps, payload.ConfirmActivity).Get(ctx, nil)
}

// nextStep moves the cursor to the list that the search proposes, unless it has ended.
func (w *window) nextStep(ctx workflow.Context) (more bool, err error) {
	var list payload.List
	w.scheduled++
	err = workflow.ExecuteActivity(ctx, payload.ProposeActivity, payload.Proposal{Busy: w.Busy}).Get(ctx, &list)
	if err != nil || list.Points == 0 {
		return false, err
	}
	w.List, w.Unscheduled, w.Busy = list, []payload.Range{{To: list.Points}}, 0
	return true, nil
}

// plan returns a cursor at the start of the target's list. It waits until the target is bound.
func plan(ctx workflow.Context, work payload.Work) (*payload.Cursor, error) {
	cursor := &payload.Cursor{BatchPoints: firstBatchPoints}
	request := payload.Plan{Target: work.Target.Position, RetryFailed: work.RetryFailed}
	ctx = onQueue(ctx, work.Queue(), work.Options)
	if err := workflow.ExecuteActivity(ctx, payload.PlanActivity, request).Get(ctx, &cursor.Planned); err != nil {
		return nil, err
	}
	isolated := min(work.IsolateFirst, cursor.List.Points)
	for i := range isolated {
		cursor.Unscheduled = append(cursor.Unscheduled, payload.Range{From: i, To: i + 1, Losses: lossesBeforeIsolation})
	}
	if rest := (payload.Range{From: isolated, To: cursor.List.Points}); rest.Len() > 0 {
		cursor.Unscheduled = append(cursor.Unscheduled, rest)
	}
	return cursor, nil
}
