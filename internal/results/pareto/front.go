package pareto

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Front returns the positions, in ascending order, of the points on the Pareto
// front: those that no other dominates. Points that tie in every cost are all kept.
//
// It takes O(n log n) time for up to three objectives. With more, the worst
// case grows with the square of the front's size.
func (c Costs) Front() []int {
	front := c.sortedFront()
	slices.Sort(front)
	return front
}

// sortedFront returns the front in lexicographic order.
func (c Costs) sortedFront() []int {
	points := c.known()
	if len(points) == 0 {
		return nil
	}
	// One well-balanced point usually dominates nearly everything, which spares the sort.
	pivot := c.pivotOf(points)
	points = slices.DeleteFunc(points, func(p int) bool { return c.dominates(pivot, p) })
	slices.SortFunc(points, c.compare)

	var front []int
	var rest []float64
	earlier := newArchive(len(c) - 1)
	for _, p := range points {
		if tied := len(front) > 0 && c.compare(front[len(front)-1], p) == 0; !tied {
			rest = c[1:].at(p, rest)
			if earlier.covers(rest) {
				continue
			}
			earlier.add(rest)
		}
		front = append(front, p)
	}
	return front
}

// pivotOf returns, of a sample of the points, the one whose worst cost is
// least as a share of that cost's range. A poor choice only costs time.
func (c Costs) pivotOf(points []int) int {
	const sampleSize = 1 << 14
	var sample []int
	for i := 0; i < len(points); i += 1 + len(points)/sampleSize {
		sample = append(sample, points[i])
	}
	worst := make([]float64, len(sample))
	for _, costs := range c {
		low, high := span(costs, sample)
		for i, p := range sample {
			if share := (costs[p] - low) / (high - low); share > worst[i] {
				worst[i] = share
			}
		}
	}
	return sample[slices.Index(worst, slices.Min(worst))]
}

func span(costs []float64, points []int) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range points {
		low, high = min(low, costs[p]), max(high, costs[p])
	}
	return low, high
}

// Ranks returns each point's rank: 1 on the front, 2 on the front of what is
// left without those, and so on. A point that takes no part has 0.
//
// It takes O(n log² n) time for up to three objectives.
func (c Costs) Ranks() []int {
	points, ranks := c.known(), make([]int, c.points())
	if len(c) == 1 {
		return rankByOne(c[0], points, ranks)
	}
	slices.SortFunc(points, c.compare)
	var fronts []archive
	var rest []float64
	for i, p := range points {
		if i > 0 && c.compare(points[i-1], p) == 0 {
			ranks[p] = ranks[points[i-1]]
			continue
		}
		// What one front dominates, every front before it dominates too.
		rest = c[1:].at(p, rest)
		behind := sort.Search(len(fronts), func(f int) bool { return !fronts[f].covers(rest) })
		if behind == len(fronts) {
			fronts = append(fronts, newArchive(len(rest)))
		}
		fronts[behind].add(rest)
		ranks[p] = behind + 1
	}
	return ranks
}

// rankByOne needs no archive for each rank, of which one objective can make as many as there are points.
func rankByOne(costs []float64, points, ranks []int) []int {
	type costed struct {
		cost  float64
		point int
	}
	sorted := make([]costed, len(points))
	for i, p := range points {
		sorted[i] = costed{costs[p], p}
	}
	slices.SortFunc(sorted, func(a, b costed) int { return cmp.Compare(a.cost, b.cost) })
	rank := 0
	for i, s := range sorted {
		if i == 0 || s.cost != sorted[i-1].cost {
			rank++
		}
		ranks[s.point] = rank
	}
	return ranks
}

// NoisyFront returns the positions, in ascending order, of the points that may
// be on the front, when each cost is known only to lie between best and worst,
// such as the ends of a time's confidence interval. A point is left out only if
// another at its worst dominates it at its best. With equal bounds, this is [Costs.Front].
//
// A point that lacks a bound takes no part. NoisyFront panics if the two differ in shape.
func NoisyFront(best, worst Costs) []int {
	if len(best) != len(worst) {
		panic("pareto: the bounds differ in their number of objectives")
	}
	points := slices.Concat(best, worst).known()
	if len(points) == 0 {
		return nil
	}
	pivot := worst.pivotOf(points)
	ceiling := worst.at(pivot, nil)
	var own, rival []float64
	points = slices.DeleteFunc(points, func(p int) bool {
		own = best.at(p, own)
		return covers(ceiling, own) && !slices.Equal(ceiling, own)
	})
	slices.SortFunc(points, best.compare)
	rivals := slices.SortedFunc(slices.Values(points), worst.compare)

	var front []int
	earlier := newArchive(len(best) - 1)
	for _, p := range points {
		for own = best.at(p, own); len(rivals) > 0; rivals = rivals[1:] {
			rival = worst.at(rivals[0], rival)
			if slices.Compare(rival, own) >= 0 {
				break
			}
			if !earlier.covers(rival[1:]) {
				earlier.add(rival[1:])
			}
		}
		if !earlier.covers(own[1:]) {
			front = append(front, p)
		}
	}
	slices.Sort(front)
	return front
}
