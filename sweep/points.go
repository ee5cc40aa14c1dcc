package sweep

import "github.com/warpsweep/warpsweep/internal/base/enumerate"

// priorSeed picks a simulated prior's sample. The search's own seed plays no part, so that every seed reuses the same rows.
const priorSeed = 1

// Points returns the work list of a target that ignores the collapsed axes, as
// indices for Space().Collapse(collapsed).Config.
//
// The order is a shuffle that depends only on the sweep and its seed, so any
// leading part is a fair sample, and a larger budget extends a smaller one's list.
// For an adaptive strategy, it is the list that a random search would have.
func (s *Spec) Points(collapsed []string) ([]uint64, error) {
	space, err := s.Space()
	if err != nil {
		return nil, err
	}
	if s.Search.PointsOf != "" {
		return space.collapsePoints(s.Search.Listed, collapsed), nil
	}
	lists, total := make([][]uint64, len(space.parts)), 0
	var meter enumerate.Meter
	for n, p := range space.Collapse(collapsed).parts {
		watched, err := meter.Watch(p.space)
		if err != nil {
			return nil, err
		}
		if lists[n], err = s.Search.list(watched); err != nil {
			return nil, p.explain(err)
		}
		total += len(lists[n])
		if total > enumerate.MaxPoints {
			return nil, enumerate.ErrLayersTooBig
		}
	}
	if len(lists) == 1 {
		return lists[0], nil
	}
	// Taking from each layer in turn makes any leading part serve every layer
	// alike, and layers that share their points ask for them together.
	points := make([]uint64, 0, total)
	for rank := 0; len(points) < total; rank++ {
		for n, list := range lists {
			if rank < len(list) {
				points = append(points, space.Join(n, list[rank]))
			}
		}
	}
	return points, nil
}

// collapsePoints keeps the first of the points that differ only in the collapsed axes.
func (s *Space) collapsePoints(points []uint64, collapsed []string) (kept []uint64) {
	view, seen := s.Collapse(collapsed), map[uint64]bool{}
	for _, point := range points {
		if index, _ := view.Index(s.Config(point)); !seen[index] {
			seen[index], kept = true, append(kept, index)
		}
	}
	return kept
}

func (s Search) list(space *enumerate.Space) ([]uint64, error) {
	if s.Strategy == StrategyGrid || s.Strategy == "" {
		return space.Grid(s.Seed)
	}
	return space.Random(s.Budget, s.Seed)
}

// Sample returns the sweep as a random search of the same points.
func (s *Spec) Sample(points int, seed int64) *Spec {
	sample := *s
	sample.Search = Search{Strategy: StrategyRandom, Budget: points, Seed: seed, PointsOf: s.Search.PointsOf}
	for _, i := range enumerate.Choose(len(s.Search.Listed), points, seed) {
		sample.Search.Listed = append(sample.Search.Listed, s.Search.Listed[i])
	}
	return &sample
}

// PointsOf is [Spec.Points] for one of the targets. One that is searched has no points in advance.
func (s *Spec) PointsOf(target string, collapsed []string) ([]uint64, error) {
	switch {
	case s.Searches(target):
		return nil, nil
	case s.IsPrior(target):
		sample := s.Sample(s.Search.Prior.Points, priorSeed)
		return sample.Points(collapsed)
	}
	return s.Points(collapsed)
}
