package enumerate

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxPoints bounds a target's work list, which is held in memory.
const MaxPoints = 20_000_000

// A random search lists a group up to this size, and samples a larger one.
const maxListedGroup = 1 << 22

// The errors for a space that has too few configurations, or too many.
var (
	ErrEmpty      = errors.New("the space is empty: no configuration passes the constraints")
	ErrGridTooBig = fmt.Errorf(
		"a grid may have %d configurations; add constraints, or use `search: {strategy: random, budget: 1000}`", MaxPoints)
	ErrLayersTooBig = fmt.Errorf("the layers may have %d points in all; add constraints, or search with a smaller budget", MaxPoints)
	errTooSparse    = errors.New("the space is too large to list, and too few of its configurations pass the constraints " +
		"to find them at random; narrow the axes")
)

// Grid returns the index of every point, in a shuffle that depends only on the space and the seed.
func (s *Space) Grid(seed int64) ([]uint64, error) {
	lists, err := s.list(math.MaxUint64)
	if errors.Is(err, ErrUncountable) || (err == nil && lists.size() > MaxPoints) {
		return nil, ErrGridTooBig
	}
	if err != nil {
		return nil, err
	}
	return lists.shuffled(MaxPoints, seed), nil
}

// Random returns as many points as the budget allows. A larger budget extends a smaller one's list.
func (s *Space) Random(points int, seed int64) ([]uint64, error) {
	budget := uint64(min(max(points, 0), MaxPoints))
	lists, err := s.list(maxListedGroup)
	switch {
	case errors.Is(err, ErrUncountable):
		return nil, errTooSparse
	case err != nil:
		return nil, err
	case lists.complete():
		return lists.shuffled(budget, seed), nil
	}
	return s.sampleLarge(lists, budget, seed)
}

// A product holds, for each group, its distinct valid parts of an index in
// ascending order, or nil if the group was not listed. A point is a sum of one from each.
type product [][]uint64

// list lists the groups that have at most so many combinations before constraints.
func (s *Space) list(largest uint64) (product, error) {
	w := s.newWalker()
	defer func() { s.meter.add(w.steps) }()
	lists := make(product, len(s.groups))
	for i, g := range s.groups {
		if g.size() > largest {
			continue
		}
		root, err := w.largeDiagram(g)
		if err == nil {
			lists[i], err = w.parts(g, root)
		}
		if err != nil {
			return nil, err
		}
	}
	return lists, nil
}

// parts lists a group for a [product], from its diagram unless that is nil.
func (w *walker) parts(g *group, root *state) (parts []uint64, err error) {
	add := func(index uint64) error {
		parts = append(parts, w.space.project(index))
		if len(parts) > MaxPoints {
			return ErrUncountable
		}
		return nil
	}
	switch {
	case root == nil:
		err = w.walk(g, add)
	case root.completions > MaxPoints:
		err = ErrUncountable
	default:
		err = root.visit(0, add)
	}
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, ErrEmpty
	}
	slices.Sort(parts)
	return slices.Compact(parts), nil
}

func (p product) complete() bool {
	return !slices.ContainsFunc(p, func(parts []uint64) bool { return parts == nil })
}

func (p product) size() uint64 {
	size := uint64(1)
	for _, parts := range p {
		size *= uint64(len(parts))
	}
	return size
}

// at returns the point of a given rank.
func (p product) at(rank uint64) uint64 {
	var index uint64
	for _, parts := range slices.Backward(p) {
		index += parts[rank%uint64(len(parts))]
		rank /= uint64(len(parts))
	}
	return index
}

// shuffled returns the first points of a shuffle of them all.
func (p product) shuffled(limit uint64, seed int64) []uint64 {
	points := newGenerator(seed).permutation(p.size(), min(limit, p.size()))
	for i, rank := range points {
		points[i] = p.at(rank)
	}
	return points
}
