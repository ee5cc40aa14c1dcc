package search

import (
	"maps"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/search/gp"
	"github.com/warpsweep/warpsweep/internal/search/prior"
)

// A Prior is what a simulator or an earlier sweep predicts, for all of a space or any part.
type Prior struct {
	// From names it.
	From        string
	Predictions []prior.Prediction
	// Ignored names the axes that make no difference to it. They are at their first values in its points.
	Ignored []string
}

// traitFeatures are a simulated point's occupancy, spills and bottleneck.
var traitFeatures = []gp.Feature{{Weight: 0.2}, {Weight: 0.2}, {Weight: 0.1}}

// An opinion is what a guide holds of one point.
type opinion struct {
	score  float64 // from 0 to 1, the best
	traits prior.Traits
}

// A guide is a prior's prediction of one objective.
type guide struct {
	ignored []axis
	costs   map[uint64]float64 // NaN for a failure
	scale   scale
	// opinions holds those of the predicted points, and estimates for the others that have been asked about.
	opinions map[uint64]opinion
	estimate func(point uint64) opinion
	// bottlenecks lists those that are predicted. It is empty unless the prior is simulated.
	bottlenecks []string
	// ranking has the valid points that are predicted, from the best down.
	ranking []uint64
	// initialOrder has them in the order to try before anything is known.
	initialOrder []uint64
}

// newGuide returns nil if the prior has no value for the objective.
func newGuide(s *space, e *encoding, p *Prior, objective int, r random) *guide {
	g := &guide{costs: map[uint64]float64{}, opinions: map[uint64]opinion{}, ignored: slices.Clone(s.fixed)}
	for _, a := range s.axes {
		if slices.Contains(p.Ignored, a.Name) {
			g.ignored = append(g.ignored, a)
		}
	}
	for _, prediction := range p.Predictions {
		g.add(prediction, objective)
	}
	keys := slices.Sorted(maps.Keys(g.costs))
	g.scale = newScale(slices.Collect(maps.Values(g.costs)))
	if len(g.scale.sorted) == 0 {
		return nil
	}
	scores := make([]float64, len(keys))
	for i, key := range keys {
		scores[i] = g.scale.speed(g.costs[key])
		g.opinions[key] = opinion{scores[i], g.opinions[key].traits}
	}
	g.estimate = g.estimator(e, keys, scores)
	g.rank(s, keys, r)
	g.initialOrder = g.diversify(s)
	return g
}

// add keeps the lowest cost of the points that differ only in ignored axes.
func (g *guide) add(prediction prior.Prediction, objective int) {
	cost, key := math.NaN(), project(prediction.Point, g.ignored)
	if prediction.Costs != nil {
		if prediction.Costs[objective] == nil {
			return
		}
		cost = *prediction.Costs[objective]
	}
	earlier, known := g.costs[key]
	if isBest := !known || cost < earlier || math.IsNaN(earlier); !isBest {
		return
	}
	g.costs[key] = cost
	if traits := prediction.Traits; traits != nil {
		g.opinions[key] = opinion{traits: *traits}
		if !slices.Contains(g.bottlenecks, traits.Bottleneck) {
			g.bottlenecks = append(g.bottlenecks, traits.Bottleneck)
		}
	}
}

// estimator models a prior, for the points that it leaves out, which take the traits of the most similar. It fits nothing until it is asked.
func (g *guide) estimator(e *encoding, points []uint64, scores []float64) func(uint64) opinion {
	var m *surrogate
	var chosen []int
	return func(point uint64) opinion {
		if m == nil {
			chosen = training(descending(scores))
			m = fit(e.features, e.encode, pick(points, chosen), pick(scores, chosen))
		}
		score, nearest := m.predict(point)
		return opinion{score, g.opinions[points[chosen[nearest]]].traits}
	}
}

func (g *guide) opinionOf(point uint64) opinion {
	key := project(point, g.ignored)
	o, known := g.opinions[key]
	if !known {
		o = g.estimate(key)
		g.opinions[key] = o
	}
	return o
}

// features returns those that the guide adds to a surrogate whose scores have a deviation.
func (g *guide) features(deviation float64) []gp.Feature {
	// A right prior's score rises as the results' do, with a slope of 1.
	const slope, slopeDeviation, minDeviation = 0.8, 0.5, 0.15
	deviation = max(deviation, minDeviation)
	features := []gp.Feature{{Weight: 0.3, Slope: slope / deviation, SlopeDeviation: slopeDeviation / deviation}}
	if g.bottlenecks != nil {
		features = append(features, traitFeatures...)
	}
	return features
}

func (g *guide) appendFeatures(x []float64, point uint64, typicalScore float64) []float64 {
	const heavySpillBytes = 256
	o := g.opinionOf(point)
	x = append(x, o.score-typicalScore)
	if g.bottlenecks == nil {
		return x
	}
	spills := gp.Log(float64(1+o.traits.SpillBytes)) / gp.Log(heavySpillBytes)
	return append(x, o.traits.Occupancy, spills, float64(slices.Index(g.bottlenecks, o.traits.Bottleneck)))
}

// rank takes the predicted points from the pool, which has them with any values of the ignored axes, and then the rest.
func (g *guide) rank(s *space, predicted []uint64, r random) {
	c := s.newCandidates(nil, r)
	c.addFirst(len(s.pool), slices.DeleteFunc(slices.Clone(s.pool), func(point uint64) bool {
		_, known := g.costs[project(point, g.ignored)]
		return !known
	}))
	for _, point := range predicted {
		for _, a := range g.ignored[len(s.fixed):] {
			point = a.move(point, r.below(len(a.Values)))
		}
		c.addIfValid(point)
	}
	scores := make([]float64, len(c.points))
	for i, point := range c.points {
		scores[i] = g.opinionOf(point).score
	}
	g.ranking = pick(c.points, descending(scores))
}

// diversify returns the ranking with some of its leaders moved to the front, each both good and unlike those
// before it. A prior is often wrong about a whole family of points, so the first tries come from several.
func (g *guide) diversify(s *space) []uint64 {
	// A point loses likenessCost of its score for having every axis in common with an earlier one.
	const maxMoved, maxLeading, likenessCost = 16, 300, 1.2
	leading := first(maxLeading, g.ranking)
	likeness := make([]float64, len(leading))
	var chosen []uint64
	for range min(len(leading), maxMoved) {
		next, highest := uint64(0), math.Inf(-1)
		for i, point := range leading {
			if worth := g.opinionOf(point).score - gp.Mul(likeness[i], likenessCost); worth > highest && !slices.Contains(chosen, point) {
				next, highest = point, worth
			}
		}
		chosen = append(chosen, next)
		for i, point := range leading {
			likeness[i] = max(likeness[i], 1-float64(s.distance(point, next))/float64(max(len(s.axes), 1)))
		}
	}
	return append(chosen, g.ranking...)
}
