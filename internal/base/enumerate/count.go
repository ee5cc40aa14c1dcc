package enumerate

import (
	"errors"
	"slices"
)

// ErrUncountable is the error for a space whose constraints tie so many
// combinations together that they cannot be walked or merged in seconds. The random
// strategy can still sample it, unless very few of them pass.
var ErrUncountable = errors.New("the space is too large to count")

// A Count is the size of a space.
type Count struct {
	Cartesian      uint64
	Configurations uint64
	// Removed holds, for each constraint, how many configurations it removes of
	// those that the constraints before it leave. It is nil if that would take too long to learn.
	Removed []uint64
}

// Count counts the configurations. If they are too many to count, it sets only Cartesian and returns an error.
func (s *Space) Count() (Count, error) {
	w := s.newWalker()
	defer func() { s.meter.add(w.steps + w.attributionSteps) }()
	w.removed = make([]uint64, len(s.constraints))
	count := Count{Cartesian: s.cartesian, Configurations: 1}
	for _, g := range s.groups {
		kept, err := w.count(g)
		if err != nil {
			return Count{Cartesian: s.cartesian}, err
		}
		count.Configurations *= kept
	}
	if w.removed != nil {
		count.Removed = s.scaleRemovals(w.removed)
	}
	return count, nil
}

func (w *walker) count(g *group) (kept uint64, err error) {
	root, err := w.largeDiagram(g)
	switch {
	case err != nil:
		return 0, err
	case root != nil:
		w.attributeByDiagrams(g, root.completions)
		return root.completions, nil
	}
	err = w.walk(g, func(uint64) error { kept++; return nil })
	return kept, err
}

// scaleRemovals multiplies what each constraint removed from its own group by what
// the constraints before it had left of the other groups.
func (s *Space) scaleRemovals(withinGroup []uint64) []uint64 {
	removed := make([]uint64, len(s.constraints))
	removedFrom := make([]uint64, len(s.groups))
	left := s.cartesian
	for n, r := range s.constraints {
		if left == 0 {
			break
		}
		i := slices.IndexFunc(s.groups, func(g *group) bool { return slices.Contains(g.constraints, r) })
		removed[n] = left / (s.groups[i].size() - removedFrom[i]) * withinGroup[n]
		removedFrom[i] += withinGroup[n]
		left -= removed[n]
	}
	return removed
}

// Sum adds up the counts of spaces that have the same constraints. It leaves Removed unknown if it is so in any.
func Sum(counts []Count) Count {
	sum := Count{Removed: make([]uint64, len(counts[0].Removed))}
	for _, count := range counts {
		sum.Cartesian += count.Cartesian
		sum.Configurations += count.Configurations
		if count.Removed == nil {
			sum.Removed = nil
		}
		for n := range min(len(sum.Removed), len(count.Removed)) {
			sum.Removed[n] += count.Removed[n]
		}
	}
	return sum
}
