package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/activities"
	"github.com/warpsweep/warpsweep/internal/backend/recheck"
	"github.com/warpsweep/warpsweep/internal/cluster"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/report/progress"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/workflows"
)

const (
	// storeGrace is how long stopping waits for batches to store what they have.
	storeGrace = 5 * time.Second
	// replyGrace is how long it then waits for their results to reach the server.
	replyGrace = time.Second
)

// runWorkers holds the Temporal workers for one run: one for its workflows, and one for each target that the host can evaluate.
type runWorkers struct {
	*host
	sweep    *store.Sweep
	run      store.Run
	ref      payload.Ref
	log      *slog.Logger
	monitor  *monitor
	targets  []targetState // by target
	backends *backends
	// progress is as for [job.Counter].
	progress func(target string, evaluated, reused int)
	// fail is called for a queue that can no longer be polled.
	fail func(error)

	// On stopping, scheduling is cancelled at once, and evaluating only after a grace period.
	scheduling, evaluating         context.Context
	stopScheduling, stopEvaluating func()
	queues                         []worker.Worker // the host's mutex guards it
	rechecks                       sync.WaitGroup
}

// A targetState is the state of one target of a run. The host's mutex guards its offer and rate.
type targetState struct {
	offer     store.Offer
	evaluated atomic.Int64
	rate      progress.Rate
}

func (h *host) newRunWorkers(sw *store.Sweep, run store.Run, newOpener func() opener, progress func(string, int, int), fail func(error)) *runWorkers {
	w := &runWorkers{
		host: h, sweep: sw, run: run, ref: cluster.RefOf(sw, run), log: h.log.With("sweep", sw.Spec.Name, "id", sw.ID),
		targets: make([]targetState, len(sw.Targets)), progress: progress, fail: fail,
		backends: &backends{newOpener: newOpener}, monitor: &monitor{warn: h.warn, metrics: h.metrics, fleet: &h.fleet},
	}
	w.scheduling, w.stopScheduling = context.WithCancel(context.Background())
	w.evaluating, w.stopEvaluating = context.WithCancel(context.Background())
	h.update(func() { h.runs[w] = true })
	return w
}

func (w *runWorkers) options(ctx context.Context) worker.Options {
	return worker.Options{
		BackgroundActivityContext:    ctx,
		Interceptors:                 []interceptor.WorkerInterceptor{w.monitor},
		OnFatalError:                 w.fail,
		WorkerStopTimeout:            w.drainTime + storeGrace,
		MaxHeartbeatThrottleInterval: time.Second,
		// The default is to retry unseen until a fixed build takes over. A failure shows, and resume restarts it.
		WorkflowPanicPolicy: worker.FailWorkflow,
		// Every core is busy evaluating, so a slow workflow task is no sign of a deadlock.
		DeadlockDetectionTimeout: time.Minute,
	}
}

// schedule serves the run's workflows, and the activities that need no back end.
func (w *runWorkers) schedule() error {
	options := w.options(w.scheduling)
	options.MaxConcurrentActivityTaskPollers = 1
	queue := worker.New(w.client.Client, w.ref.Queue(), options)
	workflows.Register(queue)
	activities.Register(queue, w.queueOf(w.sweep))
	return w.start(queue)
}

func (w *runWorkers) queueOf(sw *store.Sweep) job.Queue {
	return job.Queue{Sweep: sw, SlotCount: w.slotCount, Hung: w.hung.Load}
}

// add serves a target as it is here, unless it is bound to another fingerprint. It binds a target that is not yet bound.
func (w *runWorkers) add(ctx context.Context, position int, here targetinfo.Description) error {
	sw, err := w.sweep.Current(ctx)
	if err == nil && !sw.Targets[position].Bound() {
		sw, err = sw.Bind(ctx, position, here)
	}
	if err != nil {
		return err
	}
	bound := sw.Targets[position]
	if bound.Fingerprint != here.Fingerprint {
		w.refuse(position, here, fmt.Sprintf("the sweep is bound to %s with fingerprint %.12s, and this worker has %s with %.12s: "+
			"another simulator, compiler, driver or device", bound.Device, bound.Fingerprint, here.Device, here.Fingerprint))
		w.rechecks.Go(func() { w.watchBinding(w.scheduling, sw, position) })
		return nil
	}
	if recheck.Applies(sw.Spec, bound.Target) {
		w.rechecks.Go(func() { w.serveOnceRechecked(position, here) })
		return nil
	}
	return w.serve(sw, position, here)
}

