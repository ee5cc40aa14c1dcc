package arrowfile

import (
	"bytes"
	"encoding/binary"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// View is [Open] for a file in memory, which the table then shares. Arrow's reader copies each byte
// twice, and is slow to set up, so this reads the uncompressed files of a store by itself.
func View(data []byte) (_ *Table, err error) {
	defer recoverDamage(&err)
	if t, isPlain := viewPlain(data); isPlain {
		return t, nil
	}
	return Open(bytes.NewReader(data))
}

// The numbers of fields and of types, from Arrow's File.fbs, Schema.fbs and Message.fbs.
const (
	footerSchema, footerRecords                             = 1, 3
	schemaEndianness, schemaFields, schemaMetadata          = 0, 1, 2
	fieldName, fieldTypeTag, fieldType                      = 0, 2, 3
	fieldDictionary, fieldChildren, fieldMetadata           = 4, 5, 6
	messageHeader                                           = 2
	batchLength, batchNodes, batchBuffers, batchCompression = 0, 1, 2, 3
	intBits, intIsSigned, floatPrecision                    = 0, 1, 0
	pairKey, pairValue                                      = 0, 1

	tagInt, tagFloat, tagText, tagBool, tagList = 2, 3, 5, 6, 12
	doublePrecision                             = 2
	blockBytes, pairBytes                       = 24, 16
	continuation                                = 0xffffffff
)

func viewPlain(data []byte) (*Table, bool) {
	rest, isFile := bytes.CutSuffix(data, ipc.Magic)
	if !isFile {
		return nil, false
	}
	end := len(rest) - offsetBytes
	footer := rootOf(rest[end-int(binary.LittleEndian.Uint32(rest[end:])) : end])
	schema := footer.table(footerSchema)
	if schema.byte(schemaEndianness) != 0 {
		return nil, false
	}
	t := &Table{Metadata: map[string]string{}}
	for pair := range schema.tables(schemaMetadata) {
		t.Metadata[string(pair.text(pairKey))] = string(pair.text(pairValue))
	}
	t.Columns = make([]column.Column, 0, len(schema.vector(schemaFields, offsetBytes))/offsetBytes)
	for field := range schema.tables(schemaFields) {
		kind, known := plainKind(field)
		if !known {
			return nil, false
		}
		c := column.Column{Name: string(field.text(fieldName)), Kind: kind}
		for pair := range field.tables(fieldMetadata) {
			switch string(pair.text(pairKey)) {
			case "role":
				c.Role = column.Role(pair.text(pairValue))
			case "unit":
				c.Unit = string(pair.text(pairValue))
			}
		}
		t.Columns = append(t.Columns, c)
	}
	for blocks := footer.vector(footerRecords, blockBytes); len(blocks) > 0; blocks = blocks[blockBytes:] {
		message := data[binary.LittleEndian.Uint64(blocks):]
		if binary.LittleEndian.Uint32(message) != continuation {
			return nil, false
		}
		batch := rootOf(message[2*offsetBytes:]).table(messageHeader)
		if batch.at(batchCompression) != 0 {
			return nil, false
		}
		t.add(viewFrame(t.Columns, batch, message[binary.LittleEndian.Uint32(blocks[numberBytes:]):]))
	}
	return t, true
}

func plainKind(field flatTable) (column.Kind, bool) {
	if field.at(fieldDictionary) != 0 {
		return 0, false
	}
	switch field.byte(fieldTypeTag) {
	case tagInt:
		return column.Int, field.table(fieldType).byte(intBits) == 64 && field.table(fieldType).byte(intIsSigned) == 1
	case tagFloat:
		return column.Float, field.table(fieldType).byte(floatPrecision) == doublePrecision
	case tagText:
		return column.Text, true
	case tagBool:
		return column.Bool, true
	case tagList:
		for item := range field.tables(fieldChildren) {
			kind, known := plainKind(item)
			return column.Floats, known && kind == column.Float
		}
	}
	return 0, false
}

func viewFrame(columns []column.Column, batch flatTable, body []byte) Frame {
	nodes, buffers := batch.vector(batchNodes, pairBytes), batch.vector(batchBuffers, pairBytes)
	next := func(pairs *[]byte) (first, second int) {
		pair := (*pairs)[:pairBytes]
		*pairs = (*pairs)[pairBytes:]
		return int(binary.LittleEndian.Uint64(pair)), int(binary.LittleEndian.Uint64(pair[numberBytes:]))
	}
	buffer := func() []byte {
		offset, length := next(&buffers)
		return body[offset : offset+length : offset+length]
	}
	f := Frame{batch.int64(batchLength), make([]Vector, len(columns))}
	for i, c := range columns {
		v := &f.Vectors[i]
		v.length, v.nulls = next(&nodes)
		v.Kind, v.valid = c.Kind, buffer()
		if v.hasOffsets() {
			v.offsets = buffer()
		}
		if c.Kind == column.Floats { // whose items have a node and a validity of their own
			next(&nodes)
			buffer()
		}
		v.values = buffer()
	}
	return f
}
