package search

import (
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// initialPoints is the number of results before which no surrogate is worth fitting. With a prior, it is guidedInitialPoints.
	initialPoints       = 8
	guidedInitialPoints = 4
	// maxTraining bounds the results that a surrogate is fitted to, since fitting costs their cube.
	maxTraining = 128
	// priorLogOdds is the log odds in a prior's favour before any result.
	priorLogOdds = 3
)

// How many candidates of each kind a step considers.
const (
	refinedBest       = 4
	tradedBest        = 2
	offspringTries    = 300
	guidedCandidates  = 200
	distantCandidates = 200
)

// A learner is what the strategies share: a space, and a way to model each objective over it.
type learner struct {
	space    *space
	encoding *encoding
	// guides has the prior's prediction of each objective, or nil where it has none.
	guides []*guide
}

// A surrogate predicts one objective's score, standardised.
type surrogate struct {
	*gp.Process
	encode          func(point uint64) []float64
	mean, deviation float64 // of the scores
	evidence        float64
	// guide is the prior, if the surrogate uses it.
	guide *guide
}

func costsOf(history []Result, objective int) []float64 {
	costs := make([]float64, len(history))
	for i, result := range history {
		costs[i] = math.NaN()
		if result.Costs != nil {
			costs[i] = result.Costs[objective]
		}
	}
	return costs
}

// scoresOf gives a failed point the worst score, so that a surrogate steers away from those like it.
func scoresOf(history []Result, objective int) []float64 {
	costs := costsOf(history, objective)
	s := newScale(costs)
	for i, cost := range costs {
		costs[i] = s.score(cost)
	}
	return costs
}

// training chooses the results to fit, given them all from the best down: the
// best, the latest, and an even spread of the others.
func training(ranking []int) []int {
	n := len(ranking)
	if n <= maxTraining {
		return ranking
	}
	const best, latest = maxTraining * 3 / 8, maxTraining / 4
	chosen := slices.Clone(ranking[:best])
	var others []int
	for _, i := range ranking[best:] {
		if i >= n-latest {
			chosen = append(chosen, i)
		} else {
			others = append(others, i)
		}
	}
	for i, room := 0, maxTraining-len(chosen); i < room; i++ {
		chosen = append(chosen, others[i*len(others)/room])
	}
	return chosen
}

// fit models an objective with the prior's predictions as further features, unless the results
// speak against that. It also returns the model without them.
func (l *learner) fit(objective int, points []uint64, scores []float64) (best, plain *surrogate) {
	plain = fit(l.encoding.features, l.encoding.encode, points, scores)
	g := l.guides[objective]
	if g == nil {
		return plain, plain
	}
	var typical float64
	for _, point := range points {
		typical += g.opinionOf(point).score / float64(len(points))
	}
	encode := func(point uint64) []float64 { return g.appendFeatures(l.encoding.encode(point), point, typical) }
	guided := fit(slices.Concat(l.encoding.features, g.features(plain.deviation)), encode, points, scores)
	if guided.evidence+priorLogOdds < plain.evidence {
		return plain, plain
	}
	guided.guide = g
	return guided, plain
}

func fit(features []gp.Feature, encode func(uint64) []float64, points []uint64, scores []float64) *surrogate {
	m := &surrogate{encode: encode}
	outputs := slices.Clone(scores)
	m.mean, m.deviation = standardise(outputs)
	m.Process = gp.Fit(features, m.inputs(points), outputs)
	m.evidence = m.Evidence(outputs)
	return m
}

func (m *surrogate) inputs(points []uint64) [][]float64 {
	inputs := make([][]float64, len(points))
	for i, point := range points {
		inputs[i] = m.encode(point)
	}
	return inputs
}

// predict gives a score from 0 to 1, and the position of the most similar point that was fitted.
func (m *surrogate) predict(point uint64) (score float64, nearest int) {
	standard, nearest := m.Mean(m.encode(point))
	return min(max(m.mean+gp.Mul(m.deviation, standard), 0), 1), nearest
}

func (m *surrogate) forecast(points []uint64) *gp.Forecast { return m.Forecast(m.inputs(points)) }

// launchChances estimates how likely each point is to launch. Points that cannot are kept out of
// the surrogates: they cost no budget, and the fastest points often lie right beside them.
func (l *learner) launchChances(history []Result, points []uint64) []float64 {
	const minChance = 0.01
	chances, launches := slices.Repeat([]float64{1}, len(points)), make([]float64, len(history))
	for i, result := range history {
		if result.Status != sweep.StatusInvalid {
			launches[i] = 1
		}
	}
	if !slices.Contains(launches, 0) {
		return chances
	}
	chosen := training(descending(scoresOf(history, 0)))
	m := fit(l.encoding.neutralFeatures(), l.encoding.encode, pointsOf(pick(history, chosen)), pick(launches, chosen))
	for i, point := range points {
		chance, _ := m.predict(point)
		chances[i] = max(gp.Mul(chance, chance), minChance)
	}
	return chances
}

// canFit reports whether there are results enough for a surrogate. Where few points launch, two will do after a while.
func (l *learner) canFit(history []Result) bool {
	needed, ran := initialPoints, len(launched(history))
	if slices.ContainsFunc(l.guides, func(g *guide) bool { return g != nil }) {
		needed = guidedInitialPoints
	}
	return len(l.space.axes) > 0 && (ran >= needed || ran >= 2 && len(history) >= 4*needed)
}

// initialDesign returns points to begin with: the prior's best, or else a random sample.
func (l *learner) initialDesign(c *candidates, n int) []uint64 {
	guides := slices.DeleteFunc(slices.Clone(l.guides), func(g *guide) bool { return g == nil })
	for i := 0; i < n && len(guides) > 0; i++ {
		c.addFirst(1, guides[i%len(guides)].initialOrder)
	}
	c.addFirst(n-len(c.points), l.space.pool)
	return c.points
}

// proposeCandidates returns the points worth asking a surrogate about: near the best so far, ranked high by the prior, and anywhere.
func (l *learner) proposeCandidates(c *candidates, best []uint64, n int, surrogates ...*surrogate) []uint64 {
	for _, point := range first(refinedBest, best) {
		c.addNeighbours(point)
	}
	for _, point := range first(tradedBest, best) {
		c.addTrades(point)
	}
	c.addOffspring(offspringTries+2*n, best)
	for _, m := range surrogates {
		if m.guide != nil {
			c.addFirst(guidedCandidates/len(surrogates), m.guide.ranking)
			if c.skip != nil { // the prior's best are known, and those near them may be better
				c.addOffspring(offspringTries/len(surrogates), first(refinedBest, m.guide.ranking))
			}
		}
	}
	c.addRandom(distantCandidates + n)
	return c.points
}

func pointsOf(results []Result) []uint64 {
	points := make([]uint64, len(results))
	for i, result := range results {
		points[i] = result.Point
	}
	return points
}
