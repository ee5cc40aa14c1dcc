package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/warpsweep/warpsweep/internal/cluster/payload"
)

const (
	// stallSeconds is longer than a heartbeat timeout and the longest wait before a retry together.
	stallSeconds = 90
	// repeatGap is the least time between two warnings of the same fault.
	repeatGap = time.Minute
)

var errStalled = errors.New("the Temporal server has stopped handing out work")

// A monitor intercepts every activity, to count it and to report its errors, which Temporal would retry unseen.
type monitor struct {
	interceptor.WorkerInterceptorBase
	warn         func(error)
	metrics      *metrics      // optional
	fleet        *atomic.Int64 // the host's, which each batch updates
	begun, ended atomic.Int64

	mu          sync.Mutex
	latest      string
	latestShown time.Time
}

func (w *monitor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &monitoredActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, w}
}

type monitoredActivity struct {
	interceptor.ActivityInboundInterceptorBase
	monitor *monitor
}

func (a *monitoredActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	w, outcome := a.monitor, "ok"
	w.begun.Add(1)
	defer w.ended.Add(1)
	for _, arg := range in.Args {
		if batch, isBatch := arg.(payload.Batch); isBatch && batch.Workers > 0 {
			w.fleet.Store(int64(batch.Workers))
		}
	}
	if m := w.metrics; m != nil {
		name, began := activity.GetInfo(ctx).ActivityType.Name, time.Now()
		m.running.WithLabelValues(name).Inc()
		defer func() {
			m.running.WithLabelValues(name).Dec()
			m.duration.WithLabelValues(name, outcome).Observe(time.Since(began).Seconds())
		}()
	}
	result, err := a.Next.ExecuteActivity(ctx, in)
	marked, ok := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		outcome = "stopped"
	case ok && marked.NonRetryable():
		outcome = "fault" // the run's ending reports it
	case ok:
		outcome = "fault"
		w.warnOnce(errors.New(marked.Message()))
	default:
		outcome = "fault"
		w.warnOnce(err)
	}
	return result, err
}

func (w *monitor) idle() bool { return w.ended.Load() == w.begun.Load() }

func (w *monitor) warnOnce(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if text := errorKey(err); text != w.latest || time.Since(w.latestShown) >= repeatGap {
		w.latest, w.latestShown = text, time.Now()
		w.warn(err)
	}
}

// warnOfStalls warns whenever no activity has run for a long time, as when
// the server cannot write its database. It counts ticks rather than time, so
// that suspending the process is not taken for a stall.
func (w *monitor) warnOfStalls(ctx context.Context) {
	var endedBefore int64
	for idle := 1; sleep(ctx, time.Second); idle++ {
		if w.begun.Load() != endedBefore {
			idle = 0
		}
		endedBefore = w.ended.Load()
		if idle == stallSeconds {
			w.warn(errStalled)
			idle = 0
		}
	}
}
