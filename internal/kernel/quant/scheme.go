// Package quant packs rows of weights into the byte layouts that inference
// libraries use, and decodes them again.
//
// Packing takes finite values and never produces an infinity or a NaN: what a
// format cannot hold saturates, and what is too small for it becomes zero. The
// bytes are the same on every machine, so each product that feeds a sum is
// converted explicitly, which forbids the compiler to fuse the two.
package quant

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
)

// A Scheme is a way of storing weights. It must be one of the constants below, which Parse gives.
type Scheme string

// The schemes. Every number of more than one byte is little-endian.
const (
	FP32 Scheme = "fp32"
	FP16 Scheme = "fp16"
	BF16 Scheme = "bf16"
	// FP8E4M3 is a byte a value: DecodeE4M3(byte) times the row's scale.
	FP8E4M3 Scheme = "fp8_e4m3"
	// Int8 is a signed byte a value, times the row's scale.
	Int8 Scheme = "int8"
	// Q8_0 is ggml's block of 32 in 34 bytes: an fp16 scale, then signed bytes.
	Q8_0 Scheme = "q8_0"
	// Q4_0 is ggml's block of 32 in 18 bytes: an fp16 scale, then byte j with
	// element j in its low nibble and j+16 in its high one, each offset by 8.
	Q4_0 Scheme = "q4_0"
	// NF4 is bitsandbytes' block of 64 in 32 bytes, the first of each pair in the
	// high nibble: NF4Codes()[nibble] times the block's scale.
	NF4 Scheme = "nf4"
	// MXFP4 is ggml's block of 32 in 17 bytes: an exponent, then nibbles placed
	// as in Q4_0. See mxfp4Codes.
	MXFP4 Scheme = "mxfp4"
	// Q4_1 is ggml's block of 32 in 20 bytes: an fp16 scale and minimum, then nibbles placed as in Q4_0.
	Q4_1 Scheme = "q4_1"
	// Q5_0 and Q5_1 are Q4_0 and Q4_1 with a word of fifth bits before the nibbles.
	Q5_0 Scheme = "q5_0"
	Q5_1 Scheme = "q5_1"
	// Q4_K, Q5_K and Q6_K are ggml's blocks of 256, whose groups have small integers for scales. See kquants.go.
	Q4_K Scheme = "q4_k" //nolint:revive // ggml's own name
	Q5_K Scheme = "q5_k" //nolint:revive // ggml's own name
	Q6_K Scheme = "q6_k" //nolint:revive // ggml's own name
	// AWQ and GPTQ have an fp16 scale and a zero point for each 128 nibbles. Their
	// libraries interleave rows, as [Interleaved] does. A row alone is as in [PutInt4Block].
	AWQ  Scheme = "awq"
	GPTQ Scheme = "gptq"
	// NVFP4 is ggml's block of 64 in 36 bytes, times the row's scale: an E4M3 scale for each
	// 16 values, then for each 16 byte j with the E2M1 codes of elements j and j+8.
	NVFP4 Scheme = "nvfp4"
)

// A layout packs and decodes one stretch of a row that shares an fp32 scale.
type layout struct {
	scheme                  Scheme
	blockValues, blockBytes int
	scaling                 scaling
	pack                    func(values []float32, data []byte) (scale float32)
	decode                  func(data []byte, scale float32, values []float32)
}

// scaling says which fp32 scales are kept beside the data.
type scaling int

const (
	noScales scaling = iota
	scaleForRow
	scaleForBlock
)

