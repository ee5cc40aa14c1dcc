package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

const maxInputRows = 1 << 15

var plainGemmAxes = withCommonAxes(2, quant.Names(),
	intAxis("tile_x", "results that a thread holds along n", 4, 1, 16),
	intAxis("tile_y", "results that a thread holds along m", 4, 1, 16))

var gemmKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "gemm", Summary: "a tiled product with a quantised matrix",
		Sizes: sizes{"m": 1024, "n": 1024, "k": 1024}, TakesWeights: true, WeightShape: []string{"n", "k"},
		Axes: slices.Concat(plainGemmAxes, tensorAxes),
	},
	Class:      device.Tiled,
	Cooperates: true,
	maxSizes:   sizes{"m": maxInputRows, "n": 1 << 18, "k": 1 << 16},
	data:       &dataAxes{inputs: []string{"quant", "tensor_cores"}, reference: []string{"quant", "tensor_cores"}},
	prepare: func(size sizes) sizedKernel {
		return &gemm{
			weights: newMatrix(size.of("n"), size.of("k"), seedWeights),
			inputs:  newMatrix(size.of("m"), size.of("k"), seedActivations),
		}
	},
}

// gemm multiplies m rows of inputs by n rows of quantised weights, in a plain form or on tensor cores.
type gemm struct{ weights, inputs *matrix }

func (g *gemm) weightMatrix() *matrix { return g.weights }

func (g *gemm) losses(p Params) losses { return g.weights.lossesAt(p, g.inputs) }

// plainDepth is the plain form's tile_k, unless that is given.
const plainDepth = 32

func (g *gemm) complete(p Params) Params {
	if !p.on("tensor_cores") {
		p = p.with("tile_k", cmp.Or(p.Int("tile_k"), plainDepth))
	}
	return completeProduct(p, g.inputs.rows, g.weights)
}

// A plainShape is how the plain form divides the work.
type plainShape struct {
	block                       [3]int
	heldX, heldY, depth, unroll int
}

// portableShape is for a point that has a shape only for tensor cores. It fits in the 16 KiB of shared memory that every runtime has.
func (g *gemm) portableShape() plainShape {
	const rowsOfThreads = 8
	heldY := min(intmath.CeilDiv(g.inputs.rows, rowsOfThreads), 4)
	return plainShape{block: [3]int{16, rowsOfThreads, 1}, heldX: 4, heldY: heldY, depth: plainDepth, unroll: 8}
}

func (g *gemm) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	plainAxes := p.given(plainGemmAxes, "quant", "reg_cap")
	uses, note := usesTensorCores(p, env, "tile_k")
	if uses {
		return g.buildTensor(b, p, env, plainAxes)
	}
	shape := plainShape{p.Block(), p.Int("tile_x"), p.Int("tile_y"), cmp.Or(p.Int("tile_k"), plainDepth), p.Int("unroll")}
	switch {
	case p.on("tensor_cores") && plainAxes == nil:
		shape = g.portableShape()
	case p.on("tensor_cores"):
		shape.depth = plainDepth // the plain form's tiles are fp32, so those for tensor cores seldom fit
	}
	return g.buildPlain(b, p, env, shape, note)
}

// buildPlain has a block stage some columns of both factors in shared memory, unpacking
// as it goes, and each thread keep a few rows and columns of results in registers.
func (g *gemm) buildPlain(b *ir.Builder, p Params, env Env, shape plainShape, note string) (*Instance, error) {
	block, scheme, inputs, depth := shape.block, p.scheme("quant"), inputScheme(p), shape.depth
	switch {
	case formats[scheme].span > 0 && depth < plainDepth:
		return nil, fmt.Errorf("%s interleaves columns, so tile_k must be at least %d, and is %d", scheme, plainDepth, depth)
	case depth > rowAlignment:
		return nil, fmt.Errorf("without tensor_cores, tile_k is at most %d", rowAlignment)
	}
	out, columns := b.Output("c"), g.weights.paddedFor(scheme)
	w := newPanel(b, newPackedReader(b, "weights", scheme, columns, 1), g.weights.rows, block, 0, shape.heldX, depth)
	a := newPanel(b, newPackedReader(b, "a", inputs, columns, 4), g.inputs.rows, block, 1, shape.heldY, depth)
	a.span = w.reader.span
	var constant []byte
	w.reader.codebook, constant = placeCodebook(b, env, scheme, block)

	sums := accumulators(b, a.held*w.held)
	upTo(columns/depth).each(b, 1, func(tile ir.Value, _ int) {
		w.stage(tile)
		a.stage(tile)
		b.Barrier()
		upTo(depth).each(b, shape.unroll, func(k ir.Value, count int) {
			fromW, fromA := b.Index(w.own, k, w.pitch), b.Index(a.own, k, a.pitch)
			for u := range count {
				ws, as := w.fragment(fromW.Plus(u*w.pitch)), a.fragment(fromA.Plus(u*a.pitch))
				for i, sum := range sums {
					b.Set(sum, b.Mad(as[i/w.held], ws[i%w.held], sum))
				}
			}
		})
		b.Barrier()
	})

	row, col := a.firstHeld(), w.firstHeld()
	to := b.Index(b.Index(out, row, 4*w.rows), col, 4)
	for y := range a.held {
		guardedIf(b, a.ragged(), row, a.rows-a.offsetOf(y), func() {
			for x := range w.held {
				guardedIf(b, w.ragged(), col, w.rows-w.offsetOf(x), func() {
					b.Store(to.Plus(4*(a.offsetOf(y)*w.rows+w.offsetOf(x))), sums[y*w.held+x])
				})
			}
		})
	}

	instance := g.instance(g.weights, scheme, inputs)
	instance.Launch = kernel.Launch{
		Program: b.Finish(), Block: block, Grid: [3]int{intmath.CeilDiv(w.rows, w.size), intmath.CeilDiv(a.rows, a.size), 1}, Constant: constant,
		Args: slices.Concat([]kernel.Arg{g.output()}, g.weights.args(scheme), g.inputs.paddedTo(columns).args(inputs)),
	}
	instance.Note = joinNotes(note, g.weights.paddingNote(scheme), unrollNote(shape.unroll, depth))
	return instance, nil
}

func (g *gemm) output() kernel.Arg { return kernel.Zeros(4 * g.inputs.rows * g.weights.rows) }

// instance has the reference, and no launch yet.
func (g *gemm) instance(weights *matrix, scheme, inputs quant.Scheme) *Instance {
	return &Instance{
		OutputType: ir.F32,
		Reference: func(ctx context.Context) []float64 {
			return weights.product(ctx, scheme, g.inputs, g.inputs.rows, inputs)
		},
		Elements: func(indices []int64) []float64 { return weights.productElements(indices, scheme, g.inputs, inputs) },
	}
}
