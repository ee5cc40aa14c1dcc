package source

import (
	"math"
	"sync"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

const (
	longestRow = 1 << 24
	// maxSeededValues bounds the part of a seeded matrix that its error is measured on. Its rows are all alike.
	maxSeededValues = 1 << 21
)

// A matrix is an array in one scheme.
type matrix struct {
	data, scales *kernel.Buffer
	// loss is what sampledRows of its rows lose, measured once.
	loss              func() quant.Loss
	rows, sampledRows int
}

type matrixKey struct {
	contents
	quant.Scheme
}

func (k *Kernel) matrix(c contents, file *dataFile, scheme quant.Scheme) *matrix {
	return k.matrices.Value(matrixKey{c, scheme}, func() *matrix { return newMatrix(c, file, scheme) })
}

func newMatrix(c contents, file *dataFile, scheme quant.Scheme) *matrix {
	rows, cols, element := int(c.count/c.cols), int(c.cols), c.generator(file)
	read := func(row int, into []float32) {
		for col := range into {
			into[col] = math.Float32frombits(uint32(element(int64(row)*c.cols + int64(col))))
		}
	}
	m := &matrix{rows: rows, sampledRows: rows}
	if file == nil {
		m.sampledRows = min(rows, max(maxSeededValues/cols, 1))
	}
	m.data, m.scales = kernel.Packed(rows, scheme.RowBytes(cols), scheme.RowScales(cols), func(row int, data []byte, scales []float32) {
		values := make([]float32, cols)
		read(row, values)
		scheme.PackRow(values, data, scales)
	})
	m.loss = sync.OnceValue(func() quant.Loss { return measureLoss(scheme, m.sampledRows, cols, read) })
	return m
}

func measureLoss(scheme quant.Scheme, rows, cols int, read func(row int, into []float32)) (loss quant.Loss) {
	exact, decoded := make([]float32, cols), make([]float32, cols)
	data, scales := make([]byte, scheme.RowBytes(cols)), make([]float32, scheme.RowScales(cols))
	for row := range rows {
		read(row, exact)
		scheme.PackRow(exact, data, scales)
		scheme.DecodeRow(data, scales, decoded)
		loss.AddRow(decoded, exact)
	}
	return loss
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
