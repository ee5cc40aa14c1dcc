package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/arrio"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
)

// A table is the cells of an Arrow or Parquet file, as the child sends them.
type table struct {
	Columns  []tableColumn
	Rows     int
	Metadata string // warpsweep's metadata, if it wrote the file
	Notes    []string

	// Dictionaries and runs let a few bytes stand for many cells.
	limitBytes, textBytes int64
}

type tableColumn struct {
	Name, Unit string
	Role       column.Role
	Cells      cells
	// allNull says that its cells were dropped, as most of an export's columns can be.
	allNull bool
}

// streamEnd closes an IPC stream, although a writer may leave it out.
const streamEnd = arrowStreamMagic + "\x00\x00\x00\x00"

func decodeArrow(t *table, data []byte) error {
	if bytes.HasPrefix(data, []byte(arrowMagic)) {
		file, err := ipc.NewFileReader(bytes.NewReader(data))
		if err != nil {
			return err
		}
		return t.fill(file.Schema(), file)
	}
	stream, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if !bytes.HasSuffix(data, []byte(streamEnd)) {
		t.Notes = append(t.Notes, "The Arrow stream has no end marker, so it may have been cut short.")
	}
	return t.fill(stream.Schema(), stream)
}

func (t *table) fill(schema *arrow.Schema, records arrio.Reader) error {
	t.setSchema(schema)
	for {
		record, err := records.Read()
		if record == nil && errors.Is(err, io.EOF) {
			pandas, _ := schema.Metadata().GetValue("pandas")
			return t.addRangeIndex(pandas)
		}
		if err != nil {
			return err
		}
		if err := t.addRows(record.NumRows()); err != nil {
			return err
		}
		for i, values := range record.Columns() {
			if err := t.addCells(i, values); err != nil {
				return err
			}
		}
	}
}

func (t *table) setSchema(schema *arrow.Schema) {
	t.Metadata, _ = schema.Metadata().GetValue("warpsweep")
	for _, field := range schema.Fields() {
		t.addColumn(field)
	}
}

func (t *table) addColumn(field arrow.Field) {
	role, _ := field.Metadata.GetValue("role")
	t.Columns = append(t.Columns, tableColumn{Name: field.Name, Unit: unitOf(field), Role: column.Role(role)})
}

// addRangeIndex makes a column of an evenly spaced index, which pandas saves only in its metadata. Plain row numbers are no column.
func (t *table) addRangeIndex(pandasMetadata string) error {
	index := gjson.Get(pandasMetadata, `index_columns.#(kind=="range")`)
	name, start, step := index.Get("name").String(), index.Get("start").Int(), index.Get("step").Int()
	isColumn := slices.ContainsFunc(t.Columns, func(c tableColumn) bool { return c.Name == name })
	if !index.Exists() || isColumn || name == "" && start == 0 && step == 1 {
		return nil
	}
	// A file that was filtered since keeps the metadata, which then fits no row.
	if last := start + int64(t.Rows)*step; step == 0 || (last-index.Get("stop").Int())/step != 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("The pandas index %.40q is left out, since it is not as long as the table.", name))
		return nil
	}
	indexed := tableColumn{Name: cmp.Or(name, "__index_level_0__")}
	for row := range int64(t.Rows) {
		indexed.Cells.add(cell{bare, strconv.FormatInt(start+row*step, 10)})
	}
	t.Columns = slices.Insert(t.Columns, 0, indexed)
	return nil
}

func unitOf(field arrow.Field) string {
	if duration, ok := field.Type.(*arrow.DurationType); ok {
		return duration.Unit.String()
	}
	unit, _ := field.Metadata.GetValue("unit")
	return unit
}

func (t *table) addRows(count int64) error {
	t.Rows += int(count)
	return checkShape(t.Rows, len(t.Columns))
}

// addCells adds a column's values for rows that have been counted.
func (t *table) addCells(position int, values arrow.Array) error {
	for row := range values.Len() {
		if err := t.addCell(position, t.cell(values, row)); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) addCell(position int, v cell) error {
	into := &t.Columns[position]
	if into.Cells.len() == t.Rows {
		return fmt.Errorf("it is damaged: column %s has more values than its %d rows", into.Name, t.Rows)
	}
	into.Cells.add(v)
	t.textBytes += int64(len(v.text))
	return t.checkText(0)
}

func (t *table) checkText(moreBytes int) error {
	if t.textBytes+int64(moreBytes) > t.limitBytes {
		return tooLarge(t.limitBytes)
	}
	return nil
}

func (t *table) checkLengths() error {
	for _, c := range t.Columns {
		if c.Cells.len() != t.Rows && !c.allNull {
			return fmt.Errorf("it is damaged: column %s has %d values for %d rows", c.Name, c.Cells.len(), t.Rows)
		}
	}
	return nil
}

func (t *table) cell(values arrow.Array, row int) cell {
	id := values.DataType().ID()
	if id == arrow.NULL || values.IsNull(row) {
		return cell{}
	}
	switch a := values.(type) {
	case *array.Float64:
		return cell{bare, export.FormatFloat(a.Value(row), 64)}
	case *array.Float32:
		return cell{bare, export.FormatFloat(float64(a.Value(row)), 32)}
	case *array.Duration:
		return cell{bare, strconv.FormatInt(int64(a.Value(row)), 10)}
	case *array.Dictionary:
		return t.cell(a.Dictionary(), a.GetValueIndex(row))
	case *array.RunEndEncoded:
		return t.cell(a.Values(), a.GetPhysicalIndex(row))
	case array.ListLike:
		return t.listCell(a, row)
	}
	if id == arrow.BOOL || arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
		return cell{bare, values.ValueStr(row)}
	}
	return cell{quoted, strings.ToValidUTF8(values.ValueStr(row), "\uFFFD")}
}

// listCell stops once the list alone is over the limit.
func (t *table) listCell(lists array.ListLike, row int) cell {
	text := []byte{'['}
	start, end := lists.ValueOffsets(row)
	for at := start; at < end && int64(len(text)) <= t.limitBytes; at++ {
		if at > start {
			text = append(text, ',')
		}
		item := t.cell(lists.ListValues(), int(at))
		if item.kind == quoted && arrow.IsNested(lists.ListValues().DataType().ID()) {
			item.kind = bare
		}
		text = appendItem(text, item)
	}
	return cell{quoted, string(append(text, ']'))}
}
