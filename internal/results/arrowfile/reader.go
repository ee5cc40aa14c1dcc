package arrowfile

import (
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Reader reads some columns of a table. It is not safe for concurrent use.
type Reader struct {
	table      *Table
	sources    []source
	places     []int // in the table, of each column that was asked for; negative if it lacks that
	parameters int
	converts   bool
	// Numbers are handed out from these, since allocating each would be most of a scan.
	ints   []int64
	floats []float64
}

type source struct {
	column column.Column
	place  int
	last   any // of a text column
}

// Select prepares to read the given columns. The file may have columns that are
// not asked for, and those that it lacks are null, so that builds with more or
// fewer result columns can share a store.
func (t *Table) Select(columns []column.Column) (*Reader, error) {
	r := &Reader{table: t, places: make([]int, len(columns))}
	for n, c := range columns {
		place := slices.IndexFunc(t.Columns, func(held column.Column) bool { return held.Name == c.Name })
		r.places[n] = -1
		if c.Role == column.RoleParameter {
			r.parameters++
		}
		if held, isUnknown := t.unknown[c.Name]; isUnknown {
			return nil, fmt.Errorf("column %s holds %s, not %s", c.Name, held, types[c.Kind])
		}
		if place < 0 {
			if c.Role == column.RoleParameter {
				r.sources = append(r.sources, source{column: c, place: -1})
			}
			continue
		}
		// A parameter or a metric may have had the name before a result column did.
		held := t.Columns[place]
		if held.Role != "" && (held.Role == column.RoleResult) != (c.Role == column.RoleResult) {
			continue
		}
		// A metric's kind can differ from batch to batch.
		if held.Kind != c.Kind && c.Role != column.RoleMetric {
			return nil, fmt.Errorf("column %s holds %s, not %s", c.Name, types[held.Kind], types[c.Kind])
		}
		r.places[n], r.converts = place, r.converts || held.Kind != c.Kind
		if c.Role == column.RoleParameter || !t.allNull(place) {
			r.sources = append(r.sources, source{column: c, place: place})
		}
	}
	return r, nil
}

// Fill sets the columns of an empty row to those of the table's row at a position.
// The values share no memory with the table.
func (r *Reader) Fill(row *sweep.Row, position int) {
	frame, i := r.table.locate(position)
	row.Config = slices.Grow(row.Config, r.parameters)
	for n := range r.sources {
		s := &r.sources[n]
		if s.place < 0 || frame.Vectors[s.place].IsNull(i) {
			if s.column.Role == column.RoleParameter {
				s.column.Set(row, nil)
			}
			continue
		}
		v := &frame.Vectors[s.place]
		switch isResult := s.column.Role == column.RoleResult; {
		case v.Kind == column.Text:
			// Target, device, status and the like repeat, and can share one copy.
			if last, wasSet := s.last.(string); !wasSet || last != string(v.Bytes(i)) {
				s.last = string(v.Bytes(i))
			}
			s.column.Set(row, s.last)
		case isResult && v.Kind == column.Float:
			s.column.Set(row, keep(&r.floats, v.Float(i)))
		case isResult && v.Kind == column.Int:
			s.column.Set(row, keep(&r.ints, v.Int(i)))
		default:
			s.column.Set(row, v.Value(i))
		}
	}
}

func keep[T any](room *[]T, value T) *T {
	const valuesPerAllocation = 32
	if len(*room) == 0 {
		*room = make([]T, valuesPerAllocation)
	}
	kept := &(*room)[0]
	*kept, *room = value, (*room)[1:]
	return kept
}

// Converts says that a metric is of another kind in the table than was asked for, so that only [Reader.Fill] can give it.
func (r *Reader) Converts() bool { return r.converts }

// AppendCells appends, for each column that was asked for, the row's [Vector.Bytes], or nil for a null.
func (r *Reader) AppendCells(cells [][]byte, position int) [][]byte {
	frame, i := r.table.locate(position)
	for _, place := range r.places {
		if place < 0 || frame.Vectors[place].IsNull(i) {
			cells = append(cells, nil)
		} else if cell := frame.Vectors[place].Bytes(i); cell != nil {
			cells = append(cells, cell)
		} else {
			cells = append(cells, []byte{})
		}
	}
	return cells
}
