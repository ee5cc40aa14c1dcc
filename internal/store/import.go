package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// An Origin marks a sweep whose rows came from a file. Nothing can evaluate its
// points, and no other sweep reuses them.
type Origin struct {
	Format  string          `json:"format"`
	Metrics []column.Column `json:"metrics,omitempty"`
}

// An ImportedTarget is the rows of one target, each with a status and its own
// configuration. Those that lack a point id are given one.
type ImportedTarget struct {
	Device    string
	Collapsed []string
	Caveats   []string
	// Rows is read twice, so that a large table need never be held as rows.
	Rows iter.Seq[sweep.Row]
}

// Import stores rows as a finished sweep, given those of each of spec.Targets.
// The id derives from the rows, so importing them again returns the sweep that
// exists, and repairs it. It needs no lock.
//
// A table need not be a grid, and the product of its columns' values can be too
// large to index, so its points are numbered in the order given.
func (s *Store) Import(ctx context.Context, spec *sweep.Spec, origin Origin, targets []ImportedTarget) (*Sweep, error) {
	m := manifest{Format: Format, Spec: spec, Origin: &origin}
	columns := append(column.All(spec.Axes), origin.Metrics...)
	for i, t := range targets {
		hash, points := sha256.New(), 0
		for chunk := range t.chunks() {
			if err := (arrowfile.Layout{Columns: column.Filled(columns, chunk)}).Write(hash, chunk); err != nil {
				return nil, err
			}
			points += len(chunk)
		}
		m.Targets = append(m.Targets, bindingRecord{
			Target: spec.Targets[i], Device: t.Device, Fingerprint: hex.EncodeToString(hash.Sum(nil)),
			Collapsed: t.Collapsed, Caveats: t.Caveats, Points: points,
		})
	}
	id, err := m.id()
	if err != nil {
		return nil, err
	}
	release, err := s.takeStartLease(ctx, id, nil)
	if err != nil {
		return nil, fmt.Errorf("storing sweep %s in %s: %w", spec.Name, s.location, err)
	}
	defer release()
	// The rows go first, since nothing could finish a sweep that lacked some.
	unlisted := s.newSweep(id, m)
	for position, t := range targets {
		if err := unlisted.writeImported(ctx, position, t); err != nil {
			return nil, fmt.Errorf("storing the rows of %s in %s: %w", spec.Name, s.location, err)
		}
	}
	if err := s.writeFrozen(ctx, id, m, nil, nil); err != nil {
		return nil, fmt.Errorf("storing sweep %s in %s: %w", spec.Name, s.location, err)
	}
	sw, err := s.Sweep(ctx, id)
	if err != nil {
		return nil, err
	}
	_, err = sw.Finish(ctx)
	return sw, err
}

func (sw *Sweep) writeImported(ctx context.Context, position int, t ImportedTarget) error {
	first := 0
	for chunk := range t.chunks() {
		for i := range chunk {
			if chunk[i].PointID == "" {
				chunk[i].PointID = digest(fmt.Appendf(nil, "imported %s %d", sw.Targets[position].Fingerprint, first+i))
			}
		}
		data, err := sw.marshalBatch(position, batchHeader{Points: numbers(first, len(chunk))}, chunk)
		if err != nil {
			return err
		}
		if _, err := sw.putBatch(ctx, position, data); err != nil {
			return err
		}
		first += len(chunk)
	}
	return nil
}

// chunks gives the rows a batch at a time, in one slice that it fills again and again.
func (t ImportedTarget) chunks() iter.Seq[[]sweep.Row] {
	return func(yield func([]sweep.Row) bool) {
		var chunk []sweep.Row
		for row := range t.Rows {
			chunk = append(chunk, row)
			if len(chunk) == arrowfile.RowsPerRecord {
				if !yield(chunk) {
					return
				}
				chunk = chunk[:0]
			}
		}
		if len(chunk) > 0 {
			yield(chunk)
		}
	}
}

func numbers(first, count int) []uint64 {
	points := make([]uint64, count)
	for i := range points {
		points[i] = uint64(first + i)
	}
	return points
}
