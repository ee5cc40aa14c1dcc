// Package worker polls Temporal's task queues and evaluates points.
//
// [Serve] works for every sweep of a store, and any Go program can call it. Compilers and
// drivers run in child processes, which are that same program started again.
//
// A worker finds runs in the store. For each it has a queue for every target that it can open with the
// fingerprint that the sweep is bound to, and the queues take turns at its slots. A few workers also run the
// workflows. Each renews a heartbeat in the store, from which `status` says who serves what, or why nobody does.
package worker

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/worker"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/store"
)

// Left to itself, the SDK would identify the build by hashing the whole executable.
var nameBuild = sync.OnceFunc(func() { worker.SetBinaryChecksum("warpsweep") })

// A host holds what one worker process shares among its runs.
type host struct {
	id      string
	cores   int
	store   *store.Store
	client  *cluster.Client
	slots   *job.SlotPool
	log     *slog.Logger
	warn    func(error)
	metrics *metrics // nil in a private run
	// allowCommands lets it run the programs that a store holds.
	allowCommands bool
	// drainTime is how long the points in progress may take once the host is told to stop.
	drainTime time.Duration
	// changed asks for the host's heartbeat to be renewed early.
	changed chan struct{}
	hung    atomic.Bool
	// fleet is about how many workers the store has, as a run or a batch last said.
	fleet atomic.Int64

	mu   sync.Mutex
	runs map[*runWorkers]bool
}

var notInAName = regexp.MustCompile(`[^\w.-]`)

// newHost returns a host, not yet connected, that drains when ctx ends. With 0 cores it uses all.
func newHost(ctx context.Context, s *store.Store, cores int, log *slog.Logger, warn func(error)) *host {
	nameBuild()
	if cores == 0 {
		cores = runtime.GOMAXPROCS(0)
	}
	machine, _ := os.Hostname()
	return &host{
		// A restarted container has the same name and pid, and one process may hold many workers.
		id:    notInAName.ReplaceAllString(machine, "_") + "-" + strconv.Itoa(os.Getpid()) + "-" + uuid.NewString()[:8],
		cores: cores, store: s, slots: job.NewSlotPool(ctx, cores), log: log, warn: warn,
		changed: make(chan struct{}, 1), runs: map[*runWorkers]bool{},
	}
}

// spread returns how often each worker may do something, if the fleet as a whole is to do it once in each gap.
func (h *host) spread(gap, minInterval time.Duration) time.Duration {
	return max(time.Duration(h.fleet.Load())*gap, minInterval)
}

func (h *host) runCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.runs)
}

// A faultLog logs a recurring fault when it begins, changes or ends, so that a long outage takes two lines.
type faultLog struct {
	log     *slog.Logger
	message string
	works   prometheus.Gauge // optional
	latest  string
}

func (f *faultLog) note(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	if f.works != nil && err == nil {
		f.works.Set(1)
	} else if f.works != nil {
		f.works.Set(0)
	}
	switch {
	case err == nil && f.latest != "":
		f.log.Info("recovered", "from", f.message)
		f.latest = ""
	case err != nil && errorKey(err) != f.latest:
		f.log.Warn(f.message+"; trying again", "error", err)
		f.latest = errorKey(err)
	}
}

var digits = regexp.MustCompile(`\w*\d\w*`)

// errorKey identifies an error, leaving out what differs between its repeats: temporary names, request ids and counts.
func errorKey(err error) string { return "fault: " + digits.ReplaceAllString(err.Error(), "") }

// jitter returns a random time below the limit, or 0.
func jitter(limit time.Duration) time.Duration { return rand.N(max(limit, 1)) }

// nudge wakes whoever next waits on a channel that has room for one value.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
