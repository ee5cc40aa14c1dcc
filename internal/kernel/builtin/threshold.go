package builtin

import (
	"context"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var thresholdKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "threshold", Summary: "a branch on each element's sign, to measure divergence",
		Sizes: sizes{"n": 1 << 22},
		Axes: withCommonAxes(3, onlyFP32,
			choiceAxis("pattern", "whether neighbouring lanes take the same side", "uniform", "alternating")),
	},
	Class:    device.Elementwise,
	maxSizes: sizes{"n": 1 << 30},
	data:     &dataAxes{inputs: append([]string{"pattern"}, geometryAxes...), reference: append([]string{"pattern"}, geometryAxes...)},
	prepare:  func(size sizes) sizedKernel { return threshold(size.of("n")) },
}

// threshold iterates one of two maps on each of so many elements, chosen by its
// sign. The pattern is in the data: the code is the same for both.
type threshold int

// thresholdSteps makes arithmetic the limit on every shipped device. With 256, an L40 waits for DRAM on one side or two.
const thresholdSteps = 1024

// An affine map takes x to x*scale + shift.
type affine struct{ scale, shift float64 }

func (m affine) of(x float64) float64 { return float64(x*m.scale) + m.shift }

// repeated is the one map that does the same as so many steps of m.
func (m affine) repeated(steps int) affine {
	all := affine{scale: 1}
	for range steps {
		all = affine{all.scale * m.scale, m.of(all.shift)}
	}
	return all
}

// The maps' coefficients are exact in fp32.
var positiveMap, negativeMap = affine{1 - 0x1p-8, 0x1p-7}, affine{1 - 0x1p-9, -0x1p-6}

func (t threshold) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	each := newElementwise(p, int(t))
	out, in := b.Output("y"), b.Input("x")
	each.emit(b, func(first ir.Value, count int) {
		from, to := b.Index(in, first, 4), b.Index(out, first, 4)
		values := make([]ir.Value, count)
		for u := range values {
			values[u] = b.Var(b.Load(from.Plus(4*u*each.threads), ir.F32))
		}
		for u, x := range values {
			iterate := func(m affine) func() {
				return func() {
					for range thresholdSteps {
						b.Set(x, b.Mad(x, f32(m.scale), f32(m.shift)))
					}
				}
			}
			b.IfElse(b.Compare(x, ir.Greater, f32(0)), iterate(positiveMap), iterate(negativeMap))
			b.Store(to.Plus(4*u*each.threads), x)
		}
	})

	alternating, warpsPerBlock := p.word("pattern") == "alternating", intmath.CeilDiv(each.threads, env.Lanes)
	input := func(index int) float64 {
		side := index % each.threads
		if !alternating {
			side = index/(each.threads*each.unroll)*warpsPerBlock + side/env.Lanes
		}
		return rounded(ir.F32, float64(1-2*(side%2))*(0.5+uniform(seedInput, index)))
	}
	return &Instance{
		Launch:     each.launch(b, []kernel.Arg{kernel.Zeros(4 * int(t)), array(ir.F32, int(t), input)}),
		OutputType: ir.F32,
		Reference: func(context.Context) []float64 {
			want, positive, negative := make([]float64, t), positiveMap.repeated(thresholdSteps), negativeMap.repeated(thresholdSteps)
			for i := range want {
				if x := input(i); x > 0 {
					want[i] = positive.of(x)
				} else {
					want[i] = negative.of(x)
				}
			}
			return want
		},
	}, nil
}
