package searchbench

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/warpsweep/warpsweep/internal/results/pareto"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

// An experiment is one way to search a space.
type experiment struct {
	strategy string
	budget   int
	// At most one of these is set.
	prior     priorOfSeed
	simulator *simulator
}

func (s *space) points() []uint64 { return slices.Sorted(maps.Keys(s.rows)) }

// mean returns an experiment's score over the seeds.
func (s *space) mean(t experiment, objectives []sweep.Objective, o Options) (mean float64, err error) {
	spec := *s.spec
	spec.Objectives = objectives
	spec.Search.Strategy, spec.Search.Budget, spec.Search.Batch = t.strategy, t.budget, sweepfile.DefaultBatch
	score := scorer(s.results(&spec, s.points()))
	scores := make([]float64, o.Seeds)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range scores {
		seeded := spec
		seeded.Search.Seed = o.FirstSeed + int64(i)
		group.Go(func() error {
			history, err := s.run(&seeded, t)
			scores[i] = score(history)
			return err
		})
	}
	err = group.Wait()
	for _, score := range scores {
		mean += score / float64(len(scores))
	}
	return mean, err
}

func (s *space) run(spec *sweep.Spec, t experiment) (history []search.Result, err error) {
	if !spec.Search.Adaptive() {
		// A point that is not recorded is free, as it is for the other strategies.
		points := slices.DeleteFunc(s.points(), func(point uint64) bool { return s.rows[point].Status == sweep.StatusInvalid })
		shuffle(points, spec.Search.Seed)
		return s.results(spec, points[:min(t.budget, len(points))]), nil
	}
	var guide *search.Prior
	if t.prior != nil {
		guide = t.prior(spec.Search.Seed)
	}
	if t.simulator != nil {
		if guide, err = t.simulator.sample(spec); err != nil {
			return nil, err
		}
	}
	searcher, err := search.New(spec, nil, guide)
	if err != nil {
		return nil, err
	}
	for {
		if t.simulator != nil {
			if _, err := searcher.Consult(history, 0, t.simulator.predict); err != nil {
				return nil, err
			}
		}
		points, _ := searcher.Next(history, 0)
		if len(points) == 0 {
			return history, nil
		}
		history = append(history, s.results(spec, points)...)
	}
}

// results gives a point that is not recorded as invalid, as a replay does.
func (s *space) results(spec *sweep.Spec, points []uint64) (results []search.Result) {
	for _, point := range points {
		row := s.rows[point]
		if row == nil {
			row = &sweep.Row{Outcome: sweep.Outcome{Status: sweep.StatusInvalid}}
		}
		results = append(results, search.ResultOf(spec, point, row))
	}
	return results
}

func shuffle[T any](all []T, seed int64) {
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
}

// scorer compares a search's results with all of a space's: the optimum over the best found
// for one objective, and the share of the hypervolume for several.
func scorer(all []search.Result) func([]search.Result) float64 {
	costsOfAll := columns(all)
	if len(costsOfAll) == 1 {
		return func(found []search.Result) float64 {
			if costs := columns(found); costs != nil {
				return slices.Min(costsOfAll[0]) / slices.Min(costs[0])
			}
			return 0
		}
	}
	// A reference just behind the front is strict. One behind the space's slowest point would flatter any search.
	var reference []float64
	front := costsOfAll.Front()
	for _, costs := range costsOfAll {
		best, worst := slices.Min(costs), slices.Min(costs)
		for _, point := range front {
			worst = max(worst, costs[point])
		}
		reference = append(reference, worst+max((worst-best)/10, 1e-9))
	}
	full := costsOfAll.Hypervolume(reference)
	return func(found []search.Result) float64 {
		if costs := columns(found); costs != nil {
			return costs.Hypervolume(reference) / full
		}
		return 0
	}
}

func columns(results []search.Result) (costs pareto.Costs) {
	for _, result := range results {
		for objective, cost := range result.Costs {
			if objective == len(costs) {
				costs = append(costs, nil)
			}
			costs[objective] = append(costs[objective], cost)
		}
	}
	return costs
}
