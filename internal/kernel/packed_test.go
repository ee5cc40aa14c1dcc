package kernel_test

import (
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

func TestEveryRowOfAMatrixLargerThanMemoryCanBeRead(t *testing.T) {
	testenv.Capped(t, func() {
		const rows, cols = 300, 1 << 20
		data, _ := kernel.Packed(rows, 4*cols, 0, func(row int, data []byte, _ []float32) { quant.FP32.PackRow([]float32{float32(row)}, data, nil) })
		page := make([]byte, 4096)
		for row := range int64(rows) {
			if data.Fill(4*row*cols, page); ir.F32.Float(ir.F32.Load(page, 0)) != float64(row) {
				t.Fatalf("row %d starts with %v", row, page[:4])
			}
		}
	})
}
