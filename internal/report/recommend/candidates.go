package recommend

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/report/survey"
)

// Candidates returns the positions of the rows that a recommendation can name under any error budget:
// each target's choice, each scheme's fastest point, and the choice for all targets.
func Candidates(ctx context.Context, v *survey.Survey) ([]int, error) {
	return candidatesOf(sourceOf(ctx, v))
}

func candidatesOf(from source) (positions []int, err error) {
	whole, err := newModel(from, nil)
	if err != nil {
		return nil, err
	}
	models, err := whole.byWorkload(from.sweep.Spec)
	var named []*point
	for _, m := range models {
		for _, l := range m.layers {
			for t, points := range l.points {
				named = append(append(named, choicesByBudget(points)...), l.leaders[t]...)
			}
			for _, budget := range l.budgets() {
				m.maxError = &budget
				if among := m.targetsWithAChoice(); len(among) > 1 {
					named = append(named, m.bestCompromise(l, among).points...)
				}
			}
		}
	}
	for _, p := range named {
		if p != nil {
			positions = append(positions, p.position)
		}
	}
	return positions, err
}

// budgets returns those at which a layer gains points: each scheme's error, and infinity for no bound.
func (l *layer) budgets() []float64 {
	budgets := []float64{math.Inf(1)}
	for _, p := range slices.Concat(l.leaders...) {
		budgets = append(budgets, p.quantError)
	}
	slices.Sort(budgets)
	return slices.Compact(budgets)
}

// choicesByBudget returns the points that lose less than every faster one.
func choicesByBudget(points []*point) (choices []*point) {
	timed := slices.DeleteFunc(slices.Clone(points), func(p *point) bool { return !p.timed() })
	slices.SortStableFunc(timed, func(a, b *point) int {
		return cmp.Or(cmp.Compare(a.timeUS, b.timeUS), cmp.Compare(a.quantError, b.quantError))
	})
	for _, p := range timed {
		if len(choices) == 0 || p.quantError < choices[len(choices)-1].quantError {
			choices = append(choices, p)
		}
	}
	return choices
}
