package worker

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
)

// activityDouble takes a given time to give a given error.
type activityDouble struct {
	interceptor.ActivityInboundInterceptorBase
	takes time.Duration
	err   error
}

func (a *activityDouble) ExecuteActivity(context.Context, *interceptor.ExecuteActivityInput) (any, error) {
	time.Sleep(a.takes)
	return nil, a.err
}

func (w *monitor) run(ctx context.Context, a *activityDouble) {
	_, _ = w.InterceptActivity(ctx, a).ExecuteActivity(ctx, &interceptor.ExecuteActivityInput{})
}

func TestAStallIsWarnedOfOnlyWhenNoActivityHasRunForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		warnings := make(chan error, 10)
		w := &monitor{warn: func(err error) { warnings <- err }}
		go w.warnOfStalls(t.Context())
		w.run(t.Context(), &activityDouble{takes: time.Hour})
		for range 5 {
			time.Sleep(time.Minute + time.Millisecond)
			w.run(t.Context(), &activityDouble{})
		}
		if len(warnings) > 0 {
			t.Fatal("a slow run was taken for a stalled one")
		}
		time.Sleep(2 * time.Minute)
		if len(warnings) != 1 || !errors.Is(<-warnings, errStalled) {
			t.Error("a stalled run was left to hang in silence")
		}
	})
}

func TestOnlyFaultsThatWillBeRetriedAreWarnedOfAndOnlyOnce(t *testing.T) {
	var warnings []error
	w := &monitor{warn: func(err error) { warnings = append(warnings, err) }}
	full := errors.New("the disk is full")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	w.run(t.Context(), &activityDouble{})
	w.run(t.Context(), &activityDouble{err: full})
	w.run(t.Context(), &activityDouble{err: full})
	w.run(t.Context(), &activityDouble{err: temporal.NewNonRetryableApplicationError("the wrong store", "", nil)})
	w.run(stopped, &activityDouble{err: context.Canceled})
	if len(warnings) != 1 || !errors.Is(warnings[0], full) {
		t.Errorf("warnings: %v", warnings)
	}
}
