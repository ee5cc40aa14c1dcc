package arrowfile

import (
	"io"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// A Joiner copies rows of several tables into one file. It goes by the tables' own
// columns, so those of another build keep their values and their types.
type Joiner struct {
	columns []column.Column
	places  map[string]int
	frame   Frame
}

// Fits says whether each column of a table is new here, or is of the same type, role and unit.
func (j *Joiner) Fits(t *Table) bool {
	for _, c := range t.Columns {
		if place, known := j.places[c.Name]; known && j.columns[place] != c {
			return false
		}
	}
	return true
}

// Add appends rows of a table that fits, and whose columns are all known.
func (j *Joiner) Add(t *Table, rows []int) {
	if j.places == nil {
		j.places = map[string]int{}
	}
	for n, c := range t.Columns {
		place, known := j.places[c.Name]
		if !known {
			place = len(j.columns)
			j.places[c.Name] = place
			j.columns, j.frame.Vectors = append(j.columns, c), append(j.frame.Vectors, Vector{Kind: c.Kind})
		}
		to := j.padded(place)
		for _, row := range rows {
			if frame, i := t.locate(row); frame.Vectors[n].IsNull(i) {
				to.AppendNull()
			} else {
				to.AppendBytes(frame.Vectors[n].Bytes(i))
			}
		}
	}
	j.frame.Len += len(rows)
}

// padded returns a column, with nulls for the rows of tables that lacked it.
func (j *Joiner) padded(place int) *Vector {
	v := &j.frame.Vectors[place]
	for v.length < j.frame.Len {
		v.AppendNull()
	}
	return v
}

// Write writes the rows as an IPC file.
func (j *Joiner) Write(w io.Writer, metadata map[string]string) error {
	for place := range j.columns {
		j.padded(place)
	}
	return Layout{j.columns, metadata}.WriteFrames(w, func(yield func(Frame, error) bool) { yield(j.frame, nil) })
}

// HasUnknownColumns says whether a [Joiner] would lose a column: one of a type that no row can hold.
func (t *Table) HasUnknownColumns() bool { return len(t.unknown) > 0 }
