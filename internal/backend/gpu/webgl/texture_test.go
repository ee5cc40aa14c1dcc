package webgl

import (
	"math"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

func TestEveryHalfComesBackFromItsSingle(t *testing.T) {
	for half := range uint64(1 << 16) {
		x := ir.F16.Float(half)
		got := uint64(halfOf(math.Float32bits(float32(x))))
		if got != half && !(math.IsNaN(x) && math.IsNaN(ir.F16.Float(got))) {
			t.Fatalf("%#x comes back as %#x", half, got)
		}
	}
}
