package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/sweep"
)

// A verdict is the result of checking an output for the page. Its keys are the columns that it replaces.
// It is not stored, since reading a page must not change a sweep.
type verdict struct {
	Status  sweep.Status `json:"status"`
	Checked string       `json:"checked"`
	Reason  string       `json:"reason"`
	Note    string       `json:"note"`
}

func (e explainer) check(ctx context.Context, row sweep.Row) (verdict, error) {
	outcome := row.Outcome
	if backend.AwaitsCheck(&outcome) {
		subject, err := e.subject(row, nil)
		if err != nil {
			return verdict{}, err
		}
		if subject.Backend.PointID(subject.Row.Config) != row.PointID {
			return verdict{}, fmt.Errorf("%s was evaluated by another version of the simulator or the compiler", row.Target)
		}
		if outcome, err = backend.Check(ctx, subject.Backend, subject.Row.Config, outcome, false); err != nil {
			return verdict{}, err
		}
	}
	return verdict{outcome.Status, outcome.Checked, clip(outcome.Reason, longText), outcome.Note}, nil
}

// checkRow is for a server. It is safe for concurrent use.
func (p *Page) checkRow(ctx context.Context, row int) (verdict, error) {
	rows, err := p.wholeRows(ctx, []int{row})
	if err != nil {
		return verdict{}, err
	}
	e := p.explainer(ctx)
	defer e.set.Close()
	return e.check(ctx, rows[0])
}

// checkAhead checks, until ctx ends, the points that a filter on one value would put first.
// The page marks those that are left, and those that could not be checked.
func (e explainer) checkAhead(ctx context.Context) {
	for _, g := range e.groupsInTurn() {
		if e.sources[g.Target] != "simulated" {
			continue
		}
		firsts := e.fastestByValue(g)
		if len(firsts) == 0 {
			continue
		}
		rows, err := e.wholeRows(ctx, firsts)
		if err != nil {
			return
		}
		for i, row := range rows {
			if ctx.Err() != nil {
				return
			}
			if !backend.AwaitsCheck(&row.Outcome) {
				continue
			}
			if v, err := e.check(ctx, row); err == nil && ctx.Err() == nil {
				e.Verdicts[firsts[i]] = v
			}
		}
	}
}

// fastestByValue returns a group's fastest row with each value of each parameter.
func (p *Page) fastestByValue(g *group) (rows []int) {
	surveyed := p.survey.Groups[p.GroupOf[g.Best]]
	for _, l := range p.levels {
		for _, points := range splitByValue(surveyed, l) {
			fastest := slices.MinFunc(points, byTime(surveyed))
			if row := p.rowOf(surveyed.Positions[fastest]); row != none {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
