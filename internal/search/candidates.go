package search

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
)

// maxMoves bounds the values that are tried along one axis.
const maxMoves = 16

// candidates gathers distinct points that are valid and untried.
type candidates struct {
	space  *space
	random random
	seen   map[uint64]bool
	points []uint64
	// skip, if set, rules out more points.
	skip func(point uint64) bool
}

func (c *candidates) isNew(point uint64) bool {
	return !c.seen[point] && (c.skip == nil || !c.skip(point))
}

func (s *space) newCandidates(history []Result, r random) *candidates {
	c := &candidates{space: s, random: r, seen: make(map[uint64]bool, len(history))}
	for _, result := range history {
		c.seen[result.Point] = true
	}
	return c
}

// addFirst adds up to n of some valid points.
func (c *candidates) addFirst(n int, points []uint64) (added int) {
	for _, point := range points {
		if added == n {
			break
		}
		if c.isNew(point) {
			c.seen[point], c.points = true, append(c.points, point)
			added++
		}
	}
	return added
}

// addRandom adds n points from all over the space, or all that are left.
func (c *candidates) addRandom(n int) {
	pool := c.space.pool
	start := c.random.below(len(pool))
	added := c.addFirst(n, pool[start:])
	c.addFirst(n-added, pool[:start])
}

func (c *candidates) addIfValid(point uint64) {
	if c.isNew(point) && c.space.isValid(point) {
		c.points = append(c.points, point)
	}
	c.seen[point] = true
}

// addNeighbours adds the points that differ from one in a single axis.
func (c *candidates) addNeighbours(point uint64) {
	for _, a := range c.space.axes {
		for i := range min(len(a.Values), maxMoves) {
			if len(a.Values) <= maxMoves {
				c.addIfValid(a.move(point, i))
			} else {
				c.addIfValid(c.step(point, a))
			}
		}
	}
}

// addTrades adds the points that differ from one in two axes that cannot move alone, as factors of a fixed product cannot.
func (c *candidates) addTrades(point uint64) {
	var pinned []axis
	for _, a := range c.space.axes {
		canMove := func(position int) bool { return c.space.isValid(a.move(point, position)) }
		if !slices.ContainsFunc(a.nearby(point, maxMoves), canMove) {
			pinned = append(pinned, a)
		}
	}
	for _, a := range pinned {
		for _, position := range a.nearby(point, 2) {
			for _, b := range pinned {
				if b.stride != a.stride {
					c.addFirstValid(a.move(point, position), b)
				}
			}
		}
	}
}

// addFirstValid adds the nearest valid point along an axis.
func (c *candidates) addFirstValid(point uint64, a axis) {
	for _, position := range a.nearby(point, maxMoves) {
		if moved := a.move(point, position); c.space.isValid(moved) {
			c.addFirst(1, []uint64{moved})
			return
		}
	}
}

// nearby returns up to n other positions, from the nearest to a point's own.
func (a axis) nearby(point uint64, n int) (positions []int) {
	own := a.position(point)
	for distance := 1; distance <= n; distance++ {
		for _, position := range [...]int{own - distance, own + distance} {
			if position >= 0 && position < len(a.Values) {
				positions = append(positions, position)
			}
		}
	}
	return first(n, positions)
}

// addOffspring makes n tries at points that cross two parents, or differ from one in a few axes.
// Those reach past constraints that tie axes together.
func (c *candidates) addOffspring(n int, parents []uint64) {
	axes := c.space.axes
	for try := range n {
		among := 1 + c.random.below(len(parents)) // which favours the first, and best
		child := parents[c.random.below(among)]
		changes := 2 + c.random.below(2)
		if try%4 == 0 {
			other := parents[c.random.below(len(parents))]
			for _, a := range axes {
				if c.random.below(2) == 0 {
					child = a.move(child, a.position(other))
				}
			}
			changes -= 2
		}
		for range changes {
			child = c.step(child, axes[c.random.below(len(axes))])
		}
		c.addIfValid(child)
	}
}

// step moves a point along an axis, as often to somewhere near as to anywhere.
func (c *candidates) step(point uint64, a axis) uint64 {
	n := len(a.Values)
	if c.random.below(2) == 0 {
		return a.move(point, (a.position(point)+1+c.random.below(n-1))%n)
	}
	distance := int(gp.Exp(c.random.uniform() * gp.Log(float64(n)) / 2))
	if c.random.below(2) == 0 {
		distance = -distance
	}
	return a.move(point, min(max(a.position(point)+distance, 0), n-1))
}
