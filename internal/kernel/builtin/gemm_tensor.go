package builtin

import (
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

const (
	// maxSwizzle is the most tiles along m that neighbouring blocks cover, so that those that run together share both factors in L2.
	maxSwizzle = 16
	// Tensor cores truncate their sums. Each instruction may lose this much, and all in the same direction.
	lossPerInstruction = 0x1p-22
)

// buildTensor is the product on tensor cores. A block's pipeline copies tiles of the inputs and of the packed weights to shared
// memory. Each warp unpacks its weights in registers, and multiplies them by its inputs. The weights are the
// instruction's first factor, so that a small batch fills the narrower second.
func (g *gemm) buildTensor(b *ir.Builder, p Params, env Env, plainAxes []string) (*Instance, error) {
	t, unit, scheme := tilingOf(p, g.inputs.rows, g.weights), env.MatrixUnit, p.scheme("quant")
	if err := t.check(unit, scheme); err != nil {
		return nil, err
	}
	note := t.paddingNote(g.weights.padded)
	if t.stages > 2 && !unit.copiesAsync {
		t.stages, note = 2, joinNotes(note, "this device has no asynchronous copies, so the code is that of 2 stages")
	}
	columns, layout := t.columns(g.weights.padded), slabLayout{scheme, unit}
	block, out := [3]int{t.warps() * unit.lanes, 1, 1}, b.Output("c")
	weights := newPackedReader(b, "weights", scheme, columns, layout.chunkWords())
	if weights.grouped != nil {
		weights.span = 0 // a slab has their columns in order
	}
	inputs := newPackedReader(b, "a", inputScheme(p), columns, vectorWords)

	grid, tileM, split := g.placeBlock(b, t)
	firstInput, firstGroup := b.Mul(tileM, ir.Int(t.m)), b.Mul(b.Read(ir.BlockY), ir.Int(t.n/groupRows))
	thread, depth := b.Read(ir.ThreadX), columns/t.splitK
	w := newWarpTile(b, t, layout, weights, unit.Instruction(inputs.element), thread)
	var constant []byte
	weights.codebook, constant = placeCodebook(b, env, scheme, block)
	copies := slices.Concat(
		tileSource{
			data: b.Index(weights.data, split, layout.groupBytes(depth)), rows: intmath.CeilDiv(g.weights.rows, groupRows),
			rowBytes: layout.groupBytes(columns), firstRow: firstGroup, tileRows: t.n / groupRows, tileBytes: layout.groupBytes(t.k),
			place: w.placeWeights, rowPeriod: 1,
		}.copies(b, thread, block[0]),
		tileSource{
			data: b.Index(inputs.data, split, inputBytes*depth), rows: g.inputs.rows,
			rowBytes: inputBytes * columns, firstRow: firstInput, tileRows: t.m, tileBytes: inputBytes * t.k,
			place: w.placeInputs, rowPeriod: w.swizzle.rowPeriod(),
		}.copies(b, thread, block[0]))
	loop := pipeline{b: b, copies: copies, tiles: depth / t.k, stages: t.stages, stageBytes: w.stageBytes, async: unit.copiesAsync}
	loop.run(w.multiply)
	w.store(out, firstInput, b.Mul(firstGroup, ir.Int(groupRows)), g.inputs.rows, g.weights.rows)

	instance := g.instance(g.weights.asFactor(scheme), scheme, inputs.scheme)
	instance.Launch = kernel.Launch{
		Program: b.Finish(), Block: block, Grid: grid, Constant: constant,
		Args: slices.Concat([]kernel.Arg{g.output()}, g.weights.paddedTo(columns).slabArgs(layout), g.inputs.paddedTo(columns).args(inputs.scheme)),
	}
	instance.MatrixUnit, instance.Note = unit, joinNotes(note, idleNote(plainAxes, "on tensor cores"))
	instance.Accumulates = t.splitK > 1
	instance.MinTolerance = lossPerInstruction * float64(depth/unit.half.K)
	return instance, nil
}

// placeBlock returns the grid, the block's tile along m, and which part of the columns it sums. Its tile along n is its y.
func (g *gemm) placeBlock(b *ir.Builder, t tiling) (grid [3]int, tileM, split ir.Value) {
	tilesM := intmath.CeilDiv(g.inputs.rows, t.m)
	together := min(tilesM, maxSwizzle)
	for tilesM%together != 0 {
		together--
	}
	band, split := b.DivMod(b.Read(ir.BlockZ), t.splitK)
	grid = [3]int{together, intmath.CeilDiv(g.weights.rows, t.n), tilesM / together * t.splitK}
	return grid, b.Mad(band, ir.Int(together), b.Read(ir.BlockX)), split
}

// paddingNote flags over a tenth more work.
func (t tiling) paddingNote(columns int) string {
	padded := t.columns(columns)
	if 10*padded <= 11*columns {
		return ""
	}
	return fmt.Sprintf("tile_k and split_k pad %d columns to %d", columns, padded)
}
