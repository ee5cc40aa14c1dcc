package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// discoveryQueue has no tasks. Every worker polls it, whatever its store, so that
	// the server can name those that the sweep's own store knows nothing of.
	discoveryQueue = payload.IDPrefix + "workers"
	// AnnounceInterval is how often a worker must call [Client.Announce].
	AnnounceInterval = time.Minute
	// announceTime is how long that poll stays open. By default a server allows a namespace only 1,200 at once.
	announceTime = 2 * time.Second
	// pollerLifetime is longer than a poll. The server remembers pollers for longer still.
	pollerLifetime = 90 * time.Second
)

// Announce tells the server which store a worker has, for [Client.ForeignWorkers]. It is only a hint, so it reports no failure.
func (c *Client) Announce(ctx context.Context, worker string, s *store.Store) {
	// The server complains of a poll whose deadline is short, but not of one that is cancelled.
	ctx, cancel := context.WithTimeout(ctx, AnnounceInterval)
	defer cancel()
	defer time.AfterFunc(announceTime, cancel).Stop()
	_, _ = c.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
		Namespace: c.Endpoint.options.Namespace,
		TaskQueue: &taskqueue.TaskQueue{Name: discoveryQueue, Kind: enums.TASK_QUEUE_KIND_NORMAL},
		Identity:  fmt.Sprintf("%s has store %s at %.150s", worker, s.UUID(), s.Location()), // 1,000 bytes at most
	})
}

// ForeignWorkers describes the server's workers that have another store.
func (c *Client) ForeignWorkers(ctx context.Context, s *store.Store) []string {
	workers := c.pollers(ctx, discoveryQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return slices.DeleteFunc(workers, func(worker string) bool { return strings.Contains(worker, s.UUID()) })
}

// Schedulers names the workers that have lately polled for a run's workflows. Some may have died since.
func (c *Client) Schedulers(ctx context.Context, run payload.Ref) []string {
	return c.pollers(ctx, run.Queue(), enums.TASK_QUEUE_TYPE_WORKFLOW)
}

// pollers returns sorted identities, or none if the server does not answer.
func (c *Client) pollers(ctx context.Context, queue string, kind enums.TaskQueueType) (identities []string) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, _ := c.DescribeTaskQueue(ctx, queue, kind)
	for _, poller := range described.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < pollerLifetime {
			identities = append(identities, poller.GetIdentity())
		}
	}
	slices.Sort(identities)
	return identities
}
