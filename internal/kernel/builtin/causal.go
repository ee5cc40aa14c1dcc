package builtin

import (
	"fmt"
	"math"

	"github.com/warpsweep/warpsweep/internal/base/detmath"
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

const maxContext = 1 << 21

var causalKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "causal_attention", Summary: "grouped-query attention of a context's last tokens, over an fp16 cache",
		Sizes: sizes{"heads": 32, "kv_heads": 8, "dim": 128, "context": 1024, "window": maxContext, "splits": 1},
		Axes: layerAxes(1,
			powerOfTwoAxis("rows_per_thread", "queries that share each key and value that is loaded", 1, 1, 16),
			boolAxis("tensor_cores", "use tensor cores, where the device has NVIDIA's", false)),
	},
	// No runtime's rule for a reduction suits it: a block is one row of threads.
	Class:      device.Elementwise,
	Cooperates: true,
	maxSizes:   sizes{"heads": 1 << 10, "kv_heads": 1 << 10, "dim": 512, "context": maxContext, "window": maxContext, "splits": 64},
	checkSize: func(size sizes) error {
		if size["heads"]%size["kv_heads"] != 0 {
			return fmt.Errorf("size kv_heads is %d, and must divide heads, which is %d", size["kv_heads"], size["heads"])
		}
		return nil
	},
	data: &dataAxes{inputs: []string{"batch"}, reference: []string{"batch"}},
	prepare: func(size sizes) sizedKernel {
		return causal{
			kvHeads: size.of("kv_heads"), group: size.of("heads") / size.of("kv_heads"), dim: size.of("dim"),
			padded: intmath.RoundUp(size.of("dim"), cacheTile), context: size.of("context"), window: size.of("window"), maxSplits: size.of("splits"),
		}
	},
}

// cacheTile is the multiple that a head's values and the cache's positions are padded to.
const cacheTile = 32

// causal is attention with an online softmax, so that no context is too long for shared memory. The queries of one KV head
// are rows, by token and then by head. Each sees the last window positions up to its own.
type causal struct {
	kvHeads, group, dim, padded, context, window int
	// A single token has too few rows to fill a device, so the plain form splits its positions among up to maxSplits blocks.
	// Each writes its own output, highest score and scale, for another launch to merge.
	maxSplits int
}

// A causalStep is the problem for one batch of tokens.
type causalStep struct {
	causal
	// The cache has span positions, which are all that any token sees, and room for capacity.
	tokens, rows, span, capacity int
	// A split has so many positions, and a row of the output has pitch values.
	splits, splitPositions, pitch int
	out, queries, keys, values    ir.Address
}

func (c causal) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	tokens := p.Int("batch")
	if tokens > c.context {
		return nil, fmt.Errorf("a batch of %d tokens does not fit a context of %d", tokens, c.context)
	}
	s := &causalStep{causal: c, tokens: tokens, rows: tokens * c.group, span: min(c.context, c.window+tokens-1)}
	s.capacity = intmath.RoundUp(s.span, cacheTile)
	if err := checkElements(c.kvHeads, max(s.rows, s.capacity), c.padded); err != nil {
		return nil, err
	}
	unit := env.MatrixUnit
	onTensorCores := p.on("tensor_cores") && unit != nil && unit.adjacent && unit.lanes == env.Lanes
	s.splits, s.splitPositions, s.pitch = 1, s.span, c.padded
	head := b.Read(ir.BlockY)
	written := head
	if tokens == 1 && !onTensorCores && min(c.maxSplits, s.span) > 1 {
		s.splitPositions = intmath.CeilDiv(s.span, c.maxSplits)
		s.splits, s.pitch = intmath.CeilDiv(s.span, s.splitPositions), c.padded+2
		written = b.Mad(b.Read(ir.BlockZ), ir.Int(c.kvHeads), head)
	}
	s.out, s.queries = b.Index(b.Output("output"), written, 4*s.rows*s.pitch), b.Index(b.Input("queries"), head, 4*s.rows*c.padded)
	s.keys, s.values = b.Index(b.Input("keys"), head, 2*s.capacity*c.padded), b.Index(b.Input("values"), head, 2*s.capacity*c.padded)

	var instance *Instance
	if onTensorCores {
		instance = s.buildTensor(b, unit)
	} else {
		instance = s.buildPlain(b, p, env)
		if p.on("tensor_cores") {
			instance.Note = noTensorCoresNote
		}
	}
	var rows memo.Cache[int, []float64]
	return instance.byElement(s.outputs(), func(index int) float64 {
		row, perSplit := index/s.pitch, c.kvHeads*s.rows
		return rows.Value(row, func() []float64 { return s.attend(row%perSplit, row/perSplit) })[index%s.pitch]
	}), nil
}

