package web

import (
	"context"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/report/recommend"
)

// errorBudgets are the values of --max-error that a model's page offers, recommend's default first.
var errorBudgets = []struct {
	name     string
	maxError *float64
}{{"1%", new(0.01)}, {"5%", new(0.05)}, {"10%", new(0.1)}, {"none", nil}}

// A modelAnswer is what `recommend` says within one budget.
type modelAnswer struct {
	Budget string `json:"budget"`
	// Command gives it again, but for --where.
	Command  string   `json:"command"`
	Baseline string   `json:"baseline"`
	Steps    []step   `json:"steps"`
	Notes    []string `json:"notes"`
}

// A step is the model on one target, for one workload.
type step struct {
	Target string      `json:"target"`
	Label  [][2]string `json:"label"` // names and values
	// Options has a line for each scheme, and Mix is the best within the budget.
	Options []modelLine        `json:"options"`
	Mix     modelLine          `json:"mix"`
	Layers  []recommend.Choice `json:"layers"`
}

type modelLine struct {
	Scheme string `json:"scheme"`
	// Weights holds the values of quant that an option is made of.
	Weights []string `json:"weights"`
	recommend.Whole
	WithinBudget bool     `json:"within_budget"`
	Verdict      string   `json:"verdict"`
	Caveats      []string `json:"caveats"`
}

// modelAnswers returns none for a sweep of one kernel.
func (p *Page) modelAnswers(ctx context.Context) ([]modelAnswer, error) {
	answers := []modelAnswer{}
	if p.sweep().Spec.Layers == nil {
		return answers, nil
	}
	for _, budget := range errorBudgets {
		r, err := recommend.For(ctx, p.survey, budget.maxError)
		if err != nil {
			return nil, err
		}
		a := modelAnswer{
			Budget: budget.name, Command: p.commands.On("recommend", "--max-error", budget.name),
			Baseline: r.Baseline, Steps: []step{}, Notes: r.Notes,
		}
		for _, target := range r.ByDevice() {
			a.Steps = append(a.Steps, stepOf(target))
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func stepOf(t recommend.Target) step {
	s := step{
		Target: t.Target, Label: [][2]string{}, Options: []modelLine{}, Layers: t.Layers,
		Mix: modelLine{Scheme: t.Mix(), Whole: t.Whole, WithinBudget: true, Caveats: []string{}},
	}
	for _, p := range t.Workload {
		s.Label = append(s.Label, [2]string{p.Name, expr.Format(p.Value)})
	}
	for _, o := range t.Options {
		weights := []string{}
		for _, l := range o.Layers {
			if own, _, _ := strings.Cut(l.Scheme, "/"); own != "" && !slices.Contains(weights, own) {
				weights = append(weights, own)
			}
		}
		s.Options = append(s.Options, modelLine{o.Scheme, weights, o.Whole, o.WithinBudget, o.Verdict(), o.Caveats})
	}
	return s
}
