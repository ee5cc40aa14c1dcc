package search

import (
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/sweep"
)

// A strategy chooses a step's points. docs/contributing.md says how to add one.
type strategy struct {
	// propose returns n of the points that it has added to the candidates, or all if there are fewer.
	// It is called once the history has a few results of points that were launched, and only if some axis varies.
	propose func(l *learner, c *candidates, history []Result, n int) []uint64
	// oneObjective says that it pursues only the sweep's first.
	oneObjective bool
}

// strategies has the adaptive ones by their names, which sweeps store.
var strategies = map[string]strategy{
	sweep.StrategyBayes: {propose: proposeBest, oneObjective: true},
	sweep.StrategyNSGA2: {propose: proposeFront},
}

// Strategies returns the names of the adaptive strategies, in alphabetical order.
func Strategies() []string { return slices.Sorted(maps.Keys(strategies)) }

// Objectives returns those of a sweep that its search pursues.
func Objectives(spec *sweep.Spec) []sweep.Objective {
	if strategies[spec.Search.Strategy].oneObjective {
		return first(1, spec.Objectives)
	}
	return spec.Objectives
}