func (s *causalStep) outputs() int { return s.splits * s.kvHeads * s.rows * s.pitch }

// factor makes a score the power of two that its weight is.
func (c causal) factor() ir.Value { return f32(math.Log2E / math.Sqrt(float64(c.dim))) }

// positionOf is that of a row's token.
func (s *causalStep) positionOf(b *ir.Builder, row ir.Value) ir.Value {
	token, _ := b.DivMod(row, s.group)
	return b.Add(token, ir.Int(s.span-s.tokens))
}

// firstSeen is the first position that a token sees.
func (s *causalStep) firstSeen(b *ir.Builder, position ir.Value) ir.Value {
	if s.window >= s.span {
		return ir.Int(0)
	}
	return b.Max(b.Add(position, ir.Int(1-s.window)), ir.Int(0))
}

// masked replaces the score of a key that is so far behind a token, unless the token sees it.
func (s *causalStep) masked(b *ir.Builder, score, behind ir.Value) ir.Value {
	sees := b.Compare(behind, ir.Greater, ir.Int(-1))
	if s.window < s.span {
		sees = b.And(sees, b.Compare(behind, ir.Less, ir.Int(s.window)))
	}
	return b.Select(sees, b.Mul(score, s.factor()), f32(2*lowestScore))
}

// A cacheLayout gives the position and column of each of a head's values, in the order that they are stored.
type cacheLayout func(index int) (position, column int)

func (s *causalStep) launch(b *ir.Builder, threads, rowsInBlock int, keys, values cacheLayout) kernel.Launch {
	size, perHead := s.kvHeads*s.rows*s.padded, s.capacity*s.padded
	cache := func(seed uint64, layout cacheLayout) kernel.Arg {
		return array(ir.F16, s.kvHeads*perHead, func(i int) float64 {
			position, column := layout(i % perHead)
			return s.entry(seed, i/perHead*s.capacity+position, column)
		})
	}
	queries := array(ir.F32, size, func(i int) float64 { return s.entry(seedActivations, i/s.padded, i%s.padded) })
	return kernel.Launch{
		Program: b.Finish(), Block: [3]int{threads, 1, 1}, Grid: [3]int{intmath.CeilDiv(s.rows, rowsInBlock), s.kvHeads, s.splits},
		Args: []kernel.Arg{kernel.Zeros(4 * s.outputs()), queries, cache(seedKeys, keys), cache(seedValues, values)},
	}
}

// entry is a value of a query, a key or a value. It is exact in fp16, and its variance is near 1.
func (c causal) entry(seed uint64, row, column int) float64 {
	if column >= c.dim {
		return 0
	}
	return float64(int(hash64(seed, row*c.dim+column)>>54)-512) / 256
}

// attend computes a row of the output plainly. Rows are numbered over all the KV heads.
func (s *causalStep) attend(row, split int) []float64 {
	query, output, total, highest := make([]float64, s.dim), make([]float64, s.padded), 0.0, math.Inf(-1)
	for i := range query {
		query[i] = s.entry(seedActivations, row, i)
	}
	own, first := s.span-s.tokens+row%s.rows/s.group, row/s.rows*s.capacity
	for position := max(own+1-s.window, split*s.splitPositions); position < min(own+1, (split+1)*s.splitPositions); position++ {
		var score float64
		for i, x := range query {
			score += x * s.entry(seedKeys, first+position, i) // the product is exact
		}
		score /= math.Sqrt(float64(s.dim))
		weight := detmath.Exp(score)
		total, highest = total+weight, max(highest, score)
		for i := range query {
			output[i] += float64(weight * s.entry(seedValues, first+position, i))
		}
	}
	for i := range output {
		output[i] /= total
	}
	return append(output, highest*math.Log2E, detmath.Exp(highest)/total)[:s.pitch]
}
