package export

import (
	"encoding/base64"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// Parquet's definition levels. A null is 0.
const (
	levelValue     = 1
	levelEmptyList = 1
	levelListItem  = 3
)

// sharedZstd has one encoder. The library's own codec sets one up for each page, which costs more than all else in an export.
type sharedZstd struct {
	compress.Codec
	encoder func() wholeEncoder
}

type wholeEncoder interface{ EncodeAll(from, to []byte) []byte }

func (z sharedZstd) EncodeLevel(to, from []byte, _ int) []byte {
	return z.encoder().EncodeAll(from, to[:0])
}

func init() {
	const fastestLevel = 1
	codec, _ := compress.GetCodec(compress.Codecs.Zstd) // which the library always has
	compress.RegisterCodec(compress.Codecs.Zstd, sharedZstd{codec, sync.OnceValue(func() wholeEncoder {
		encoder, _ := codec.NewWriterLevel(nil, fastestLevel) // which fails only for a bad level
		return encoder.(wholeEncoder)
	})})
}

// writeParquet writes a row group for each frame. Most columns of most sweeps are null, which pqarrow's writer is slow on.
func writeParquet(layout arrowfile.Layout, w io.Writer, frames arrowfile.Frames) error {
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Zstd), parquet.WithBatchSize(arrowfile.RowsPerRecord)}
	for _, c := range layout.Columns {
		if c.Name == "point_id" || c.Name == "front_rank" || c.Kind == column.Float { // which seldom repeat
			options = append(options, parquet.WithDictionaryFor(c.Name, false))
		}
		if c.Name == "point_id" || c.Name == "caveats" { // whose ranges let no reader skip a row group
			options = append(options, parquet.WithStatsFor(c.Name, false))
		}
	}
	properties, schema := parquet.NewWriterProperties(options...), layout.Schema()
	converted, err := pqarrow.ToParquet(schema, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	var about metadata.KeyValueMetadata
	for i, key := range schema.Metadata().Keys() {
		err = errors.Join(err, about.Append(key, schema.Metadata().Values()[i]))
	}
	stored := base64.StdEncoding.EncodeToString(flight.SerializeSchema(schema, memory.DefaultAllocator))
	if err := errors.Join(err, about.Append("ARROW:schema", stored)); err != nil {
		return err
	}
	// The library panics on some errors of its writer, and ignores others.
	out := &stickyWriter{w: w}
	writer := file.NewParquetWriter(out, converted.Root(), file.WithWriterProps(properties), file.WithWriteMetadata(about))
	var page parquetPage
	for f, err := range frames {
		if err == nil {
			err = page.writeGroup(writer.AppendRowGroup(), f)
		}
		if err := errors.Join(err, out.err); err != nil {
			return err
		}
	}
	err = writer.Close()
	return errors.Join(err, out.err)
}

// A stickyWriter keeps its first error, and reports none.
type stickyWriter struct {
	w   io.Writer
	err error
}

func (s *stickyWriter) Write(data []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.w.Write(data)
	}
	return len(data), nil
}

// A parquetPage is room for one column of a frame.
type parquetPage struct {
	definitions, repetitions []int16
	ints                     []int64
	floats                   []float64
	bools                    []bool
	texts                    []parquet.ByteArray
}

func (p *parquetPage) writeGroup(group file.SerialRowGroupWriter, f arrowfile.Frame) error {
	for n := range f.Vectors {
		writer, err := group.NextColumn()
		if err != nil {
			return err
		}
		switch v := &f.Vectors[n]; v.Kind {
		case column.Int:
			p.ints = present(p, v, f.Len, p.ints[:0], v.Int)
			_, err = writer.(*file.Int64ColumnChunkWriter).WriteBatch(p.ints, p.definitions, nil)
		case column.Float:
			p.floats = present(p, v, f.Len, p.floats[:0], v.Float)
			_, err = writer.(*file.Float64ColumnChunkWriter).WriteBatch(p.floats, p.definitions, nil)
		case column.Bool:
			p.bools = present(p, v, f.Len, p.bools[:0], v.Bool)
			_, err = writer.(*file.BooleanColumnChunkWriter).WriteBatch(p.bools, p.definitions, nil)
		case column.Text:
			p.texts = present(p, v, f.Len, p.texts[:0], func(i int) parquet.ByteArray { return v.Bytes(i) })
			_, err = writer.(*file.ByteArrayColumnChunkWriter).WriteBatch(p.texts, p.definitions, nil)
		case column.Floats:
			p.setLists(v, f.Len)
			_, err = writer.(*file.Float64ColumnChunkWriter).WriteBatch(p.floats, p.definitions, p.repetitions)
		}
		if err != nil {
			return err
		}
	}
	return group.Close()
}

// present appends the values that are not null, and sets the page's levels.
func present[T any](p *parquetPage, v *arrowfile.Vector, rows int, values []T, valueAt func(int) T) []T {
	p.definitions = append(p.definitions[:0], make([]int16, rows)...)
	for i := 0; i < rows && !v.AllNull(); i++ {
		if !v.IsNull(i) {
			p.definitions[i], values = levelValue, append(values, valueAt(i))
		}
	}
	return values
}

func (p *parquetPage) setLists(v *arrowfile.Vector, rows int) {
	p.floats, p.definitions, p.repetitions = p.floats[:0], p.definitions[:0], p.repetitions[:0]
	add := func(definition, repetition int16) {
		p.definitions, p.repetitions = append(p.definitions, definition), append(p.repetitions, repetition)
	}
	for i := range rows {
		if v.IsNull(i) {
			add(0, 0)
			continue
		}
		list := v.Floats(i)
		if len(list) == 0 {
			add(levelEmptyList, 0)
		}
		for n := range list {
			add(levelListItem, int16(min(n, 1)))
		}
		p.floats = append(p.floats, list...)
	}
}
