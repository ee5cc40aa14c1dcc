package builtin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/detmath"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var pointwiseKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "elementwise", Summary: "a sum, an activation or a rotation of each element",
		Sizes: sizes{"n": 4096, "inputs": 2},
		Axes: layerAxes(1, choiceAxis("op",
			"the sum of the inputs, SiLU of the first times the others, or pairs of the first rotated by the others", "add", "silu", "rope")),
	},
	Class:    device.Elementwise,
	maxSizes: sizes{"n": maxElements, "inputs": 64},
	data:     &dataAxes{inputs: []string{"batch"}, reference: []string{"batch", "op"}},
	prepare:  func(size sizes) sizedKernel { return pointwise{size.of("n"), size.of("inputs")} },
}

// maxElements keeps an index within 32 bits.
const maxElements = 1 << 30

// layerAxes are those of a kernel that has no weights to quantise, and takes a batch of tokens.
func layerAxes(dimensions int, own ...catalog.AxisInfo) []catalog.AxisInfo {
	common := slices.DeleteFunc(withCommonAxes(dimensions, onlyFP32), func(axis catalog.AxisInfo) bool { return axis.Name == "quant" })
	return slices.Concat(common, []catalog.AxisInfo{intAxis("batch", "tokens or images", 1, 1, maxBatch)}, own)
}

func checkElements(counts ...int) error {
	total := 1.0
	for _, count := range counts {
		total *= float64(count)
	}
	if total > maxElements {
		return fmt.Errorf("an array would have over %d values; lower batch", maxElements)
	}
	return nil
}

// byElement sets the reference of an instance whose fp32 outputs can each be computed alone.
func (in *Instance) byElement(count int, element func(index int) float64) *Instance {
	in.OutputType = ir.F32
	in.Reference = func(ctx context.Context) []float64 {
		want := make([]float64, count)
		for i := 0; i < count && ctx.Err() == nil; i++ {
			want[i] = element(i)
		}
		return want
	}
	in.Elements = func(indices []int64) []float64 {
		want := make([]float64, len(indices))
		for i, index := range indices {
			want[i] = element(int(index))
		}
		return want
	}
	return in
}

func activation(index int) float64 { return float64(nearNormal(seedActivations, index)) }

// pointwise combines the elements at one place in several arrays, four at a time.
type pointwise struct{ n, inputs int }

func (k pointwise) build(b *ir.Builder, p Params, _ Env) (*Instance, error) {
	const vector = 4
	if err := checkElements(p.Int("batch"), k.n, k.inputs); err != nil {
		return nil, err
	}
	count, op := intmath.RoundUp(p.Int("batch")*k.n, vector), p.word("op")
	each := newElementwise(p, count/vector)
	out, in := b.Output("y"), b.Input("x")
	each.emit(b, func(first ir.Value, items int) {
		from, to := b.Index(in, first, 4*vector), b.Index(out, first, 4*vector)
		for u := range items {
			offset := 4 * vector * u * each.threads
			values := b.LoadVector(from.Plus(offset), ir.F32, vector)
			if op == "silu" {
				for i, x := range values {
					values[i] = b.Mul(x, b.Rcp(b.Add(b.Exp2(b.Mul(x, f32(-math.Log2E))), f32(1))))
				}
			}
			for input := 1; input < k.inputs; input++ {
				values = combine(b, op, values, b.LoadVector(from.Plus(offset+4*input*count), ir.F32, vector))
			}
			b.Store(to.Plus(offset), values...)
		}
	})
	args := []kernel.Arg{kernel.Zeros(4 * count), array(ir.F32, k.inputs*count, activation)}
	instance := &Instance{Launch: each.launch(b, args)}
	return instance.byElement(count, func(index int) float64 { return k.pair(op, index&^1, count)[index%2] }), nil
}

func combine(b *ir.Builder, op string, xs, ys []ir.Value) []ir.Value {
	results := make([]ir.Value, len(xs))
	for i, x := range xs {
		switch {
		case op == "add":
			results[i] = b.Add(x, ys[i])
		case op == "silu":
			results[i] = b.Mul(x, ys[i])
		case i%2 == 0:
			results[i] = b.Sub(b.Mul(x, ys[i]), b.Mul(xs[i+1], ys[i+1]))
		default:
			results[i] = b.Mad(x, ys[i-1], b.Mul(xs[i-1], ys[i]))
		}
	}
	return results
}

// pair computes two neighbouring outputs plainly.
func (k pointwise) pair(op string, first, count int) [2]float64 {
	x, y := activation(first), activation(first+1)
	if op == "silu" {
		x, y = x/(1+detmath.Exp(-x)), y/(1+detmath.Exp(-y))
	}
	for input := 1; input < k.inputs; input++ {
		u, v := activation(input*count+first), activation(input*count+first+1)
		switch op {
		case "add":
			x, y = x+u, y+v
		case "silu":
			x, y = x*u, y*v
		default:
			x, y = float64(x*u)-float64(y*v), float64(x*v)+float64(y*u)
		}
	}
	return [2]float64{x, y}
}
