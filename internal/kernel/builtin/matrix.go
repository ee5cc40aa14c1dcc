package builtin

import (
	"context"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
)

const (
	// rowAlignment is what rows are padded to with zeros, or further for a scheme with longer blocks.
	rowAlignment = 64
	// maxSeededValues bounds the part of a seeded matrix that errors are measured on. Its rows are all alike.
	maxSeededValues = 1 << 22
)

// A matrix is the user's values or seeded ones, which can be had in any scheme a row at a time.
type matrix struct {
	rows, cols, padded int
	seed               uint64
	file               *weightfile.Matrix // nil if seeded
	// asHalves rounds each decoded value to fp16.
	asHalves bool

	packed  memo.Cache[quant.Scheme, [2]kernel.Arg]
	slabs   memo.Cache[slabLayout, *kernel.Buffer]
	widened memo.Cache[int, *matrix]
	lost    memo.Cache[lossKey, losses]
}

func newMatrix(rows, cols int, seed uint64) *matrix {
	return &matrix{rows: rows, cols: cols, padded: intmath.RoundUp(cols, rowAlignment), seed: seed}
}

// paddedFor is the length of a row in whole blocks of a scheme.
func (m *matrix) paddedFor(scheme quant.Scheme) int {
	return intmath.RoundUp(m.padded, scheme.BlockValues())
}

// paddingNote flags rows that no file of the scheme could hold.
func (m *matrix) paddingNote(scheme quant.Scheme) string {
	if m.paddedFor(scheme) == m.padded {
		return ""
	}
	return fmt.Sprintf("%s packs blocks of %d values, so rows of %d are padded to %d", scheme, scheme.BlockValues(), m.cols, m.paddedFor(scheme))
}

// paddedTo returns the same values with more zeros after each row.
func (m *matrix) paddedTo(columns int) *matrix {
	if columns == m.padded {
		return m
	}
	return m.widened.Value(columns, func() *matrix {
		return &matrix{rows: m.rows, cols: m.cols, padded: columns, seed: m.seed, file: m.file}
	})
}

// asFactor returns the values as [chunk.pair] gives them to tensor cores. Only a block's scale makes one inexact.
func (m *matrix) asFactor(scheme quant.Scheme) *matrix {
	factor := newMatrix(m.rows, m.cols, m.seed)
	factor.file, factor.asHalves = m.file, scheme.BlockValues() > 1
	return factor
}

// A rowBuffer is one row as it is, packed, and decoded again.
type rowBuffer struct {
	exact, decoded, scales []float32
	data                   []byte
}

func (m *matrix) newRowBuffer(scheme quant.Scheme) *rowBuffer {
	padded := m.paddedFor(scheme)
	return &rowBuffer{
		exact: make([]float32, padded), decoded: make([]float32, padded),
		scales: make([]float32, scheme.RowScales(padded)), data: make([]byte, scheme.RowBytes(padded)),
	}
}

// exactRow leaves the padding as it is.
func (m *matrix) exactRow(row int, into []float32) {
	if m.file != nil {
		m.file.Decode(row, 0, into)
		return
	}
	for col := range m.cols {
		into[col] = nearNormal(m.seed, row*m.cols+col)
	}
}

func (m *matrix) packInto(buffer *rowBuffer, scheme quant.Scheme, row int) {
	m.exactRow(row, buffer.exact)
	if m.file != nil {
		m.file.Pack(scheme, row, 0, buffer.exact, buffer.data, buffer.scales)
	} else {
		scheme.PackRow(buffer.exact, buffer.data, buffer.scales)
	}
}

func (m *matrix) readInto(buffer *rowBuffer, scheme quant.Scheme, row int) {
	m.packInto(buffer, scheme, row)
	if m.asHalves && scheme.Grouping() != nil {
		groupFactors(scheme, buffer)
		return
	}
	scheme.DecodeRow(buffer.data, buffer.scales, buffer.decoded)
	if m.asHalves {
		for i, x := range buffer.decoded {
			buffer.decoded[i] = float32(rounded(ir.F16, float64(x)))
		}
	}
}

