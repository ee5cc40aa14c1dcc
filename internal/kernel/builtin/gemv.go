package builtin

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// maxPlainBatch is the most vectors whose sums a thread holds.
	maxPlainBatch = 16
	// maxBatch is room for the pixels of a few images.
	maxBatch = 1 << 19
)

var plainGemvAxes = withCommonAxes(2, quant.Names(),
	intAxis("rows_per_thread", "rows whose running results a thread holds", 1, 1, 32),
	powerOfTwoAxis("vector", "32-bit words in a packed load", 1, 1, 4),
	intAxis("batch", fmt.Sprintf("vectors; over %d need tensor_cores", maxPlainBatch), 1, 1, maxBatch),
	choiceAxis("activations", "the type of the vectors", "fp32", "fp16", "int8"),
	choiceAxis("access", "how threads share out a row", "coalesced", "strided"))

var threadTileAxis = orNone(powerOfTwoAxis("thread_tile",
	fmt.Sprintf("the side of a thread's results, for over %d vectors on a device without tensor cores", maxPlainBatch), 0, 2, 8))

var gemvKernel = &Kernel{
	KernelInfo: catalog.KernelInfo{
		Name: "gemv", Summary: "a quantised matrix times a batch of vectors",
		Sizes: sizes{"rows": 4096, "cols": 4096}, TakesWeights: true, WeightShape: []string{"rows", "cols"},
		Axes: slices.Concat(plainGemvAxes, tensorAxes, []catalog.AxisInfo{threadTileAxis}),
	},
	Class:    device.Reduction,
	maxSizes: sizes{"rows": 1 << 20, "cols": 1 << 18},
	data: &dataAxes{
		inputs:    []string{"quant", "activations", "tensor_cores", "batch"},
		reference: []string{"quant", "activations", "tensor_cores", "batch"},
	},
	prepare: func(size sizes) sizedKernel {
		return &gemv{
			weights: newMatrix(size.of("rows"), size.of("cols"), seedWeights),
			inputs:  newMatrix(1, size.of("cols"), seedActivations),
		}
	},
}

// gemv multiplies a quantised matrix by a batch of vectors. The block_x threads
// of a team share each of rows_per_thread rows, and a block has block_y teams.
// On tensor cores it is [gemm], with the batch as m.
type gemv struct {
	// inputs has only the first vector.
	weights, inputs *matrix
}

func (g *gemv) weightMatrix() *matrix { return g.weights }

func (g *gemv) losses(p Params) losses { return g.weights.lossesAt(p, g.inputs) }

func (g *gemv) complete(p Params) Params {
	if p.Int("thread_tile") == 0 || p.Int("batch") <= maxPlainBatch {
		p = slices.DeleteFunc(slices.Clone(p), func(param sweep.Param) bool { return param.Name == "thread_tile" })
	}
	return completeProduct(p, p.Int("batch"), g.weights)
}

func (g *gemv) build(b *ir.Builder, p Params, env Env) (*Instance, error) {
	batch := p.Int("batch")
	product := &gemm{g.weights, newMatrix(batch, g.inputs.cols, g.inputs.seed)}
	uses, note := usesTensorCores(p, env)
	switch {
	case uses:
		return product.buildTensor(b, p, env, p.given(plainGemvAxes, "quant", "reg_cap", "batch", "activations"))
	case batch <= maxPlainBatch:
		return g.buildPlain(b, p, env, product.inputs, note), nil
	case !p.on("tensor_cores"):
		return nil, fmt.Errorf("a thread holds the sums of at most %d vectors; for a batch of %d, set tensor_cores or use gemm", maxPlainBatch, batch)
	case !env.Cooperation:
		return nil, fmt.Errorf("a batch of %d goes through tiles, and the runtime has no shared memory", batch)
	}
	shape := product.portableShape()
	if side := p.Int("thread_tile"); side > 0 {
		shape.heldX, shape.heldY = side, side
		if formats[p.scheme("quant")].span == 0 {
			shape.depth /= 2 // which leaves shared memory for more blocks
		}
	}
	return product.buildPlain(b, p, env, shape, note)
}

