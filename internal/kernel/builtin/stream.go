package builtin

import (
	"context"
	"fmt"
	"math"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

var streamKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "stream", Summary: "the sum of some arrays, to measure bandwidth",
		Sizes: sizes{"n": 1 << 26},
		Axes: withCommonAxes(3, []string{fp64, "fp32", "fp16", "bf16", "fp8_e4m3", "int8"},
			intAxis("loads", "arrays read", 1, 0, 4),
			intAxis("stores", "arrays written", 1, 0, 1),
			powerOfTwoAxis("vector", "elements in an access", 1, 1, 16),
			intAxis("stride", "accesses between neighbouring lanes", 1, 1, 1<<16),
			blocksPerSMAxis()),
	},
	Class:    device.Elementwise,
	maxSizes: sizes{"n": 1 << 30},
	data:     &dataAxes{inputs: []string{"quant"}, reference: []string{"quant", "loads", "stores", "vector", "stride"}},
	prepare:  func(size sizes) sizedKernel { return stream(size.of("n")) },
}

// stream sums so many elements of some arrays into another. With no store it
// only reads, and with no load it only fills.
type stream int

// maxBufferBytes keeps a buffer within its region of the simulator's addresses.
const maxBufferBytes = 1 << 38

func (s stream) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	t := p.elementType()
	vector, stride, stores := p.Int("vector"), p.Int("stride"), p.Int("stores") == 1
	accesses := intmath.CeilDiv(int(s), vector)
	length := ((accesses-1)*stride + 1) * vector
	if length*t.Bytes() > maxBufferBytes {
		return nil, fmt.Errorf("with stride %d, each array would take %d GiB", stride, length*t.Bytes()>>30)
	}
	sumType := ir.F32
	if t == ir.F64 {
		sumType = ir.F64
	}
	input := func(array, index int) float64 {
		x := uniform(seedInput+uint64(array), index)
		if t == ir.S8 {
			return math.Floor(32 * x)
		}
		return rounded(t, x)
	}

	out, args := b.Output("out"), []kernel.Arg{kernel.Zeros(length * t.Bytes())}
	arrays := make([]ir.Address, p.Int("loads"))
	for a := range arrays {
		arrays[a] = b.Input(string(rune('a' + a)))
		args = append(args, array(t, length, func(index int) float64 { return input(a, index) }))
	}
	// With no store the loads would be dead code, so there is one that no thread's sum is large enough for.
	storeAbove, limit := b.Param("store_above", sumType), math.Inf(1)
	if env.Checked {
		limit = -limit
	}
	args = append(args, kernel.Arg{Bits: sumType.Bits(limit)})

	strideBytes := stride * vector * t.Bytes()
	each := newElementwise(p, accesses)
	each.emit(b, func(first ir.Value, count int) {
		to, from := b.Index(out, first, strideBytes), make([]ir.Address, len(arrays))
		for a := range from {
			from[a] = b.Index(arrays[a], first, strideBytes)
		}
		var all []ir.Value
		for u := range count {
			sums := sumArrays(b, from, u*each.threads*strideBytes, t, vector, ir.Float(sumType, 1))
			if stores {
				storeElements(b, to.Plus(u*each.threads*strideBytes), t, sums)
				continue
			}
			for _, sum := range sums {
				if len(all) > 0 {
					sum = b.Max(all[0], sum)
				}
				all = []ir.Value{sum}
			}
		}
		if !stores {
			b.Guarded(b.Compare(all[0], ir.Greater, storeAbove), func() { storeElements(b, to, t, all) })
		}
	})

	launch := each.launch(b, args)
	launch.MaxBlocksPerSM = p.Int("blocks_per_sm")
	sum := func(index int) (total float64) {
		for a := range arrays {
			total += input(a, index)
		}
		if len(arrays) == 0 {
			return 1
		}
		return rounded(t, total)
	}
	element := func(index int) (want float64) {
		access, v := index/(stride*vector), index%(stride*vector)
		if stores && v < vector {
			return sum(index)
		}
		if stores || !env.Checked || v > 0 {
			return 0
		}
		for next := access; next < accesses && each.firstOfRun(next) == access; next += each.threads {
			for v := range vector {
				want = max(want, sum(next*stride*vector+v))
			}
		}
		return want
	}
	return &Instance{
		Launch: launch, OutputType: t,
		Reference: func(context.Context) []float64 {
			want := make([]float64, length)
			for index := range want {
				want[index] = element(index)
			}
			return want
		},
		Elements: func(indices []int64) []float64 {
			want := make([]float64, len(indices))
			for i, index := range indices {
				want[i] = element(int(index))
			}
			return want
		},
	}, nil
}

// sumArrays adds up a vector from each array. With no array, each sum is fill.
func sumArrays(b *ir.Builder, arrays []ir.Address, offset int, t ir.Type, vector int, fill ir.Value) []ir.Value {
	sums := make([]ir.Value, vector)
	for v := range sums {
		sums[v] = fill
	}
	for a, from := range arrays {
		loaded := loadElements(b, from.Plus(offset), t, vector)
		for v := range sums {
			if x := loaded.float(v); a == 0 {
				sums[v] = x
			} else {
				sums[v] = b.Add(sums[v], x)
			}
		}
	}
	return sums
}
