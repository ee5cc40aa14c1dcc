package store

import (
	"context"
	"errors"
	"slices"

	"github.com/warpsweep/warpsweep/internal/store/index"
	"github.com/warpsweep/warpsweep/sweep"
)

// Reused is an outcome that another sweep has already evaluated.
type Reused struct {
	Outcome sweep.Outcome
	// From is the id of the sweep that evaluated it, for the row's ReusedFrom.
	From string
	// FoundIn is the id of the sweep that the row was found in.
	FoundIn string
}

// Reusable returns, by point id, the outcomes that other sweeps hold for the
// points: ok, invalid and compile_error ones only, never imported ones, and none for a fresh sweep.
//
// The first call brings the index up to date for the sweeps that share a
// fingerprint with this one, since no other can share a point id. Later calls are
// only look-ups, and without such sweeps not even that.
func (sw *Sweep) Reusable(ctx context.Context, pointIDs []string) (map[string]Reused, error) {
	if sw.Fresh {
		return nil, nil
	}
	reusable := map[string]Reused{}
	if sw.verified != nil {
		for _, id := range pointIDs {
			if earlier, found := sw.verified[id]; found {
				reusable[id] = earlier
			}
		}
		return reusable, nil
	}
	if alone, err := sw.hasNothingToReuse(ctx); alone || err != nil {
		return reusable, err
	}
	err := sw.store.useIndex(ctx, func(ix *index.Index) error {
		if sw.syncedEpoch != sw.store.indexEpoch {
			synced, err := sw.store.syncAll(ctx, ix, sw.mayReuse)
			if err != nil {
				return err
			}
			sw.syncedEpoch, sw.suppliers = sw.store.indexEpoch, synced
		}
		rows, err := sw.lookUp(ctx, ix, pointIDs)
		for _, row := range rows {
			reusable[row.PointID] = Reused{row.Outcome, row.ReusedFrom, row.FoundIn}
		}
		return err
	})
	return reusable, err
}

// lookUp returns only rows of sweeps that it has listed. The catalog does not show
// a row that was replaced outside a run, as one is when `pareto` finds its output wrong.
func (sw *Sweep) lookUp(ctx context.Context, ix *index.Index, pointIDs []string) ([]index.ReusableRow, error) {
	for {
		rows, err := ix.Reusable(ctx, sw.ID, pointIDs)
		if err != nil || sw.store.cache == nil {
			return rows, err
		}
		listed := len(sw.suppliers)
		for _, row := range rows {
			if sw.suppliers[row.FoundIn] {
				continue
			}
			if err := sw.store.syncSupplier(ctx, ix, row.FoundIn); err != nil {
				return nil, err
			}
			sw.suppliers[row.FoundIn] = true
		}
		if len(sw.suppliers) == listed {
			return rows, nil
		}
	}
}

func (s *Store) syncSupplier(ctx context.Context, ix *index.Index, id string) error {
	ctx = s.withListing(ctx, sweepKey(id))
	supplier, err := s.Sweep(ctx, id)
	if IsLost(err) || errors.Is(err, errNewer) {
		return ix.Prune(ctx, func(other string) bool { return other != id })
	}
	if err != nil {
		return err
	}
	return ix.Sync(ctx, supplier.source(ctx))
}

// The values of a sweep's syncedEpoch that are no epoch.
const (
	neverSynced   = 0
	nothingToSync = -1
)

// hasNothingToReuse says whether, when first asked, the store had no sweep that this one may reuse.
func (sw *Sweep) hasNothingToReuse(ctx context.Context) (bool, error) {
	sw.store.indexMu.Lock()
	defer sw.store.indexMu.Unlock()
	if sw.syncedEpoch == neverSynced {
		sweeps, _, err := sw.store.Sweeps(ctx)
		if err != nil {
			return false, err
		}
		if !slices.ContainsFunc(sweeps, sw.mayReuse) {
			sw.syncedEpoch = nothingToSync
		}
	}
	return sw.syncedEpoch == nothingToSync, nil
}

func (sw *Sweep) mayReuse(other *Sweep) bool {
	return other.ID != sw.ID && other.Origin == nil && slices.ContainsFunc(other.Targets, func(theirs Binding) bool {
		return slices.ContainsFunc(sw.Targets, func(ours Binding) bool { return ours.MaySharePoints(theirs.Description) })
	})
}
