package builtin

import (
	"context"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var fmaChainKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "fma_chain", Summary: "independent chains of FMAs, to measure ILP",
		Sizes: sizes{"n": 1 << 20, "fmas": 4096, "rounds": 1},
		Axes: withCommonAxes(3, []string{fp64, "fp32"},
			intAxis("chains", "independent chains in a thread", 1, 1, 256),
			blocksPerSMAxis()),
	},
	Class:    device.Elementwise,
	maxSizes: sizes{"n": 1 << 30, "fmas": 1 << 20, "rounds": 1 << 16},
	data:     &dataAxes{reference: []string{"quant", "chains"}},
	prepare: func(size sizes) sizedKernel {
		return fmaChain{size.of("n"), size.of("fmas"), size.of("rounds")}
	},
}

// fmaChain has each of n threads, in each round, start some independent chains,
// share a number of FMAs among them, and add up their ends. It reads no memory,
// so arithmetic latency is all that there is to hide.
type fmaChain struct{ n, fmas, rounds int }

// chainMap forgets its start slowly enough for every step to show in the result.
var chainMap = affine{1 - 0x1p-12, 0x1p-10}

// chainStarts is how many different values the first chain of a round can start from.
const chainStarts = 64

func (f fmaChain) build(b *ir.Builder, p Params, _ Env) (*Instance, error) {
	t := p.elementType()
	chains, out := make([]ir.Value, p.Int("chains")), b.Output("y")
	steps := intmath.CeilDiv(f.fmas, len(chains))
	each := newElementwise(p, f.n)
	each.unroll = 1
	each.emit(b, func(thread ir.Value, _ int) {
		sum := b.Var(ir.Float(t, 0))
		upTo(f.rounds).each(b, 1, func(round ir.Value, _ int) {
			start := b.Convert(b.And(b.Add(thread, round), ir.Int(chainStarts-1)), t)
			for c := range chains {
				chains[c] = b.Var(b.Add(start, ir.Float(t, float64(c))))
			}
			upTo(steps).each(b, p.Int("unroll"), func(_ ir.Value, count int) {
				for range count {
					for _, x := range chains {
						b.Set(x, b.Mad(x, ir.Float(t, chainMap.scale), ir.Float(t, chainMap.shift)))
					}
				}
			})
			for _, x := range chains {
				b.Set(sum, b.Add(sum, x))
			}
		})
		b.Store(b.Index(out, thread, t.Bytes()), sum)
	})

	launch := each.launch(b, []kernel.Arg{kernel.Zeros(f.n * t.Bytes())})
	launch.MaxBlocksPerSM = p.Int("blocks_per_sm")
	return &Instance{
		Launch:     launch,
		Note:       unrollNote(p.Int("unroll"), steps),
		OutputType: t,
		Reference:  func(context.Context) []float64 { return f.reference(t, len(chains), steps) },
	}, nil
}

func (f fmaChain) reference(t ir.Type, chains, steps int) []float64 {
	var ofRound, ofThread [chainStarts]float64 // by the start of the first chain
	for start := range ofRound {
		for chain := range chains {
			x := float64(start + chain)
			for range steps {
				x = rounded(t, chainMap.of(x))
			}
			ofRound[start] += x
		}
	}
	for start := range ofThread {
		for round := range f.rounds {
			ofThread[start] += ofRound[(start+round)%chainStarts]
		}
	}
	want := make([]float64, f.n)
	for thread := range want {
		want[thread] = ofThread[thread%chainStarts]
	}
	return want
}
