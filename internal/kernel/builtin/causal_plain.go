package builtin

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

// A thread loads so many values of a key at once, and of a value.
const keyPiece, valuePiece = 8, 4

// A causalBlock emits the plain form. A block has a few rows, and takes a tile of as many positions as it has threads.
// Each thread scores one key. Then the threads lie along the values' rows, and weigh as many at once as they cover.
type causalBlock struct {
	*causalStep
	b            *ir.Builder
	env          Env
	team         team
	held, unroll int
	// A value's row has pieces, of which a thread has up to own, and the block covers groups of such rows.
	pieces, own, groups int
	// These are in shared memory. weights has a tile's, by position and then by row.
	stagedQueries, weights ir.Address
}

func (s *causalStep) buildPlain(b *ir.Builder, p Params, env Env) *Instance {
	threads, held, pieces := p.Int("block_x"), p.Int("rows_per_thread"), s.padded/valuePiece
	c := &causalBlock{
		causalStep: s, b: b, env: env, held: held, unroll: p.Int("unroll"),
		team:   team{width: threads, count: 1, member: coordinate(b, p.Block(), 0), number: ir.Int(0)},
		pieces: pieces, own: intmath.CeilDiv(pieces, threads), groups: max(threads/pieces, 1),
	}
	c.stagedQueries = b.Shared(4 * held * s.padded)
	c.weights = b.Shared(4 * max(threads*held, c.groups*s.padded))
	c.emit()
	// Keys are stored a piece at a time, so that neighbouring threads read neighbouring bytes.
	keys := func(i int) (int, int) { return i / keyPiece % s.capacity, i/keyPiece/s.capacity*keyPiece + i%keyPiece }
	values := func(i int) (int, int) { return i / s.padded, i % s.padded }
	return &Instance{Launch: s.launch(b, threads, held, keys, values)}
}

func (c *causalBlock) emit() {
	b := c.b
	rows, positions, highest := make([]ir.Value, c.held), make([]ir.Value, c.held), make([]ir.Value, c.held)
	for r := range rows {
		// Rows past the end repeat the last.
		rows[r] = b.Min(b.Mad(b.Read(ir.BlockX), ir.Int(c.held), ir.Int(r)), ir.Int(c.rows-1))
		positions[r], highest[r] = c.positionOf(b, rows[r]), b.Var(f32(lowestScore))
	}
	cyclic(c.team.member, c.team.width, c.pieces).each(b, 1, func(piece ir.Value, _ int) {
		for r, row := range rows {
			query := b.LoadVector(b.Index(b.Index(c.queries, row, 4*c.padded), piece, 4*valuePiece), ir.F32, valuePiece)
			b.Store(b.Index(c.stagedQueries, piece, 4*valuePiece).Plus(4*r*c.padded), query...)
		}
	})
	b.Barrier()

	totals, sums := accumulators(b, c.held), accumulators(b, c.own*c.held*valuePiece)
	start, end := b.Var(c.firstSeen(b, positions[0])), b.Add(positions[c.held-1], ir.Int(1))
	if c.splits > 1 {
		b.Set(start, b.Mul(b.Read(ir.BlockZ), ir.Int(c.splitPositions)))
		end = b.Min(b.Add(start, ir.Int(c.splitPositions)), end)
		positions = slices.Repeat([]ir.Value{b.Add(end, ir.Int(-1))}, c.held) // so that the mask ends the split
	}
	b.DoWhile(func() ir.Value {
		scores := c.score(b.Add(start, c.team.member), positions)
		for r, top := range c.team.reduce(b, c.env, reduction{b.Max, f32(lowestScore)}, scores) {
			top = b.Max(top, highest[r])
			shrink := b.Exp2(b.Sub(highest[r], top))
			scores[r] = b.Exp2(b.Sub(scores[r], top))
			b.Set(highest[r], top)
			b.Set(totals[r], b.Mad(totals[r], shrink, scores[r]))
			for _, sum := range c.sumsOf(sums, r) {
				b.Set(sum, b.Mul(sum, shrink))
			}
		}
		b.Store(b.Index(c.weights, c.team.member, 4*c.held), scores...)
		b.Barrier()
		c.weigh(sums, start, b.Min(b.Sub(end, start), ir.Int(c.team.width)))
		b.Barrier()
		b.Set(start, b.Add(start, ir.Int(c.team.width)))
		return b.Compare(start, ir.Less, end)
	})
	for r, total := range c.team.reduce(b, c.env, reduction{b.Add, f32(0)}, totals) {
		out, scale := b.Index(c.out, rows[r], 4*c.pitch), b.Rcp(total)
		c.write(out, c.sumsOf(sums, r), scale)
		if c.splits > 1 {
			b.Guarded(b.Compare(c.team.member, ir.Equal, ir.Int(0)), func() { b.Store(out.Plus(4*c.padded), highest[r], scale) })
		}
	}
}

