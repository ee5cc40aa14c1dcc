package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/sweep"
)

const (
	rechecksFolder = "rechecks"
	// restartSuffix ends the name of the sweep that keeps a restarted target's rows.
	restartSuffix = "-before-restart"
)

// A Recheck says that a run has measured some of a target's stored points again, and can continue.
type Recheck struct {
	Token string   `json:"token"` // of the run
	Notes []string `json:"notes,omitempty"`
	// RetryFailed says that a point that had failed now succeeds, so that the run tries all such points again.
	RetryFailed bool `json:"retry_failed,omitempty"`
	// Timeout is the longest time limit that any run has given the target's points.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// Recheck returns the target's latest, which is zero if there is none.
func (sw *Sweep) Recheck(ctx context.Context, position int) (r Recheck, err error) {
	_, err = findRecord(ctx, sw.store.blobs, sw.recheckKey(position), &r)
	return r, err
}

// PutRecheck replaces the target's latest.
func (sw *Sweep) PutRecheck(ctx context.Context, position int, r Recheck) error {
	return replaceRecord(ctx, sw.store.blobs, sw.recheckKey(position), r)
}

func (sw *Sweep) recheckKey(position int) string {
	return sw.key(rechecksFolder, strconv.Itoa(position)+recordSuffix)
}

// Restart keeps a target's rows as another sweep, and binds it to the described device with
// none. It returns the sweep as it then is. If several processes do so at once, the first wins.
func (sw *Sweep) Restart(ctx context.Context, position int, d targetinfo.Description, reason string) (*Sweep, error) {
	binding := sw.Targets[position]
	kept, err := sw.ArchiveTarget(ctx, position, sw.Spec.Name+restartSuffix)
	if err != nil {
		return nil, fmt.Errorf("keeping the rows of %s: %w", binding.Target, err)
	}
	reason += ", so the target starts afresh"
	if kept != nil {
		reason += fmt.Sprintf("; its earlier rows are kept as sweep %s (%s)", kept.Spec.Name, kept.ID)
	}
	// The sweep is no longer finished.
	if err := errors.Join(sw.store.blobs.Delete(ctx, sw.key(resultsRecordName)), sw.store.blobs.Delete(ctx, sw.key(resultsName))); err != nil {
		return nil, err
	}
	return sw.bind(ctx, position, d, reason)
}

// Reusing returns the sweep with these outcomes, by point id, as the only ones that it can reuse.
func (sw *Sweep) Reusing(verified map[string]Reused) *Sweep {
	limited := sw.store.newSweep(sw.ID, sw.manifest)
	limited.Targets, limited.verified = sw.Targets, verified
	return limited
}

// ReuseCandidates returns those of a target's points for which another sweep may have a row.
func (sw *Sweep) ReuseCandidates(ctx context.Context, position int) (points []uint64, err error) {
	binding := sw.Targets[position]
	if alone, err := sw.hasNothingToReuse(ctx); sw.Fresh || alone || err != nil {
		return nil, err
	}
	if !sw.Spec.Searches(binding.Target) {
		return sw.Remaining(ctx, binding.Target)
	}
	// A search may propose any point, and its space may be too large to list.
	space, err := sw.Space(binding.Target)
	if err != nil {
		return nil, err
	}
	own, err := sw.mergeBatches(ctx, position)
	if err != nil {
		return nil, err
	}
	seen := map[uint64]bool{}
	err = sw.eachSharedRow(ctx, binding, func(row *sweep.Row) {
		for _, config := range counterparts(sw.Spec, row.Config) {
			point, inSpace := space.Index(config)
			if _, done := own.find(point); inSpace && !done && !seen[point] && space.Contains(point) {
				seen[point], points = true, append(points, point)
			}
		}
	})
	return points, err
}

// eachSharedRow visits the rows that other sweeps have from the same device.
func (sw *Sweep) eachSharedRow(ctx context.Context, binding Binding, visit func(*sweep.Row)) error {
	sweeps, _, err := sw.store.Sweeps(ctx)
	sharing := slices.DeleteFunc(slices.Clone(sweeps), func(other *Sweep) bool { return !sw.mayReuse(other) })
	ctx = sw.store.forReading(ctx, len(sharing), len(sweeps))
	for _, other := range sharing {
		if err != nil {
			break
		}
		err = other.WithSnapshot(ctx, func(s *Snapshot) error {
			positions := []int{}
			for position, theirs := range other.Targets {
				if binding.MaySharePoints(theirs.Description) {
					positions = append(positions, s.Positions(position)...)
				}
			}
			for chunk, err := range s.Chunks(ctx, positions) {
				if err != nil {
					return err
				}
				for i := range chunk {
					visit(&chunk[i])
				}
			}
			return nil
		})
	}
	return err
}

// counterparts gives another sweep's configuration the axes that it lacks, and in a model each layer in turn.
func counterparts(spec *sweep.Spec, config sweep.Config) []sweep.Config {
	for _, axis := range spec.Axes {
		if _, has := config.Lookup(axis.Name); !has {
			config = config.With(axis.Name, axis.Values[0])
		}
	}
	configs := []sweep.Config{config}
	for _, layer := range spec.Layers {
		configs = append(configs, config.With(sweep.LayerAxis, layer.Name))
	}
	return configs
}
