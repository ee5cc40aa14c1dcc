package source

import (
	"math"
	"sync"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/weightfile"
)

const (
	longestRow = 1 << 24
	// maxSeededValues bounds the part of a seeded matrix that its error is measured on. Its rows are all alike.
	maxSeededValues = 1 << 21
)

// A matrix is an array in one scheme.
type matrix struct {
	scheme                  quant.Scheme
	rows, cols, sampledRows int
	// The values are those of file, if it is from a model, or else of element.
	file    *weightfile.Matrix
	element func(index int64) uint64

	data, scales, zeros part
	// loss is what sampledRows of its rows lose, measured once.
	loss func() quant.Loss
}

// A part is one of the arrays that a packed matrix is kept in.
type part struct {
	element ir.Type
	buffer  *kernel.Buffer
}

type matrixKey struct {
	contents
	quant.Scheme
}

func (k *Kernel) matrix(c contents, file *dataFile, scheme quant.Scheme) *matrix {
	return k.matrices.Value(matrixKey{c, scheme}, func() *matrix { return newMatrix(c, file, scheme) })
}

func newMatrix(c contents, file *dataFile, scheme quant.Scheme) *matrix {
	rows, cols := int(c.count/c.cols), int(c.cols)
	m := &matrix{scheme: scheme, rows: rows, cols: cols, sampledRows: rows, element: c.generator(file)}
	switch {
	case file == nil:
		m.sampledRows = min(rows, max(maxSeededValues/cols, 1))
	case file.weights != nil:
		m.file, m.sampledRows = file.weights, file.weights.KeptRows()
	}
	m.loss = sync.OnceValue(m.measureLoss)
	if scheme.Interleaves() {
		m.interleave()
		return m
	}
	data, scales := kernel.Packed(rows, scheme.RowBytes(cols), scheme.RowScales(cols), func(row int, data []byte, scales []float32) {
		m.pack(row, 0, make([]float32, cols), data, scales)
	})
	m.data, m.scales, m.zeros = part{ir.U8, data}, part{ir.F32, scales}, part{ir.S32, &kernel.Buffer{}}
	return m
}

// pack reads the values of a row from a column on, and packs them.
func (m *matrix) pack(row, firstCol int, values []float32, data []byte, scales []float32) {
	if m.file != nil {
		m.file.Decode(row, firstCol, values)
		m.file.Pack(m.scheme, row, firstCol, values, data, scales)
		return
	}
	for i := range values {
		values[i] = math.Float32frombits(uint32(m.element(int64(row)*int64(m.cols) + int64(firstCol+i))))
	}
	m.scheme.PackRow(values, data, scales)
}

func (m *matrix) measureLoss() (loss quant.Loss) {
	exact, decoded := make([]float32, m.cols), make([]float32, m.cols)
	data, scales := make([]byte, m.scheme.RowBytes(m.cols)), make([]float32, m.scheme.RowScales(m.cols))
	for row := range m.sampledRows {
		m.pack(row, 0, exact, data, scales)
		m.scheme.DecodeRow(data, scales, decoded)
		loss.AddRow(decoded, exact)
	}
	if m.file != nil {
		loss.AddEarlier(m.file.EarlierError())
	}
	return loss
}

// EarlierLoss returns the largest relative error that packed arguments are estimated to have had in their files, with a note that says so.
func (in *Instance) EarlierLoss() (relative float64, note string) {
	for _, b := range in.bindings {
		if m := b.matrix; m != nil && m.file != nil && m.file.EarlierError() > relative {
			relative, note = m.file.EarlierError(), m.file.Note()
		}
	}
	return relative, note
}

// WeightError is the relative RMS error of the packed arguments, together. It is
// measured once for each scheme, and is nil if nothing is packed.
func (in *Instance) WeightError() *float64 {
	if !in.kernel.Packs() {
		return nil
	}
	var total quant.Loss
	for _, b := range in.bindings {
		if m := b.matrix; m != nil {
			total.AddSample(m.loss(), float64(m.rows)/float64(m.sampledRows))
		}
	}
	return total.Relative()
}
