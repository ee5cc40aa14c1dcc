package quant

import "encoding/binary"

// AWQ and GPTQ keep a matrix in three arrays, which go down the columns. With N rows, K columns and G groups in a row:
//
//	qweight  words of eight codes: [K][N/8] in AWQ, and [K/8][N] in GPTQ
//	qzeros   words of eight zero points, [G][N/8]. GPTQ stores each less one
//	scales   fp16, [G][N]

// WordCodes is how many codes or zero points a word holds. The count of rows must be a multiple of it.
const WordCodes = 8

// Interleaves reports whether the scheme's own library keeps a matrix so.
func (s Scheme) Interleaves() bool { return s == AWQ || s == GPTQ }

// RowShift is where, in a word of eight rows, one of them is. AWQ has the even rows first.
func (s Scheme) RowShift(row int) int {
	if s == AWQ {
		return row%2*16 + row%WordCodes/2*4
	}
	return row % WordCodes * 4
}

// CodePlace returns the word of qweight that has a code, and where in it that is.
func (s Scheme) CodePlace(rows, row, col int) (word, shift int) {
	if s == AWQ {
		return col*(rows/WordCodes) + row/WordCodes, s.RowShift(row)
	}
	return col/WordCodes*rows + row, col % WordCodes * 4
}

// ZeroOffset is by how much qzeros understates a zero point.
func (s Scheme) ZeroOffset() byte {
	if s == GPTQ {
		return 1
	}
	return 0
}

// An Interleaved matrix gives any element of the three arrays.
type Interleaved struct {
	Scheme Scheme
	Rows   int
	// Blocks returns one packed group of each of eight rows.
	Blocks func(firstRow, group int) []byte
}

// CodeWord returns an element of qweight.
func (m Interleaved) CodeWord(index int64) (word uint64) {
	row, col := int(index%int64(m.Rows)), int(index/int64(m.Rows))*WordCodes
	if m.Scheme == AWQ {
		row, col = int(index*WordCodes%int64(m.Rows)), int(index*WordCodes/int64(m.Rows))
	}
	blocks := m.Blocks(row-row%WordCodes, col/int4Values)
	for range WordCodes {
		_, shift := m.Scheme.CodePlace(m.Rows, row, col)
		word |= uint64(int4Code(blocks[row%WordCodes*int4Bytes:], col%int4Values)) << shift
		if m.Scheme == AWQ {
			row++
		} else {
			col++
		}
	}
	return word
}

// ZeroWord returns an element of qzeros.
func (m Interleaved) ZeroWord(index int64) (word uint64) {
	blocks := m.Blocks(int(index*WordCodes%int64(m.Rows)), int(index*WordCodes/int64(m.Rows)))
	for row := range WordCodes {
		word |= uint64((blocks[row*int4Bytes+2]-m.Scheme.ZeroOffset())&15) << m.Scheme.RowShift(row)
	}
	return word
}

// Scale returns the bits of an element of scales.
func (m Interleaved) Scale(index int64) uint64 {
	row := int(index % int64(m.Rows))
	return uint64(binary.LittleEndian.Uint16(m.Blocks(row-row%WordCodes, int(index/int64(m.Rows)))[row%WordCodes*int4Bytes:]))
}

func int4Code(block []byte, i int) byte {
	return block[int4HeaderBytes+i/ggmlValues*ggmlHalf+i%ggmlHalf] >> (i / ggmlHalf % 2 * 4) & 15
}
