package kernel

import (
	"math"

	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// MaxKeptBytes bounds the packed rows that are kept of one matrix, which may itself be larger than memory.
const MaxKeptBytes = 128 << 20

// Packed returns a quantised matrix: its rows, and the fp32 scales that are kept beside them. A row is packed
// when a part of it is first wanted, so pack must be safe for concurrent use. It writes over zeros.
func Packed(rows, rowBytes, rowScales int, pack func(row int, data []byte, scales []float32)) (data, scales *Buffer) {
	kept := &memo.Cache[int, packedRow]{MaxBytes: MaxKeptBytes}
	row := func(index int) packedRow {
		return kept.Value(index, func() packedRow {
			packed, values := packedRow{make([]byte, rowBytes), make([]byte, 4*rowScales)}, make([]float32, rowScales)
			pack(index, packed.data, values)
			for i, scale := range values {
				ir.F32.Store(packed.scales, i, uint64(math.Float32bits(scale)))
			}
			return packed
		})
	}
	data = ByRows(rows, rowBytes, func(index int) []byte { return row(index).data })
	scales = ByRows(rows, 4*rowScales, func(index int) []byte { return row(index).scales })
	return data, scales
}

type packedRow struct{ data, scales []byte }

// Bytes implements memo.Sizer.
func (r packedRow) Bytes() int { return len(r.data) + len(r.scales) }

// ByRows returns a buffer whose rows are made as they are needed.
func ByRows(rows, rowBytes int, row func(index int) []byte) *Buffer {
	size := int64(rowBytes)
	return &Buffer{Bytes: size * int64(rows), Fill: func(offset int64, into []byte) {
		for len(into) > 0 {
			copied := copy(into, row(int(offset / size))[offset%size:])
			into, offset = into[copied:], offset+int64(copied)
		}
	}}
}
