package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// Scan calls visit for every row, with only the given columns filled in. The
// calls come one at a time, in no particular order. The row is reused, with its
// Config and Metrics, but the values in them may be kept.
func (s *Snapshot) Scan(ctx context.Context, columns []column.Column, visit func(position int, row *sweep.Row) error) error {
	var row sweep.Row
	return s.read(ctx, columns, nil, func(reader *arrowfile.Reader, p pick) error {
		row = sweep.Row{Config: row.Config[:0], Outcome: sweep.Outcome{Metrics: row.Metrics[:0]}}
		s.fill(&row, reader, p)
		return visit(int(p.place), &row)
	})
}

// Rows returns the whole rows at the positions, in the order given. Nil stands for every position.
func (s *Snapshot) Rows(ctx context.Context, positions []int) ([]sweep.Row, error) {
	if s.count(positions) == 0 {
		return nil, nil
	}
	rows := make([]sweep.Row, s.count(positions))
	err := s.read(ctx, s.Columns(), positions, func(reader *arrowfile.Reader, p pick) error {
		s.fill(&rows[p.place], reader, p)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (s *Snapshot) fill(row *sweep.Row, from *arrowfile.Reader, p pick) {
	from.Fill(row, int(p.row))
	s.sweep.overlay.apply(row)
	if row.Reason != "" || row.Note != "" {
		row.Reason, row.Note = s.sweep.mask(row.Reason), s.sweep.mask(row.Note)
	}
}

func (s *Snapshot) count(positions []int) int {
	if positions == nil {
		return s.Len()
	}
	return len(positions)
}

// A pick is a row of a batch, and its place among those that were asked for.
type pick struct{ row, place uint32 }

// read reads once each batch that has a wanted row, and calls take for those rows, one call at a time.
func (s *Snapshot) read(ctx context.Context, columns []column.Column, positions []int, take func(*arrowfile.Reader, pick) error) error {
	columns = s.sweep.overlay.withKey(columns)
	picked, err := s.picks(positions)
	for err == nil && len(picked) > 0 {
		if picked, err = s.sweep.readPicks(ctx, columns, picked, take); err == nil {
			picked, err = s.sweep.relocate(ctx, picked)
		}
	}
	return err
}

// batchPicks is a batch, with the rows that are wanted of it.
type batchPicks struct {
	validBatch
	picks []pick
}

// readPicks returns the batches that can no longer be read.
func (sw *Sweep) readPicks(
	ctx context.Context, columns []column.Column, picked []batchPicks, take func(*arrowfile.Reader, pick) error,
) (lost []batchPicks, err error) {
	var turn sync.Mutex
	var failed error // so that a visitor that has returned an error is not called again
	err = inParallel(ctx, len(picked), func(ctx context.Context, i int) error {
		from := picked[i]
		if len(from.picks) == 0 {
			return nil
		}
		reader, err := sw.selectFrom(ctx, from.file, columns)
		turn.Lock()
		defer turn.Unlock()
		if errors.Is(err, errChanged) {
			lost = append(lost, from)
			return nil
		}
		if err != nil {
			return err
		}
		for n := 0; n < len(from.picks) && failed == nil; n++ {
			failed = take(reader, from.picks[n])
		}
		return failed
	})
	return lost, err
}

// relocate finds the rows of lost batches in those that a compaction has put in their place.
func (sw *Sweep) relocate(ctx context.Context, lost []batchPicks) (found []batchPicks, err error) {
	slices.SortFunc(lost, func(a, b batchPicks) int { return a.file.position - b.file.position })
	var now *mergedRows
	var first int // of now's batches in found
	for _, from := range lost {
		if now == nil || now.position != from.file.position {
			sw.store.expire(ctx, sw.key())
			if now, err = sw.mergeBatches(ctx, from.file.position); err != nil {
				return nil, err
			}
			first = len(found)
			for _, b := range now.batches {
				found = append(found, batchPicks{validBatch: b})
			}
		}
		for _, p := range from.picks {
			at, has := now.find(from.points[p.row])
			if !has || now.batches[now.rows[at].batch].Round != from.Round {
				return nil, fmt.Errorf("reading %s: %w", sw.batchKey(from.file), errChanged)
			}
			to := &found[first+int(now.rows[at].batch)]
			to.picks = append(to.picks, pick{now.rows[at].row, p.place})
		}
	}
	return found, nil
}

// picks returns every batch.
func (s *Snapshot) picks(positions []int) (picked []batchPicks, err error) {
	firsts := make([]int, len(s.targets))
	for target, stored := range s.targets {
		firsts[target] = len(picked)
		for _, b := range stored.batches {
			picked = append(picked, batchPicks{validBatch: b})
		}
	}
	for place := range s.count(positions) {
		position := place
		if positions != nil {
			position = positions[place]
		}
		if position < 0 || position >= s.Len() {
			return nil, fmt.Errorf("there is no row at position %d of %d", position, s.Len())
		}
		target, _ := slices.BinarySearch(s.ends, position+1)
		start, _ := s.Span(target)
		ref := s.targets[target].rows[position-start]
		from := &picked[firsts[target]+int(ref.batch)]
		from.picks = append(from.picks, pick{ref.row, uint32(place)})
	}
	return picked, nil
}

func (sw *Sweep) selectFrom(ctx context.Context, file batchFile, columns []column.Column) (*arrowfile.Reader, error) {
	table, err := sw.readTable(ctx, file)
	if err != nil {
		return nil, err
	}
	if table == nil {
		sw.forgetSummary(file)
		return nil, fmt.Errorf("reading %s: %w", sw.batchKey(file), errChanged)
	}
	reader, err := table.Select(columns)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", sw.batchKey(file), err)
	}
	return reader, nil
}
