package arrowfile

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Table is an IPC file in memory, as columns.
type Table struct {
	// Columns describes the file's own, but for those of a type that no row can hold.
	Columns  []column.Column
	Metadata map[string]string

	unknown map[string]arrow.DataType // the other columns
	frames  []Frame
	ends    []int // the number of rows up to the end of each frame
}

func (t *Table) add(f Frame) {
	t.ends = append(t.ends, t.Len()+f.Len)
	t.frames = append(t.frames, f)
}

// Open reads a whole IPC file.
func Open(file ipc.ReadAtSeeker) (_ *Table, err error) {
	defer recoverDamage(&err)
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	t := &Table{Metadata: reader.Schema().Metadata().ToMap(), unknown: map[string]arrow.DataType{}}
	var fields []int // of Columns in the schema
	for i, field := range reader.Schema().Fields() {
		kind, known := kindOf(field.Type)
		if !known {
			t.unknown[field.Name] = field.Type
			continue
		}
		role, _ := field.Metadata.GetValue("role")
		unit, _ := field.Metadata.GetValue("unit")
		t.Columns = append(t.Columns, column.Column{Name: field.Name, Kind: kind, Role: column.Role(role), Unit: unit})
		fields = append(fields, i)
	}
	for i := range reader.NumRecords() {
		record, err := reader.RecordAt(i)
		if err != nil {
			return nil, err
		}
		f := Frame{Len: int(record.NumRows())}
		for n, field := range fields {
			f.Vectors = append(f.Vectors, vectorOf(t.Columns[n].Kind, record.Column(field)))
		}
		t.add(f)
	}
	return t, nil
}

// Drop frees a column's values, which then read as null.
func (t *Table) Drop(name string) {
	place := slices.Index(column.Names(t.Columns), name)
	for i := 0; i < len(t.frames) && place >= 0; i++ {
		t.frames[i].Vectors[place] = Nulls(t.Columns[place].Kind, t.frames[i].Len)
	}
}

// recoverDamage turns a panic, which is how Arrow reports most damage, into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged (%v)", cause)
	}
}

// ReadMetadata reads an IPC file's metadata, and none of its rows.
func ReadMetadata(file ipc.ReadAtSeeker) (map[string]string, error) {
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		return nil, err
	}
	return reader.Schema().Metadata().ToMap(), reader.Close()
}

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.ends) == 0 {
		return 0
	}
	return t.ends[len(t.ends)-1]
}

// Rows returns every row, with only the given columns filled in.
func (t *Table) Rows(columns []column.Column) (_ []sweep.Row, err error) {
	defer recoverDamage(&err)
	reader, err := t.Select(columns)
	if err != nil {
		return nil, err
	}
	rows := make([]sweep.Row, t.Len())
	for i := range rows {
		reader.Fill(&rows[i], i)
	}
	return rows, nil
}

// AppendFilled appends a byte for each of t.Columns: '1' if the row has a value there, or else '0'.
func (t *Table) AppendFilled(to []byte, row int) []byte {
	frame, i := t.locate(row)
	for n := range frame.Vectors {
		if frame.Vectors[n].IsNull(i) {
			to = append(to, '0')
		} else {
			to = append(to, '1')
		}
	}
	return to
}

func (t *Table) locate(row int) (*Frame, int) {
	if len(t.frames) == 1 {
		return &t.frames[0], row
	}
	at, _ := slices.BinarySearch(t.ends, row+1)
	return &t.frames[at], row - t.ends[at] + t.frames[at].Len
}

func (t *Table) allNull(place int) bool {
	return !slices.ContainsFunc(t.frames, func(f Frame) bool { return !f.Vectors[place].AllNull() })
}

func kindOf(held arrow.DataType) (column.Kind, bool) {
	for kind, dataType := range types {
		if arrow.TypeEqual(held, dataType) {
			return kind, true
		}
	}
	return 0, false
}