func (c *causalBlock) sumsOf(sums []ir.Value, row int) []ir.Value {
	return sums[row*c.own*valuePiece:][:c.own*valuePiece]
}

// score multiplies one key by each row's query.
func (c *causalBlock) score(position ir.Value, tokens []ir.Value) []ir.Value {
	b := c.b
	key, scores := b.Index(c.keys, b.Min(position, ir.Int(c.span-1)), 2*keyPiece), accumulators(b, c.held)
	upTo(c.padded/keyPiece).each(b, c.unroll, func(first ir.Value, count int) {
		keys, queries := b.Index(key, first, 2*keyPiece*c.capacity), b.Index(c.stagedQueries, first, 4*keyPiece)
		for u := range count {
			piece := loadHalves(b, keys.Plus(2*keyPiece*c.capacity*u), keyPiece)
			for r, score := range scores {
				for i, x := range b.LoadVector(queries.Plus(4*(r*c.padded+u*keyPiece)), ir.F32, keyPiece) {
					b.Set(score, b.Mad(x, piece[i], score))
				}
			}
		}
	})
	for r, score := range scores {
		scores[r] = c.masked(b, score, b.Sub(tokens[r], position))
	}
	return scores
}

func loadHalves(b *ir.Builder, from ir.Address, count int) []ir.Value {
	loaded, values := loadElements(b, from, ir.F16, count), make([]ir.Value, count)
	for i := range values {
		values[i] = loaded.float(i)
	}
	return values
}

// eachPiece calls body for each piece of a value's row that the thread has, with its number among them.
func (c *causalBlock) eachPiece(body func(n int, group, piece ir.Value)) {
	b := c.b
	for n := range c.own {
		item := b.Add(c.team.member, ir.Int(n*c.team.width))
		b.If(b.Compare(item, ir.Less, ir.Int(c.groups*c.pieces)), func() {
			group, piece := b.DivMod(item, c.pieces)
			body(n, group, piece)
		})
	}
}

// weigh adds so many values from start on to the sums, each times its weight.
func (c *causalBlock) weigh(sums []ir.Value, start, count ir.Value) {
	b := c.b
	c.eachPiece(func(n int, group, piece ir.Value) {
		values := b.Index(b.Index(c.values, start, 2*c.padded), piece, 2*valuePiece)
		own := indexRange{start: group, end: count, step: c.groups, trips: intmath.CeilDiv(c.team.width, c.groups)}
		own.each(b, c.unroll, func(first ir.Value, count int) {
			from, weights := b.Index(values, first, 2*c.padded), b.Index(c.weights, first, 4*c.held)
			for down := 0; down < count*c.groups; down += c.groups {
				value := loadHalves(b, from.Plus(2*c.padded*down), valuePiece)
				for r, weight := range b.LoadVector(weights.Plus(4*c.held*down), ir.F32, c.held) {
					for i, sum := range c.sumsOf(sums, r)[n*valuePiece:][:valuePiece] {
						b.Set(sum, b.Mad(weight, value[i], sum))
					}
				}
			}
		})
	})
}

// write adds up the groups' sums of one row, in the memory that held the weights.
func (c *causalBlock) write(out ir.Address, sums []ir.Value, scale ir.Value) {
	b := c.b
	c.eachPiece(func(n int, group, piece ir.Value) {
		b.Store(b.Index(b.Index(c.weights, group, 4*c.padded), piece, 4*valuePiece), sums[n*valuePiece:][:valuePiece]...)
	})
	b.Barrier()
	cyclic(c.team.member, c.team.width, c.padded).each(b, 1, func(column ir.Value, _ int) {
		sum, from := f32(0), b.Index(c.weights, column, 4)
		for group := range c.groups {
			sum = b.Add(b.Load(from.Plus(4*group*c.padded), ir.F32), sum)
		}
		b.Store(b.Index(out, column, 4), b.Mul(sum, scale))
	})
	b.Barrier()
}
