package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

// One workflow cannot keep a large fleet busy. It may have only 2,000 activities pending, their heartbeats
// all wait for its lock, and it must let them all end before it continues as new. So it hands batches to children, in bundles.
const (
	// maxUnbundledSlots is the most slots for which a target workflow schedules the batches itself.
	maxUnbundledSlots = 64
	// bundlesPerRound bundles hold a batch for every slot.
	bundlesPerRound = 8
	maxBundle       = 500
	// heartbeatsPerTimeout, with a timeout that grows as batches do, holds a target to 100 heartbeats a second.
	heartbeatsPerTimeout = 10

	// A bundle fills its parent's history as much as bundleWeight batches would, and one more for each batchesPerWeight that it holds.
	bundleWeight     = 2
	batchesPerWeight = 100

	bundlesChange = "bundles"
	// takenSignal carries the number of a bundle that has half its results. The workers have
	// then taken its batches, so the parent may schedule others without waiting for a slow point.
	takenSignal = "taken"
)

// bundleWorkflow evaluates each of a bundle's ranges once. Its parent schedules what is left of them.
func bundleWorkflow(ctx workflow.Context, bundle payload.Bundle) ([]payload.Attempt, error) {
	batch := bundle.Batch
	bundle.HeartbeatTimeout = max(bundle.HeartbeatTimeout, batch.Limit)
	batch.HeartbeatInterval = batch.Limit / heartbeatsPerTimeout
	batches := onQueue(ctx, bundle.Queue, bundle.Options, workerLost)

	var failure error
	attempts, selector := make([]payload.Attempt, len(bundle.Ranges)), workflow.NewSelector(ctx)
	for i, r := range bundle.Ranges {
		selector.AddFuture(evaluate(batches, batch, r), func(result workflow.Future) {
			attempts[i], failure = attemptOf(ctx, result)
		})
		batch.CountSlots = false
	}
	for done := 0; done < len(attempts) && failure == nil; done++ {
		if done == len(attempts)/2+1 && ctx.Err() == nil {
			parent := workflow.GetInfo(ctx).ParentWorkflowExecution
			workflow.SignalExternalWorkflow(ctx, parent.ID, parent.RunID, takenSignal, bundle.Number)
		}
		selector.Select(ctx)
	}
	return attempts, cmp.Or(failure, ctx.Err())
}

// chooseBundling asks for the version only with many slots, so that the histories of other runs are as they always were.
func (w *window) chooseBundling(ctx workflow.Context) {
	w.bundling = w.Slots > maxUnbundledSlots &&
		workflow.GetVersion(ctx, bundlesChange, workflow.DefaultVersion, 1) != workflow.DefaultVersion
}

func (w *window) bundleSize() int { return min(w.Slots/bundlesPerRound, maxBundle) }

func (w *window) scheduleBundle(ctx workflow.Context) {
	if w.untaken == nil {
		w.untaken = map[int]int{}
		w.selector.AddReceive(workflow.GetSignalChannel(ctx, takenSignal), func(c workflow.ReceiveChannel, _ bool) {
			var number int
			c.Receive(ctx, &number)
			w.markTaken(number)
		})
	}
	bundle := payload.Bundle{Options: w.options, Queue: w.queue, Number: w.scheduled, Batch: w.nextBatch(ctx)}
	for len(bundle.Ranges) < w.bundleSize() && len(w.Unscheduled) > 0 {
		bundle.Ranges = append(bundle.Ranges, w.take())
	}
	w.untaken[bundle.Number] = len(bundle.Ranges)
	w.inFlight += len(bundle.Ranges)
	w.pending++
	w.scheduled += bundleWeight + len(bundle.Ranges)/batchesPerWeight

	options := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		TaskQueue: workflow.GetInfo(ctx).TaskQueueName, WaitForCancellation: true,
	})
	w.selector.AddFuture(workflow.ExecuteChildWorkflow(options, payload.BundleWorkflow, bundle), func(result workflow.Future) {
		w.pending--
		w.markTaken(bundle.Number)
		var attempts []payload.Attempt
		if err := result.Get(ctx, &attempts); ctx.Err() == nil {
			w.err = err
		}
		for i, attempt := range attempts {
			w.recordAttempt(bundle.Ranges[i], attempt)
		}
	})
}

func (w *window) markTaken(bundle int) {
	w.inFlight -= w.untaken[bundle]
	delete(w.untaken, bundle)
}
