package stepper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/internal/search/prior"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// maxWait is how long a step waits for a prior that the sweep did not ask for. A budget in time allows it a quarter.
	maxWait = time.Minute
	// maxParallel bounds the points that wait for a core.
	maxParallel = 64
)

var errTooSlow = errors.New("it held up a step for too long")

// consult simulates what the search wants for a step, and records that in the step. It returns how long a default prior
// took. A simulator's failure only ends the simulating, so the error is one that another try may not have.
func (s *Stepper) consult(ctx context.Context, history []search.Result, step *store.Step) (waited time.Duration, err error) {
	if s.simulator.Name == "" || step.Status.SimulationEnded != "" {
		return 0, nil
	}
	limited, limits, began := ctx, s.sweep.Spec.Search, time.Now()
	if limits.Prior == nil {
		wait := maxWait
		if limits.Time > 0 {
			wait = min(wait, limits.Time/4)
		}
		var cancel func()
		limited, cancel = context.WithTimeoutCause(ctx, wait, errTooSlow)
		defer cancel()
	}
	step.Simulated, err = s.search.Consult(history, step.Status.Spent, func(points []uint64) ([]prior.Prediction, error) {
		return s.predict(limited, points)
	})
	if ctx.Err() != nil || errors.Is(err, job.ErrDraining) {
		return 0, errors.Join(ctx.Err(), err)
	}
	step.Status.Simulated += len(step.Simulated)
	if err != nil {
		step.Status.SimulationEnded = err.Error()
	}
	if limits.Prior != nil {
		return 0, nil
	}
	return time.Since(began), nil
}

// predict returns the predictions that it has made, even with an error.
func (s *Stepper) predict(ctx context.Context, points []uint64) ([]prior.Prediction, error) {
	if s.simulator.Err != nil {
		return nil, s.simulator.Err
	}
	space, err := s.sweep.Space(s.target)
	if err != nil {
		return nil, err
	}
	space = space.Collapse(s.simulator.Backend.Describe().Collapsed)
	rows := make([]*sweep.Row, len(points))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallel)
	for i, point := range points {
		group.Go(func() (err error) {
			rows[i], err = s.simulate(ctx, space.Config(point))
			return err
		})
	}
	err = group.Wait()
	var predictions []prior.Prediction
	for i, row := range rows {
		if row != nil {
			predictions = append(predictions, prior.Simulated(points[i], row, s.sweep.Spec.Objectives))
		}
	}
	return predictions, err
}

func (s *Stepper) simulate(ctx context.Context, config sweep.Config) (*sweep.Row, error) {
	row, simulator := &sweep.Row{Config: config}, s.simulator.Backend
	release, err := s.worker.Slots.Take(ctx, simulator.Describe())
	if err == nil {
		defer release()
		row.Outcome, err = simulator.Evaluate(ctx, config)
	}
	if s.worker.Slots.Draining() { // a service manager may have ended the compiler
		return nil, job.ErrDraining
	}
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return row, nil
}

// noteSimulations adds a sentence on what was simulated.
func (s *Stepper) noteSimulations(status *store.SearchStatus) {
	var note []string
	if status.Simulated > 0 {
		note = append(note, fmt.Sprintf("The search simulated %d points on %s as it went.", status.Simulated, s.simulator.Name))
	}
	if status.SimulationEnded != "" {
		note = append(note, fmt.Sprintf("The search gave up simulating on %s: %s.", s.simulator.Name, status.SimulationEnded))
	}
	if note != nil && s.sweep.Spec.Search.Prior == nil {
		note = append(note, "To simulate nothing, write `prior: none` in `search`.")
	}
	if note != nil {
		status.Notes = append(status.Notes, strings.Join(note, " "))
	}
}
