package builtin

import "github.com/warpsweep/warpsweep/internal/kernel/ir"

// The fragments of NVIDIA's instructions: four lanes share a row, and a lane has two sums in each of two rows, eight apart.
const (
	causalWarps  = 4
	fragmentRows = 8
	rowLanes     = 4
	laneValues   = cacheTile / rowLanes
	// A warp loads fragmentRows by cacheTile values of the cache at once, and they are stored together.
	fragmentValues = fragmentRows * cacheTile
	// weightRounding is the error of a softmax whose weights are rounded to fp16.
	weightRounding = 0x1p-9
)

// A causalWarp emits the form for tensor cores. A warp has 16 rows, and takes cacheTile positions at a time. The scores
// come out in the lanes that need them as factors, and the block's warps share the cache through L1.
type causalWarp struct {
	*causalStep
	b   *ir.Builder
	mma *ir.Matrix
	// part says which of a row's lanes this is. Each of the rest has an entry for both of the lane's rows.
	part                       ir.Value
	positions, highest, totals [2]ir.Value
	// sums is by fragment of the output's columns.
	sums [][]ir.Value
}

func (s *causalStep) buildTensor(b *ir.Builder, unit *MatrixUnit) *Instance {
	warp, lane := b.DivMod(b.Read(ir.ThreadX), unit.lanes)
	row, part := unit.factorPlace(b, lane)
	w := &causalWarp{causalStep: s, b: b, mma: unit.half, part: part}
	first := b.Mul(b.Mad(b.Read(ir.BlockX), ir.Int(causalWarps), warp), ir.Int(groupRows))
	// Rows past the end repeat the last.
	rowAt := func(offset ir.Value) ir.Value { return b.Min(b.Add(first, offset), ir.Int(s.rows-1)) }
	var rows [2]ir.Value
	for half := range rows {
		rows[half] = rowAt(b.Add(row, ir.Int(half*fragmentRows)))
		w.positions[half], w.highest[half], w.totals[half] = s.positionOf(b, rows[half]), b.Var(f32(lowestScore)), b.Var(f32(0))
	}
	queries := w.loadQueries(rows)
	for range s.padded / fragmentRows {
		w.sums = append(w.sums, accumulators(b, w.mma.D.Registers))
	}

	start := b.Var(b.And(s.firstSeen(b, s.positionOf(b, rowAt(ir.Int(0)))), ir.Int(-cacheTile)))
	end := b.Add(s.positionOf(b, rowAt(ir.Int(groupRows-1))), ir.Int(1))
	keys, values := b.Index(s.keys, lane, 2*laneValues), b.Index(s.values, lane, 2*laneValues)
	b.DoWhile(func() ir.Value {
		weights := w.softmax(w.score(queries, b.Index(keys, start, 2*s.padded)), start)
		tile := b.Index(values, start, 2*s.padded)
		for f, sums := range w.sums {
			w.multiply(weights, tile.Plus(2*f*fragmentValues), sums)
		}
		b.Set(start, b.Add(start, ir.Int(cacheTile)))
		return b.Compare(start, ir.Less, end)
	})
	for half, total := range butterfly(b, reduction{combine: b.Add}, w.totals[:], rowLanes) {
		scale, out := b.Rcp(total), b.Index(b.Index(s.out, rows[half], 4*s.padded), part, 8)
		for f, sums := range w.sums {
			b.Store(out.Plus(4*f*fragmentRows), b.Mul(sums[2*half], scale), b.Mul(sums[2*half+1], scale))
		}
	}
	launch := s.launch(b, causalWarps*unit.lanes, causalWarps*groupRows, s.tiledKey, s.tiledValue)
	return &Instance{Launch: launch, MatrixUnit: unit, MinTolerance: weightRounding}
}