func (g *gemv) buildPlain(b *ir.Builder, p Params, env Env, inputs *matrix, note string) *Instance {
	block := p.Block()
	scheme, activations := p.scheme("quant"), inputScheme(p)
	rows, batch := g.weights.rows, p.Int("batch")
	y, columns := b.Output("y"), g.weights.paddedFor(scheme)
	thread := gemvThread{
		b: b, rows: min(p.Int("rows_per_thread"), rows), batch: batch,
		w: newPackedReader(b, "weights", scheme, columns, p.Int("vector")),
		x: newPackedReader(b, "x", activations, columns, 1),
	}
	var constant []byte
	thread.w.codebook, constant = placeCodebook(b, env, scheme, block)

	t := team{width: block[0], count: block[1], member: coordinate(b, block, 0), number: coordinate(b, block, 1)}
	if !env.Cooperation {
		t = team{width: 1, count: threadsOf(block), member: ir.Int(0), number: threadInBlock(b, block)}
	}
	firstRow := b.Mul(b.Mad(b.Read(ir.BlockX), ir.Int(t.count), t.number), ir.Int(thread.rows))
	if rows%(t.count*thread.rows) != 0 {
		// A team that would overrun does the last rows again, so that none need skip a barrier.
		firstRow = b.Min(firstRow, ir.Int(rows-thread.rows))
	}

	chunks := shareOfRow(b, t, thread.w.chunksPerRow(), p.word("access") == "strided")
	row := thread.w.row(firstRow)
	thread.sums = accumulators(b, thread.rows*batch)
	chunks.each(b, p.Int("unroll"), func(k ir.Value, count int) { thread.addChunks(row, k, count, chunks.step) })

	totals := t.reduce(b, env, reduction{b.Add, f32(0)}, thread.sums)
	write := func() {
		out, scales := b.Index(y, firstRow, 4), thread.w.row(firstRow)
		for i, total := range totals {
			r, n := i/batch, i%batch
			total = thread.w.scaled(total, thread.w.rowBelow(scales, r))
			b.Store(out.Plus(4*(n*rows+r)), thread.x.scaled(total, thread.x.row(ir.Int(n))))
		}
	}
	if t.width == 1 {
		write()
	} else {
		b.If(b.Compare(t.member, ir.Equal, ir.Int(0)), write)
	}

	return &Instance{
		Launch: kernel.Launch{
			Program: b.Finish(), Block: block, Grid: [3]int{intmath.CeilDiv(rows, t.count*thread.rows), 1, 1}, Constant: constant,
			Args: slices.Concat([]kernel.Arg{kernel.Zeros(4 * batch * rows)}, g.weights.args(scheme), inputs.paddedTo(columns).args(activations)),
		},
		Note: joinNotes(note, g.weights.paddingNote(scheme), vectorNote(p.Int("vector"), thread.w),
			unrollNote(p.Int("unroll"), chunks.trips), rowsNote(p.Int("rows_per_thread"), rows)),
		OutputType: ir.F32,
		Reference:  func(ctx context.Context) []float64 { return g.weights.product(ctx, scheme, inputs, batch, activations) },
		Elements: func(indices []int64) []float64 {
			return g.weights.productElements(indices, scheme, inputs, activations)
		},
	}
}

func vectorNote(vector int, r *packedReader) string {
	if vector == r.words {
		return ""
	}
	return fmt.Sprintf("vector %d is beyond a group of %s, so the code is that of %d", vector, r.scheme, r.words)
}

func rowsNote(rowsPerThread, rows int) string {
	if rowsPerThread <= rows {
		return ""
	}
	return fmt.Sprintf("rows_per_thread %d is beyond the %d rows, so the code is that of %[2]d", rowsPerThread, rows)
}

// shareOfRow returns the chunks that a member of a team takes.
func shareOfRow(b *ir.Builder, t team, chunks int, strided bool) indexRange {
	s := cyclic(t.member, t.width, chunks)
	if strided {
		s.start, s.step = b.Mul(t.member, ir.Int(s.trips)), 1
		s.end = b.Add(s.start, ir.Int(s.trips))
		if !s.even {
			s.end = b.Min(s.end, ir.Int(chunks))
		}
	}
	return s
}
