package stepper_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/activities/internal/stepper"
	"github.com/warpsweep/warpsweep/internal/cluster/job"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

const target = storetest.Small

func searching(budget int) *sweep.Spec {
	spec := storetest.Spec()
	spec.Targets, spec.Objectives = []string{target}, []sweep.Objective{{Column: "time_us"}}
	spec.Axes[0].Values = []any{int64(16), int64(32), int64(48), int64(64), int64(96), int64(128), int64(256), int64(512)}
	spec.Search = sweep.Search{Strategy: sweep.StrategyBayes, Budget: budget, Seed: 3, Batch: 4}
	return spec
}

func next(t *testing.T, s *stepper.Stepper) []uint64 {
	t.Helper()
	points, err := s.Next(t.Context(), time.Second)
	testenv.Must(t, err)
	return points
}

// finish returns every point that the search has proposed.
func finish(t *testing.T, sw *store.Sweep) (path []uint64) {
	t.Helper()
	for s := stepper.New(sw, &job.Target{}); len(next(t, s)) > 0; {
		testenv.Must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, target)))
	}
	steps, err := sw.Steps(t.Context(), target, nil)
	testenv.Must(t, err)
	for _, step := range steps {
		path = append(path, step.Points...)
	}
	return path
}

func progress(t *testing.T, sw *store.Sweep) store.Progress {
	t.Helper()
	p, err := sw.Progress(t.Context())
	testenv.Must(t, err)
	return p
}

func TestInterruptionsAndLaterMeasurementsDoNotChangeASearch(t *testing.T) {
	want := finish(t, storetest.Freeze(t, storetest.New(t), searching(22)))

	sw := storetest.Freeze(t, storetest.New(t), searching(22))
	var earlier []sweep.Row
	// Each turn is a new process, which stores three rows at most before it dies.
	for len(next(t, stepper.New(sw, &job.Target{}))) > 0 {
		rows := storetest.Remaining(t, sw, target)
		rows = rows[max(len(rows)-3, 0):]
		testenv.Must(t, sw.WriteBatch(t.Context(), 0, rows))
		if p := progress(t, sw); p.State == store.StateFinished {
			t.Fatalf("finished at %d points, before the search had ended", p.Done)
		}
		if earlier = append(earlier, rows...); len(earlier) == 12 {
			for i := range earlier[:8] {
				earlier[i].TimeUS = new(float64(1 + i))
			}
			testenv.Must(t, sw.WriteBatch(t.Context(), 1, earlier[:8]))
		}
	}
	if got := finish(t, sw); !slices.Equal(got, want) {
		t.Errorf("went by\n%v, not\n%v", got, want)
	}
	p := progress(t, sw)
	if status := p.Targets[0].Search; p.State != store.StateFinished || status.Evaluations != 22 || p.Done != 22+p.ByStatus[sweep.StatusInvalid] {
		t.Errorf("%+v, %+v", p, status)
	}
}

func TestADamagedStepIsMadeAgain(t *testing.T) {
	dir := t.TempDir()
	sw := storetest.Freeze(t, storetest.At(t, dir), searching(16))
	want := finish(t, sw)
	files, err := filepath.Glob(filepath.Join(dir, "sweeps", sw.ID, "steps", "*", "000002.json"))
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	testenv.Must(t, os.WriteFile(files[0], []byte("{}"), 0o600))
	if p := progress(t, sw); p.State == store.StateFinished || p.Done != 8 {
		t.Errorf("with a step damaged, %+v", p)
	}
	for s := stepper.New(sw, &job.Target{}); len(next(t, s)) > 0; {
		continue // every row is there already
	}
	if got := finish(t, sw); !slices.Equal(got, want) {
		t.Errorf("went by\n%v, not\n%v", got, want)
	}
}

func TestTheStepThatIsStoredFirstWins(t *testing.T) {
	sw := storetest.Freeze(t, storetest.New(t), searching(8))
	for _, point := range []uint64{0, 1} {
		steps, err := sw.AddStep(t.Context(), target, nil, store.Step{Points: []uint64{point}})
		if err != nil || len(steps) != 1 || steps[0].Points[0] != 0 {
			t.Fatal(steps, err)
		}
	}
	if got := next(t, stepper.New(sw, &job.Target{})); !slices.Equal(got, []uint64{0}) {
		t.Errorf("proposed %v", got)
	}
}

func TestTimeAddsUpOverSteps(t *testing.T) {
	spec := searching(1000)
	spec.Search.Time = 3500 * time.Millisecond
	if path := finish(t, storetest.Freeze(t, storetest.New(t), spec)); len(path) != 12 {
		t.Errorf("proposed %d points", len(path))
	}
}

func TestASearchWaitsForItsSimulatedPriorAndJudgesIt(t *testing.T) {
	spec := searching(12)
	spec.Targets, spec.Search.Prior = append(spec.Targets, storetest.Large), &sweep.Prior{Target: storetest.Large, Points: 100}
	sw := storetest.Freeze(t, storetest.New(t), spec)
	if _, err := stepper.New(sw, &job.Target{}).Next(t.Context(), 0); !errors.Is(err, stepper.ErrPriorUnfinished) {
		t.Fatalf("got %v", err)
	}
	testenv.Must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, storetest.Large)))
	finish(t, sw)
	p := progress(t, sw)
	if held := p.Targets[0].Search.Prior; p.State != store.StateFinished || p.Targets[1].Done != 100 || held.From != storetest.Large || held.Compared == 0 || *held.Spearman <= 0 {
		t.Errorf("%+v, %+v", p, held)
	}
}