// A scheme's place in layouts is its number in a user's source, so a new one goes last.
var layouts = []layout{
	{FP32, 1, 4, noScales, packFP32, decodeFP32},
	{FP16, 1, 2, noScales, packFP16, decodeFP16},
	{BF16, 1, 2, noScales, packBF16, decodeBF16},
	{FP8E4M3, 1, 1, scaleForRow, packFP8, decodeFP8},
	{Int8, 1, 1, scaleForRow, packInt8, decodeInt8},
	{Q8_0, ggmlValues, q8Bytes, noScales, packQ8, decodeQ8},
	{Q4_0, ggmlValues, q4Bytes, noScales, packQ4, decodeQ4},
	{NF4, nf4Values, nf4Bytes, scaleForBlock, packNF4, decodeNF4},
	{MXFP4, ggmlValues, mxfp4Bytes, noScales, packMXFP4, decodeMXFP4},
	groupedLayout(Q4_1, noScales),
	groupedLayout(Q5_0, noScales),
	groupedLayout(Q5_1, noScales),
	groupedLayout(Q4_K, noScales),
	groupedLayout(Q5_K, noScales),
	groupedLayout(Q6_K, noScales),
	groupedLayout(AWQ, noScales),
	groupedLayout(GPTQ, noScales),
	groupedLayout(NVFP4, scaleForRow),
}

// Number counts the schemes from 1, and is 0 for any other name.
func (s Scheme) Number() int {
	return slices.IndexFunc(layouts, func(l layout) bool { return l.scheme == s }) + 1
}

func (s Scheme) layout() *layout { return &layouts[s.Number()-1] }

// Names lists the schemes.
func Names() []string {
	names := make([]string, len(layouts))
	for i, l := range layouts {
		names[i] = string(l.scheme)
	}
	return names
}

// Parse returns the scheme of that name.
func Parse(name string) (Scheme, error) {
	if Scheme(name).Number() == 0 {
		return "", suggest.Unknown("scheme", name, Names())
	}
	return Scheme(name), nil
}

// BlockValues is the number that a row's length must be a multiple of: a power of two, up to 256.
func (s Scheme) BlockValues() int { return s.layout().blockValues }

// Fits reports whether a row of cols values is whole blocks, as a file's must be.
func (s Scheme) Fits(cols int) bool { return cols%s.BlockValues() == 0 }

// MatrixBytes is the size of a matrix with all its scales, as its own library stores it. A row that does not fit is padded.
func (s Scheme) MatrixBytes(rows, cols int64) int64 {
	padded := intmath.RoundUp(int(cols), s.BlockValues())
	switch s {
	case AWQ, GPTQ:
		groups := rows * int64(padded/int4Values)
		return groups*(int4Values/2+2) + intmath.CeilDiv(groups, 2)
	case NVFP4:
		return rows*int64(s.RowBytes(padded)) + 4 // a file has one scale for all rows
	}
	return rows * int64(s.RowBytes(padded)+4*s.RowScales(padded))
}

// RowBytes is the size of a packed row of cols values, without its fp32 scales.
func (s Scheme) RowBytes(cols int) int {
	l := s.layout()
	return cols / l.blockValues * l.blockBytes
}

// RowScales is the number of fp32 scales kept beside a packed row of cols values.
func (s Scheme) RowScales(cols int) int {
	switch l := s.layout(); l.scaling {
	case scaleForRow:
		return 1
	case scaleForBlock:
		return cols / l.blockValues
	default:
		return 0
	}
}

// PackRow fills data and scales, whose lengths RowBytes and RowScales give, from values.
func (s Scheme) PackRow(values []float32, data []byte, scales []float32) {
	switch l := s.layout(); l.scaling {
	case noScales:
		l.pack(values, data)
	case scaleForRow:
		scales[0] = l.pack(values, data)
	case scaleForBlock:
		for i := range len(values) / l.blockValues {
			scales[i] = l.pack(values[i*l.blockValues:][:l.blockValues], data[i*l.blockBytes:])
		}
	}
}

// DecodeRow fills values from a row that PackRow made.
func (s Scheme) DecodeRow(data []byte, scales []float32, values []float32) {
	switch l := s.layout(); l.scaling {
	case noScales:
		l.decode(data, 1, values)
	case scaleForRow:
		l.decode(data, scales[0], values)
	case scaleForBlock:
		for i := range len(values) / l.blockValues {
			l.decode(data[i*l.blockBytes:], scales[i], values[i*l.blockValues:][:l.blockValues])
		}
	}
}
