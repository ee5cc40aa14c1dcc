package worker

import (
	"context"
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
)

// awaitVacancy returns true once the run needs this worker as a scheduler, or false when ctx ends.
func (h *host) awaitVacancy(ctx context.Context, run payload.Ref) bool {
	pause := jitter(time.Duration(h.fleet.Load()-wantedSchedulers) * firstVacancyGap)
	for ; sleep(ctx, pause); pause = jitter(2 * h.spread(vacancyGap, checkInterval)) {
		if h.hasVacancy(ctx, run) {
			return true
		}
	}
	return false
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
