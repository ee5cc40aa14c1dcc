package search

import (
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
)

const (
	frontParents = 30
	// confidenceSigmas is the standard deviations above its forecast at which a candidate is scored: an upper confidence bound.
	confidenceSigmas = 2
)

// proposeFront is the strategy nsga2. Like NSGA-II it breeds from the best and most widely spread
// results; but a surrogate of each objective then picks the offspring that should add most hypervolume.
func proposeFront(l *learner, c *candidates, history []Result, n int) []uint64 {
	scores := make([][]float64, len(l.guides))
	for objective := range scores {
		scores[objective] = scoresOf(history, objective)
	}
	v := newHypervolume(len(scores), c.random)
	at := make([]float64, len(scores))
	visit := func(i int) []float64 {
		for objective := range at {
			at[objective] = scores[objective][i]
		}
		return at
	}
	for i := range history {
		v.add(visit(i))
	}
	nearness := make([]float64, len(history))
	for i := range history {
		// The jitter takes the points of a large front in turn.
		nearness[i] = v.nearness(visit(i)) + c.random.uniform()/1e6
	}
	ranking := descending(nearness)
	chosen := training(ranking)
	surrogates, forecasts := make([]*surrogate, len(scores)), make([]*gp.Forecast, len(scores))
	for objective := range scores {
		surrogates[objective], _ = l.fit(objective, pointsOf(pick(history, chosen)), pick(scores[objective], chosen))
	}
	points := l.proposeCandidates(c, pointsOf(pick(history, first(frontParents, ranking))), n, surrogates...)
	for objective, m := range surrogates {
		forecasts[objective] = m.forecast(points)
	}
	upperBound := func(i int, deviations float64) []float64 {
		for objective, m := range surrogates {
			standard := forecasts[objective].Means[i] + gp.Mul(deviations, forecasts[objective].Deviation(i))
			at[objective] = m.mean + gp.Mul(standard, m.deviation)
		}
		return at
	}

	var batch []uint64
	for len(batch) < min(n, len(points)) {
		next, bestGain := 0, math.Inf(-1)
		for i, point := range points {
			if gain := v.gain(upperBound(i, confidenceSigmas)); gain > bestGain && !slices.Contains(batch, point) {
				next, bestGain = i, gain
			}
		}
		batch = append(batch, points[next])
		v.add(upperBound(next, 0))
		for _, forecast := range forecasts {
			forecast.Assume(next)
		}
	}
	return batch
}