// tiledKey is the layout of fragments that have 8 keys by 32 columns.
func (s *causalStep) tiledKey(index int) (position, column int) {
	fragment, across := index/fragmentValues, s.padded/cacheTile
	return fragment/across*fragmentRows + index%fragmentValues/cacheTile, fragment%across*cacheTile + index%cacheTile
}

// tiledValue is the layout of fragments that have 8 columns by 32 values, each in the lane that holds its weight.
func (s *causalStep) tiledValue(index int) (position, column int) {
	part, pair := index%cacheTile/laneValues, index%laneValues/2
	return index/(cacheTile*s.padded)*cacheTile + pair*fragmentRows + 2*part + index%2, index / cacheTile % s.padded
}

func halfPair(b *ir.Builder, low, high ir.Value) ir.Value {
	return insertBytes(b, b.Convert(low, ir.F16).As(ir.U32), b.Convert(high, ir.F16).As(ir.U32), 2)
}

// loadQueries returns a first factor for each cacheTile columns.
func (w *causalWarp) loadQueries(rows [2]ir.Value) (factors [][]ir.Value) {
	b := w.b
	for column := 0; column < w.padded; column += cacheTile {
		factor := make([]ir.Value, laneValues)
		for half, row := range rows {
			xs := b.LoadVector(b.Index(b.Index(w.queries, row, 4*w.padded), w.part, 4*laneValues).Plus(4*column), ir.F32, laneValues)
			for i := 0; i < laneValues; i += 2 {
				factor[i+half] = halfPair(b, xs[i], xs[i+1])
			}
		}
		factors = append(factors, factor)
	}
	return factors
}

// multiply adds the product of a first factor and one fragment of the cache to sums.
func (w *causalWarp) multiply(factor []ir.Value, fragment ir.Address, sums []ir.Value) {
	pairs, a, b := w.b.LoadVector(fragment, ir.U32, laneValues/2), w.mma.A.Registers, w.mma.B.Registers
	for step := range len(factor) / a {
		w.b.MatrixMad(w.mma, factor[step*a:][:a], pairs[step*b:][:b], sums)
	}
}

// score returns the sums for each fragmentRows keys of a tile.
func (w *causalWarp) score(queries [][]ir.Value, keys ir.Address) [][]ir.Value {
	scores := make([][]ir.Value, cacheTile/fragmentRows)
	for f := range scores {
		scores[f] = accumulators(w.b, w.mma.D.Registers)
	}
	for across, factor := range queries {
		for f, sums := range scores {
			w.multiply(factor, keys.Plus(2*fragmentValues*(f*len(queries)+across)), sums)
		}
	}
	return scores
}

// softmax returns a tile's weights as a first factor, and shrinks the sums so far to match.
func (w *causalWarp) softmax(scores [][]ir.Value, start ir.Value) []ir.Value {
	b := w.b
	weights, firstKey := make([]ir.Value, 2*len(scores)), b.Mad(w.part, ir.Int(2), start)
	for half, highest := range w.highest {
		behind, top := b.Sub(w.positions[half], firstKey), highest
		own := make([]ir.Value, laneValues)
		for i := range own {
			own[i] = w.masked(b, scores[i/2][2*half+i%2], b.Add(behind, ir.Int(-i/2*fragmentRows-i%2)))
			top = b.Max(top, own[i])
		}
		top = butterfly(b, reduction{combine: b.Max}, []ir.Value{top}, rowLanes)[0]
		shrink := b.Exp2(b.Sub(highest, top))
		total := b.Mul(w.totals[half], shrink)
		for i := 0; i < len(own); i += 2 {
			low, high := b.Exp2(b.Sub(own[i], top)), b.Exp2(b.Sub(own[i+1], top))
			weights[i+half], total = halfPair(b, low, high), b.Add(total, b.Add(low, high))
		}
		b.Set(highest, top)
		b.Set(w.totals[half], total)
		for _, sums := range w.sums {
			for _, sum := range sums[2*half:][:2] {
				b.Set(sum, b.Mul(sum, shrink))
			}
		}
	}
	return weights
}
