package search

import (
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/sweep"
)

// How many points are simulated on demand. None depends on the budget, so that a larger one extends a smaller one's path.
const (
	// firstSimulations are shared by the workloads, before their first step.
	firstSimulations    = 128
	minFirstSimulations = 16 // of one workload
	simulationsPerPoint = 4  // of the history, up to maxSimulations of one workload
	maxSimulations      = 512
	simulationBatch     = 16
	// A simulator is given up once fewer than one in so many of its points have a value.
	maxSimulationsPerValue = 16
	// explorerSeed takes the place of the search's own, so that all seeds begin with the same compiles.
	explorerSeed = 1
)

// Consult asks a simulator about the points that the search needs for its next step. It adds the
// answers to the prior, and returns them. Predict must answer for every point unless it fails, and may answer for some then.
func (s *Search) Consult(
	history []Result, spent time.Duration, predict func(points []uint64) ([]prior.Prediction, error),
) (all []prior.Prediction, err error) {
	for {
		points, err := s.wanted(history, spent)
		if err != nil || len(points) == 0 {
			return all, err
		}
		predictions, err := predict(points)
		s.learn(predictions)
		all = append(all, predictions...)
		if err != nil {
			return all, err
		}
	}
}

// wanted looks first for the simulator's own best points. Later it gives those that look
// most promising in the light of the results, which may be far from the simulator's best.
func (s *Search) wanted(history []Result, spent time.Duration) (points []uint64, err error) {
	if s.layers != nil {
		return s.layers.wanted(history, spent)
	}
	if s.prior == nil || isFruitless(s.prior.Predictions) || s.tally(history, spent).Ended != "" {
		return nil, nil
	}
	if err := s.prepareExplorer(); err != nil {
		return nil, err
	}
	histories, batch := s.splitHistory(history), s.spec.Search.Batch
	_, shares := assignTurns(histories, slices.Repeat([]int{batch}, len(s.workloads)), batch)
	for i, w := range s.workloads {
		if shares[i] == 0 {
			continue
		}
		for _, point := range s.wantedFor(w, histories[i]) {
			points = append(points, project(point, s.explorer.space.fixed))
		}
	}
	slices.Sort(points)
	return slices.Compact(points), nil
}

func (s *Search) learn(predictions []prior.Prediction) {
	if s.layers != nil {
		s.layers.learn(predictions)
		return
	}
	if len(predictions) == 0 {
		return
	}
	s.prior.Predictions = append(s.prior.Predictions, predictions...)
	for _, w := range s.workloads {
		w.learner = nil
	}
}

func isFruitless(predictions []prior.Prediction) bool {
	valued := 0
	for _, p := range predictions {
		if hasValue(p) {
			valued++
		}
	}
	return valued < len(predictions)/maxSimulationsPerValue
}

func hasValue(p prior.Prediction) bool {
	return slices.ContainsFunc(p.Costs, func(cost *float64) bool { return cost != nil })
}

func (s *Search) prepareExplorer() (err error) {
	if s.explorer != nil {
		return nil
	}
	spec, collapsed := *s.spec, slices.Clone(s.prior.Ignored)
	spec.Search.Seed = explorerSeed
	for _, a := range s.space.fixed {
		collapsed = append(collapsed, a.Name)
	}
	s.explorer, err = New(&spec, collapsed, nil)
	return err
}

func (s *Search) wantedFor(w *workload, history []Result) []uint64 {
	known, ignored := s.simulatedResults(w), s.explorer.space.fixed
	atFirst := max(firstSimulations/len(s.workloads), minFirstSimulations)
	if n, found := s.explorer.workloadAt[project(w.key, ignored)]; found && len(known) < atFirst {
		return s.explorer.proposeFor(s.explorer.workloads[n], known, min(atFirst-len(known), simulationBatch))
	}
	room := min(min(atFirst+simulationsPerPoint*len(history), maxSimulations)-len(known), simulationBatch)
	if room <= 0 {
		return nil
	}
	isKnown := make(map[uint64]bool, len(known))
	for _, result := range known {
		isKnown[result.Point] = true
	}
	l := s.learnerOf(w)
	c := l.space.newCandidates(history, newRandom(s.spec.Search.Seed, len(history)))
	c.skip = func(point uint64) bool { return isKnown[project(point, ignored)] }
	// A result teaches most about the simulator beside its prediction.
	points := first(room, slices.DeleteFunc(pointsOf(launched(history)), c.skip))
	if len(points) < room {
		points = append(points, s.choose(l, c, history, room-len(points))...)
	}
	return points
}

// simulatedResults gives a workload's predictions as the explorer's results. An objective that the simulator lacks is level.
func (s *Search) simulatedResults(w *workload) (results []Result) {
	seen := map[uint64]bool{}
	for _, p := range s.priorOf(w).Predictions {
		result := Result{Point: project(p.Point, s.explorer.space.fixed), Status: sweep.StatusRuntimeError}
		if hasValue(p) {
			result.Status, result.Costs = sweep.StatusOK, make([]float64, len(p.Costs))
			for i, cost := range p.Costs {
				if cost != nil {
					result.Costs[i] = *cost
				}
			}
		}
		if !seen[result.Point] {
			seen[result.Point], results = true, append(results, result)
		}
	}
	return results
}
