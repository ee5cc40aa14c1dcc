package web

import (
	"cmp"
	"slices"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/pareto"
)

// A parameter with more values than this is not prepared for filtering.
const maxFilterValues = 64

// splitByValue returns a group's points, for each value of a parameter that some have.
func splitByValue(g *analysis.Ranking, l survey.Levels) [][]int {
	if len(l.Values) > maxFilterValues {
		return nil
	}
	parts := make([][]int, len(l.Values))
	for p, position := range g.Positions {
		parts[l.Codes[position]] = append(parts[l.Codes[position]], p)
	}
	return slices.DeleteFunc(parts, func(points []int) bool { return points == nil })
}

func byTime(g *analysis.Ranking) func(p, q int) int {
	return func(p, q int) int { return cmp.Or(cmp.Compare(g.TimesUS[p], g.TimesUS[q]), p-q) }
}

// filteredLeaders returns the points that can lead under a filter on one parameter, for as many parameters as fit.
// The front of several values is among the fronts of each, so it takes only those.
func (c *dataset) filteredLeaders() (positions []int, names []string) {
	names = []string{}
	for _, l := range c.levels {
		var own []int
		for _, g := range c.survey.Groups {
			for _, points := range splitByValue(g, l) {
				own = append(own, g.PositionsOf(c.leadersAmong(g, points)...)...)
			}
		}
		if len(l.Values) <= maxFilterValues && len(positions)+len(own) <= maxRows/2 {
			positions, names = append(positions, own...), append(names, l.Name)
		}
	}
	return positions, names
}

// leadersAmong returns the fastest at each place on the points' front, the fastest of all, and that at the highest occupancy.
func (c *dataset) leadersAmong(g *analysis.Ranking, points []int) []int {
	costs := make(pareto.Costs, len(c.survey.Objectives))
	for d, objective := range c.survey.Objectives {
		costs[d] = make([]float64, len(points))
		for i, p := range points {
			costs[d][i] = g.Value(d, p)
			if objective.Maximise {
				costs[d][i] = -costs[d][i]
			}
		}
	}
	front, faster := costs.Front(), byTime(g)
	slices.SortFunc(front, func(i, j int) int {
		for _, cost := range costs {
			if order := cmp.Compare(cost[i], cost[j]); order != 0 {
				return order
			}
		}
		return faster(points[i], points[j])
	})
	for i := range front {
		front[i] = points[front[i]]
	}
	leaders := append(g.Distinct(front), slices.MinFunc(points, faster))
	if occupancies := c.numbers["occupancy"]; occupancies != nil {
		leaders = append(leaders, slices.MinFunc(points, func(p, q int) int {
			return cmp.Or(cmp.Compare(occupancies[g.Positions[q]], occupancies[g.Positions[p]]), faster(p, q))
		}))
	}
	return leaders
}
