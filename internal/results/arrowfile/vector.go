package arrowfile

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

const numberBytes, offsetBytes = 8, 4

// A Vector is one column's values, laid out as Arrow has them. Unlike Arrow's arrays and
// builders, it copies a value of any kind as plain bytes, and costs nothing to set up.
type Vector struct {
	Kind column.Kind

	length, nulls int
	valid         []byte // a bit for each row; it may be missing if all or none are null
	offsets       []byte // for text and lists, one more than the rows
	values        []byte
}

// A Frame is some rows, as a vector for each column of a [Layout].
type Frame struct {
	Len     int
	Vectors []Vector
}

// Nulls returns a vector with no value, which cannot be added to.
func Nulls(kind column.Kind, length int) Vector {
	return Vector{Kind: kind, length: length, nulls: length}
}

// AllNull says that no row has a value.
func (v *Vector) AllNull() bool { return v.nulls == v.length }

// IsNull says that a row has no value.
func (v *Vector) IsNull(i int) bool {
	return v.nulls > 0 && (v.nulls == v.length || bitutil.BitIsNotSet(v.valid, i))
}

// Int returns the value of a row that has one, as do Float, Bool, Floats and Bytes.
func (v *Vector) Int(i int) int64 { return int64(binary.LittleEndian.Uint64(v.values[i*numberBytes:])) }

// Float is [Vector.Int] for floats.
func (v *Vector) Float(i int) float64 { return math.Float64frombits(uint64(v.Int(i))) }

// Bool is [Vector.Int] for bools.
func (v *Vector) Bool(i int) bool { return bitutil.BitIsSet(v.values, i) }

// Floats is [Vector.Int] for lists.
func (v *Vector) Floats(i int) []float64 {
	list := make([]float64, v.offset(i+1)-v.offset(i))
	for n := range list {
		list[n] = v.Float(v.offset(i) + n)
	}
	return list
}

var boolBytes = []byte{0, 1}

// Bytes gives a value of any kind as [Vector.AppendBytes] takes it. Text is itself. The caller must not change them.
func (v *Vector) Bytes(i int) []byte {
	switch v.Kind {
	case column.Text:
		return v.values[v.offset(i):v.offset(i+1)]
	case column.Floats:
		return v.values[v.offset(i)*numberBytes : v.offset(i+1)*numberBytes]
	case column.Bool:
		if v.Bool(i) {
			return boolBytes[1:]
		}
		return boolBytes[:1]
	}
	return v.values[i*numberBytes:][:numberBytes]
}

func (v *Vector) offset(i int) int { return int(binary.LittleEndian.Uint32(v.offsets[i*offsetBytes:])) }

// Value returns a copy of a row's value, or nil.
func (v *Vector) Value(i int) any {
	switch {
	case v.IsNull(i):
		return nil
	case v.Kind == column.Int:
		return v.Int(i)
	case v.Kind == column.Float:
		return v.Float(i)
	case v.Kind == column.Bool:
		return v.Bool(i)
	case v.Kind == column.Floats:
		return v.Floats(i)
	}
	return string(v.Bytes(i))
}

// NewVector returns an empty vector, with room for about as much as another holds.
func NewVector(kind column.Kind, like Vector) Vector {
	room := func(other []byte) []byte { return make([]byte, 0, len(other)+len(other)/16) }
	return Vector{Kind: kind, valid: room(like.valid), offsets: room(like.offsets), values: room(like.values)}
}

var zeroNumber [numberBytes]byte

// AppendNull adds a row with no value.
func (v *Vector) AppendNull() {
	if v.hasOffsets() {
		v.push(nil)
	} else {
		v.push(zeroNumber[:])
	}
	v.nulls++
}

// AppendBytes adds a value of the vector's kind.
func (v *Vector) AppendBytes(value []byte) {
	v.push(value)
	bitutil.SetBit(v.valid, v.length-1)
}

// Append adds nil, or a value of the vector's kind.
func (v *Vector) Append(value any) {
	if value == nil {
		v.AppendNull()
		return
	}
	var room [numberBytes]byte
	v.AppendBytes(AppendValue(room[:0], value))
}

