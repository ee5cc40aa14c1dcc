package builtin

import (
	"math"

	"github.com/warpsweep/warpsweep/internal/base/detmath"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var normKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "row_norm", Summary: "RMSNorm or softmax of each row",
		Sizes: sizes{"rows": 1, "cols": 4096},
		Axes:  layerAxes(2, choiceAxis("op", "what each row is divided by", "rms", "softmax")),
	},
	Class:      device.Reduction,
	Cooperates: true,
	maxSizes:   sizes{"rows": 1 << 24, "cols": 1 << 24},
	data:       &dataAxes{inputs: []string{"batch"}, reference: []string{"batch", "op"}},
	prepare:    func(size sizes) sizedKernel { return norm{size.of("rows"), size.of("cols")} },
}

// norm scales each row by a sum over it. The block_x threads of a team share a row, and a block has block_y teams.
type norm struct{ rows, cols int }

const (
	normEpsilon = 0x1p-20
	// lowestScore stands for minus infinity, which would make a NaN of a difference.
	lowestScore = -0x1p60
)

func gain(col int) float64 { return 0.5 + uniform(seedWeights, col) }

func (k norm) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	if err := checkElements(p.Int("batch"), k.rows, k.cols); err != nil {
		return nil, err
	}
	block, rows, vector, isRMS := p.Block(), p.Int("batch")*k.rows, gcd(k.cols, 4), p.word("op") == "rms"
	t := team{width: block[0], count: block[1], member: coordinate(b, block, 0), number: coordinate(b, block, 1)}
	// A team that would overrun does the last row again, so that none need skip a barrier.
	row := b.Min(b.Mad(b.Read(ir.BlockX), ir.Int(t.count), t.number), ir.Int(rows-1))
	out, in, gains := b.Index(b.Output("y"), row, 4*k.cols), b.Index(b.Input("x"), row, 4*k.cols), b.Input("gains")
	own := cyclic(t.member, t.width, k.cols/vector)
	pass := func(visit func(xs []ir.Value, at func(ir.Address) ir.Address)) {
		own.each(b, p.Int("unroll"), func(first ir.Value, count int) {
			for u := range count {
				at := func(a ir.Address) ir.Address { return b.Index(a, first, 4*vector).Plus(4 * vector * u * t.width) }
				visit(b.LoadVector(at(in), ir.F32, vector), at)
			}
		})
	}
	reduce := func(r reduction, term func(x ir.Value) ir.Value) ir.Value {
		result := b.Var(r.identity)
		pass(func(xs []ir.Value, _ func(ir.Address) ir.Address) {
			for _, x := range xs {
				b.Set(result, r.combine(result, term(x)))
			}
		})
		return t.reduce(b, env, r, []ir.Value{result})[0]
	}

	var scale ir.Value
	numerator := func(x ir.Value) ir.Value { return x }
	if isRMS {
		squares := reduce(reduction{b.Add, f32(0)}, func(x ir.Value) ir.Value { return b.Mul(x, x) })
		scale = b.Rsqrt(b.Mad(squares, f32(1/float64(k.cols)), f32(normEpsilon)))
	} else {
		highest := reduce(reduction{b.Max, f32(lowestScore)}, numerator)
		numerator = func(x ir.Value) ir.Value { return b.Exp2(b.Mul(b.Sub(x, highest), f32(math.Log2E))) }
		scale = b.Rcp(reduce(reduction{b.Add, f32(0)}, numerator))
	}
	pass(func(xs []ir.Value, at func(ir.Address) ir.Address) {
		for i, x := range xs {
			xs[i] = b.Mul(numerator(x), scale)
		}
		if isRMS {
			for i, factor := range b.LoadVector(at(gains), ir.F32, vector) {
				xs[i] = b.Mul(xs[i], factor)
			}
		}
		b.Store(at(out), xs...)
	})

	instance := &Instance{
		Launch: kernel.Launch{
			Program: b.Finish(), Block: block, Grid: [3]int{intmath.CeilDiv(rows, t.count), 1, 1},
			Args: []kernel.Arg{kernel.Zeros(4 * rows * k.cols), array(ir.F32, rows*k.cols, activation), array(ir.F32, k.cols, gain)},
		},
		Note: unrollNote(p.Int("unroll"), own.trips),
	}
	return instance.byElement(rows*k.cols, k.element(isRMS)), nil
}

func (k norm) element(isRMS bool) func(index int) float64 {
	term := detmath.Exp
	if isRMS {
		term = func(x float64) float64 { return x * x } // which is exact
	}
	var sums memo.Cache[int, float64]
	return func(index int) float64 {
		row := index / k.cols
		sum := sums.Value(row, func() (sum float64) {
			for col := range k.cols {
				sum += term(activation(row*k.cols + col))
			}
			return sum
		})
		if isRMS {
			return activation(index) * gain(index%k.cols) / math.Sqrt(sum/float64(k.cols)+normEpsilon)
		}
		return term(activation(index)) / sum
	}
}
