package builtin

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// A format is a scheme as a kernel reads it.
type format struct {
	valueBits int
	// element is the type of a value, where it has one.
	element ir.Type
	// headerBytes come before each block's codes, and misalign them.
	headerBytes int
	// span is how many columns apart a byte's nibbles are, unless they are neighbours.
	span int
	// grouped is set for a scheme that has a [quant.Grouping]. Only gemv and gemm read those.
	grouped *groupedFormat
}

var formats = map[quant.Scheme]format{
	quant.FP32:    {valueBits: 32, element: ir.F32},
	quant.FP16:    {valueBits: 16, element: ir.F16},
	quant.BF16:    {valueBits: 16, element: ir.BF16},
	quant.FP8E4M3: {valueBits: 8, element: ir.E4M3},
	quant.Int8:    {valueBits: 8, element: ir.S8},
	quant.Q8_0:    {valueBits: 8, element: ir.S8, headerBytes: 2},
	quant.Q4_0:    {valueBits: 4, headerBytes: 2, span: 16},
	quant.NF4:     {valueBits: 4},
	quant.MXFP4:   {valueBits: 4, headerBytes: 1, span: 16},
	quant.Q4_1:    {valueBits: 4, span: 16, grouped: &groupedFormat{headerBytes: 4, unpacker: block32{}}},
	quant.Q5_0:    {valueBits: 4, span: 16, grouped: &groupedFormat{headerBytes: 6, unpacker: block32{}}},
	quant.Q5_1:    {valueBits: 4, span: 16, grouped: &groupedFormat{headerBytes: 8, unpacker: block32{}}},
	quant.Q4_K:    {valueBits: 4, span: 32, grouped: &groupedFormat{headerBytes: 16, unpacker: kBlock{}}},
	quant.Q5_K:    {valueBits: 4, span: 32, grouped: &groupedFormat{headerBytes: 16, nibblesAt: 32, unpacker: kBlock{}}},
	quant.Q6_K:    {valueBits: 4, span: 64, grouped: &groupedFormat{headerAt: 192, headerBytes: 18, unpacker: q6Block{}}},
	quant.AWQ:     {valueBits: 4, span: 16, grouped: &groupedFormat{headerBytes: 4, apart: true, unpacker: int4Block{}}},
	quant.GPTQ:    {valueBits: 4, span: 16, grouped: &groupedFormat{headerBytes: 4, apart: true, unpacker: int4Block{}}},
	quant.NVFP4:   {valueBits: 4, span: 8, grouped: &groupedFormat{headerBytes: 4, unpacker: nvfp4Block{}}},
}

// simpleSchemes names those whose blocks have no more than a scale.
func simpleSchemes() []string {
	return slices.DeleteFunc(quant.Names(), func(name string) bool { return quant.Scheme(name).Grouping() != nil })
}

// A packedReader emits the loads of a quantised matrix, a chunk of words at a time.
type packedReader struct {
	format
	b            *ir.Builder
	scheme       quant.Scheme
	data, scales ir.Address
	cols, words  int
	// codebook is where nf4's values are.
	codebook ir.Address
}

// newPackedReader declares the two arguments that matrix.args gives.
func newPackedReader(b *ir.Builder, name string, scheme quant.Scheme, paddedCols, words int) *packedReader {
	if span := formats[scheme].span; span > 0 {
		words = min(words, span/4) // a chunk lies within one span
	}
	return &packedReader{
		format: formats[scheme], b: b, scheme: scheme, cols: paddedCols, words: words,
		data: b.Input(name), scales: b.Input(name + "_scales"),
	}
}

// placeCodebook returns where a scheme's table of values is, and the launch's
// constant data. Lanes look up different entries, which constant memory serves
// one by one, so the table is copied to shared memory where there is any.
func placeCodebook(b *ir.Builder, env Env, scheme quant.Scheme, block [3]int) (ir.Address, []byte) {
	if scheme != quant.NF4 {
		return ir.Address{}, nil
	}
	var constant []byte
	codes := quant.NF4Codes()
	for _, code := range codes {
		constant = binary.LittleEndian.AppendUint32(constant, math.Float32bits(code))
	}
	if !env.Cooperation {
		return ir.ConstantMemory(), constant
	}
	table := b.Shared(len(constant))
	cyclic(threadInBlock(b, block), threadsOf(block), len(codes)).each(b, 1, func(i ir.Value, _ int) {
		b.Store(b.Index(table, i, 4), b.Load(b.Index(ir.ConstantMemory(), i, 4), ir.F32))
	})
	b.Barrier()
	return table, constant
}

// chunkValues is how many values a chunk holds.
func (r *packedReader) chunkValues() int { return 32 * r.words / r.valueBits }

func (r *packedReader) chunksPerRow() int { return r.cols / r.chunkValues() }

// chunksPerBlock is 1 for a scheme with no blocks.
func (r *packedReader) chunksPerBlock() int { return max(r.scheme.BlockValues()/r.chunkValues(), 1) }

