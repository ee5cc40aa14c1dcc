package worker

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
)

// deadlineGrace is how long past its deadline a run waits for a server that has stalled.
const deadlineGrace = 30 * time.Second

var errDeadline = errors.New("the time is up")

// Run evaluates what the sweep lacks, with a slot for each core, and says how the
// run ended. If ctx ends first, Run stores the points in progress and returns ctx's
// cause. The caller must hold the store's lock.
//
// It is the private run of `warpsweep run`. Other programs call [Serve].
func Run(ctx context.Context, job job.Job) (ending store.Ending, err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	sw := job.Sweep
	h := newHost(ctx, sw.Store(), 0, slog.New(slog.DiscardHandler), job.Warn)
	if h.client, err = job.Endpoint.Dial(ctx, h.id); err != nil {
		return ending, err
	}
	defer h.client.Close()
	h.client.EndPrivateWorkflows(ctx, sw.Store())
	job.Request.Only = slices.AppendSeq([]int{}, maps.Keys(job.Backends))
	run, err := h.client.Start(ctx, sw, job.Request)
	if err != nil {
		return ending, err
	}
	ending, err = h.servePrivate(ctx, job, run)
	if err == nil {
		return ending, nil
	}

	cleanup := context.WithoutCancel(ctx)
	// The ending is recorded first, or a `status` that saw the termination would report it as a fault.
	defer h.client.EndPrivateWorkflows(cleanup, sw.Store())
	if errors.Is(err, errDeadline) {
		return cluster.ForceEnding(cleanup, sw, run, cluster.EndingOf(payload.OutOfTime))
	}
	// A run with no ending counts as a crash, which only makes the next one more careful.
	_, _ = sw.EndRun(cleanup, run.Token, store.Ending{State: store.StateStopped, Reason: err.Error(), Fault: ctx.Err() == nil})
	return ending, err
}

// givenBackends are the caller's, who also closes them.
type givenBackends struct{ job *job.Job }

func (b givenBackends) open(_ context.Context, position int) (backend.Backend, error) {
	return b.job.Backends[position], nil
}

func (b givenBackends) registry() *registry.Set { return b.job.Set }

func (givenBackends) close() {}

func (h *host) servePrivate(ctx context.Context, job job.Job, run store.Run) (store.Ending, error) {
	h.allowCommands = true // the caller has opened the targets
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if !run.Deadline.IsZero() {
		defer time.AfterFunc(time.Until(run.Deadline)+deadlineGrace, func() { abort(errDeadline) }).Stop()
	}
	progress := func(_ string, evaluated, reused int) { job.Progress(evaluated, reused) }
	w := h.newRunWorkers(job.Sweep, run, func() opener { return givenBackends{&job} }, progress, abort)
	defer w.close(0)
	for position, evaluator := range job.Backends {
		if err := w.add(ctx, position, evaluator.Describe()); err != nil {
			return store.Ending{}, err
		}
		if refusal := w.offerFor(position).Refusal; refusal != "" {
			return store.Ending{}, errors.New(refusal) // there is no other worker to wait for
		}
	}
	defer h.startHeartbeat(ctx)()
	if err := w.schedule(); err != nil {
		return store.Ending{}, err
	}
	go w.monitor.warnOfStalls(ctx)
	return h.client.Await(ctx, job.Sweep, run)
}
