package enumerate

import (
	"errors"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/expr"
)

const (
	// maxDiagramSteps bounds the drawing of one diagram. With the costs below, it also bounds its memory to about 100 MiB.
	maxDiagramSteps = maxSteps / 4
	stepsPerState   = 256
	stepsPerEdge    = 48
)

// A state is a node of a decision diagram: all the partial configurations of a group that have the same completions.
// So a diagram counts a group, and finds the combination of any rank, without visiting each.
type state struct {
	completions uint64
	edges       []edge // only those that lead to a completion
}

// An edge gives the next axis a value.
type edge struct {
	offset uint64 // its part of an index
	to     *state
}

// at returns a completion, as its part of an index of the space.
func (s *state) at(rank uint64) (index uint64) {
	for edges := s.edges; len(edges) > 0; {
		if e := edges[0]; rank < e.to.completions {
			index, edges = index+e.offset, e.to.edges
		} else {
			rank, edges = rank-e.to.completions, edges[1:]
		}
	}
	return index
}

// visit adds each completion to an index in turn.
func (s *state) visit(index uint64, do func(index uint64) error) error {
	if s.edges == nil && s.completions > 0 {
		return do(index)
	}
	for _, e := range s.edges {
		if err := e.to.visit(index+e.offset, do); err != nil {
			return err
		}
	}
	return nil
}

// A merger walks a group as a walker does, but only once below the partial configurations that leave its constraints the same residues.
type merger struct {
	*cursor
	group     *group
	stepLimit int
	filters   [][]*filter
	// isLenient lets a constraint pass that cannot be evaluated.
	isLenient bool
	residues  [][]*expr.Residue // at each depth, of the constraints that are not yet due
	states    []map[string]*state
	key       []byte
}

// diagram returns the root of a group's diagram, or [ErrUncountable] if too few states merge. The group must have an axis.
func (c *cursor) diagram(g *group, stepLimit int, isLenient bool) (*state, error) {
	s := c.space
	if s.truthCount(g) > maxTruthBytes {
		return nil, ErrUncountable
	}
	m := &merger{cursor: c, group: g, stepLimit: stepLimit, filters: s.filters(g), isLenient: isLenient}
	options := func(axis int) []any {
		c.steps += len(s.axes[axis].Values)
		return s.axes[axis].Values
	}
	for depth := range len(g.axes) + 1 {
		known := func(axis int) bool { return slices.Index(g.axes, axis) < depth }
		var residues []*expr.Residue
		for _, r := range slices.Concat(g.due[depth+1:]...) {
			residues = append(residues, r.expr.Residue(known, options))
			c.steps += len(r.source) * stepsPerVisit
			if c.steps > stepLimit {
				return nil, ErrUncountable
			}
		}
		m.residues, m.states = append(m.residues, residues), append(m.states, map[string]*state{})
	}
	return m.descend(0, nil)
}

func (m *merger) descend(depth int, failed *constraint) (*state, error) {
	isComplete := depth == len(m.group.axes)
	if isComplete && failed != nil {
		return nil, m.evaluationError(failed)
	}
	m.setKey(depth, failed != nil)
	if known := m.states[depth][string(m.key)]; known != nil {
		return known, nil
	}
	s := new(state)
	m.states[depth][string(m.key)] = s
	m.steps += stepsPerState + len(m.key)
	if isComplete {
		s.completions = 1
		return s, nil
	}
	return s, m.expand(s, depth, failed)
}

func (m *merger) setKey(depth int, hasFailed bool) {
	m.key = append(m.key[:0], 0)
	if hasFailed {
		m.key[0] = 1
	}
	for _, residue := range m.residues[depth] {
		var steps int
		m.key, steps = residue.AppendKey(m.key, m.values)
		m.steps += steps
	}
}

func (m *merger) expand(s *state, depth int, inherited *constraint) error {
	axis, filters := m.group.axes[depth], m.filters[depth]
	for _, f := range filters {
		if !f.update(m.cursor, m.stepLimit) {
			return ErrUncountable
		}
	}
positions:
	for position := range m.space.sizes[axis] {
		failed := inherited
		for _, f := range filters {
			switch truth := f.truths[position]; {
			case truth == expr.False:
				continue positions
			case truth == expr.Failed && !m.isLenient:
				failed = earlier(failed, f.constraint)
			}
		}
		m.set(axis, position)
		m.steps += stepsPerEdge
		if m.steps > m.stepLimit {
			return ErrUncountable
		}
		next, err := m.descend(depth+1, failed)
		if err != nil {
			return err
		}
		if next.completions > 0 {
			s.completions += next.completions
			s.edges = append(s.edges, edge{position * m.space.strides[axis], next})
		}
	}
	return nil
}

// largeDiagram returns nil for a group that is better walked: a small one, or one whose diagram would be too large.
func (c *cursor) largeDiagram(g *group) (*state, error) {
	if g.size() <= maxListedGroup || c.steps > maxSteps {
		return nil, nil
	}
	own := c.space.newCursor()
	root, err := own.diagram(g, maxDiagramSteps, false)
	if errors.Is(err, ErrUncountable) {
		c.space.meter.add(own.steps) // but the walk keeps all its steps
		return nil, nil
	}
	c.steps += own.steps
	return root, err
}

// attributeByDiagrams finds what each constraint removes by counting with ever more of them.
func (w *walker) attributeByDiagrams(g *group, kept uint64) {
	c := w.space.newCursor()
	c.steps = w.attributionSteps
	defer func() { w.attributionSteps = c.steps }()
	for n := len(g.constraints) - 1; n >= 0 && w.removed != nil; n-- {
		root, err := c.diagram(w.space.newGroup(g.axes, g.constraints[:n]), maxDiagramSteps, true)
		if err != nil {
			w.removed = nil
			return
		}
		w.removed[g.constraints[n].number], kept = root.completions-kept, root.completions
	}
}
