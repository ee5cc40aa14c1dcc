package worker

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

const (
	// wantedSchedulers is how many workers run each run's workflows. One would keep up, and the
	// rest are spares. Each holds four long polls, so a whole fleet would pass a server's limit.
	wantedSchedulers = 4
	// A fleet's workers look for a vacancy this far apart: at first, and from then on.
	firstVacancyGap = 50 * time.Millisecond
	vacancyGap      = time.Second
	// maxIdlePause bounds the wait of a worker with nothing to do, since the fleet may have shrunk with no batch to tell it.
	maxIdlePause = time.Minute
)

// awaitVacancy returns true once the run needs this worker as a scheduler, or false when ctx ends.
func (h *host) awaitVacancy(ctx context.Context, run payload.Ref) bool {
	if !sleep(ctx, jitter(min(time.Duration(h.fleet.Load()-wantedSchedulers)*firstVacancyGap, maxIdlePause))) {
		return false
	}
	for !h.hasVacancy(ctx, run) {
		if !h.awaitNextLook(ctx) {
			return false
		}
	}
	return true
}

// awaitNextLook waits for about vacancyGap for each worker that the fleet has by then. It returns false when ctx ends.
func (h *host) awaitNextLook(ctx context.Context) bool {
	began, share := time.Now(), 2*rand.Float64()
	for {
		left := time.Duration(share*float64(h.spread(vacancyGap, checkInterval))) - time.Since(began)
		if !sleep(ctx, min(left, maxIdlePause)) {
			return false
		}
		if left <= maxIdlePause || h.isIdle() {
			return true
		}
	}
}

func (h *host) isIdle() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for w := range h.runs {
		if !w.monitor.idle() {
			return false
		}
	}
	return true
}

// hasVacancy says yes when in doubt, since a scheduler too many does no harm.
func (h *host) hasVacancy(ctx context.Context, run payload.Ref) bool {
	schedulers := h.client.Schedulers(ctx, run)
	if len(schedulers) < wantedSchedulers || slices.Contains(schedulers, h.id) { // the others count on it
		return true
	}
	alive := 0
	for _, id := range schedulers {
		if !notInAName.MatchString(id) && h.store.WorkerIsAlive(ctx, id) {
			alive++
		}
		if alive == wantedSchedulers {
			return false
		}
	}
	return true
}
