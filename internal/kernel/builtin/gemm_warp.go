package builtin

import (
	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// inputBytes is the size of a value that tensor cores take.
const inputBytes = 2

// A warpTile is the sums that a warp holds, and its view of the block's stages in shared memory.
//
// A sum does not depend on the order of its terms. So a lane keeps whichever columns its chunk of weights
// unpacks to, and loads the same columns of the inputs: no values pass between lanes.
type warpTile struct {
	b *ir.Builder
	tiling
	layout  slabLayout
	weights *packedReader
	mma     *ir.Matrix

	// A stage has the slabs of each group of weights, and then the inputs.
	stageWeights, stageInputs ir.Address
	swizzle                   swizzle
	stageBytes                int

	// These are the warp's first rows in the block's tile.
	lane, firstInput, firstGroup ir.Value
	// These are the lane's addresses in the first stage. inputs has one for each place that a run can start at in the swizzle's width.
	codes, scales ir.Address
	inputs        []ir.Address
	// places has one for each of the lane's chunks in a step, if the scheme has groups.
	places []chunkPlace
	// sums is by group of weights, then by fragment of inputs.
	sums [][][]ir.Value
}

func newWarpTile(b *ir.Builder, t tiling, layout slabLayout, weights *packedReader, mma *ir.Matrix, thread ir.Value) *warpTile {
	unit := layout.unit
	w := &warpTile{b: b, tiling: t, layout: layout, weights: weights, mma: mma}
	// A run is what the lanes that are served in one pass read of a row.
	stepBytes := unit.rowLanes * weights.runValues() * inputBytes
	w.swizzle = swizzle{rowBytes: t.k * inputBytes, runBytes: pieceBytes}
	if unit.adjacent {
		w.swizzle.runBytes = stepBytes
	}
	weightBytes := intmath.RoundUp(t.n/groupRows*layout.groupBytes(t.k), bankRowBytes)
	w.stageBytes = weightBytes + t.m*w.swizzle.rowBytes
	w.stageWeights = b.Shared(t.stages * w.stageBytes)
	w.stageInputs = w.stageWeights.Plus(weightBytes)

	warp, lane := b.DivMod(thread, unit.lanes)
	alongM, alongN := b.DivMod(warp, t.n/t.warpN)
	w.lane, w.firstInput, w.firstGroup = lane, b.Mul(alongM, ir.Int(t.warpM)), b.Mul(alongN, ir.Int(t.warpN/groupRows))
	row, part := unit.factorPlace(b, lane)
	_, holder := b.DivMod(lane, unit.factorLanes())
	slabs := b.Index(w.stageWeights, w.firstGroup, layout.groupBytes(t.k))
	w.codes, w.scales = b.Index(slabs, holder, 4*layout.laneVector()), b.Index(slabs, row, layout.scaleBytes())
	inputRow, own := b.Add(w.firstInput, row), b.Mul(part, ir.Int(weights.runValues()*inputBytes))
	for start := 0; start < w.swizzle.width(); start += stepBytes {
		w.inputs = append(w.inputs, b.Index(w.stageInputs, w.swizzle.offset(b, inputRow, b.Add(own, ir.Int(start))), 1))
	}

	for own := 0; weights.grouped != nil && own < layout.laneChunks(); own++ {
		w.places = append(w.places, newChunkPlace(b, layout.scheme.Grouping(), b.Add(part, ir.Int(own*unit.rowLanes))))
	}

	w.sums = make([][][]ir.Value, t.warpN/groupRows)
	for group := range w.sums {
		for range t.warpM / mma.N {
			w.sums[group] = append(w.sums[group], accumulators(b, mma.D.Registers))
		}
	}
	return w
}

func (w *warpTile) placeWeights(group, piece ir.Value) ir.Address {
	return w.b.Index(w.b.Index(w.stageWeights, group, w.layout.groupBytes(w.k)), piece, pieceBytes)
}

func (w *warpTile) placeInputs(row, piece ir.Value) ir.Address {
	return w.b.Index(w.stageInputs, w.swizzle.offset(w.b, row, w.b.Mul(piece, ir.Int(pieceBytes))), 1)
}

// multiply adds the product of the tiles that are so far from the first stage. It calls between before each of its parts.
func (w *warpTile) multiply(offset ir.Value, between func(part, parts int)) {
	b, layout := w.b, w.layout
	codes, scales := b.Index(w.codes, offset, 1), b.Index(w.scales, offset, 1)
	inputs := make([]ir.Address, len(w.inputs))
	for i, first := range w.inputs {
		inputs[i] = b.Index(first, offset, 1)
	}
	steps := w.k / stepColumns
	for i := range steps {
		slab, step := i/layout.steps(), i%layout.steps()
		fragments := make([][]ir.Value, w.warpM/w.mma.N)
		for f := range fragments {
			fragments[f] = w.loadInputs(inputs, f*w.mma.N, slab, step)
		}
		for group, sums := range w.sums {
			at := group*layout.groupBytes(w.k) + slab*layout.slabBytes()
			weights := w.unpackWeights(codes.Plus(at), scales.Plus(at), step)
			between(i*len(w.sums)+group, steps*len(w.sums))
			w.accumulate(sums, weights, fragments)
		}
	}
}

// accumulate goes along the columns last, so that instructions that follow each other are independent.
func (w *warpTile) accumulate(sums [][]ir.Value, weights []ir.Value, fragments [][]ir.Value) {
	a, b := w.mma.A.Registers, w.mma.B.Registers
	for part := range len(weights) / a {
		for i, inputs := range fragments {
			w.b.MatrixMad(w.mma, weights[part*a:][:a], inputs[part*b:][:b], sums[i])
		}
	}
}

// loadInputs returns the pairs of a row that match the lane's weights in a step.
func (w *warpTile) loadInputs(starts []ir.Address, row, slab, step int) (pairs []ir.Value) {
	run := w.weights.runValues()
	for own := range w.layout.laneChunks() {
		first := slab*slabColumns(w.layout.scheme) + (step*stepChunks+own)*run
		for i := 0; i < chunkColumns; i += run {
			along, width := (first+w.weights.columnOf(i))*inputBytes, w.swizzle.width()
			at := starts[along%width*len(starts)/width].Plus(row*w.swizzle.rowBytes + along/width*width)
			pairs = append(pairs, w.b.LoadVector(at, ir.U32, run/2)...)
		}
	}
	return pairs
}

// unpackWeights returns the lane's pairs in a step of a slab: for each two columns, those of each of its rows.
func (w *warpTile) unpackWeights(codes, scales ir.Address, step int) (pairs []ir.Value) {
	layout := w.layout
	var words []ir.Value
	for len(words) < layout.laneWords() {
		words = append(words, w.b.LoadVector(codes.Plus(layout.wordOffset(step, len(words))), ir.U32, layout.laneVector())...)
	}
	for own := range layout.laneChunks() {
		rows := make([]func(i int) ir.Value, layout.unit.laneRows())
		for row := range rows {
			held := make([]ir.Value, layout.chunkWords())
			for i := range held {
				held[i] = words[layout.wordIndex(own, i, row)]
			}
			rows[row] = w.pairsOf(held, scales.Plus(layout.scaleOffset(row*w.mma.N)), own)
		}
		for i := 0; i < chunkColumns; i += 2 {
			for _, pair := range rows {
				pairs = append(pairs, pair(i))
			}
		}
	}
	return pairs
}

// pairsOf returns what gives values i and i+1 of one of the lane's chunks.
func (w *warpTile) pairsOf(words []ir.Value, header ir.Address, own int) func(i int) ir.Value {
	if w.weights.grouped == nil {
		return w.weights.chunkOf(words, header).pair
	}
	pairs := groupPairs(w.b, w.layout.scheme, words[0], header, w.places[own])
	return func(i int) ir.Value { return pairs[i/2] }
}

// store writes the sums to an output of m rows by n, given where the block's tile starts. Blocks that share a tile add theirs.
func (w *warpTile) store(out ir.Address, blockInput, blockWeight ir.Value, m, n int) {
	b, unit := w.b, w.layout.unit
	row, column := unit.sumPlace(b, w.lane)
	weight := b.Add(b.Mad(w.firstGroup, ir.Int(groupRows), blockWeight), row)
	input := b.Add(b.Add(blockInput, w.firstInput), column)
	out = b.Index(b.Index(out, input, 4*n), weight, 4)
	var rowScales map[int]ir.Value
	for group, fragments := range w.sums {
		for fragment, sums := range fragments {
			for register, sum := range sums {
				alongN, alongM := unit.sumOffset(register)
				alongN, alongM = alongN+group*groupRows, alongM+fragment*w.mma.N
				if w.weights.hasRowScale() {
					sum = b.Mul(sum, once(&rowScales, alongN, func() ir.Value {
						return b.Load(b.Index(w.weights.scales, b.Min(b.Add(weight, ir.Int(alongN)), ir.Int(n-1)), 4), ir.F32)
					}))
				}
				guardedIf(b, m%w.m != 0, input, m-alongM, func() {
					guardedIf(b, n%w.n != 0, weight, n-alongN, func() { w.write(out.Plus(4*(alongM*n+alongN)), sum) })
				})
			}
		}
	}
}

func (w *warpTile) write(to ir.Address, sum ir.Value) {
	if w.splitK > 1 {
		w.b.AtomicAdd(to, sum)
	} else {
		w.b.Store(to, sum)
	}
}
