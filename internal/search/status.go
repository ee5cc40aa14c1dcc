package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/analysis"
	"github.com/warpsweep/warpsweep/sweep"
)

// Status is the progress of a search.
type Status struct {
	// Steps counts the batches so far. Whoever stores them sets it.
	Steps int `json:"steps"`
	// Evaluations count against the budget. Rejected points, which could not be launched, do not.
	Evaluations int           `json:"evaluations"`
	Rejected    int           `json:"rejected"`
	Spent       time.Duration `json:"spent_ns"`
	// Ended says why the search ended, if it has.
	Ended  string         `json:"ended,omitempty"`
	Prior  *PriorAccuracy `json:"prior,omitempty"`
	Layers []LayerStatus  `json:"layers,omitempty"`
	// Simulated counts the points that were simulated on demand, and SimulationEnded says why that
	// had to stop, if it did. Whoever simulates them sets both.
	Simulated       int    `json:"simulated,omitempty"`
	SimulationEnded string `json:"simulation_ended,omitempty"`
	// Notes say all that in sentences, to show with the result.
	Notes []string `json:"notes,omitempty"`
}

// PriorAccuracy compares a prior with the results, in the first objective that it predicts.
type PriorAccuracy struct {
	From      string `json:"from"`
	Objective string `json:"objective"`
	// Compared is the number of points that have both a prediction and a result.
	Compared int      `json:"compared"`
	Spearman *float64 `json:"spearman"`
	// BestRank is the place that the prior gave the best point found, if any, among the Ranked that it predicts.
	BestRank *int `json:"best_rank"`
	Ranked   int  `json:"ranked"`
	// FavouriteRatio is the result of the prior's top choice among those compared, over the best result.
	FavouriteRatio *float64 `json:"favourite_ratio"`
}

// Caveats returns sentences on what a sweep's search leaves out of account.
func Caveats(spec *sweep.Spec) (caveats []string) {
	if !spec.Search.Adaptive() {
		return nil
	}
	pursued := Objectives(spec)
	if len(pursued) < len(spec.Objectives) {
		caveats = append(caveats, fmt.Sprintf("The strategy %s pursues only the first objective, %v; for a front of them all, use nsga2.",
			spec.Search.Strategy, pursued[0]))
	}
	timed := func(o sweep.Objective) bool {
		return strings.HasPrefix(o.Column, "time_") || o.Column == "bandwidth_gbs"
	}
	if !slices.ContainsFunc(pursued, timed) {
		caveats = append(caveats, fmt.Sprintf("The search pursues %s and ignores time, so it may miss the fastest point; "+
			"to seek that, put min:time_us first in `objectives`.", names(pursued)))
	}
	return caveats
}

func names(objectives []sweep.Objective) string {
	var words []string
	for _, objective := range objectives {
		words = append(words, objective.String())
	}
	return strings.Join(words, " and ")
}

func (s *Search) describe(status *Status, history []Result, histories [][]Result) {
	note := func(format string, args ...any) { status.Notes = append(status.Notes, fmt.Sprintf(format, args...)) }
	if status.Ended != "" {
		note("The %s search ended at evaluation %d: %s.", s.spec.Search.Strategy, status.Evaluations, status.Ended)
	}
	if status.Rejected > 0 {
		note("Points that could not be launched (%d) did not count against the budget.", status.Rejected)
	}
	ran := slices.ContainsFunc(history, func(r Result) bool { return r.Status == sweep.StatusOK })
	if ran && !slices.ContainsFunc(history, func(r Result) bool { return r.Costs != nil }) {
		note("The search has nothing to guide it, since no row has a value for %s; choose objectives that this target reports.", names(Objectives(s.spec)))
	}
	status.Notes = append(status.Notes, Caveats(s.spec)...)
	if len(s.workloads) > 1 {
		note("The %d workloads shared the budget evenly, and each had a search of its own.", len(s.workloads))
	}
	untried := len(slices.DeleteFunc(slices.Clone(histories), func(own []Result) bool { return own != nil }))
	if status.Ended != "" && len(s.workloads) > 1 && untried > 0 {
		note("The budget left no point for %d of them; raise it.", untried)
	}
	if s.prior == nil {
		return
	}
	var where *workload
	status.Prior, where = s.weakestPrior(histories)
	switch {
	case status.Prior == nil:
		note("The prior %s has no value for %s, so the search did without it.", s.prior.From, names(Objectives(s.spec)))
	case status.Prior.Compared > 0 && len(s.workloads) > 1:
		note("For %s, where the prior did worst: %s", s.nameOf(where), status.Prior)
	case status.Prior.Compared > 0:
		note("%s", status.Prior)
	}
}

