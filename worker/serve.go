package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/client"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// retryPause is the wait before trying a server or a store again.
	retryPause = time.Second
	// checkInterval is how often a worker checks its server and its store.
	checkInterval = 5 * time.Second
	// checkGap spaces those checks across a large fleet.
	checkGap = 50 * time.Millisecond
	// bucketCheckInterval is how often it checks that a bucket holds the same store.
	bucketCheckInterval = time.Minute
)

// A server is a host that takes whatever runs its store asks for.
type server struct {
	*host
	hasHadARun atomic.Bool
}

// Options configures [Serve].
type Options struct {
	// Store is a folder or an s3:// URL. A missing store is created, since workers may start before the first sweep.
	Store string
	// Temporal is the server to poll. With no HostPort, it is the `warpsweep serve` that has the store on this machine.
	Temporal client.Options
	// ServerKey is optional. Without it, a worker authenticates to `warpsweep serve` by writing to the store.
	ServerKey string
	// Cores is how many simulated points are evaluated at once. With 0, it is one for each core.
	Cores int
	// AllowCommands lets anyone who can write the store run programs as this process's user.
	AllowCommands bool
	// DrainTime is how long the points in progress may take once the worker is told to stop.
	DrainTime time.Duration
	// Log is [slog.Default] if it is nil.
	Log *slog.Logger
	// Metrics is optional.
	Metrics prometheus.Registerer
}

// ErrNoServer says that [Options] names no server, and that `warpsweep serve` does not have the store.
var ErrNoServer = errors.New("a worker needs a Temporal server")

// Serve evaluates points for every sweep of a store, as `warpsweep worker` does. When ctx ends,
// it stores the points in progress and returns nil. It fails only if the options are wrong,
// and retries any fault. If the store is deleted and another made in its place, it switches to that one.
func Serve(ctx context.Context, options Options) error {
	if options.Cores < 0 {
		return fmt.Errorf("a worker cannot have %d cores; give 0 to use them all", options.Cores)
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	endpoint, err := cluster.Find(ctx, cluster.EndpointOf(options.Temporal), options.Store)
	if err != nil {
		return err
	}
	if endpoint.IsZero() {
		return ErrNoServer
	}
	s, err := openStore(ctx, options.Store, options.Log)
	if s == nil {
		return err
	}
	metrics := newMetrics(options.Metrics)
	for s != nil {
		replacement := serveStore(ctx, s, endpoint.WithKey(options.ServerKey), options, metrics)
		_ = s.Close() // its index holds nothing of its own
		s = replacement
	}
	return nil
}

// openStore retries a store that is down. With no error and no store, ctx has ended.
func openStore(ctx context.Context, location string, log *slog.Logger) (*store.Store, error) {
	fault := faultLog{log: log, message: "cannot open the store"}
	for {
		s, err := store.Open(ctx, location)
		if errors.Is(err, store.ErrNoStore) {
			log.Warn("there is no store here, so an empty one is being made; if sweeps exist already, check --store", "store", location)
			s, err = store.Create(ctx, location)
		}
		if _, permanent := errors.AsType[store.InputError](err); err == nil || permanent {
			return s, err
		}
		fault.note(ctx, err)
		if !sleep(ctx, retryPause) {
			return nil, nil
		}
	}
}

// serveStore returns when ctx ends, or with the store that has replaced this one.
func serveStore(
	ctx context.Context, served *store.Store, endpoint cluster.Endpoint, options Options, metrics *metrics,
) (replacement *store.Store) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	log := options.Log
	warn := func(err error) { log.Warn("an activity failed; it will be tried again", "error", err) }
	s := &server{host: newHost(ctx, served, options.Cores, log, warn)}
	s.allowCommands = options.AllowCommands
	s.drainTime, s.metrics = options.DrainTime, metrics
	if !s.connect(ctx, endpoint.For(served)) {
		return nil
	}
	defer s.client.Close()
	defer log.Info("worker stopped", "worker", s.id)
	defer s.startHeartbeat(ctx)()
	log.Info("worker started", "worker", s.id, "temporal", endpoint.String(), "store", s.store.Location(),
		"store_uuid", s.store.UUID(), "cores", s.cores, "allow_commands", s.allowCommands)

	var serving sync.WaitGroup
	serving.Go(func() { s.announce(ctx) })
	serving.Go(func() { s.watchServer(ctx) })
	serving.Go(func() { s.warnOfForeignSweeps(ctx) })
	serving.Go(func() {
		replacement = s.awaitReplacement(ctx)
		leave()
	})
	s.serveRuns(ctx, &serving)
	log.Info("draining", "for_at_most", s.drainTime.String())
	serving.Wait()
	return replacement
}

// awaitReplacement returns the store that has replaced this one, or nil when ctx ends.
func (s *server) awaitReplacement(ctx context.Context) *store.Store {
	interval := checkInterval
	if s.store.InBucket() {
		interval = bucketCheckInterval
	}
	for sleep(ctx, interval) {
		if replacement := s.store.Replacement(ctx); replacement != nil {
			s.log.Warn("the store has been replaced; switching to the new one",
				"store", replacement.Location(), "store_uuid", replacement.UUID())
			return replacement
		}
	}
	return nil
}

func (s *server) connect(ctx context.Context, endpoint cluster.Endpoint) (connected bool) {
	fault := faultLog{log: s.log, message: "cannot connect"}
	for {
		var err error
		s.client, err = endpoint.Dial(ctx, s.id)
		fault.note(ctx, err)
		if err == nil || !sleep(ctx, retryPause) {
			return err == nil
		}
	}
}

// watchServer logs when the server is down.
func (s *server) watchServer(ctx context.Context) {
	fault := faultLog{log: s.log, message: "cannot reach Temporal", works: s.metrics.temporal}
	for alive := true; alive; alive = sleep(ctx, s.spread(checkGap, checkInterval)) {
		fault.note(ctx, s.client.Ping(ctx))
	}
}
