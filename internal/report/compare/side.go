package compare

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Side is the rows that a survey keeps of one target. [Join] fills in the rest.
type Side struct {
	ID, Name, Target string
	// Joined names the parameters of the join, in the same order on both sides.
	Joined []string
	// Varying holds the parameters that take several values.
	Varying []column.Column
	// Fixed holds the constant parameters that the other side lacks.
	Fixed sweep.Config
	// Unmatched counts the rows whose configuration the other side lacks.
	Unmatched int
	// Untimed holds the positions of the rows that the other side has, but which failed or have no time here.
	Untimed     []int
	TimeSources []string

	survey              *survey.Survey
	columns, parameters []column.Column
	entries             []entry // by position
	// work names those of Joined that change the work on either side, and workloads has each combination of their values.
	work      []string
	workloads []sweep.Config
	example   sweep.Config // the first row's
}

// An entry is all that a join holds of a row.
type entry struct {
	position int
	key      column.Digest
	workload int32   // its index in workloads
	timeUS   float64 // 0 if it has none to compare
}

// NewSide reads nothing yet.
func NewSide(v *survey.Survey, target string) *Side {
	sw := v.Snapshot.Sweep()
	parameters := slices.DeleteFunc(sw.Columns(), func(c column.Column) bool { return c.Role != column.RoleParameter })
	return &Side{ID: sw.ID, Name: sw.Spec.Name, Target: target, survey: v, columns: sw.Columns(), parameters: parameters}
}

// Len returns the number of rows.
func (s *Side) Len() int { return len(s.entries) }

// bestTimesUS returns each workload's least time, of all the rows, matched or not.
func (s *Side) bestTimesUS() []float64 {
	best := slices.Repeat([]float64{math.Inf(1)}, len(s.workloads))
	for _, e := range s.entries {
		if e.timeUS > 0 {
			best[e.workload] = min(best[e.workload], e.timeUS)
		}
	}
	return best
}

// Rows returns the whole rows at some positions.
func (s *Side) Rows(ctx context.Context, positions ...int) ([]sweep.Row, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	return s.survey.Snapshot.Rows(ctx, positions)
}

// EachUntimed visits the rows of [Side.Untimed] in order.
func (s *Side) EachUntimed(ctx context.Context, visit func(position int, row *sweep.Row)) error {
	if len(s.Untimed) == 0 {
		return nil
	}
	next := 0
	for rows, err := range s.survey.Snapshot.Chunks(ctx, s.Untimed) {
		if err != nil {
			return err
		}
		for i := range rows {
			visit(s.Untimed[next], &rows[i])
			next++
		}
	}
	return nil
}

// scan visits the rows in any order, with their parameters and these other columns.
func (s *Side) scan(ctx context.Context, others []column.Column, visit func(position int, row *sweep.Row)) error {
	snapshot := s.survey.Snapshot
	from, to := snapshot.Span(slices.Index(snapshot.Sweep().Spec.Targets, s.Target))
	return s.survey.Scan(ctx, slices.Concat(s.parameters, others), func(position int, _ int32, row *sweep.Row) {
		if from <= position && position < to {
			visit(position, row)
		}
	})
}

// load needs Joined and work.
func (s *Side) load(ctx context.Context) error {
	var first sweep.Config
	var key []byte
	varies, sources := make([]bool, len(s.parameters)), map[string]bool{}
	workloadAt := map[string]int32{}
	err := s.scan(ctx, column.Named("status", "time_us", "time_source"), func(position int, row *sweep.Row) {
		if first == nil {
			first = slices.Clone(row.Config)
		}
		for i := range first {
			varies[i] = varies[i] || row.Config[i].Value != first[i].Value
		}
		key = column.AppendKey(key[:0], row.Config, s.work)
		workload, seen := workloadAt[string(key)]
		if !seen {
			workload = int32(len(s.workloads))
			workloadAt[string(key)] = workload
			s.workloads = append(s.workloads, slices.DeleteFunc(slices.Clone(row.Config), func(p sweep.Param) bool { return !slices.Contains(s.work, p.Name) }))
		}
		key = column.AppendKey(key[:0], row.Config, s.Joined)
		s.entries, sources[row.TimeSource] = append(s.entries, entry{position, column.DigestOf(key), workload, comparableTime(row)}), true
	})
	if err != nil {
		return err
	}
	if len(s.entries) == 0 {
		return refusef("%s has no rows to compare on %s", s.Name, s.Target)
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.position, b.position) })
	delete(sources, "")
	s.TimeSources = slices.Sorted(maps.Keys(sources))
	for i, c := range s.parameters {
		if varies[i] {
			s.Varying = append(s.Varying, c)
		}
	}
	rows, err := s.Rows(ctx, s.entries[0].position)
	if err == nil {
		s.example = rows[0].Config
	}
	return err
}

// checkRest requires the parameters that are not joined to be constant.
func (s *Side) checkRest(role string, other *Side, ignored []string) error {
	for _, param := range s.example {
		switch {
		case slices.Contains(s.Joined, param.Name), slices.Contains(ignored, param.Name):
		case slices.Contains(column.Names(s.Varying), param.Name):
			return s.explainVarying(role, param, other)
		default:
			s.Fixed = append(s.Fixed, param)
		}
	}
	return nil
}

func comparableTime(row *sweep.Row) float64 {
	if row.Status == sweep.StatusOK && row.TimeUS != nil && *row.TimeUS > 0 && !math.IsInf(*row.TimeUS, 0) {
		return *row.TimeUS
	}
	return 0
}

// byKey gives the index of each entry.
func (s *Side) byKey(ctx context.Context) (map[column.Digest]int, error) {
	indices := make(map[column.Digest]int, len(s.entries))
	for i, e := range s.entries {
		if earlier, seen := indices[e.key]; seen {
			return nil, s.explainRepeat(ctx, s.entries[earlier].position, e.position)
		}
		indices[e.key] = i
	}
	return indices, nil
}

func (s *Side) noteIfUntimed(e entry) {
	if e.timeUS == 0 {
		s.Untimed = append(s.Untimed, e.position)
	}
}
