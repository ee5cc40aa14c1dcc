// Package job describes the work that package runner hands to a worker, and that a worker
// hands to its activities. It also shares a worker's cores and devices among its batches.
package job

import (
	"context"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/store"
)

// ReachableMetric names the gauge whose every series is 1 while a worker is able to work.
const ReachableMetric = "warpsweep_reachable"

// A Counter is called as points are done. If they then cannot be stored, it is called with the same numbers negated.
type Counter func(evaluated, reused int)

// A Job is a sweep that this process evaluates by itself.
type Job struct {
	// Endpoint is a server that no other process is using for the store.
	Endpoint cluster.Endpoint
	Sweep    *store.Sweep
	// Backends holds, by position, the targets to evaluate.
	Backends map[int]backend.Backend
	// Set opened them. Unless it is nil, it also opens the simulators that searches ask.
	Set      *registry.Set
	Request  cluster.Request
	Progress Counter
	// Warn is called with each fault that will be retried.
	Warn func(error)
}

// A Queue is what the activities of one task queue work on.
type Queue struct {
	Sweep *store.Sweep
	// SlotCount counts the slots that all workers have for a target, and the store's workers. It gives 0 if it cannot.
	SlotCount func(ctx context.Context, target int) (slots, workers int)
	// Hung says that this worker's calls to the store do not return, as on a dead
	// network mount. Its activities then stop heartbeating, so that they go to other workers.
	Hung func() bool
}

// A Target is one of a sweep's, with what evaluates it.
type Target struct {
	// Position is the target's in the sweep, which must be bound to Backend's fingerprint.
	Position int
	Backend  backend.Backend
	// Simulator, if set, opens the one that the target's search asks on demand. Its error is the store's.
	Simulator func(context.Context) (registry.Simulator, error)
	// Worker is this process's id, which no other has or had.
	Worker   string
	Slots    *SlotPool
	Progress Counter
}
