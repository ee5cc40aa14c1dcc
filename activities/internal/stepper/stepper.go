// Package stepper takes a search forward through the store: each step is chosen from
// the stored steps and rows alone, and is stored before any of it is evaluated.
package stepper

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// ErrPriorUnfinished is matched by the error for a search whose simulated prior still lacks rows.
var ErrPriorUnfinished = errors.New("the search waits for its prior")

// A Stepper proposes for one target. What it remembers only saves time, so any number
// of them may work on one search. It is safe for concurrent use.
type Stepper struct {
	sweep  *store.Sweep
	target string
	worker *job.Target

	mutex     sync.Mutex
	search    *search.Search // nil until it is needed
	simulator registry.Simulator
	steps     []store.Step
}

// New returns a stepper for a searched target, which must be bound. It simulates in the worker's slots.
func New(sw *store.Sweep, worker *job.Target) *Stepper {
	return &Stepper{sweep: sw, target: sw.Targets[worker.Position].Target, worker: worker}
}

// Next returns the points to evaluate now: those of the latest step that lack rows, or else
// a new step. With none, the search has ended. Busy is the time that the latest step took.
func (s *Stepper) Next(ctx context.Context, busy time.Duration) (points []uint64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := len(s.steps)
	if s.steps, err = s.sweep.Steps(ctx, s.target, s.steps); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.steps[known:], func(step store.Step) bool { return step.Simulated != nil }) {
		s.search = nil // it lacks what another worker has simulated
	}
	var latest store.Step
	if len(s.steps) > 0 {
		latest = s.steps[len(s.steps)-1]
	}
	if latest.Status.Ended != "" {
		return nil, nil
	}
	seen, missing, err := s.results(ctx, latest.Points)
	if err != nil || len(missing) > 0 {
		return missing, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	// The search learns as it simulates, so it is kept only if the step that is stored has the same predictions.
	step, err := s.choose(ctx, seen, latest.Status, busy)
	prepared := s.search
	s.search = nil
	if err != nil {
		return nil, err
	}
	stored, err := s.sweep.AddStep(ctx, s.target, s.steps, step)
	if err != nil {
		return nil, err
	}
	if len(stored) == len(s.steps)+1 && reflect.DeepEqual(stored[len(s.steps)].Simulated, step.Simulated) {
		s.search = prepared
	}
	s.steps = stored
	return stored[len(stored)-1].Points, nil
}

// choose returns the step that follows the latest one's results and status.
func (s *Stepper) choose(ctx context.Context, seen []search.Result, latest store.SearchStatus, busy time.Duration) (store.Step, error) {
	var history []search.Result
	for _, step := range s.steps {
		history = append(history, step.Seen...)
	}
	history = append(history, seen...)
	step := store.Step{Seen: seen, Status: latest}
	step.Status.Spent += busy
	waited, err := s.consult(ctx, history, &step)
	if err != nil {
		return step, err
	}
	points, status := s.search.Next(history, step.Status.Spent+waited)
	status.Steps = len(s.steps) + min(len(points), 1)
	status.Simulated, status.SimulationEnded = step.Status.Simulated, step.Status.SimulationEnded
	step.Points, step.Status = points, store.SearchStatus(status)
	s.noteSimulations(&step.Status)
	return step, nil
}

// results returns those of the points in their order, and the points that have none.
func (s *Stepper) results(ctx context.Context, points []uint64) (results []search.Result, missing []uint64, err error) {
	rows, err := rowsAt(ctx, s.sweep, s.target, points)
	for _, point := range points {
		if row := rows[point]; row != nil {
			results = append(results, search.ResultOf(s.sweep.Spec, point, row))
		} else {
			missing = append(missing, point)
		}
	}
	return results, missing, err
}

func rowsAt(ctx context.Context, sw *store.Sweep, target string, points []uint64) (map[uint64]*sweep.Row, error) {
	space, err := sw.Space(target)
	if err != nil {
		return nil, err
	}
	rows, err := sw.RowsAt(ctx, target, points)
	byPoint := make(map[uint64]*sweep.Row, len(rows))
	for i := range rows {
		if point, inSpace := space.Index(rows[i].Config); inSpace {
			byPoint[point] = &rows[i]
		}
	}
	return byPoint, err
}

func (s *Stepper) prepare(ctx context.Context) error {
	if s.search != nil {
		return nil
	}
	binding, err := s.sweep.Binding(s.target)
	if err != nil {
		return err
	}
	if s.worker.Simulator != nil {
		if s.simulator, err = s.worker.Simulator(ctx); err != nil {
			return err
		}
	}
	p, err := s.startingPrior(ctx)
	if err != nil {
		return err
	}
	for _, step := range s.steps {
		if p != nil {
			p.Predictions = append(p.Predictions, step.Simulated...)
		}
	}
	s.search, err = search.New(s.sweep.Spec, binding.Collapsed, p)
	return err
}

// startingPrior returns the prior as it is before the first step, or nil if there is none.
func (s *Stepper) startingPrior(ctx context.Context) (*search.Prior, error) {
	switch from := s.sweep.Spec.Search.Prior; {
	case from == nil && s.simulator.Name == "":
		return nil, nil
	case from == nil:
		return &search.Prior{From: s.simulator.Name}, nil
	case from.Target != "":
		return s.simulatedPrior(ctx, from.Target)
	}
	return s.frozenPrior(ctx)
}

func (s *Stepper) simulatedPrior(ctx context.Context, target string) (*search.Prior, error) {
	// The prior's target may have been bound since this one was.
	sw, err := s.sweep.Current(ctx)
	if err != nil {
		return nil, err
	}
	binding, err := sw.Binding(target)
	if err != nil {
		return nil, err
	}
	if b := s.simulator.Backend; b != nil && b.Describe().Fingerprint != binding.Fingerprint {
		s.simulator.Err = errors.New("this worker has another simulator or compiler than the one that the prior is bound to")
	}
	points, err := sw.Spec.PointsOf(target, binding.Collapsed)
	if err != nil {
		return nil, err
	}
	rows, err := rowsAt(ctx, sw, target, points)
	if err != nil {
		return nil, err
	}
	if len(rows) < len(points) {
		return nil, fmt.Errorf("%w: %s has %d of its %d rows", ErrPriorUnfinished, target, len(rows), len(points))
	}
	p := &search.Prior{From: target, Ignored: binding.Collapsed}
	for _, point := range points {
		p.Predictions = append(p.Predictions, prior.Simulated(point, rows[point], sw.Spec.Objectives))
	}
	return p, nil
}

func (s *Stepper) frozenPrior(ctx context.Context) (*search.Prior, error) {
	spec, err := s.sweep.Frozen(ctx)
	if err != nil {
		return nil, err
	}
	predictions, err := prior.Decode(spec.Files[prior.File])
	return &search.Prior{From: spec.Search.Prior.String(), Predictions: predictions}, err
}
