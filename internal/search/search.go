// Package search chooses which points to evaluate next, from the results so far.
//
// After a few initial points, each strategy fits a surrogate (a Gaussian process, package gp) to the results,
// and takes the candidates that it scores highest. Package prior adds a simulator's or an earlier sweep's predictions.
// A simulator can be asked on demand: the caller calls [Search.Consult] before each step.
//
// A proposal is a function of the sweep, its seed, its prior's predictions and the earlier results. It does not depend
// on the clock, the processor or what the process did before, so a search that is resumed elsewhere
// takes the same path. The budget only cuts the last batches short.
//
// [Result] and [Status] are stored in a sweep's steps, so their JSON is part of the store's format.
// What a strategy proposes is not: a later build continues from the stored results in its own way.
package search

import (
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/sweep"
)

// A point that cannot be launched is free, but a search that finds little else must end.
const (
	minRejected           = 200
	rejectedPerEvaluation = 10 // evaluation of the budget
	maxRejected           = 10_000
)

// A Result is what came of a point.
type Result struct {
	Point  uint64       `json:"point"`
	Status sweep.Status `json:"status"`
	// Costs has each objective, negated if it is maximised. It is nil if the point failed or lacks one.
	Costs []float64 `json:"costs,omitempty"`
}

// ResultOf returns what a sweep's search keeps of a point's row.
func ResultOf(spec *sweep.Spec, point uint64, row *sweep.Row) Result {
	result := Result{Point: point, Status: row.Status}
	if costs := prior.Costs(row, Objectives(spec)); !slices.Contains(costs, nil) {
		for _, cost := range costs {
			result.Costs = append(result.Costs, *cost)
		}
	}
	return result
}

// A Search is a strategy with a budget, on one target. It is not safe for concurrent use.
type Search struct {
	spec     *sweep.Spec
	strategy strategy
	prior    *Prior // nil if there is none
	// explorer searches the simulator, for a prior that is simulated on demand. It is nil until it is needed.
	explorer *Search
	space    *space
	// The axes that vary are of these two kinds.
	workloadAxes, tunables []axis
	workloads              []*workload
	workloadAt             map[uint64]int // by key

	layers *layers // set instead of all but spec for a model
}

// New prepares a sweep's search on a target that ignores the collapsed axes. The prior may be nil.
func New(spec *sweep.Spec, collapsed []string, p *Prior) (*Search, error) {
	if spec.Layers != nil {
		return newLayered(spec, collapsed, p)
	}
	chosen, known := strategies[spec.Search.Strategy]
	if !known {
		return nil, fmt.Errorf("this warpsweep has no adaptive strategy %q; use the version that started the sweep", spec.Search.Strategy)
	}
	space, err := newSpace(spec, collapsed)
	if err != nil {
		return nil, err
	}
	s := &Search{spec: spec, strategy: chosen, space: space}
	if p != nil {
		s.prior = new(*p)
		s.prior.Predictions = slices.Clip(p.Predictions) // since learn appends
	}
	s.splitSpace()
	return s, nil
}

// Next returns the next batch, given all the results so far in the order that they were
// proposed, and the time that they took. It is empty when the search has ended.
func (s *Search) Next(history []Result, spent time.Duration) ([]uint64, Status) {
	if s.layers != nil {
		return s.nextOfLayers(history, spent)
	}
	status, histories := s.tally(history, spent), s.splitHistory(history)
	var points []uint64
	if limits := s.spec.Search; status.Ended == "" {
		// The last batch is cut short and not made smaller, since the choice of a batch depends on its size.
		points = first(limits.Budget-status.Evaluations, s.propose(histories, limits.Batch))
		if len(points) == 0 {
			status.Ended = "it found no untried point"
		}
	}
	s.describe(&status, history, histories)
	return points, status
}

// tally counts the results, and says if they end the search.
func (s *Search) tally(history []Result, spent time.Duration) Status {
	limits, status := s.spec.Search, Status{Spent: spent, Evaluations: len(launched(history))}
	status.Rejected = len(history) - status.Evaluations
	switch {
	case status.Evaluations >= limits.Budget || limits.Time > 0 && spent >= limits.Time:
		status.Ended = "its budget is spent"
	case status.Rejected >= min(minRejected+rejectedPerEvaluation*limits.Budget, maxRejected):
		status.Ended = "too many points could not be launched; add constraints that rule them out"
	}
	return status
}

// launched leaves out the invalid points.
func launched(history []Result) []Result {
	return slices.DeleteFunc(slices.Clone(history), func(r Result) bool { return r.Status == sweep.StatusInvalid })
}
