package stepper_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/activities/internal/stepper"
	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// counting counts a real simulator's points, and can make them hang.
type counting struct {
	backend.Backend
	points atomic.Int64
	hangs  bool
}

func (c *counting) Evaluate(ctx context.Context, config sweep.Config) (sweep.Outcome, error) {
	c.points.Add(1)
	if c.hangs {
		<-ctx.Done()
	}
	return c.Backend.Evaluate(ctx, config)
}

func openCounting(t *testing.T, spec *sweep.Spec) *counting {
	t.Helper()
	set := registry.NewSet()
	t.Cleanup(set.Close)
	opened := set.OpenSimulator("sim:t4", *spec, false)
	testenv.Must(t, opened.Err)
	return &counting{Backend: opened.Backend}
}

func workerWith(ctx context.Context, simulator registry.Simulator) *job.Target {
	simulator.Name = "sim:t4"
	return &job.Target{Slots: job.NewSlotPool(ctx, 2), Simulator: func(context.Context) (registry.Simulator, error) { return simulator, nil }}
}

// finishInTurn has steppers take the steps in turn.
func finishInTurn(t *testing.T, sw *store.Sweep, steppers ...*stepper.Stepper) (path []uint64, status *store.SearchStatus) {
	t.Helper()
	for i := 0; ; i++ {
		points := next(t, steppers[i%len(steppers)])
		if len(points) == 0 {
			return path, progress(t, sw).Targets[0].Search
		}
		path = append(path, points...)
		testenv.Must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, target)))
	}
}

func TestWorkersShareWhatASearchHasSimulated(t *testing.T) {
	spec := searching(16)
	spec.Axes[1].Values = []any{int64(1), int64(2), int64(3), int64(4), int64(5), int64(6), int64(7), int64(8)}
	spec.Axes[4].Values = []any{int64(1), int64(2)}
	spec.Workload = []string{}
	simulator := openCounting(t, spec)
	worker := workerWith(t.Context(), registry.Simulator{Backend: simulator})
	alone, shared := storetest.Freeze(t, storetest.New(t), spec), storetest.Freeze(t, storetest.New(t), spec)
	want, status := finishInTurn(t, alone, stepper.New(alone, worker))
	simulated := simulator.points.Swap(0)
	if int64(status.Simulated) != simulated || simulated <= 128 || status.Prior.From != "sim:t4" || status.Prior.Compared == 0 {
		t.Errorf("after %d simulations: %+v", simulated, status)
	}
	got, _ := finishInTurn(t, shared, stepper.New(shared, worker), stepper.New(shared, worker))
	if !slices.Equal(got, want) || simulator.points.Load() != simulated {
		t.Errorf("two workers went by %v with %d simulations, and one by %v with %d", got, simulator.points.Load(), want, simulated)
	}
}

func TestASearchGoesOnWithoutASimulatorThatIsMissingOrHangs(t *testing.T) {
	spec := searching(12)
	want := finish(t, storetest.Freeze(t, storetest.New(t), spec))
	spec.Search.Time = time.Second // so it waits a quarter of that
	hanging := openCounting(t, spec)
	hanging.hangs = true
	for why, simulator := range map[string]registry.Simulator{"no compiler": {Err: errors.New("no compiler")}, "too long": {Backend: hanging}} {
		sw := storetest.Freeze(t, storetest.New(t), spec)
		s := stepper.New(sw, workerWith(t.Context(), simulator))
		points, err := s.Next(t.Context(), 0)
		testenv.Must(t, err)
		if notes := strings.Join(progress(t, sw).Targets[0].Search.Notes, " "); !strings.Contains(notes, why) || !slices.Equal(points, want[:len(points)]) {
			t.Errorf("proposed %v and not %v, with the notes %s", points, want, notes)
		}
	}
}

func TestAWorkerThatStopsLeavesTheSimulatingToAnother(t *testing.T) {
	spec := searching(12)
	sw := storetest.Freeze(t, storetest.New(t), spec)
	draining, drain := context.WithCancel(t.Context())
	drain()
	_, err := stepper.New(sw, workerWith(draining, registry.Simulator{Backend: openCounting(t, spec)})).Next(t.Context(), 0)
	if steps, _ := sw.Steps(t.Context(), target, nil); !errors.Is(err, job.ErrDraining) || len(steps) > 0 {
		t.Errorf("got %v, and the steps %+v", err, steps)
	}
}