// weakestPrior judges the prior within each workload, since any prior can tell a large problem from a small one.
func (s *Search) weakestPrior(histories [][]Result) (weakest *PriorAccuracy, where *workload) {
	score := func(h *PriorAccuracy) float64 { return *cmp.Or(h.Spearman, new(math.Inf(1))) }
	for i, w := range s.workloads {
		if histories[i] == nil && i > 0 {
			continue
		}
		guides := s.learnerOf(w).guides
		objective := slices.IndexFunc(guides, func(g *guide) bool { return g != nil })
		if objective < 0 {
			continue
		}
		h := guides[objective].accuracy(histories[i], objective)
		h.From, h.Objective = s.prior.From, s.spec.Objectives[objective].Column
		if weakest == nil || score(h) < score(weakest) {
			weakest, where = h, w
		}
	}
	return weakest, where
}

func (g *guide) accuracy(history []Result, objective int) *PriorAccuracy {
	h := &PriorAccuracy{Ranked: len(g.scale.sorted)}
	var pairs []analysis.TimePair
	best := math.Inf(1)
	for _, result := range history {
		if result.Costs == nil {
			continue
		}
		cost := result.Costs[objective]
		predicted, known := g.costs[project(result.Point, g.ignored)]
		known = known && !math.IsNaN(predicted)
		if known {
			pairs = append(pairs, analysis.TimePair{Predicted: predicted, Measured: cost})
		}
		if cost < best {
			best, h.BestRank = cost, nil
			if known {
				ahead, _ := slices.BinarySearch(g.scale.sorted, predicted)
				h.BestRank = new(ahead + 1)
			}
		}
	}
	h.Compared = len(pairs)
	if h.Compared == 0 {
		return h
	}
	if rho := analysis.AgreementOf(pairs).Spearman; !math.IsNaN(rho) {
		h.Spearman = &rho
	}
	top := pairs[0]
	for _, pair := range pairs {
		if pair.Predicted < top.Predicted {
			top = pair
		}
	}
	if ratio := top.Measured / best; ratio > 0 && !math.IsInf(ratio, 0) {
		h.FavouriteRatio = &ratio
	}
	return h
}

// String gives sentences.
func (h *PriorAccuracy) String() string {
	text := fmt.Sprintf("The prior %s cannot be judged by the rank of %s at the points compared (%d).", h.From, h.Objective, h.Compared)
	if h.Spearman != nil {
		text = fmt.Sprintf("The prior %s %s: Spearman %.2f in %s over %d evaluated points.",
			h.From, h.summary(), *h.Spearman, h.Objective, h.Compared)
	}
	if h.BestRank != nil {
		text += fmt.Sprintf(" It ranked the best of them %d of %d.", *h.BestRank, h.Ranked)
	}
	if h.FavouriteRatio != nil {
		text += fmt.Sprintf(" Its top choice among them has %.2f times the best %s.", *h.FavouriteRatio, h.Objective)
	}
	return text
}

func (h *PriorAccuracy) summary() string {
	switch {
	case *h.Spearman >= 0.7:
		return "ranked well"
	case *h.Spearman >= 0.3:
		return "ranked partly right"
	case h.FavouriteRatio != nil && math.Abs(*h.FavouriteRatio-1) <= 0.05:
		// Among many points that are nearly equal, the order says little.
		return "chose well but ranked poorly"
	}
	return "ranked poorly"
}