// serve opens the queue of a target that is bound to the back end.
func (w *runWorkers) serve(sw *store.Sweep, position int, here targetinfo.Description) (err error) {
	slots, options := w.slots.Count(here), w.options(w.evaluating)
	options.DisableWorkflowWorker = true
	if w.run.Private {
		// A batch that waits here hides Temporal's latency, and there is no other worker that could take it.
		options.MaxConcurrentActivityExecutionSize = 2 * slots
	} else {
		gate := w.slots.Gate(here)
		context.AfterFunc(w.scheduling, gate.Leave)
		defer func() {
			if err != nil {
				gate.Leave()
			}
		}()
		options.MaxConcurrentActivityTaskPollers = gate.Pollers()
		// The SDK wants a supplier for every kind of task, though this queue has only activities.
		options.Tuner, err = worker.NewCompositeTuner(worker.CompositeTunerOptions{
			ActivitySlotSupplier: gate, WorkflowSlotSupplier: gate, LocalActivitySlotSupplier: gate, NexusSlotSupplier: gate,
		})
		if err != nil {
			return err
		}
	}
	queue := worker.New(w.client.Client, w.ref.TargetQueue(position, here.Fingerprint), options)
	activities.RegisterTarget(queue, w.queueOf(sw), w.lender(sw, position))
	if err := w.start(queue); err != nil {
		return err
	}
	w.update(func() { w.targets[position].offer = store.Offer{Description: here, Slots: slots} })
	w.log.Info("serving a target", "target", sw.Targets[position].Target, "device", here.Device, "slots", slots)
	return nil
}

// lender opens the target's back end again if it has been closed. If the device
// has gone or changed meanwhile, the run is served afresh, which refuses the target.
func (w *runWorkers) lender(sw *store.Sweep, position int) activities.Lender {
	progress := func(evaluated, reused int) {
		w.targets[position].evaluated.Add(int64(evaluated))
		w.progress(sw.Targets[position].Target, evaluated, reused)
	}
	return func(ctx context.Context, use func(*activities.Target) error) error {
		opened, release := w.backends.hold()
		defer release()
		target, err := opened.targets.Get(ctx, position, func() (*activities.Target, error) {
			evaluator, err := opened.backend(ctx, position)
			if err != nil {
				return nil, err
			}
			return activities.NewTarget(w.queueOf(sw), &job.Target{
				Position: position, Backend: evaluator, Simulator: w.simulatorOf(opened, position), Worker: w.id, Slots: w.slots, Progress: progress,
			})
		})
		if err == nil {
			// A worker whose pages have left must stop taking batches that another could do.
			if err = use(target); w.run.Private || !errors.Is(err, gpu.ErrAbsent) {
				return err
			}
		}
		if ctx.Err() == nil && !errors.As(err, new(storeFault)) {
			w.fail(err)
		}
		return err
	}
}

// refuse tells the log, and anyone who asks for the sweep's status, why a target is not served here.
func (w *runWorkers) refuse(position int, here targetinfo.Description, reason string) {
	w.update(func() {
		offer := &w.targets[position].offer
		if offer.Refusal != reason {
			w.log.Warn("not serving a target", "target", w.sweep.Targets[position].Target, "reason", reason)
		}
		*offer = store.Offer{Description: here, Refusal: reason}
	})
}

func (w *runWorkers) offerFor(position int) store.Offer {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.targets[position].offer
}

func (w *runWorkers) start(queue worker.Worker) error {
	if err := queue.Start(); err != nil {
		return fmt.Errorf("polling Temporal at %s: %w", w.client.Endpoint, err)
	}
	w.update(func() { w.queues = append(w.queues, queue) })
	return nil
}

// slotCount counts a worker that has not yet looked at the target as if it served
// it. Too wide a window costs little, and too narrow a one leaves workers idle.
func (w *runWorkers) slotCount(ctx context.Context, position int) (slots, workers int) {
	if w.run.Private {
		return w.offerFor(position).Slots, 1
	}
	heartbeats, err := w.store.Workers(ctx)
	if err != nil {
		return 0, 0
	}
	for _, heartbeat := range heartbeats {
		if offer, made := heartbeat.Offer(w.run.Token, position); made {
			slots += offer.Slots
		} else {
			slots += heartbeat.Cores
		}
	}
	return slots, len(heartbeats)
}

// close stops polling, gives the points in progress a grace period, and waits for their rows to be stored.
func (w *runWorkers) close(grace time.Duration) {
	w.stopScheduling()
	w.rechecks.Wait()
	defer w.backends.close()
	defer w.stopEvaluating()
	defer time.AfterFunc(grace, w.stopEvaluating).Stop()
	defer w.update(func() { delete(w.runs, w) })
	polling, stopped := context.WithCancel(context.Background())
	go func() {
		defer stopped()
		var stopping sync.WaitGroup
		for _, queue := range w.queues {
			stopping.Go(queue.Stop)
		}
		stopping.Wait()
	}()
	// Stop also waits for any poll that the server fails to end, which is not worth the wait.
	for wasIdle := w.monitor.idle(); sleep(polling, replyGrace); {
		isIdle := w.monitor.idle()
		if wasIdle && isIdle {
			return
		}
		wasIdle = isIdle
	}
}
