package web

import (
	"slices"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/report/explain"
)

// So many of the points that tie with a group's fastest are named.
const maxTies = 20

// A group is points that compete with each other. It holds positions until [Page.chooseRows] makes them rows.
type group struct {
	Target int         `json:"target"`
	Label  [][2]string `json:"label"` // names and values
	// Work is the same for the groups that differ only in their schemes.
	Work int `json:"work"`
	// Launches is how often a model launches the group's layer, or else 1.
	Launches float64 `json:"launches"`
	Points   int     `json:"points"`
	Best     int     `json:"best"`
	// MaxOccupancyBest is the fastest point at the highest occupancy, which is what tuning for occupancy would find.
	MaxOccupancyBest int     `json:"max_occupancy_best"`
	MedianUS         float64 `json:"median_us"`
	Front            []int   `json:"front"`
	Knee             int     `json:"knee"`
	// Tied holds the first of the Ties points whose intervals reach that of the best.
	Tied []int `json:"tied"`
	Ties int   `json:"ties"`
	// MaxOccupancyTies says that MaxOccupancyBest is one of them.
	MaxOccupancyTies bool `json:"max_occupancy_ties"`
	// Elsewhere has the best's configuration on each target.
	Elsewhere []int `json:"elsewhere"`
	Why       *why  `json:"why"`
}

// why is the simulator's account of what the best at the highest occupancy, A, loses to the best, B.
type why struct {
	Loss   string                  `json:"loss"`
	Causes []explain.Pair[float64] `json:"causes"`
}

func (c *dataset) answers() []group {
	groups := make([]group, len(c.survey.Groups))
	for i, winner := range c.survey.Winners() {
		groups[i] = c.answer(c.survey.Groups[i])
		groups[i].Work = winner
	}
	for from := range c.sources {
		var own []*group
		var bests []int
		for i := range groups {
			if g := &groups[i]; g.Target == from && g.Best != none {
				own, bests = append(own, g), append(bests, g.Best)
			}
		}
		for on := range c.sources {
			matches := bests
			if on != from {
				matches = c.counterparts(bests, on)
			}
			for i, match := range matches {
				own[i].Elsewhere[on] = match
			}
		}
	}
	return groups
}

func (c *dataset) answer(g *analysis.Ranking) group {
	tied := g.PositionsOf(g.TiedWithFastest()...)
	a := group{
		Target: c.survey.TargetIndex(g.Positions[0]), Label: [][2]string{}, Points: len(g.Positions), Launches: c.survey.Launches(g),
		Best: g.PositionsOf(g.Fastest)[0], MaxOccupancyBest: g.PositionsOf(g.FastestAtMaxOccupancy)[0],
		Front: g.PositionsOf(g.Front...), Knee: g.PositionsOf(g.Knee)[0],
		Tied: tied[:min(len(tied), maxTies)], Ties: len(tied), Elsewhere: slices.Repeat([]int{none}, len(c.sources)),
	}
	for _, p := range c.survey.Label(g) {
		a.Label = append(a.Label, [2]string{p.Name, expr.Format(p.Value)})
	}
	if a.Best != none {
		a.MedianUS = g.TimesUS[g.Median()]
		a.MaxOccupancyTies = slices.Contains(tied, a.MaxOccupancyBest)
	}
	return a
}