func (m *matrix) read(scheme quant.Scheme, row int) *rowBuffer {
	buffer := m.newRowBuffer(scheme)
	m.readInto(buffer, scheme, row)
	return buffer
}

// args returns the packed rows and their scales, as a packedReader expects them.
func (m *matrix) args(scheme quant.Scheme) []kernel.Arg {
	args := m.packed.Value(scheme, func() [2]kernel.Arg {
		padded := m.paddedFor(scheme)
		rowBytes := storedRowBytes(scheme, padded)
		data, scales := kernel.Packed(m.rows, rowBytes, scheme.RowScales(padded), func(row int, data []byte, scales []float32) {
			buffer := &rowBuffer{exact: make([]float32, padded), data: data, scales: scales}
			f := formats[scheme].grouped
			if f == nil || !f.apart {
				m.packInto(buffer, scheme, row)
				return
			}
			buffer.data = make([]byte, scheme.RowBytes(padded))
			m.packInto(buffer, scheme, row)
			f.moveApart(data, buffer.data, scheme.RowBytes(scheme.BlockValues()))
		})
		return [2]kernel.Arg{{Buffer: data}, {Buffer: scales}}
	})
	return args[:]
}

// productLosses measures what is lost in the matrix, and in its product with the first row of inputs.
func (m *matrix) productLosses(scheme quant.Scheme, inputs *matrix, inputScheme quant.Scheme) (lost losses) {
	rows, earlier := min(m.rows, max(maxSeededValues/m.cols, 256)), 0.0
	if m.file != nil {
		rows, earlier = min(m.rows, m.file.KeptRows()), m.file.EarlierError()
	}
	input, row := inputs.read(inputScheme, 0), m.newRowBuffer(scheme)
	for r := range rows {
		m.readInto(row, scheme, r)
		lost.weights.AddRow(row.decoded, row.exact[:m.cols])
		lost.output.Add(dot(input.decoded, row.decoded), dot(input.exact, row.exact))
	}
	lost.weights.AddEarlier(earlier)
	lost.output.AddEarlier(earlier)
	return lost
}

// lossesAt is productLosses at a configuration, measured once. Like the inputs' type, the rounding for tensor cores counts on every device.
func (m *matrix) lossesAt(p Params, inputs *matrix) losses {
	key := lossKey{p.scheme("quant"), inputScheme(p), p.on("tensor_cores") && inputScheme(p) == quant.FP16}
	return m.lost.Value(key, func() losses {
		if key.asFactor {
			return m.asFactor(key.weights).productLosses(key.weights, inputs, key.inputs)
		}
		return m.productLosses(key.weights, inputs, key.inputs)
	})
}

type lossKey struct {
	weights, inputs quant.Scheme
	asFactor        bool
}

// product returns inputs times the transposed matrix, both as their schemes decode.
func (m *matrix) product(ctx context.Context, scheme quant.Scheme, inputs *matrix, inputRows int, inputScheme quant.Scheme) []float64 {
	result := make([]float64, inputRows*m.rows)
	decodedInputs := make([][]float32, inputRows)
	for i := range decodedInputs {
		decodedInputs[i] = inputs.read(inputScheme, i).decoded
	}
	row := m.newRowBuffer(scheme)
	for r := 0; r < m.rows && ctx.Err() == nil; r++ {
		m.readInto(row, scheme, r)
		for i, input := range decodedInputs {
			result[i*m.rows+r] = dot(input, row.decoded)
		}
	}
	return result
}

// productElements returns the elements of [matrix.product] at some indices.
func (m *matrix) productElements(indices []int64, scheme quant.Scheme, inputs *matrix, inputScheme quant.Scheme) []float64 {
	decoder := func(from *matrix, scheme quant.Scheme) func(int) []float32 {
		var rows memo.Cache[int, []float32]
		return func(row int) []float32 {
			return rows.Value(row, func() []float32 { return from.read(scheme, row).decoded })
		}
	}
	row, input, elements := decoder(m, scheme), decoder(inputs, inputScheme), make([]float64, len(indices))
	for i, index := range indices {
		elements[i] = dot(input(int(index)/m.rows), row(int(index)%m.rows))
	}
	return elements
}
