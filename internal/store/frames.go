package store

import (
	"context"
	"iter"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/rowsort"
	"github.com/warpsweep/warpsweep/sweep"
)

// Chunks is [Snapshot.Rows] in bounded memory: it gives [arrowfile.RowsPerRecord]
// rows at a time. An error is the last thing that it gives.
func (s *Snapshot) Chunks(ctx context.Context, positions []int) iter.Seq2[[]sweep.Row, error] {
	return func(yield func([]sweep.Row, error) bool) {
		layout := arrowfile.Layout{Columns: s.Columns()}
		for frame, err := range s.Frames(ctx, layout.Columns, positions) {
			var rows []sweep.Row
			if err == nil {
				rows, err = layout.Table(frame).Rows(layout.Columns)
			}
			if !yield(rows, err) || err != nil {
				return
			}
		}
	}
}

// Frames is [Snapshot.Chunks] as the given columns, at a fraction of the cost of rows.
func (s *Snapshot) Frames(ctx context.Context, columns []column.Column, positions []int) arrowfile.Frames {
	return func(yield func(arrowfile.Frame, error) bool) {
		filled := slices.DeleteFunc(slices.Clone(columns), func(c column.Column) bool {
			return !slices.ContainsFunc(s.filled, func(filled map[string]bool) bool { return filled[c.Name] }) && !s.sweep.overlay.fills(c)
		})
		// A plan is shuffled, so every frame has rows in nearly every batch.
		sorter := rowsort.New(s.sweep.store.localDir, filled, s.count(positions), arrowfile.RowsPerRecord)
		defer sorter.Close()
		if err := s.sort(ctx, sorter, filled, positions); err != nil {
			yield(arrowfile.Frame{}, err)
			return
		}
		for frame, err := range sorter.Frames(columns) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(frame, err) || err != nil {
				return
			}
		}
	}
}

func (s *Snapshot) sort(ctx context.Context, sorter *rowsort.Sorter, columns []column.Column, positions []int) error {
	command := s.sweep.Spec.Kernel.Command
	asStored := s.sweep.overlay.isEmpty() && (command == nil || len(command.Env) == 0)
	var row sweep.Row
	var cells [][]byte
	return s.read(ctx, columns, positions, func(reader *arrowfile.Reader, p pick) error {
		if asStored && !reader.Converts() {
			cells = reader.AppendCells(cells[:0], int(p.row))
			return sorter.Add(int(p.place), cells)
		}
		row, cells = sweep.Row{Config: row.Config[:0]}, cells[:0]
		s.fill(&row, reader, p)
		for _, c := range columns {
			var cell []byte
			if value := c.Value(&row); value != nil {
				cell = arrowfile.AppendValue([]byte{}, value)
			}
			cells = append(cells, cell)
		}
		return sorter.Add(int(p.place), cells)
	})
}
