package search

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/warpsweep/warpsweep/sweep"
)

// poolSize is the number of valid points that are drawn in advance. A smaller space is held whole.
const poolSize = 1 << 14

// A space is the points that one target can be given.
type space struct {
	*sweep.Space
	axes []axis // those that vary
	// fixed has the axes that the target ignores, and that stay at their first values.
	fixed []axis
	// pool is a fair sample of the valid points, in a random order.
	pool []uint64
	// listed is nil unless the sweep takes its points from another.
	listed map[uint64]bool
}

func (s *space) isValid(point uint64) bool {
	if s.listed != nil {
		return s.listed[point]
	}
	return s.Contains(point)
}

// distance is the number of axes in which two points differ.
func (s *space) distance(a, b uint64) (distance int) {
	for _, axis := range s.axes {
		if axis.position(a) != axis.position(b) {
			distance++
		}
	}
	return distance
}

type axis struct {
	sweep.Axis
	stride uint64
}

func (a axis) position(point uint64) int { return int(point / a.stride % uint64(len(a.Values))) }

func (a axis) move(point uint64, position int) uint64 {
	return point - uint64(a.position(point))*a.stride + uint64(position)*a.stride
}

func newSpace(spec *sweep.Spec, collapsed []string) (*space, error) {
	whole, err := spec.Space()
	if err != nil {
		return nil, err
	}
	s := &space{Space: whole.Collapse(collapsed)}
	stride := uint64(1)
	for _, a := range slices.Backward(spec.Axes) {
		switch {
		case len(a.Values) == 1:
		case slices.Contains(collapsed, a.Name):
			s.fixed = append(s.fixed, axis{a, stride})
		default:
			s.axes = append(s.axes, axis{a, stride})
		}
		stride *= uint64(len(a.Values))
	}
	slices.Reverse(s.axes)
	if spec.Search.PointsOf != "" {
		listed, err := spec.Points(collapsed)
		if err != nil {
			return nil, err
		}
		s.listed = make(map[uint64]bool, len(listed))
		for _, point := range listed {
			s.listed[point] = true
		}
	}
	s.pool, err = spec.Sample(poolSize, spec.Search.Seed).Points(collapsed)
	return s, err
}

// project moves some axes to their first values.
func project(point uint64, axes []axis) uint64 {
	for _, a := range axes {
		point = a.move(point, 0)
	}
	return point
}

// A random gives the same numbers in every build, which math/rand's reductions do not promise.
type random struct{ source *rand.PCG }

func newRandom(seed int64, stream int) random {
	// PCG's nearby states give related numbers at first.
	const odd = 0x9e3779b97f4a7c15
	return random{rand.NewPCG(uint64(seed)*odd, uint64(stream+1)*odd)}
}

func (r random) below(n int) int {
	high, _ := bits.Mul64(r.source.Uint64(), uint64(n))
	return int(high)
}

// uniform returns a number between 0 and 1, and neither.
func (r random) uniform() float64 { return float64(r.below(1<<30)+1) / (1<<30 + 1) }
