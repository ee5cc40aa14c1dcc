package importer

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// decodeParquet does not use Arrow's reader, which lacks codecs and encodings that Polars and DuckDB write.
func decodeParquet(t *table, data []byte) error {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	if err := t.addRows(file.NumRows()); err != nil {
		return err
	}
	written := writtenSchema(file)
	own, _ := file.Lookup("warpsweep")
	inSchema, _ := written.Metadata().GetValue("warpsweep")
	t.Metadata = cmp.Or(own, inSchema)
	for _, top := range file.Root().Columns() {
		field := arrow.Field{Name: top.Name()}
		if fields, found := written.FieldsByName(top.Name()); found {
			field = fields[0]
		}
		if err := t.addLeaves(top, field, 0); err != nil {
			return err
		}
	}
	pandas, _ := file.Lookup("pandas")
	return t.addRangeIndex(pandas)
}

// writtenSchema is the Arrow schema that the file was written from, or an empty one. Parquet itself has no durations, roles or units.
func writtenSchema(file *parquet.File) *arrow.Schema {
	encoded, _ := file.Lookup("ARROW:schema")
	message, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	written, err := ipc.NewReader(bytes.NewReader(message))
	if err != nil {
		return arrow.NewSchema(nil, nil)
	}
	return written.Schema()
}

// addLeaves makes a column of each member of a struct. listLevel is the definition level of an enclosing list's items, or 0.
func (t *table) addLeaves(node *parquet.Column, field arrow.Field, listLevel int) error {
	if listLevel == 0 && node.Repeated() {
		listLevel = node.MaxDefinitionLevel()
	}
	if node.Leaf() {
		t.addColumn(field)
		err := cmp.Or(checkShape(t.Rows, len(t.Columns)), t.addLeaf(node, listLevel))
		if c := &t.Columns[len(t.Columns)-1]; bytes.Count(c.Cells.Kinds, []byte{null}) == t.Rows {
			c.Cells, c.allNull = cells{}, true
		}
		return err
	}
	for _, child := range node.Columns() {
		member := field
		if isWrapper := len(node.Columns()) == 1 && (child.Repeated() || node.Repeated()); !isWrapper {
			member = arrow.Field{Name: field.Name + "_" + child.Name()}
		}
		if err := t.addLeaves(child, member, listLevel); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) addLeaf(leaf *parquet.Column, listLevel int) (err error) {
	if codec := leaf.Compression(); codec != nil && (codec.CompressionCodec() == format.Lz4 || codec.CompressionCodec() == format.LZO) {
		return errors.New("it has one of Hadoop's codecs, LZ4 or LZO; write it with snappy, zstd, gzip or lz4_raw")
	}
	spell, position := speller(leaf.Type()), len(t.Columns)-1
	var list []byte // the current row's, but for its last bracket
	endList := func() error {
		if list == nil {
			return nil
		}
		text := string(list) + "]"
		list = nil
		return t.addCell(position, cell{quoted, text})
	}
	err = eachValue(leaf, func(v parquet.Value) error {
		var item cell
		if !v.IsNull() {
			item = spell(v)
		}
		if v.RepetitionLevel() > 0 {
			list = appendItem(append(list, ','), item)
			return t.checkText(len(list))
		}
		if err := endList(); err != nil {
			return err
		}
		switch level := v.DefinitionLevel(); {
		case listLevel == 0 || level < listLevel-1:
			return t.addCell(position, item)
		case level < listLevel:
			list = []byte{'['}
		default:
			list = appendItem([]byte{'['}, item)
		}
		return nil
	})
	return cmp.Or(err, endList())
}

func appendItem(list []byte, item cell) []byte {
	switch item.kind {
	case null:
		return append(list, "null"...)
	case bare:
		return append(list, item.text...)
	}
	return strconv.AppendQuote(list, item.text)
}

func eachValue(leaf *parquet.Column, visit func(parquet.Value) error) error {
	pages, values := leaf.Pages(), make([]parquet.Value, 1024)
	defer func() { _ = pages.Close() }() // it reads from memory
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for reader := page.Values(); err == nil; {
			var count int
			count, err = reader.ReadValues(values)
			for _, v := range values[:count] {
				if err := visit(v); err != nil {
					return err
				}
			}
		}
		parquet.Release(page)
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
}
