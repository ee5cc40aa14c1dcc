package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// A worker looks this often for new runs. A bucket charges for each look, and rings a bell besides.
	folderPoll = 200 * time.Millisecond
	bucketPoll = 30 * time.Second
	// bellGap spreads a fleet's answers to the bell, and so merges rings that come together.
	bellGap = time.Millisecond
	// maxListPause keeps thousands of idle workers within the server's limit on listing workflows.
	maxListPause = 5 * time.Minute
)

// serveRuns keeps a goroutine on each run that is active in the store, until ctx ends.
func (s *server) serveRuns(ctx context.Context, serving *sync.WaitGroup) {
	poll, rung := folderPoll, make(chan struct{}, 1)
	if s.store.InBucket() {
		poll = bucketPoll
		serving.Go(func() { s.listenForBell(ctx, rung) })
	}
	fault := faultLog{log: s.log, message: "cannot read the store"}
	cancels := map[store.ActiveRun]func(){}
	for ctx.Err() == nil {
		active, err := s.store.ActiveRuns(ctx)
		fault.note(ctx, err)
		for w, drop := range cancels {
			if err == nil && !slices.Contains(active, w) {
				drop()
				delete(cancels, w)
			}
		}
		for _, w := range active {
			if cancels[w] == nil {
				runCtx, drop := context.WithCancel(ctx)
				cancels[w] = drop
				serving.Go(func() { s.serveRun(runCtx, w) })
			}
		}
		pause := poll
		if err != nil {
			pause = min(poll, retryPause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-rung:
			sleep(ctx, jitter(s.spread(bellGap, 0)))
		}
	}
}

func (s *server) listenForBell(ctx context.Context, rung chan<- struct{}) {
	fault := faultLog{log: s.log, message: "cannot listen for new sweeps, so one may wait " + bucketPoll.String()}
	for {
		fault.note(ctx, s.client.ListenForBell(ctx, s.store, func() {
			fault.note(ctx, nil)
			nudge(rung)
		}))
		if !sleep(ctx, jitter(s.spread(checkGap, 2*retryPause))) {
			return
		}
	}
}

// announce lets `status` name this worker when it is idle because it has another store than the sweep's.
func (s *server) announce(ctx context.Context) {
	for alive := true; alive; alive = sleep(ctx, cluster.AnnounceInterval) {
		s.client.Announce(ctx, s.id, s.store)
	}
}

// warnOfForeignSweeps warns, once for each, of sweeps that this worker is idle for only because
// they are in another store. It returns when its own store turns out to have runs.
func (s *server) warnOfForeignSweeps(ctx context.Context) {
	warned := map[payload.Ref]bool{}
	for pause := retryPause; sleep(ctx, pause) && !s.hasHadARun.Load(); pause = min(3*pause, maxListPause) {
		for _, ref := range s.client.ForeignSweeps(ctx, s.store) {
			if !warned[ref] {
				warned[ref] = true
				s.log.Warn("wrong store? A sweep on this server is in another store, so this worker cannot serve it; check --store",
					"id", ref.Sweep, "its_store_uuid", ref.Store, "store", s.store.Location(), "store_uuid", s.store.UUID())
			}
		}
	}
}
