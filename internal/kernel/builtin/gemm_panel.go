package builtin

import "github.com/warpsweep/warpsweep/internal/kernel/ir"

// stagingUnroll is how many loads a thread may have in flight while it fills shared memory.
const stagingUnroll = 4

// A panel is the rows of one of gemm's matrices that a block needs, which go
// along one axis of the block. Shared memory holds a tile of them, transposed.
type panel struct {
	b      *ir.Builder
	reader *packedReader
	block  [3]int
	axis   int
	// Of the matrix's rows, the block has size, and a thread holds held in runs of vector.
	rows, size, held, vector int
	depth, pitch             int
	// span is that of the weights, on the panel of inputs. Where it is more than half the depth, a tile is two stretches of columns that far apart.
	span int
	// tile is the start of shared memory, and own the thread's first run in it.
	tile, own ir.Address
}

func newPanel(b *ir.Builder, reader *packedReader, rows int, block [3]int, axis, held, depth int) *panel {
	p := &panel{
		b: b, reader: reader, block: block, axis: axis,
		rows: rows, size: block[axis] * held, held: held, vector: gcd(held, 4), depth: depth,
	}
	// The padding spreads a column over the banks, and keeps runs aligned.
	p.pitch = 4 * (p.size + p.vector)
	p.tile = b.Shared(depth * p.pitch)
	p.own = b.Index(p.tile, coordinate(b, block, axis), 4*p.vector)
	return p
}

func (p *panel) ragged() bool { return p.rows%p.size != 0 }

func (p *panel) blockIndex() ir.Value { return p.b.Read(ir.BlockX + ir.Special(p.axis)) }

// firstHeld is the matrix's row that the thread holds first.
func (p *panel) firstHeld() ir.Value {
	return p.b.Mad(p.blockIndex(), ir.Int(p.size), p.b.Mul(coordinate(p.b, p.block, p.axis), ir.Int(p.vector)))
}

// offsetOf is how far the thread's row i is from its first. Neighbouring threads hold neighbouring runs.
func (p *panel) offsetOf(i int) int { return i/p.vector*p.vector*p.block[p.axis] + i%p.vector }

// fragment reads the thread's rows at one column.
func (p *panel) fragment(at ir.Address) []ir.Value {
	var values []ir.Value
	for i := 0; i < p.held; i += p.vector {
		values = append(values, p.b.LoadVector(at.Plus(4*p.offsetOf(i)), ir.F32, p.vector)...)
	}
	return values
}

// stage has the block's threads copy a tile into shared memory, as fp32.
func (p *panel) stage(tile ir.Value) {
	b, r := p.b, p.reader
	threads, chunks := threadsOf(p.block), p.depth/r.chunkValues()
	cyclic(threadInBlock(b, p.block), threads, p.size*chunks).each(b, stagingUnroll, func(first ir.Value, count int) {
		// Where a thread's chunks lie straight below each other, one address serves them all.
		rowsApart := threads / chunks
		inLine := threads%chunks == 0 && !p.ragged()
		var row, from chunkAddress
		var to ir.Address
		for u := range count {
			if u == 0 || !inLine {
				row, from, to = p.locate(tile, b.Add(first, ir.Int(u*threads)), chunks)
			} else {
				row, from, to = r.rowBelow(row, rowsApart), r.offsetBy(from, rowsApart, 0), to.Plus(4*rowsApart)
			}
			r.decode(from, row, func(i int, value ir.Value) { b.Store(to.Plus(p.inTile().columnOf(i)*p.pitch), value) })
		}
	})
}

// inTile is the reader as it orders a tile's columns.
func (p *panel) inTile() *packedReader {
	r := *p.reader
	r.span = min(r.span, p.depth/2)
	return &r
}

// chunkInRow returns which of its row's chunks a tile's is.
func (p *panel) chunkInRow(tile, chunk ir.Value, chunks int) ir.Value {
	b := p.b
	if p.span <= p.depth/2 {
		return b.Mad(tile, ir.Int(chunks), chunk)
	}
	span, inSpan := b.DivMod(tile, p.span/(p.depth/2))
	stretch, inStretch := b.DivMod(chunk, chunks/2)
	return b.Mad(b.Mad(span, ir.Int(2), stretch), ir.Int(p.span/p.reader.chunkValues()), b.Mad(inSpan, ir.Int(chunks/2), inStretch))
}

// locate finds one of a tile's chunks, which are numbered along its rows.
func (p *panel) locate(tile, item ir.Value, chunks int) (row, from chunkAddress, to ir.Address) {
	b, r := p.b, p.reader
	local, chunk := b.DivMod(item, chunks)
	index := b.Mad(p.blockIndex(), ir.Int(p.size), local)
	if p.ragged() {
		index = b.Min(index, ir.Int(p.rows-1))
	}
	row = r.row(index)
	from, _ = r.at(row, p.chunkInRow(tile, chunk, chunks))
	run := p.inTile().runOf(chunk)
	return row, from, b.Index(b.Index(p.tile, local, 4), run, r.runValues()*p.pitch)
}
