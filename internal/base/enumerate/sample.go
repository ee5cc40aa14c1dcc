package enumerate

import (
	"errors"

	"github.com/warpsweep/warpsweep/internal/base/expr"
)

const (
	// Each point that sampling finds earns more steps, so a large budget is not mistaken for a sparse space.
	stepsPerSample = 1 << 12
	samplingSteps  = maxSteps / 4
	// probeSteps are enough to find a first point of all but a sparse space.
	probeSteps = 1 << 22
	// hopelessOdds are the combinations for each valid one at which samplingSteps find next to none.
	hopelessOdds = 1 << 22
	// maxRepeats is how many draws in a row may give known points. Only collapsed axes make that likely.
	maxRepeats = 1 << 12
)

var errSamplingLimit = errors.New("sampling gave up")

// sampleLarge is Random for a space with groups that are not listed. It draws at random while enough draws
// pass the constraints. Otherwise it lists those groups after all, or draws from their diagrams.
func (s *Space) sampleLarge(lists product, budget uint64, seed int64) (points []uint64, err error) {
	w := s.newWalker()
	defer func() { s.meter.add(w.steps) }()
	var roots []*state
	if _, err := s.sample(lists, 1, seed, probeSteps); errors.Is(err, errSamplingLimit) {
		if roots, err = w.diagrams(lists); err != nil {
			return nil, err
		}
	}
	if !s.isHopeless(roots) {
		if points, err = s.sample(lists, budget, seed, samplingSteps); !errors.Is(err, errSamplingLimit) {
			return points, err
		}
	}
	if roots == nil {
		if roots, err = w.diagrams(lists); err != nil {
			return nil, err
		}
	}
	for i, g := range s.groups {
		if lists[i] != nil || roots[i] != nil && roots[i].completions > MaxPoints {
			continue
		}
		// Few pass, so pruning may cut the group down to size.
		if lists[i], err = w.parts(g, roots[i]); errors.Is(err, ErrUncountable) {
			return nil, errTooSparse
		} else if err != nil {
			return nil, err
		}
	}
	if lists.complete() {
		return lists.shuffled(budget, seed), nil
	}
	return s.drawRanks(lists, roots, points, budget, seed), nil
}

// diagrams returns a root for each group, which is nil if it is listed or has no diagram.
func (c *cursor) diagrams(lists product) (roots []*state, err error) {
	roots = make([]*state, len(lists))
	for i, g := range c.space.groups {
		if roots[i], err = c.largeDiagram(g); err != nil {
			return nil, err
		}
	}
	return roots, nil
}

func (s *Space) isHopeless(roots []*state) bool {
	for i, root := range roots {
		if root != nil && root.completions < s.groups[i].size()/hopelessOdds {
			return true
		}
	}
	return false
}

// drawRanks adds distinct points to some, by a uniform choice from each group's list or diagram.
func (s *Space) drawRanks(lists product, roots []*state, points []uint64, budget uint64, seed int64) []uint64 {
	random, seen := newGenerator(seed), make(map[uint64]bool)
	for _, point := range points {
		seen[point] = true
	}
	for repeats := 0; uint64(len(points)) < budget && repeats < maxRepeats; repeats++ {
		var index uint64
		for i, parts := range lists {
			if parts != nil {
				index += parts[random.below(uint64(len(parts)))]
			} else {
				index += s.project(roots[i].at(random.below(roots[i].completions)))
			}
		}
		if !seen[index] {
			seen[index], points, repeats = true, append(points, index), 0
		}
	}
	return points
}

// sample draws distinct points. It picks from each listed group, and draws from
// any other until the constraints pass, so every valid configuration is equally likely.
// It returns what it has found with [errSamplingLimit] too.
func (s *Space) sample(lists product, budget uint64, seed int64, firstSteps int) ([]uint64, error) {
	c, random := s.newCursor(), newGenerator(seed)
	seen := make(map[uint64]bool)
	var points []uint64
	defer func() { s.meter.add(c.steps - len(points)*stepsPerSample) }()
	for uint64(len(points)) < budget {
		stepLimit := firstSteps + len(points)*stepsPerSample
		var index uint64
		for i, parts := range lists {
			if parts != nil {
				index += parts[random.below(uint64(len(parts)))]
				continue
			}
			part, err := c.draw(s.groups[i], random, stepLimit)
			if err != nil {
				return points, err
			}
			index += s.project(part)
		}
		if !seen[index] {
			seen[index] = true
			points = append(points, index)
		}
	}
	return points, nil
}

// draw returns a random combination of a group that passes its constraints.
func (c *cursor) draw(g *group, random generator, stepLimit int) (uint64, error) {
tries:
	for {
		var index uint64
		var failed *constraint
		for i, axis := range g.axes {
			position := random.below(c.space.sizes[axis])
			c.set(axis, position)
			index += position * c.space.strides[axis]
			for _, r := range g.due[i+1] {
				if c.steps > stepLimit {
					return 0, errSamplingLimit
				}
				switch c.test(r) {
				case expr.False:
					continue tries
				case expr.Failed:
					failed = r
				}
			}
		}
		if failed != nil {
			return 0, c.evaluationError(failed)
		}
		return index, nil
	}
}
