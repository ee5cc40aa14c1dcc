package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/host/child"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// storeTimeout bounds a request that only updates the heartbeat.
	storeTimeout = 10 * time.Second
	// hangTimeout is when a call that ignores its timeout, as one to a file system does, counts as hung.
	hangTimeout = time.Minute
	// heartbeatGap is the time between the heartbeats of a large fleet's workers, all taken together.
	heartbeatGap = 30 * time.Millisecond
	// idleBucketHeartbeat is the interval of a worker that has no run, if each write is charged for.
	idleBucketHeartbeat = 20 * time.Second
	// earlyRenewals is how many times in an interval a change may renew the heartbeat.
	earlyRenewals = 5
)

var errHung = errors.New("a small write has not returned for a minute; has a network mount hung?")

// startHeartbeat renews the host's heartbeat in the store until stop is called.
func (h *host) startHeartbeat(ctx context.Context) (stop func()) {
	ctx = context.WithoutCancel(ctx)
	beating, stopBeating := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	pagesChanged := browser.Changed()
	renewing.Go(func() { h.announcePages(beating, pagesChanged) })
	renewing.Go(func() {
		fault := faultLog{log: h.log, message: "cannot write to the store"}
		if h.metrics != nil {
			fault.works = h.metrics.store
		}
		for beating.Err() == nil {
			heartbeat := h.heartbeat()
			due := time.After(heartbeat.Interval)
			if !h.renew(beating, &fault, func(ctx context.Context) error { return h.store.PutHeartbeat(ctx, heartbeat) }) {
				due = time.After(store.HeartbeatInterval)
			}
			sleep(beating, h.busyHeartbeatInterval()/earlyRenewals)
			select {
			case <-due:
			case <-h.changed:
			case <-beating.Done():
			}
		}
	})
	return func() {
		stopBeating()
		renewing.Wait()
		limited, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		_ = h.store.DeleteHeartbeat(limited, h.id) // or else it expires
	}
}

func (h *host) busyHeartbeatInterval() time.Duration {
	return min(h.spread(heartbeatGap, store.HeartbeatInterval), store.MaxHeartbeatInterval)
}

// renew makes one write of the host's heartbeat, and marks the host as hung if that is slow to return.
func (h *host) renew(ctx context.Context, fault *faultLog, write func(context.Context) error) (renewed bool) {
	limited, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	written := make(chan error, 1)
	go func() { written <- write(limited) }()
	slow, stop := child.After(hangTimeout)
	defer stop()
	var err error
	select {
	case err = <-written:
	case <-slow:
		h.hung.Store(true)
		fault.note(ctx, errHung)
		err = <-written
		h.hung.Store(false)
	}
	fault.note(ctx, err)
	return err == nil
}

// heartbeat includes every change so far.
func (h *host) heartbeat() store.Heartbeat {
	h.mu.Lock()
	defer h.mu.Unlock()
	select {
	case <-h.changed:
	default:
	}
	p := store.Heartbeat{ID: h.id, Cores: h.cores, Interval: h.busyHeartbeatInterval(), Offers: map[string][]store.Offer{}, Pages: browser.Pages()}
	if len(h.runs) == 0 && h.store.InBucket() {
		p.Interval = max(p.Interval, idleBucketHeartbeat)
	}
	for w := range h.runs {
		offers := make([]store.Offer, len(w.targets))
		for i := range w.targets {
			offers[i] = w.targets[i].offer
			offers[i].Rate = w.targets[i].rate.Update(w.targets[i].evaluated.Load())
		}
		p.Offers[w.run.Token] = offers
	}
	return p
}

// update makes a change to what the host's heartbeat shows.
func (h *host) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	nudge(h.changed)
}
