package search

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
)

// A role is a way to choose one point. Expected improvement alone spends the budget around the first good
// point that it finds, and a kernel often has several distinct ways to be fast.
type role struct {
	// isDistant keeps away from the best point so far.
	isDistant bool
	// changesAxis also rules out that point's value of one axis, which is chosen at random.
	changesAxis bool
	// ignoresPrior is a hedge, since a prior can fit the results well and still hide the best points.
	ignoresPrior bool
}

// The points of a search take these roles in turn.
var roles = []role{{}, {}, {isDistant: true}, {isDistant: true, changesAxis: true, ignoresPrior: true}}

// distantAxes is the number of axes in which a distant point differs, in a space that has enough.
const distantAxes = 3

// proposeBest is the strategy bayes. It seeks the best value of the first objective, by the improvement that a surrogate expects.
func proposeBest(l *learner, c *candidates, history []Result, n int) []uint64 {
	const parents = 10
	ran := launched(history)
	scores := flattenWorst(scoresOf(ran, 0))
	ranking := descending(scores)
	chosen, best := training(ranking), ran[ranking[0]].Point
	m, plain := l.fit(0, pointsOf(pick(ran, chosen)), pick(scores, chosen))
	points := l.proposeCandidates(c, pointsOf(pick(ran, first(parents, ranking))), n, m)
	chances := l.launchChances(history, points)
	forecasts := map[bool]*gp.Forecast{false: m.forecast(points)} // by whether they ignore the prior
	forecasts[true] = forecasts[false]
	if m != plain {
		forecasts[true] = plain.forecast(points)
	}
	toBeat := (scores[ranking[0]] - m.mean) / m.deviation

	var batch []uint64
	for len(batch) < min(n, len(points)) {
		r := roles[(len(history)+len(batch))%len(roles)]
		forecast, suits := forecasts[r.ignoresPrior], r.filter(l.space, best, c.random)
		next, bestGain := 0, -2.0
		for i, point := range points {
			gain := gp.Mul(forecast.Improvement(i, toBeat), chances[i])
			if gain > bestGain && !suits(point) {
				gain = -1 / (1 + gain) // so it is taken only if no candidate suits
			}
			if gain > bestGain && chances[i] > 0 {
				next, bestGain = i, gain
			}
		}
		batch, chances[next] = append(batch, points[next]), 0
		forecasts[false].Assume(next)
		if m != plain {
			forecasts[true].Assume(next)
		}
	}
	return batch
}

func (r role) filter(s *space, best uint64, random random) func(point uint64) bool {
	changed, minDistance := s.axes[random.below(len(s.axes))], min(distantAxes, (len(s.axes)+1)/2)
	return func(point uint64) bool {
		if r.changesAxis && changed.position(point) == changed.position(best) {
			return false
		}
		return !r.isDistant || s.distance(point, best) >= minDistance
	}
}

// flattenWorst shrinks the differences among the worst scores, in place. One poor value can spoil a point, which should not condemn its others.
func flattenWorst(scores []float64) []float64 {
	const worstTenths, shrinkage = 3, 0.2
	limit := slices.Sorted(slices.Values(scores))[len(scores)*worstTenths/10]
	for i, score := range scores {
		if score < limit {
			scores[i] = limit + gp.Mul(score-limit, shrinkage)
		}
	}
	return scores
}
