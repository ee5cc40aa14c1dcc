// Package arrowfile converts between result rows and Arrow.
//
// It reads only files that warpsweep wrote, and trusts the lengths in them: a store
// checks a file's digest first. Other tools' files are for package importer.
package arrowfile

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// RowsPerRecord bounds the memory that writing takes, and keeps a text column
// far from the limit of its 32-bit offsets.
const RowsPerRecord = 1 << 14

var types = map[column.Kind]arrow.DataType{
	column.Int:    arrow.PrimitiveTypes.Int64,
	column.Float:  arrow.PrimitiveTypes.Float64,
	column.Bool:   arrow.FixedWidthTypes.Boolean,
	column.Text:   arrow.BinaryTypes.String,
	column.Floats: arrow.ListOf(arrow.PrimitiveTypes.Float64),
}

// A Layout is the shape of one sweep's files.
type Layout struct {
	Columns  []column.Column
	Metadata map[string]string
}

// Schema gives each column's role and unit as that field's metadata.
func (l Layout) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(l.Columns))
	for i, c := range l.Columns {
		metadata := map[string]string{"role": string(c.Role)}
		if c.Unit != "" {
			metadata["unit"] = c.Unit
		}
		fields[i] = arrow.Field{Name: c.Name, Type: types[c.Kind], Nullable: true, Metadata: arrow.MetadataFrom(metadata)}
	}
	return arrow.NewSchema(fields, new(arrow.MetadataFrom(l.Metadata)))
}

// Records converts the rows, a bounded number at a time.
func (l Layout) Records(rows []sweep.Row) iter.Seq[arrow.Record] {
	return func(yield func(arrow.Record) bool) {
		schema := l.Schema()
		for chunk := range slices.Chunk(rows, RowsPerRecord) {
			if !yield(array.NewRecord(schema, l.arrays(chunk), int64(len(chunk)))) {
				return
			}
		}
	}
}

// arrays leaves its memory to the collector, so nothing need be released.
func (l Layout) arrays(rows []sweep.Row) []arrow.Array {
	filled := column.Filled(l.Columns, rows)
	nulls := map[column.Kind]arrow.Array{} // most columns of most sweeps can share these
	arrays := make([]arrow.Array, len(l.Columns))
	for i, c := range l.Columns {
		empty := !slices.Contains(filled, c)
		if empty && nulls[c.Kind] != nil {
			arrays[i] = nulls[c.Kind]
			continue
		}
		builder := array.NewBuilder(memory.DefaultAllocator, types[c.Kind])
		builder.Reserve(len(rows))
		for r := range rows {
			appendValue(builder, c.Value(&rows[r]))
		}
		arrays[i] = builder.NewArray()
		if empty {
			nulls[c.Kind] = arrays[i]
		}
	}
	return arrays
}

// Write writes the rows as an IPC file. The same rows give the same bytes.
func (l Layout) Write(w io.Writer, rows []sweep.Row) error {
	return l.WriteChunks(w, func(yield func([]sweep.Row, error) bool) { yield(rows, nil) })
}

// WriteChunks is Write for rows that come a chunk at a time. Chunks of
// [RowsPerRecord] rows give the same bytes.
func (l Layout) WriteChunks(w io.Writer, chunks iter.Seq2[[]sweep.Row, error], options ...ipc.Option) error {
	return l.writeRecords(w, l.chunkRecords(chunks), options...)
}

// WriteFrames is [Layout.WriteChunks] for rows that are already columns.
func (l Layout) WriteFrames(w io.Writer, frames Frames) error {
	return l.writeRecords(w, l.frameRecords(frames))
}

func (l Layout) chunkRecords(chunks iter.Seq2[[]sweep.Row, error]) iter.Seq2[arrow.Record, error] {
	return func(yield func(arrow.Record, error) bool) {
		for rows, err := range chunks {
			if err != nil {
				yield(nil, err)
				return
			}
			for record := range l.Records(rows) {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

func (l Layout) writeRecords(w io.Writer, records iter.Seq2[arrow.Record, error], options ...ipc.Option) error {
	file, err := ipc.NewFileWriter(&positionWriter{w: w}, append([]ipc.Option{ipc.WithSchema(l.Schema())}, options...)...)
	if err != nil {
		return err
	}
	for record, err := range records {
		if err == nil {
			err = file.Write(record)
		}
		if err != nil {
			return err
		}
	}
	return file.Close() // which leaves w open
}

func appendValue(builder array.Builder, value any) {
	switch v := value.(type) {
	case int64:
		builder.(*array.Int64Builder).Append(v)
	case float64:
		builder.(*array.Float64Builder).Append(v)
	case bool:
		builder.(*array.BooleanBuilder).Append(v)
	case string:
		builder.(*array.StringBuilder).Append(validText(v))
	case []float64:
		list := builder.(*array.ListBuilder)
		list.Append(true)
		list.ValueBuilder().(*array.Float64Builder).AppendValues(v, nil)
	default:
		builder.AppendNull()
	}
}

// A positionWriter lets the IPC writer, which seeks only to learn its
// position, write to a stream.
type positionWriter struct {
	w        io.Writer
	position int64
}

func (p *positionWriter) Write(data []byte) (int, error) {
	n, err := p.w.Write(data)
	p.position += int64(n)
	return n, err
}

func (p *positionWriter) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, fmt.Errorf("cannot seek by %d from %d in a stream", offset, whence)
	}
	return p.position, nil
}
