package cluster

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// A bucket charges for each look, so its workers wait on Temporal for a reason to look. The channel is the
// history of a workflow that no worker ever runs: a signal adds an event, which ends every worker's long poll.
const (
	bellWorkflow = "Bell"
	bellSignal   = "runs changed"
	// bellLifetime keeps its history short, and removes it once the workers have gone.
	bellLifetime = time.Hour
)

func bellID(s *store.Store) string { return payload.IDPrefix + s.UUID() + "/bell" }

// RingBell tells a bucket's workers that a run has started or ended. One that misses it finds out when it next looks by itself.
func (c *Client) RingBell(ctx context.Context, s *store.Store) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = c.SignalWorkflow(ctx, bellID(s), "", bellSignal, nil) // there is no bell unless a worker is listening
}

// ListenForBell calls rung once it is listening, and after each [Client.RingBell]. It returns nil when the bell expires.
func (c *Client) ListenForBell(ctx context.Context, s *store.Store, rung func()) error {
	bell, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: bellID(s), TaskQueue: bellID(s), WorkflowExecutionTimeout: bellLifetime,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		StaticSummary:            "Wakes idle workers. It needs no worker itself.",
	}, bellWorkflow)
	if err != nil {
		return err
	}
	events := c.GetWorkflowHistory(ctx, bell.GetID(), bell.GetRunID(), true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		if _, err := events.Next(); err != nil {
			return err
		}
		rung()
	}
	return nil
}
