package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// inspectedChildren bounds the bundles of each target that are searched for faults. A fault keeps the oldest open.
const inspectedChildren = 2

// Ping says why this client could not use its namespace, if it could not.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: c.Endpoint.options.Namespace})
	return err
}

// Health is what the server knows of a run. Asking needs no worker.
type Health struct {
	// Ending is nil while the workflow is open.
	Ending *store.Ending
	// Faults holds the errors of activities that are being retried, each once.
	Faults []string
}

// Inspect describes a run's workflow, and records its ending if it has closed.
// The error may be [ErrNoWorkflow].
func (c *Client) Inspect(ctx context.Context, sw *store.Sweep, run store.Run) (health Health, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	parent, ending, err := c.describe(ctx, sw, run)
	if err != nil || ending != nil {
		return Health{Ending: ending}, err
	}
	health.Faults = c.faultsOf(ctx, parent, len(sw.Targets))
	slices.Sort(health.Faults)
	health.Faults = slices.Compact(health.Faults)
	return health, nil
}

// HasEnded is [Client.Inspect] without the faults, which take a request for each target.
func (c *Client) HasEnded(ctx context.Context, sw *store.Sweep, run store.Run) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, ending, err := c.describe(ctx, sw, run)
	return ending != nil, err
}

type description = workflowservice.DescribeWorkflowExecutionResponse

func (c *Client) describe(ctx context.Context, sw *store.Sweep, run store.Run) (*description, *store.Ending, error) {
	parent, err := c.DescribeWorkflowExecution(ctx, RefOf(sw, run).WorkflowID(), run.Execution)
	if err != nil {
		return nil, nil, asNoWorkflow(err)
	}
	if parent.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		ending, err := c.recordEnding(ctx, sw, run)
		return parent, &ending, err
	}
	overdue := !run.Deadline.IsZero() && time.Now().After(run.Deadline)
	if overdue && !run.Private && !hasWorkers(ctx, sw, run) {
		ending, err := c.Halt(ctx, sw, run, payload.OutOfTime) // its timer needs a worker
		return parent, &ending, err
	}
	return parent, nil, nil
}

// faultsOf returns the errors of the activities that a workflow and its oldest children are retrying.
func (c *Client) faultsOf(ctx context.Context, parent *description, maxChildren int) (faults []string) {
	for _, activity := range parent.GetPendingActivities() {
		if failure := activity.GetLastFailure(); failure.GetApplicationFailureInfo() != nil {
			faults = append(faults, failure.GetMessage())
		}
	}
	children := parent.GetPendingChildren()
	slices.SortFunc(children, func(a, b *workflow.PendingChildExecutionInfo) int {
		return cmp.Compare(a.GetInitiatedId(), b.GetInitiatedId())
	})
	for _, child := range children[:min(len(children), maxChildren)] {
		described, _ := c.DescribeWorkflowExecution(ctx, child.GetWorkflowId(), "") // it may not have begun
		faults = append(faults, c.faultsOf(ctx, described, inspectedChildren)...)
	}
	return faults
}
