package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/drift"
	"github.com/warpsweep/warpsweep/internal/backend/recheck"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/store"
)

const (
	// recheckPause spreads the measurements of a point that seems to have changed over a few seconds.
	recheckPause = 500 * time.Millisecond
	// maxMismatchPause is the longest wait before a worker whose results differ from the others' measures again.
	maxMismatchPause = 10 * time.Minute
)

var (
	errRestarted = errors.New("a target has been rebound")
	errChanged   = errors.New("a target's device has changed")
)

// A mismatchError says how this worker's results differ from those of a target that others are serving.
type mismatchError struct{ error }

// serveOnceRechecked opens a measured target's queue once this worker reproduces its stored rows, or has restarted the target.
func (w *runWorkers) serveOnceRechecked(position int, here targetinfo.Description) {
	ctx := w.scheduling
	var warned string
	for wait := reopenPause; ; {
		w.update(func() {
			w.targets[position].offer = store.Offer{Description: here, Slots: w.slots.Count(here), Rechecking: true}
		})
		var sw *store.Sweep
		err := w.backends.with(ctx, position, func(evaluator backend.Backend) (err error) {
			if evaluator.Describe().Fingerprint != here.Fingerprint {
				w.fail(errChanged)
				return errChanged
			}
			sw, err = w.recheck(ctx, position, evaluator)
			return err
		})
		if err == nil {
			err = w.serve(sw, position, here)
		}
		switch {
		case ctx.Err() != nil || w.slots.Draining():
			return
		case err == nil:
			w.watchBinding(ctx, sw, position)
			return
		case errors.As(err, new(mismatchError)):
			w.refuse(position, targetinfo.Description{}, err.Error())
			w.waitWhileOthersServe(ctx, position, wait)
			wait = min(2*wait, maxMismatchPause)
		case w.run.Private && store.FaultOf(err) == store.FaultPermanent:
			w.fail(err)
			return
		case errorKey(err) != warned:
			warned = errorKey(err)
			w.warn(err)
		}
		if !sleep(ctx, retryPause) {
			return
		}
	}
}

// recheck returns the sweep to serve, which reuses only rows that have passed.
func (w *runWorkers) recheck(ctx context.Context, position int, evaluator backend.Backend) (*store.Sweep, error) {
	release, err := w.slots.Take(ctx, evaluator.Describe())
	if err != nil {
		return nil, err
	}
	defer release()
	sw, err := w.sweep.Current(ctx)
	if err != nil {
		return nil, err
	}
	last, err := sw.Recheck(ctx, position)
	if err != nil {
		return nil, err
	}
	timeout := cmp.Or(w.run.Timeout, sw.Spec.Measure.Timeout)
	record := store.Recheck{Token: w.run.Token, Timeout: max(last.Timeout, timeout)}
	checker := recheck.Checker{
		Sweep: sw, Position: position, Backend: drift.Unwrap(evaluator), Pause: recheckPause,
		IgnoreTimeouts: timeout < last.Timeout, IgnoreFailed: w.run.RetryFailed,
	}
	finding, err := checker.Own(ctx)
	if err != nil {
		return nil, err
	}
	verified := map[string]store.Reused{}
	switch {
	case finding.Moved != "" && w.othersServe(ctx, position):
		return nil, mismatchError{fmt.Errorf("its results differ from those of the workers that serve the target: %s", finding.Moved)}
	case finding.Moved != "":
		w.log.Warn("restarting a target", "target", sw.Targets[position].Target, "reason", finding.Moved)
		sw, err = sw.Restart(ctx, position, evaluator.Describe(), finding.Moved)
	default:
		verified, record.Notes, err = checker.Reusable(ctx)
		record.RetryFailed = finding.Fixed != ""
		if record.RetryFailed {
			record.Notes = append(record.Notes, finding.Fixed+", so the failed points are tried again")
		}
	}
	if err == nil && last.Token != record.Token {
		err = sw.PutRecheck(ctx, position, record)
	}
	if err != nil {
		return nil, err
	}
	return sw.Reusing(verified), nil
}

func (w *runWorkers) waitWhileOthersServe(ctx context.Context, position int, limit time.Duration) {
	for began := time.Now(); time.Since(began) < limit; {
		if !sleep(ctx, min(w.spread(vacancyGap, checkInterval), maxIdlePause)) || !w.othersServe(ctx, position) {
			return
		}
	}
}

func (w *runWorkers) othersServe(ctx context.Context, position int) bool {
	workers, _ := w.store.Workers(ctx) // if the store has failed, so will what follows
	return slices.ContainsFunc(workers, func(other store.Heartbeat) bool {
		offer, _ := other.Offer(w.run.Token, position)
		return other.ID != w.id && offer.Slots > 0 && !offer.Rechecking
	})
}

// watchBinding restarts the run's workers if the target is rebound, since this worker's offer is then out of date.
func (w *runWorkers) watchBinding(ctx context.Context, sw *store.Sweep, position int) {
	for !w.run.Private && sleep(ctx, w.spread(checkGap, checkInterval)) {
		if now, err := sw.Current(ctx); err == nil && now.Targets[position].Epoch != sw.Targets[position].Epoch {
			w.fail(errRestarted)
			return
		}
	}
}
