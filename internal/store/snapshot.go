package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// errChanged marks a snapshot that counts on a batch that can no longer be read.
var errChanged = errors.New("it was damaged or removed after it was last checked, and now counts as absent; try again")

// A Snapshot says which rows a sweep had at one moment, in 28 bytes a row, and
// reads their values on demand. It is safe for concurrent use.
//
// Rows have positions from 0, in the order of the results file: by target, and
// then as in a nested loop over the axes.
type Snapshot struct {
	// Progress describes just these rows.
	Progress Progress

	sweep   *Sweep
	targets []*mergedRows
	ends    []int             // the position after each target's last row
	filled  []map[string]bool // the columns that each target has values in
	metrics []column.Column
}

// Snapshot lists the sweep's batches, and reads those that are new to this machine.
func (sw *Sweep) Snapshot(ctx context.Context) (*Snapshot, error) {
	ctx = sw.listedOnce(ctx)
	// Asked first, so that a run that ends meanwhile is not taken for a stopped one.
	state := sw.RunState(ctx)

	s := &Snapshot{sweep: sw, Progress: Progress{State: state, Tally: Tally{ByStatus: map[sweep.Status]int{}}}}
	var names []string
	for position, binding := range sw.Targets {
		stored, err := sw.mergeBatches(ctx, position)
		if err != nil {
			return nil, err
		}
		plan, search, err := sw.plan(ctx, position)
		if err != nil {
			return nil, err
		}
		stored.keepOnly(plan)
		s.Progress.add(binding.Target, Tally{Points: sw.expected(plan, search), Search: search}, s.add(stored))
		s.Progress.Damaged = append(s.Progress.Damaged, stored.damaged...)
		for _, b := range stored.batches {
			names = append(names, b.file.Name)
		}
	}
	for i, failure := range s.Progress.Failures {
		s.Progress.Failures[i].Reason = sw.mask(failure.Reason)
	}
	s.Progress.batches = digest([]byte(strings.Join(names, "\n")))

	if s.Progress.Done == s.Progress.Points {
		s.Progress.State = StateFinished
	}
	return s, nil
}

// WithSnapshot calls use with a snapshot, and again with a new one whenever
// reading finds that a batch has been damaged since it was last checked.
func (sw *Sweep) WithSnapshot(ctx context.Context, use func(*Snapshot) error) error {
	for {
		s, err := sw.Snapshot(ctx)
		if err != nil {
			return err
		}
		if err := use(s); !errors.Is(err, errChanged) {
			return err
		}
	}
}

// add appends a target's rows, and returns their classes.
func (s *Snapshot) add(stored *mergedRows) []classCount {
	classes, filled := stored.count(), map[string]bool{}
	for _, c := range classes {
		for i, name := range c.batch.Columns {
			if c.Filled[i] == '1' {
				filled[name] = true
			}
		}
		for _, metric := range c.batch.Metrics {
			if c.Filled[slices.Index(c.batch.Columns, metric.Name)] == '1' && !slices.Contains(s.metrics, metric) {
				s.metrics = append(s.metrics, metric)
			}
		}
	}
	s.targets, s.filled, s.ends = append(s.targets, stored), append(s.filled, filled), append(s.ends, s.Len()+len(stored.rows))
	return classes
}

// Sweep returns the sweep whose rows these are.
func (s *Snapshot) Sweep() *Sweep { return s.sweep }

// Len returns the number of rows.
func (s *Snapshot) Len() int {
	if len(s.ends) == 0 {
		return 0
	}
	return s.ends[len(s.ends)-1]
}

// Span returns the positions of the rows of the sweep's nth target: from the first to after the last.
func (s *Snapshot) Span(target int) (from, to int) {
	return s.ends[target] - len(s.targets[target].rows), s.ends[target]
}

// Positions lists those of [Snapshot.Span]. It is never nil, which would stand for every target's.
func (s *Snapshot) Positions(target int) []int {
	from, to := s.Span(target)
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}

// metricColumns returns those of [Snapshot.Columns] that are metrics.
func (s *Snapshot) metricColumns() []column.Column { return column.Merge(nil, s.Columns()) }

// Columns returns the sweep's columns, and then the metrics that its points have reported.
func (s *Snapshot) Columns() []column.Column { return column.Merge(s.sweep.Columns(), s.metrics) }

// Filled returns the columns in which some row of the sweep's nth target has a value.
func (s *Snapshot) Filled(target int) []column.Column {
	return slices.DeleteFunc(s.Columns(), func(c column.Column) bool { return !s.filled[target][c.Name] })
}

// Layout returns the shape of the results file, which exports share.
func (s *Snapshot) Layout() (arrowfile.Layout, error) {
	layout, err := s.sweep.Layout()
	layout.Columns = s.Columns()
	return layout, err
}