func (r *packedReader) hasBlockScale() bool { return r.scheme.BlockValues() > 1 }

func (r *packedReader) hasRowScale() bool { return hasRowScale(r.scheme) }

// hasRowScale goes by there being one fp32 scale for two blocks.
func hasRowScale(scheme quant.Scheme) bool { return scheme.RowScales(2*scheme.BlockValues()) == 1 }

// blockBytes is the distance between blocks or, with none, between chunks.
func (r *packedReader) blockBytes() int { return r.headerBytes + 4*r.words*r.chunksPerBlock() }

// runValues is how many of a chunk's values are neighbours in the row.
func (r *packedReader) runValues() int {
	if r.span > 0 {
		return r.chunkValues() / 2
	}
	return r.chunkValues()
}

// columnOf is how far a chunk's value i is from its first.
func (r *packedReader) columnOf(i int) int {
	return i/r.runValues()*r.span + i%r.runValues()
}

// runOf is the column of a chunk's first value over runValues.
func (r *packedReader) runOf(chunk ir.Value) ir.Value {
	if r.span == 0 {
		return chunk
	}
	span, inSpan := r.b.DivMod(chunk, r.span/r.runValues())
	return r.b.Mad(span, ir.Int(2*r.span/r.runValues()), inSpan)
}

// A chunkAddress is where a chunk and its scale are.
type chunkAddress struct {
	codes, scale ir.Address

	// An [unpacker] sets those of the rest that it needs.
	highBits, groupScale ir.Address
	highShift            ir.Value
	counts               countFields
}

// row returns the start of a row, for at and rowScale.
func (r *packedReader) row(index ir.Value) chunkAddress {
	return chunkAddress{
		codes: r.b.Index(r.data, index, storedRowBytes(r.scheme, r.cols)),
		scale: r.b.Index(r.scales, index, 4*r.scheme.RowScales(r.cols)),
	}
}

// at returns a chunk of a row, and the column of its first value over runValues.
func (r *packedReader) at(row chunkAddress, chunk ir.Value) (at chunkAddress, run ir.Value) {
	if r.grouped != nil {
		return r.groupedAt(row, chunk), r.runOf(chunk)
	}
	b := r.b
	block, within := b.DivMod(chunk, r.chunksPerBlock())
	if r.headerBytes == 0 {
		return chunkAddress{codes: b.Index(row.codes, chunk, 4*r.words), scale: b.Index(row.scale, block, 4)}, chunk
	}
	header := b.Index(row.codes, block, r.blockBytes())
	run = chunk
	if r.span > 0 {
		run = b.Mad(block, ir.Int(2*r.chunksPerBlock()), within)
	}
	return chunkAddress{codes: b.Index(header, within, 4*r.words).Plus(r.headerBytes), scale: header}, run
}

// offsetBy costs no instruction: it goes down by rows, and along by chunks that make whole blocks.
func (r *packedReader) offsetBy(p chunkAddress, rows, chunks int) chunkAddress {
	blocks := chunks / r.chunksPerBlock()
	if r.grouped != nil {
		return r.groupedOffset(p, rows, blocks)
	}
	bytes := rows*r.scheme.RowBytes(r.cols) + blocks*r.blockBytes()
	if r.headerBytes > 0 {
		return chunkAddress{codes: p.codes.Plus(bytes), scale: p.scale.Plus(bytes)}
	}
	return chunkAddress{codes: p.codes.Plus(bytes), scale: p.scale.Plus(4 * (rows*r.scheme.RowScales(r.cols) + blocks))}
}

// rowBelow is offsetBy for the start of a row.
func (r *packedReader) rowBelow(row chunkAddress, rows int) chunkAddress {
	return chunkAddress{codes: row.codes.Plus(rows * storedRowBytes(r.scheme, r.cols)), scale: row.scale.Plus(4 * rows * r.scheme.RowScales(r.cols))}
}

// eachChunk visits count chunks of a row, step apart from first. The column of
// each one's first value is run*runValues + column.
func (r *packedReader) eachChunk(row chunkAddress, first ir.Value, count, step int, visit func(at chunkAddress, run ir.Value, column int)) {
	// Only every so many are a whole number of blocks apart, and can share an address.
	period := r.chunksPerBlock() / gcd(step, r.chunksPerBlock())
	places, runs := make([]chunkAddress, period), make([]ir.Value, period)
	for i := range count {
		if i < period {
			places[i], runs[i] = r.at(row, r.b.Add(first, ir.Int(i*step)))
		}
		ahead := i / period * period * step
		visit(r.offsetBy(places[i%period], 0, ahead), runs[i%period], ahead*r.chunkValues())
	}
}

// scaled multiplies by the scale of a row, if it has one.
func (r *packedReader) scaled(value ir.Value, row chunkAddress) ir.Value {
	if !r.hasRowScale() {
		return value
	}
	return r.b.Mul(value, r.b.Load(row.scale, ir.F32))
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