// AppendValue appends a value as [Vector.Bytes] would give it.
func AppendValue(to []byte, value any) []byte {
	switch v := value.(type) {
	case int64:
		return binary.LittleEndian.AppendUint64(to, uint64(v))
	case float64:
		return binary.LittleEndian.AppendUint64(to, math.Float64bits(v))
	case bool:
		if v {
			return append(to, 1)
		}
		return append(to, 0)
	case string:
		return append(to, validText(v)...)
	case []float64:
		for _, number := range v {
			to = binary.LittleEndian.AppendUint64(to, math.Float64bits(number))
		}
	}
	return to
}

// validText is needed because a compiler's log can hold any bytes, and pandas refuses a file with invalid UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (v *Vector) hasOffsets() bool { return v.Kind == column.Text || v.Kind == column.Floats }

func (v *Vector) push(value []byte) {
	if v.length%8 == 0 {
		v.valid = append(v.valid, 0)
	}
	if v.length == 0 && v.hasOffsets() {
		v.offsets = binary.LittleEndian.AppendUint32(v.offsets, 0)
	}
	switch v.Kind {
	case column.Bool:
		if v.length%8 == 0 {
			v.values = append(v.values, 0)
		}
		bitutil.SetBitTo(v.values, v.length, value[0] == 1)
	case column.Text:
		v.values = append(v.values, value...)
		v.offsets = binary.LittleEndian.AppendUint32(v.offsets, uint32(len(v.values)))
	case column.Floats:
		v.values = append(v.values, value...)
		v.offsets = binary.LittleEndian.AppendUint32(v.offsets, uint32(len(v.values)/numberBytes))
	default:
		v.values = binary.LittleEndian.AppendUint64(v.values, binary.LittleEndian.Uint64(value))
	}
	v.length++
}

// zeros backs the null columns, which are most columns of most sweeps.
var zeros [(RowsPerRecord + 1) * numberBytes]byte

func zeroBytes(count int) []byte {
	if count > len(zeros) {
		return make([]byte, count)
	}
	return zeros[:count]
}

// data shares the vector's memory.
func (v Vector) data() arrow.ArrayData {
	if v.AllNull() {
		bits := zeroBytes(int(bitutil.BytesForBits(int64(v.length))))
		v.valid, v.offsets, v.values = bits, zeroBytes((v.length+1)*offsetBytes), zeroBytes(v.length*numberBytes)
		if v.Kind == column.Bool {
			v.values = bits
		} else if v.hasOffsets() {
			v.values = nil
		}
	}
	valid, offsets, values := memory.NewBufferBytes(v.valid), memory.NewBufferBytes(v.offsets), memory.NewBufferBytes(v.values)
	buffers := []*memory.Buffer{valid, values}
	var children []arrow.ArrayData
	switch v.Kind {
	case column.Text:
		buffers = []*memory.Buffer{valid, offsets, values}
	case column.Floats:
		buffers = []*memory.Buffer{valid, offsets}
		children = append(children, array.NewData(types[column.Float], len(v.values)/numberBytes, []*memory.Buffer{nil, values}, nil, 0, 0))
	}
	return array.NewData(types[v.Kind], v.length, buffers, children, v.nulls, 0)
}

// vectorOf shares the memory of an array that was read from a file, and so is no slice of another.
func vectorOf(kind column.Kind, a arrow.Array) Vector {
	buffer := func(data arrow.ArrayData, i int) []byte {
		if b := data.Buffers()[i]; b != nil {
			return b.Bytes()
		}
		return nil
	}
	v := Vector{Kind: kind, length: a.Len(), nulls: a.NullN(), valid: buffer(a.Data(), 0), values: buffer(a.Data(), 1)}
	switch kind {
	case column.Text:
		v.offsets, v.values = v.values, buffer(a.Data(), 2)
	case column.Floats:
		v.offsets, v.values = v.values, buffer(a.Data().Children()[0], 1)
	}
	return v
}
