// Package workflows schedules a sweep on Temporal: a workflow for the sweep, a
// child for each target, and a window of batch activities in each child.
// In a large fleet, that child hands its batches to children of its own.
//
// The code here is deterministic and does no I/O. It knows activities by name
// alone, and holds nothing that the store could not tell it again.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

// Register adds the workflows to a worker or a replayer. A change to them must still replay the recorded histories.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(sweepWorkflow, workflow.RegisterOptions{Name: payload.SweepWorkflow})
	registry.RegisterWorkflowWithOptions(targetWorkflow, workflow.RegisterOptions{Name: payload.TargetWorkflow})
	registry.RegisterWorkflowWithOptions(bundleWorkflow, workflow.RegisterOptions{Name: payload.BundleWorkflow})
}

// onQueue returns a context whose activities go to the task queue. A fault is
// retried for as long as it lasts, unless its type is among final.
func onQueue(ctx workflow.Context, queue string, options payload.Options, final ...string) workflow.Context {
	if options.Attended {
		final = append(final, payload.PermanentFault)
	}
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue,
		// Heartbeats find a dead worker, so this need only be longer than any point.
		StartToCloseTimeout: 30 * 24 * time.Hour,
		HeartbeatTimeout:    options.HeartbeatTimeout,
		// Once a stopped workflow has closed, no more rows arrive.
		WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval:        500 * time.Millisecond,
			BackoffCoefficient:     2,
			MaximumInterval:        10 * time.Second,
			NonRetryableErrorTypes: final,
		},
	})
}
