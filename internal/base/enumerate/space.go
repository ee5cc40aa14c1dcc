// Package enumerate counts, lists and samples the combinations of axes that pass some constraints.
//
// A combination is its index in the cartesian product. Axes that no constraint
// ties together are walked apart, a walk turns back at the first false
// constraint, and a large group becomes a decision diagram (diagram.go). All work is bounded
// in steps, never by a clock. Stored sweeps rely on the order of a list, so that may never change.
package enumerate

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/base/suggest"
)

// An Axis is a variable with the values that it takes.
type Axis struct {
	Name   string
	Values []any
}

// A Space is axes with their constraints. It is safe for concurrent use.
type Space struct {
	axes        []Axis
	sizes       []uint64
	strides     []uint64      // the last axis varies fastest
	positions   []map[any]int // of each value on its axis
	collapsed   []bool
	cartesian   uint64
	constraints []*constraint
	groups      []*group
	meter       *Meter // nil but in a view that [Meter.Watch] gave
}

// A constraint is one of the sweep's, compiled.
type constraint struct {
	number int // its position in the sweep file
	source string
	expr   *expr.Expr
	axes   []int // those that it reads and that have several values
}

// A ConstraintError is a mistake in a constraint.
type ConstraintError struct {
	Number int // its position among the constraints
	source string
	err    error
}

// InConstraint returns a [*ConstraintError].
func InConstraint(number int, source string, err error) error {
	return &ConstraintError{number, source, err}
}

func (e *ConstraintError) Error() string {
	return fmt.Sprintf("constraint `%s`: %v", suggest.Abbreviate(e.source), e.err)
}

func (e *ConstraintError) Unwrap() error { return e.err }

// CompileSteps is the step budget for compiling all of a sweep's constraints, which are then held in memory.
const CompileSteps = 1 << 24

// New compiles the constraints, within a step budget if it is given one. It enumerates nothing.
func New(axes []Axis, constraints []string, constants map[string]any, budget *expr.StepBudget) (*Space, error) {
	space := &Space{
		axes:      axes,
		sizes:     make([]uint64, len(axes)),
		strides:   make([]uint64, len(axes)),
		positions: make([]map[any]int, len(axes)),
		collapsed: make([]bool, len(axes)),
		cartesian: 1,
	}
	for i, axis := range slices.Backward(axes) {
		if len(axis.Values) == 0 {
			return nil, fmt.Errorf("axis %s has no values", axis.Name)
		}
		space.sizes[i], space.strides[i] = uint64(len(axis.Values)), space.cartesian
		overflow, product := bits.Mul64(space.cartesian, space.sizes[i])
		if overflow != 0 || product > math.MaxInt64 {
			return nil, errors.New("the axes have 2**63 combinations or more; leave some values out")
		}
		space.cartesian = product
		space.positions[i] = make(map[any]int, len(axis.Values))
		for position, value := range axis.Values {
			switch value.(type) {
			case nil, bool, int64, float64, string:
				space.positions[i][value] = position
			default:
				return nil, fmt.Errorf("axis %s has a value of type %T; use nil, bool, int64, float64 or string", axis.Name, value)
			}
		}
	}
	scope := expr.Scope{Constants: constants, Steps: budget}
	for _, axis := range axes {
		scope.AddVariable(axis.Name, axis.Values)
	}
	for number, source := range constraints {
		compiled, err := expr.Compile(source, scope)
		if err != nil {
			return nil, &ConstraintError{number, source, err}
		}
		varying := slices.DeleteFunc(compiled.Uses(), func(axis int) bool { return space.sizes[axis] == 1 })
		space.constraints = append(space.constraints, &constraint{number, source, compiled, varying})
	}
	space.groups = space.partition()
	return space, nil
}

func (s *Space) combinations(axes []int) uint64 {
	product := uint64(1)
	for _, axis := range axes {
		product *= s.sizes[axis]
	}
	return product
}

func (s *Space) position(index uint64, axis int) uint64 {
	return index / s.strides[axis] % s.sizes[axis]
}

// Collapse returns the space as a target that ignores the named axes sees it:
// Value gives them as nil, and Index does not look at them.
func (s *Space) Collapse(axes []string) *Space {
	view := *s
	view.collapsed = make([]bool, len(s.axes))
	for i, axis := range s.axes {
		view.collapsed[i] = s.collapsed[i] || slices.Contains(axes, axis.Name)
	}
	return &view
}

// project moves each collapsed axis to its first value, so that configurations
// that are one point have one index.
func (s *Space) project(index uint64) uint64 {
	for axis, collapsed := range s.collapsed {
		if collapsed {
			index -= s.position(index, axis) * s.strides[axis]
		}
	}
	return index
}

// Cartesian returns the number of combinations before the constraints.
func (s *Space) Cartesian() uint64 { return s.cartesian }

// Value returns an axis's value at an index.
func (s *Space) Value(index uint64, axis int) any {
	if s.collapsed[axis] {
		return nil
	}
	return s.axes[axis].Values[s.position(index, axis)]
}

// Index is the inverse of Value. It reports false if a value is missing, or not on its axis.
func (s *Space) Index(lookup func(axis string) (any, bool)) (uint64, bool) {
	var index uint64
	for i, axis := range s.axes {
		if s.collapsed[i] {
			continue
		}
		value, present := lookup(axis.Name)
		position, onAxis := s.positions[i][value]
		if !present || !onAxis {
			return 0, false
		}
		index += uint64(position) * s.strides[i]
	}
	return index, true
}
