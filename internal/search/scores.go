package search

import (
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
)

// A scale turns one objective's costs into scores from 0, the worst, to 1, the best.
type scale struct{ sorted []float64 }

// newScale leaves out NaN, which stands for a failure.
func newScale(costs []float64) scale {
	sorted := slices.DeleteFunc(slices.Clone(costs), math.IsNaN)
	slices.Sort(sorted)
	return scale{sorted}
}

// rank is the share of the costs that are higher, with half of those that are equal.
func (s scale) rank(cost float64) float64 {
	if math.IsNaN(cost) {
		return 0
	}
	lower, _ := slices.BinarySearch(s.sorted, cost)
	notHigher, _ := slices.BinarySearch(s.sorted, math.Nextafter(cost, math.Inf(1)))
	return 1 - float64(lower+notHigher)/float64(2*len(s.sorted))
}

// speed is the inverse of a cost, scaled from 0 to 1. Times have a long tail of slow points, whose differences
// matter little, and their inverses have none.
func (s scale) speed(cost float64) float64 {
	if math.IsNaN(cost) {
		return 0
	}
	best, worst := s.sorted[0], s.sorted[len(s.sorted)-1]
	switch {
	case best == worst:
		return 1
	case best > 0:
		return (best/cost - best/worst) / (1 - best/worst)
	}
	return (worst - cost) / (worst - best)
}

// score mixes in the rank, which tells poor points apart while one good one dwarfs their speeds.
func (s scale) score(cost float64) float64 {
	return gp.Mul(s.rank(cost)+s.speed(cost), 0.5)
}

// standardise gives values a mean of 0 and a deviation of 1, in place, and returns what they had.
func standardise(values []float64) (mean, deviation float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	var variance float64
	for _, v := range values {
		variance += (v - mean) * (v - mean) / float64(len(values))
	}
	deviation = max(math.Sqrt(variance), 1e-6)
	for i, v := range values {
		values[i] = (v - mean) / deviation
	}
	return mean, deviation
}

// descending returns the positions of values from the highest down. Equal ones keep their order.
func descending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		switch {
		case values[a] > values[b]:
			return -1
		case values[a] < values[b]:
			return 1
		}
		return a - b
	})
	return order
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}

func first[T any](n int, all []T) []T { return all[:min(n, len(all))] }
