package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// On a cluster, a dead worker's batch soon goes to another. A private run has no
	// other worker, so its timeout only guards against a lost task.
	sharedHeartbeatTimeout  = 10 * time.Second
	privateHeartbeatTimeout = time.Minute
	privatePrefix           = "own-"
	replacedReason          = "a later run replaced it"

	// A point can crash a private run, server included. After crashesBeforeIsolation,
	// the next run evaluates the first isolatedPoints of each target in isolation.
	crashesBeforeIsolation = 3
	isolatedPoints         = 32

	// concurrentStartTimeout is how long another client gets to record the run that it has just started.
	concurrentStartTimeout = 10 * time.Second
	concurrentStartPoll    = 200 * time.Millisecond
	// cleanupTimeout bounds the ending of workflows that no result depends on.
	cleanupTimeout = time.Second
)

// A Request is what a user asks of a run.
type Request struct {
	RetryFailed bool
	// Refresh is as in [store.Run].
	Refresh bool
	// Timeout, unless it is 0, replaces the sweep's time limit for one point.
	Timeout time.Duration
	// MaxTime is 0 for no limit.
	MaxTime time.Duration
	// Webhook, if empty, stays as the sweep's last unfinished run had it.
	Webhook string
	// Attended is as in [payload.Options].
	Attended bool
	// Only, if not nil, makes the run private: the caller serves these targets, and nobody the rest.
	Only []int
}

// RefOf names a run in payloads and task queues.
func RefOf(sw *store.Sweep, run store.Run) payload.Ref {
	ref := payload.Ref{Store: sw.Store().UUID(), Sweep: sw.ID, Run: run.Token}
	if run.Branch > 0 {
		ref.Store += fmt.Sprint(".", run.Branch)
	}
	return ref
}

// Start starts a new run in place of the sweep's last one. If another client
// does so at the same moment, both get the same run.
func (c *Client) Start(ctx context.Context, sw *store.Sweep, request Request) (store.Run, error) {
	last, err := sw.Run(ctx)
	if err != nil {
		return store.Run{}, err
	}
	// This goes first, or whoever saw the termination would report it as a fault.
	if last.Shared() || last.Copied {
		if _, err := sw.EndRun(ctx, last.Token, store.Ending{State: store.StateStopped, Reason: replacedReason}); err != nil {
			return store.Run{}, err
		}
	}
	run := c.describeRun(request, last)
	if run.Place, err = sw.Store().Place(ctx); err != nil {
		return store.Run{}, err
	}
	if !run.Private {
		run.Workers = sw.Store().CountWorkers(ctx)
	}
	if !run.Private && !last.Private && last.Execution != "" {
		c.terminate(ctx, sw, last, replacedReason)
	}
	// An open workflow that this store does not record was started by a concurrent client, or else by a copy of the store, and must keep running.
	for ; ; run.Branch++ {
		run.Execution, err = c.execute(ctx, sw, run, request)
		taken, isTaken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err)
		if !isTaken {
			break
		}
		if other, found, err := c.awaitConcurrentRun(ctx, sw, RefOf(sw, run).WorkflowID(), taken.RunId); found || err != nil {
			return other, err
		}
	}
	if err != nil {
		return store.Run{}, fmt.Errorf("starting the sweep's workflow at %s, in namespace %q: %w", c.Endpoint, run.Namespace, err)
	}
	if err := sw.PutRun(ctx, run); err != nil {
		return store.Run{}, fmt.Errorf("recording the run: %w", err)
	}
	if !run.Private {
		c.RingBell(ctx, sw.Store())
	}
	return run, nil
}

// awaitConcurrentRun returns the run of an open workflow, if the store has it or comes to have it while that workflow is new.
func (c *Client) awaitConcurrentRun(ctx context.Context, sw *store.Sweep, id, execution string) (other store.Run, found bool, err error) {
	described, _ := c.DescribeWorkflowExecution(ctx, id, execution) // if it has gone, there is no run to wait for
	wait := min(concurrentStartTimeout-time.Since(described.GetWorkflowExecutionInfo().GetStartTime().AsTime()), concurrentStartTimeout)
	for began := time.Now(); ; time.Sleep(concurrentStartPoll) {
		other, err = sw.Run(ctx)
		found = other.Shared() && other.Execution == execution
		if found || err != nil || time.Since(began) > max(wait, time.Second) {
			return other, found, err
		}
	}
}

