// Package runner decides where and how a sweep runs. It is all of `run`, `resume`,
// `pause` and `cancel` but their flags and their output.
//
// A sweep runs in one of two ways:
//
//   - A shared run is left to the workers of a server: the one that the user named, the
//     `warpsweep serve` that has the store, or the cluster that the sweep is already running on.
//     The runner attaches to the open workflow or starts another, and follows it.
//   - A private run happens if there is no such server. The runner takes the store's lock,
//     starts an embedded server, and evaluates the points in this process.
//
// A detached shared run is simply not followed. A detached private run is handed to a new process.
package runner

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Runner runs or resumes a sweep.
//
// Cancelling the context of its methods stops the run, but not the steps that lead up to
// it, so that an early Ctrl-C always leaves a sweep to resume and no unrecorded workflow.
type Runner struct {
	// Server is zero unless the user has named one, or `warpsweep serve` has the store.
	Server  cluster.Endpoint
	Request cluster.Request
	// Detach returns as soon as the sweep is running.
	Detach bool
	// Rebind evaluates from the start each unfinished target whose fingerprint has changed.
	Rebind bool

	Console Console
	// Work evaluates a private run.
	Work func(context.Context, job.Job) (store.Ending, error)
	// Background returns the command that resumes the sweep as a private run, for Detach.
	Background func(*store.Sweep) (*exec.Cmd, error)
}

// A Console shows the user what a runner is doing.
type Console interface {
	// Notef prints a line of progress.
	Notef(format string, args ...any)
	StartMeter(sw *store.Sweep, done, total int) Meter
	// Status returns a running sweep's counts, and a sentence on each thing that blocks it.
	Status(ctx context.Context, sw *store.Sweep, c *cluster.Client) (store.Tally, []string, error)
	// RebindCommand returns the command line that repeats this resume with Rebind.
	RebindCommand(ctx context.Context, sw *store.Sweep) string
}

// A Meter is a progress bar.
type Meter interface {
	Add(evaluated, reused int)
	Println(line string)
	// Recount makes the meter poll for its total.
	Recount(total func() (int, error))
	// Finish fills the bar, and Close ends it.
	Finish()
	Close()
}

// A Result is the state in which a runner leaves a sweep. That is running if it was detached or no longer followed.
type Result struct {
	Sweep *store.Sweep
	store.Ending
	// Progress is zero after a fault, when the store may be unreadable.
	Progress store.Progress
	// Evaluated counts the points that were evaluated during this call.
	Evaluated int
}

// Run stores a sweep, or finds the same one in the store, and evaluates the points that it lacks.
// With fresh, it reuses no other sweep's rows.
func (r *Runner) Run(ctx context.Context, s *store.Store, targets *Targets, fresh bool) (_ Result, err error) {
	setup := context.WithoutCancel(ctx)
	if !r.Server.IsZero() {
		sw, err := r.freeze(setup, s, targets, fresh)
		if err != nil {
			return Result{}, err
		}
		return r.runShared(ctx, r.Server, sw)
	}

	lock, err := s.Lock(setup)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	share := r.hold(s)
	sw, err := r.freeze(setup, s, targets, fresh)
	if err != nil {
		return Result{}, err
	}
	if server := clusterOf(setup, sw); !server.IsZero() {
		share()
		if err := lock.Release(); err != nil {
			return Result{}, err
		}
		return r.runShared(ctx, server, sw)
	}
	return r.runPrivate(ctx, lock, sw, targets)
}

// hold spares a bucket most of a private run's requests. It outlasts the run, for the sake of its summary.
func (r *Runner) hold(s *store.Store) (release func()) {
	if r.Detach {
		return func() {} // this process will watch another's writes
	}
	return s.Hold()
}

func (r *Runner) freeze(ctx context.Context, s *store.Store, targets *Targets, fresh bool) (*store.Sweep, error) {
	earlier, err := s.Named(ctx, targets.spec.Name)
	if err != nil {
		return nil, err
	}
	sw, err := s.Freeze(ctx, targets.spec, targets.descriptions, fresh)
	if err != nil {
		return nil, err
	}
	why := "its file, flags, sources or devices have changed"
	if fresh {
		why = "--fresh was given"
	}
	if note := sw.NameNote(ctx, earlier); note != "" {
		r.notef(sw, "%s, so %s", why, note)
	}
	return sw, nil
}

// Resume evaluates the points that a stored sweep lacks.
func (r *Runner) Resume(ctx context.Context, sw *store.Sweep) (_ Result, err error) {
	setup := context.WithoutCancel(ctx)
	server := r.Server
	if server.IsZero() {
		server = clusterOf(setup, sw)
	}
	if !server.IsZero() {
		return r.runShared(ctx, server, sw)
	}

	lock, err := sw.Store().Lock(setup)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	r.hold(sw.Store())
	targets := newTargets(sw.Spec)
	defer targets.Close()
	if sw, err = r.reopenTargets(setup, targets, sw); err != nil {
		return Result{}, err
	}
	return r.runPrivate(ctx, lock, sw, targets)
}

// clusterOf returns the external cluster on which the sweep is running, or zero.
func clusterOf(ctx context.Context, sw *store.Sweep) cluster.Endpoint {
	if run, _ := sw.Run(ctx); run.Shared() && !run.Served {
		return cluster.Recorded(run)
	}
	return cluster.Endpoint{}
}

// announce says what there is to do. It returns the progress so far, and how many of those rows the run will keep.
func (r *Runner) announce(ctx context.Context, sw *store.Sweep) (before store.Progress, kept int, err error) {
	if before, err = sw.Progress(context.WithoutCancel(ctx)); err != nil {
		return before, 0, err
	}
	kept = before.Done
	if r.Request.RetryFailed {
		kept = before.ByStatus[sweep.StatusOK]
	}
	r.notef(sw, "sweep %s, with %d of %d points to do", sw.ID, before.Points-kept, before.Points)
	if kept < before.Points {
		for _, path := range before.Damaged {
			r.notef(sw, "ignoring %s, which is damaged", path)
		}
	}
	return before, kept, nil
}

func (r *Runner) notef(sw *store.Sweep, format string, args ...any) {
	r.Console.Notef("%s: %s", sw.Spec.Name, fmt.Sprintf(format, args...))
}

func (r *Runner) startMeter(ctx context.Context, sw *store.Sweep, done, total int) Meter {
	meter := r.Console.StartMeter(sw, done, total)
	if sw.Spec.Search.Adaptive() { // a search can end before its budget
		meter.Recount(func() (int, error) {
			current, err := sw.Current(ctx)
			if err != nil {
				return 0, err
			}
			now, err := current.Progress(ctx)
			return now.Points, err
		})
	}
	return meter
}

// resultOf reads the sweep as a run has left it.
func resultOf(ctx context.Context, sw *store.Sweep, ending store.Ending) (Result, error) {
	if ending.Fault {
		return Result{Sweep: sw, Ending: ending}, nil
	}
	ctx = context.WithoutCancel(ctx)
	sw, err := sw.Current(ctx)
	if err != nil {
		return Result{}, err
	}
	progress, err := sw.Progress(ctx)
	return Result{Sweep: sw, Ending: ending, Progress: progress}, err
}
