package arrowfile

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// A Joiner copies rows of several tables into one file. It goes by the tables' own
// columns, so those of another build keep their values and their types.
type Joiner struct {
	columns  []column.Column
	builders []array.Builder
	places   map[string]int
	rows     int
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
			j.columns, j.builders = append(j.columns, c), append(j.builders, array.NewBuilder(memory.DefaultAllocator, types[c.Kind]))
		}
		builder := j.builders[place]
		builder.AppendNulls(j.rows - builder.Len())
		for _, row := range rows {
			record, i := t.locate(row)
			appendValue(builder, valueAt(record.Column(t.fields[n]), i))
		}
	}
	j.rows += len(rows)
}

// Write writes the rows as an IPC file. The joiner cannot be used afterwards.
func (j *Joiner) Write(w io.Writer, metadata map[string]string) error {
	arrays := make([]arrow.Array, len(j.builders))
	for i, builder := range j.builders {
		builder.AppendNulls(j.rows - builder.Len())
		arrays[i] = builder.NewArray()
	}
	layout := Layout{j.columns, metadata}
	record := array.NewRecord(layout.Schema(), arrays, int64(j.rows))
	return layout.WriteRecords(w, func(yield func(arrow.Record, error) bool) { yield(record, nil) })
}

// HasUnknownColumns says whether a [Joiner] would lose a column: one of a type that no row can hold.
func (t *Table) HasUnknownColumns() bool { return len(t.Columns) < t.schema.NumFields() }