func (c *Client) execute(ctx context.Context, sw *store.Sweep, run store.Run, request Request) (execution string, err error) {
	input := inputOf(sw, run, request)
	options := client.StartWorkflowOptions{
		ID: input.WorkflowID(), TaskQueue: input.Queue(), StaticSummary: sw.Spec.Name, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if run.Private { // so is its server
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	}
	started, err := c.ExecuteWorkflow(ctx, options, payload.SweepWorkflow, input)
	if err != nil {
		return "", err
	}
	return started.GetRunID(), nil
}

func (c *Client) describeRun(request Request, last store.Run) store.Run {
	run := store.Run{
		Token: newToken(), Protocol: payload.Protocol, Started: time.Now().UTC(), Webhook: request.Webhook,
		Address: c.Endpoint.options.HostPort, Namespace: c.Endpoint.options.Namespace, Served: c.Endpoint.served,
		Private: request.Only != nil, RetryFailed: request.RetryFailed, Refresh: request.Refresh, Timeout: request.Timeout,
	}
	if request.MaxTime > 0 {
		run.Deadline = run.Started.Add(request.MaxTime)
	}
	if run.Webhook == "" && (last.Ending == nil || last.Ending.State != store.StateFinished) {
		run.Webhook = last.Webhook
	}
	if run.Private {
		run.Token = privatePrefix + run.Token
		if last.Private && last.Ending == nil {
			run.Crashes = last.Crashes + 1
		}
	}
	return run
}

func newToken() string { return uuid.NewString()[:8] }

func inputOf(sw *store.Sweep, run store.Run, request Request) payload.Sweep {
	input := payload.Sweep{
		Ref: RefOf(sw, run), Deadline: run.Deadline,
		Options: payload.Options{RetryFailed: request.RetryFailed, Attended: request.Attended, HeartbeatTimeout: privateHeartbeatTimeout},
	}
	if !run.Private {
		input.HeartbeatTimeout = sharedHeartbeatTimeout
	}
	for position, name := range sw.Spec.Targets {
		if !run.Private || slices.Contains(request.Only, position) {
			target := payload.Target{Position: position, Searched: sw.Spec.Searches(name), Prior: sw.Spec.IsPrior(name)}
			input.Targets = append(input.Targets, target)
		}
	}
	if run.Crashes >= crashesBeforeIsolation {
		input.IsolateFirst = isolatedPoints
	}
	return input
}

// Amend gives an open run the request's time limit and webhook, where it has them.
func (c *Client) Amend(ctx context.Context, sw *store.Sweep, run store.Run, request Request) (store.Run, error) {
	if request.MaxTime > 0 {
		run.Deadline = time.Now().UTC().Add(request.MaxTime)
		if err := c.SignalWorkflow(ctx, RefOf(sw, run).WorkflowID(), run.Execution, payload.DeadlineSignal, run.Deadline); err != nil {
			return run, fmt.Errorf("changing the time limit: %w", err)
		}
	}
	if request.Webhook != "" {
		run.Webhook = request.Webhook
	}
	return run, sw.PutRun(ctx, run)
}

// RestartLost restarts the store's runs under `warpsweep serve` whose workflows the server
// has lost, as it does when an upgrade replaces its database. It returns their sweeps.
func (c *Client) RestartLost(ctx context.Context, s *store.Store) (restarted []*store.Sweep, err error) {
	active, err := s.ActiveRuns(ctx)
	for _, w := range active {
		sw, sweepErr := c.restartIfLost(ctx, s, w)
		err = errors.Join(err, sweepErr)
		if sw != nil {
			restarted = append(restarted, sw)
		}
	}
	return restarted, err
}

// restartIfLost returns nil for a run that needs no restart.
func (c *Client) restartIfLost(ctx context.Context, s *store.Store, w store.ActiveRun) (*store.Sweep, error) {
	sw, err := s.Sweep(ctx, w.Sweep)
	if err != nil {
		return nil, err
	}
	run, err := sw.Run(ctx)
	if err != nil || run.Token != w.Token || !run.Shared() || !run.Served {
		return nil, err
	}
	if _, err := c.Inspect(ctx, sw, run); !errors.Is(err, ErrNoWorkflow) {
		return nil, err
	}
	request := Request{RetryFailed: run.RetryFailed, Refresh: run.Refresh, Timeout: run.Timeout}
	if !run.Deadline.IsZero() {
		request.MaxTime = max(time.Until(run.Deadline), time.Nanosecond)
	}
	if _, err := c.Start(ctx, sw, request); err != nil {
		return nil, err
	}
	return sw, nil
}
