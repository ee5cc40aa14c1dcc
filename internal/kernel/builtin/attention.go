package builtin

import (
	"context"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/detmath"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

var attentionKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "attention", Summary: "a decode step over quantised keys and values",
		Sizes: sizes{"heads": 256, "context": 1024, "dim": 128},
		Axes: withCommonAxes(2, simpleSchemes(),
			powerOfTwoAxis("vector", "32-bit words in a packed load", 1, 1, 4)),
	},
	Class:      device.Reduction,
	Cooperates: true,
	maxSizes:   sizes{"heads": 1 << 12, "context": 1 << 15, "dim": 512},
	data:       &dataAxes{inputs: []string{"quant"}, reference: []string{"quant"}},
	prepare: func(size sizes) sizedKernel {
		heads, context, dim := size.of("heads"), size.of("context"), size.of("dim")
		return &attention{
			context: context, queries: newMatrix(heads, dim, seedActivations),
			keys: newMatrix(heads*context, dim, seedKeys), values: newMatrix(heads*context, dim, seedValues),
		}
	},
}

// attention is one step of decoding: each head's query meets its own quantised
// keys and values. A block has one head, and keeps its scores in shared memory.
type attention struct {
	context               int
	queries, keys, values *matrix
	lost                  memo.Cache[quant.Scheme, losses]
}

// visible masks about a quarter of the positions, in runs of 16, and never the first.
func visible(position int) bool { return position < 16 || hash64(seedMask, position/16)%4 != 0 }

func (a *attention) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	block, scheme, dim := p.Block(), p.scheme("quant"), a.keys.padded
	out := b.Output("output")
	h := attentionHead{
		b: b, context: a.context, unroll: p.Int("unroll"),
		query:  newPackedReader(b, "queries", quant.FP32, dim, 1),
		keys:   newPackedReader(b, "keys", scheme, dim, p.Int("vector")),
		values: newPackedReader(b, "values", scheme, dim, p.Int("vector")),
		mask:   b.Input("mask"),
		scores: b.Shared(4 * a.context),
		head:   b.Read(ir.BlockX),
		team:   team{width: threadsOf(block), count: 1, member: threadInBlock(b, block), number: ir.Int(0)},
	}
	codebook, constant := placeCodebook(b, env, scheme, block)
	h.keys.codebook, h.values.codebook = codebook, codebook

	total := h.exponentiate(env, h.score(math.Log2E/math.Sqrt(float64(a.keys.cols))))
	trips := h.mixValues(b.Index(out, h.head, 4*a.keys.cols), a.keys.cols, total)

	mask := array(ir.U8, a.context, func(position int) float64 {
		if visible(position) {
			return 1
		}
		return 0
	})
	heads := a.queries.rows
	return &Instance{
		Launch: kernel.Launch{
			Program: b.Finish(), Block: block, Grid: [3]int{heads, 1, 1}, Constant: constant,
			Args: slices.Concat([]kernel.Arg{kernel.Zeros(4 * heads * a.keys.cols)},
				a.queries.args(quant.FP32), a.keys.args(scheme), a.values.args(scheme), []kernel.Arg{mask}),
		},
		Note:       unrollNote(h.unroll, max(trips, h.keys.chunksPerRow())),
		OutputType: ir.F32,
		Reference: func(ctx context.Context) []float64 {
			var want []float64
			for head := 0; head < heads && ctx.Err() == nil; head++ {
				want = append(want, a.attend(scheme, head, &quant.Loss{})...)
			}
			return want
		},
	}, nil
}

func (a *attention) losses(p Params) losses {
	scheme := p.scheme("quant")
	return a.lost.Value(scheme, func() losses {
		var lost losses
		for head := range min(a.queries.rows, max(maxSeededValues/(2*a.context*a.keys.cols), 1)) {
			got := a.attend(scheme, head, &lost.weights)
			for i, want := range a.attend(quant.FP32, head, &quant.Loss{}) {
				lost.output.Add(got[i], want)
			}
		}
		return lost
	})
}

// attend computes a head's output plainly, and adds what the scheme loses of its keys and values to lost.
func (a *attention) attend(scheme quant.Scheme, head int, lost *quant.Loss) []float64 {
	query, row := a.queries.read(quant.FP32, head).exact, a.keys.newRowBuffer(scheme)
	output, total := make([]float64, a.keys.cols), 0.0
	for position := range a.context {
		if !visible(position) {
			continue
		}
		a.keys.readInto(row, scheme, head*a.context+position)
		lost.AddRow(row.decoded, row.exact)
		weight := detmath.Exp(dot(query, row.decoded) / math.Sqrt(float64(a.keys.cols)))
		a.values.readInto(row, scheme, head*a.context+position)
		lost.AddRow(row.decoded, row.exact)
		total += weight
		for i := range output {
			output[i] += float64(weight * float64(row.decoded[i]))
		}
	}
	for i := range output {
		output[i] /= total
	}
	return output
}
