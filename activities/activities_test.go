package activities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/cluster/payload"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// backendDouble stands in for a device, which cannot be made to fail on demand.
type backendDouble struct {
	fingerprint string
	evaluate    func(x int64) (sweep.Outcome, error) // ok if nil
	calls       atomic.Int64
}

func (b *backendDouble) Describe() targetinfo.Description {
	return targetinfo.Description{Device: "double", Fingerprint: b.fingerprint}
}

func (b *backendDouble) PointID(config sweep.Config) string { return b.fingerprint + config.String() }

func (b *backendDouble) Evaluate(_ context.Context, config sweep.Config) (sweep.Outcome, error) {
	b.calls.Add(1)
	if b.evaluate == nil {
		return ok, nil
	}
	return b.evaluate(config[0].Value.(int64))
}

var ok = sweep.Outcome{Status: sweep.StatusOK}

// A fixture is the activities of one sweep over x, in a real store.
type fixture struct {
	*evaluator
	storeActivities   storeActivities
	queue             job.Queue
	t                 *testing.T
	device            *backendDouble
	drain             func()
	evaluated, reused atomic.Int64
}

func newStore(t *testing.T) *store.Store {
	s, err := store.Create(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newFixture(t *testing.T, s *store.Store, points int64) *fixture {
	axis := sweep.Axis{Name: "x"}
	for x := range points {
		axis.Values = append(axis.Values, x)
	}
	spec := &sweep.Spec{Name: "test", Targets: []string{"double"}, Axes: []sweep.Axis{axis}, Search: sweep.Search{Strategy: sweep.StrategyGrid}}
	device := &backendDouble{fingerprint: "first"}
	sw, err := s.Freeze(t.Context(), spec, []targetinfo.Description{device.Describe()}, false)
	if err != nil {
		t.Fatal(err)
	}
	open, drain := context.WithCancel(t.Context())
	f := &fixture{t: t, device: device, drain: drain}
	f.queue = job.Queue{Sweep: sw, SlotCount: func(context.Context, int) (int, int) { return 7, 1 }, Hung: func() bool { return false }}
	target := &job.Target{
		Backend: device, Worker: "this", Slots: job.NewSlotPool(open, 2),
		Progress: func(evaluated, reused int) {
			f.evaluated.Add(int64(evaluated))
			f.reused.Add(int64(reused))
		},
	}
	f.evaluator, f.storeActivities = newEvaluator(f.queue, target), storeActivities{f.queue}
	return f
}

// planned returns all that is left to do as one batch.
func (f *fixture) planned(retryFailed bool) payload.Batch {
	f.t.Helper()
	planned, err := f.storeActivities.plan(f.t.Context(), payload.Plan{RetryFailed: retryFailed})
	if err != nil {
		f.t.Fatal(err)
	}
	return payload.Batch{List: planned.List, Range: payload.Range{To: planned.List.Points}, Limit: time.Hour}
}

func (f *fixture) wantStored(ctx context.Context, batch payload.Batch, points int) {
	f.t.Helper()
	if stored, err := f.evaluate(ctx, batch); err != nil || stored.Points != points {
		f.t.Fatalf("stored %d points, want %d; error: %v", stored.Points, points, err)
	}
}

func (f *fixture) rows() []sweep.Row {
	f.t.Helper()
	rows, _, err := f.Sweep.Rows(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return rows
}

func TestFinishReportsGapsUntilEveryPointHasARow(t *testing.T) {
	f := newFixture(t, newStore(t), 10)
	batch := f.planned(false)
	batch.From = 3
	f.wantStored(t.Context(), batch, 7)
	if coverage, err := f.storeActivities.finish(t.Context(), nil); err != nil || len(coverage.Gaps) != 1 {
		t.Fatalf("got %+v, %v; want a gap", coverage, err)
	}
	f.wantStored(t.Context(), f.planned(false), 3)
	if coverage, err := f.storeActivities.finish(t.Context(), nil); err != nil || len(coverage.Gaps) != 0 {
		t.Fatalf("got %+v, %v; want no gap", coverage, err)
	}
	if _, err := os.Stat(f.Sweep.ResultsPath()); err != nil {
		t.Error(err)
	}
}

func TestABatchKeepsWhatItHasWhenItEndsEarly(t *testing.T) {
	t.Run("out of time", func(t *testing.T) {
		f := newFixture(t, newStore(t), 10)
		batch := f.planned(false)
		batch.Limit = 0
		f.wantStored(t.Context(), batch, 1)
	})
	t.Run("draining", func(t *testing.T) {
		f := newFixture(t, newStore(t), 10)
		f.device.evaluate = func(int64) (sweep.Outcome, error) {
			f.drain()
			return ok, nil
		}
		f.wantStored(t.Context(), f.planned(false), 1)
		f.wantStored(t.Context(), f.planned(false), 0)
	})
	t.Run("stopped", func(t *testing.T) {
		f := newFixture(t, newStore(t), 10)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		f.device.evaluate = func(int64) (sweep.Outcome, error) {
			if f.device.calls.Load() == 4 {
				stop()
			}
			return ok, nil
		}
		f.wantStored(ctx, f.planned(false), 4)
		if rows := f.rows(); len(rows) != 4 {
			t.Errorf("%d rows", len(rows))
		}
	})
}

func TestAFailingBackEndIsAnErrorToRetryAndNeverARow(t *testing.T) {
	f := newFixture(t, newStore(t), 10)
	lost := errors.New("the device is lost")
	f.device.evaluate = func(int64) (sweep.Outcome, error) {
		if f.device.calls.Load() > 3 {
			return sweep.Outcome{}, lost
		}
		return ok, nil
	}
	f.wantStored(t.Context(), f.planned(false), 3)
	if _, err := f.evaluate(t.Context(), f.planned(false)); !errors.Is(err, lost) || isPermanent(err) {
		t.Errorf("got %v", err)
	}
	if rows := f.rows(); len(rows) != 3 {
		t.Errorf("%d rows", len(rows))
	}
}

func TestAPanicFailsOnlyItsPoint(t *testing.T) {
	f := newFixture(t, newStore(t), 3)
	f.device.evaluate = func(x int64) (sweep.Outcome, error) {
		if x == 1 {
			panic("out of range")
		}
		return ok, nil
	}
	f.wantStored(t.Context(), f.planned(false), 3)
	rows := f.rows()
	if rows[1].Status != sweep.StatusRuntimeError || !strings.Contains(rows[1].Reason, "out of range") || rows[2].Status != sweep.StatusOK {
		t.Errorf("rows: %+v", rows)
	}
}

func failBelow(limit int64, status sweep.Status) func(int64) (sweep.Outcome, error) {
	return func(x int64) (sweep.Outcome, error) {
		if x < limit {
			return sweep.Outcome{Status: status, Reason: "too small"}, nil
		}
		return ok, nil
	}
}

func TestAWiderSweepReusesAllButTransientFailures(t *testing.T) {
	s := newStore(t)
	narrow := newFixture(t, s, 6)
	narrow.device.evaluate = failBelow(2, sweep.StatusTimeout)
	narrow.wantStored(t.Context(), narrow.planned(false), 6)

	wide := newFixture(t, s, 9)
	wide.wantStored(t.Context(), wide.planned(false), 9)
	if wide.device.calls.Load() != 5 || wide.evaluated.Load() != 5 || wide.reused.Load() != 4 {
		t.Errorf("%d calls; heard of %d evaluated and %d reused", wide.device.calls.Load(), wide.evaluated.Load(), wide.reused.Load())
	}
	for x, row := range wide.rows() {
		if (row.ReusedFrom == narrow.Sweep.ID) != (2 <= x && x < 6) {
			t.Errorf("x=%d is reused from %q", x, row.ReusedFrom)
		}
	}
}

func TestARetryEvaluatesOnlyFailedPointsAndReplacesTheirRows(t *testing.T) {
	s := newStore(t)
	for _, points := range []int64{5, 6} { // the first leaves failures that could be copied
		f := newFixture(t, s, points)
		f.device.evaluate = failBelow(3, sweep.StatusCompileError)
		f.wantStored(t.Context(), f.planned(false), int(points))
	}
	f := newFixture(t, s, 6)
	for failing := 3; failing > 0; failing-- {
		f.device.evaluate = failBelow(int64(failing-1), sweep.StatusCompileError)
		f.wantStored(t.Context(), f.planned(true), failing)
	}
	if left := f.planned(true).Len(); left != 0 || f.device.calls.Load() != 6 {
		t.Errorf("%d points still fail after %d calls", left, f.device.calls.Load())
	}
}

func TestBatchesShareTheSlots(t *testing.T) {
	f := newFixture(t, newStore(t), 8)
	var inside atomic.Int64
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	f.device.evaluate = func(int64) (sweep.Outcome, error) {
		defer inside.Add(-1)
		if n := inside.Add(1); n == 2 {
			fill()
		} else if n > 2 {
			t.Errorf("%d points at once on 2 slots", n)
		}
		<-full
		time.Sleep(5 * time.Millisecond) // gives a batch without a slot the chance to intrude
		return ok, nil
	}
	whole := f.planned(false)
	var running sync.WaitGroup
	for i := range 8 {
		batch := whole
		batch.Range = payload.Range{From: i, To: i + 1}
		running.Go(func() { _, _ = f.evaluate(t.Context(), batch) })
	}
	running.Wait()
	if rows := f.rows(); len(rows) != 8 {
		t.Errorf("%d rows", len(rows))
	}
}

func TestPointsThatCannotBeStoredAreNotCounted(t *testing.T) {
	f := newFixture(t, newStore(t), 4)
	batch := f.planned(false)
	if err := os.WriteFile(filepath.Join(filepath.Dir(f.Sweep.ResultsPath()), "batches"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := f.evaluate(t.Context(), batch); err == nil || f.device.calls.Load() != 4 || f.evaluated.Load() != 0 {
		t.Errorf("%d calls, %d counted, error %v", f.device.calls.Load(), f.evaluated.Load(), err)
	}
}

func TestDearRowsOutlastAShortOutageOfTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, newStore(t), 1)
		marker := filepath.Join(f.Sweep.Store().Location(), "store.json")
		f.device.evaluate = func(int64) (sweep.Outcome, error) {
			time.Sleep(time.Minute)
			time.AfterFunc(10*time.Second, func() { _ = os.Rename(marker+".away", marker) })
			return ok, os.Rename(marker, marker+".away")
		}
		f.wantStored(t.Context(), f.planned(false), 1)
	})
}

func TestACrashDuringADrainIsLeftForAnotherWorker(t *testing.T) {
	f := newFixture(t, newStore(t), 4)
	f.device.evaluate = func(int64) (sweep.Outcome, error) {
		if f.device.calls.Load() < 3 {
			return ok, nil
		}
		f.drain()
		return sweep.Outcome{Status: sweep.StatusRuntimeError}, nil
	}
	if f.wantStored(t.Context(), f.planned(false), 2); len(f.rows()) != 2 {
		t.Errorf("the rows are %+v", f.rows())
	}
}

func isPermanent(err error) bool {
	marked, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && marked.NonRetryable()
}

func TestAnErrorSaysWhetherWaitingCanMendIt(t *testing.T) {
	for want, spoil := range map[string]func(*fixture, *payload.Batch){
		"not within a list of 4 points (type: Permanent, retryable: false)": func(_ *fixture, b *payload.Batch) { b.To = 5 },
		"(type: ListLost, retryable: false)":                                func(_ *fixture, b *payload.Batch) { b.List.ID = strings.Repeat("0", len(b.List.ID)) },
		"permission denied (type: LastingFault, retryable: true)": func(f *fixture, _ *payload.Batch) {
			f.device.evaluate = func(int64) (sweep.Outcome, error) {
				return sweep.Outcome{}, fmt.Errorf("opening the device: %w", os.ErrPermission)
			}
		},
	} {
		f := newFixture(t, newStore(t), 4)
		batch := f.planned(false)
		spoil(f, &batch)
		var suite testsuite.WorkflowTestSuite
		suite.SetLogger(slog.New(slog.DiscardHandler))
		env := suite.NewTestActivityEnvironment()
		RegisterTarget(env, f.queue, func(_ context.Context, use func(*Target) error) error { return use(&Target{evaluator: f.evaluator}) })
		_, err := env.ExecuteActivity(payload.EvaluateActivity, batch)
		if err == nil || !strings.Contains(err.Error(), want) || len(f.rows()) != 0 {
			t.Errorf("got %v, want no rows and %q", err, want)
		}
	}
}

func TestABackEndWithAnotherFingerprintGetsNoActivities(t *testing.T) {
	f := newFixture(t, newStore(t), 4)
	f.device.fingerprint = "second"
	if _, err := NewTarget(f.queue, f.Target); err == nil || !strings.Contains(err.Error(), "this worker's is second") {
		t.Errorf("got %v", err)
	}
}

func TestAPointOnTrialIsConvictedOnlyByWorkersThatDiedOfIt(t *testing.T) {
	f := newFixture(t, newStore(t), 1)
	batch := f.planned(false)
	batch.Isolate = true
	id := f.device.PointID(sweep.Config{{Name: "x", Value: int64(0)}})
	died := func(workers ...string) {
		for _, worker := range workers {
			if err := f.Sweep.BeginAttempt(t.Context(), id, worker); err != nil {
				t.Fatal(err)
			}
		}
	}
	// Workers that live through a fault leave no evidence, however many they are.
	f.device.evaluate = func(int64) (sweep.Outcome, error) {
		if open, _ := f.Sweep.OpenAttempts(t.Context(), id); len(open) != 1 {
			t.Errorf("a death now would leave the records %v", open)
		}
		return sweep.Outcome{}, errors.New("the device is lost")
	}
	for i := range 2 * maxWorkerCrashes {
		f.Worker = fmt.Sprint("survivor", i)
		if _, err := f.evaluate(t.Context(), batch); err == nil {
			t.Fatalf("an innocent point has the row %+v", f.rows())
		}
	}
	f.device.evaluate = nil

	died("first", "second", "third")
	f.wantStored(t.Context(), batch, 1)
	if row := f.rows()[0]; row.Status != sweep.StatusRuntimeError || !strings.Contains(row.Reason, "kills its worker") {
		t.Errorf("after three deaths: %+v", row)
	}
	died("fourth", "fifth")
	batch = f.planned(true)
	batch.Isolate = true
	f.wantStored(t.Context(), batch, 1)
	if row := f.rows()[0]; row.Status != sweep.StatusOK {
		t.Errorf("retried, and after two more deaths: %+v", row)
	}
}

func TestALongActivityKeepsBeatingUnlessItsWorkerHasHung(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var suite testsuite.WorkflowTestSuite
		suite.SetLogger(slog.New(slog.DiscardHandler))
		env := suite.NewTestActivityEnvironment()
		var beats atomic.Int64
		env.SetOnActivityHeartbeatListener(func(*activity.Info, converter.EncodedValues) { beats.Add(1) })
		var hung atomic.Bool
		register(env, job.Queue{Hung: hung.Load}, "Long", func(_ context.Context, d time.Duration) (bool, error) {
			time.Sleep(d)
			return true, nil
		})
		if _, err := env.ExecuteActivity("Long", 5*time.Minute); err != nil || beats.Load() < 5 {
			t.Errorf("%d heartbeats; error: %v", beats.Load(), err)
		}
		hung.Store(true)
		beats.Store(0)
		if _, err := env.ExecuteActivity("Long", 5*time.Minute); err != nil || beats.Load() > 0 {
			t.Errorf("hung, %d heartbeats; error: %v", beats.Load(), err)
		}
	})
}
