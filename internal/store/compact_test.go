package store_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// steppedDouble calls before ahead of each change, one at a time. If that fails, so does the change.
type steppedDouble struct {
	blob.Store
	mu     sync.Mutex
	before func(key string) error
}

func (d *steppedDouble) step(key string, change func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.before(key); err != nil {
		return err
	}
	return change()
}

func (d *steppedDouble) PutIfAbsent(ctx context.Context, key string, data []byte) (stored bool, err error) {
	err = d.step(key, func() error { stored, err = d.Store.PutIfAbsent(ctx, key, data); return err })
	return stored, err
}

func (d *steppedDouble) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return d.step(key, func() error { return d.Store.Replace(ctx, key, write) })
}

func (d *steppedDouble) Delete(ctx context.Context, key string) error {
	return d.step(key, func() error { return d.Store.Delete(ctx, key) })
}

// elsewhere returns the sweep as another process has it.
func elsewhere(t *testing.T, sw *store.Sweep, compactAfter int, before func(key string) error) *store.Sweep {
	s := storetest.At(t, sw.Store().Location())
	s.SetCompactAfter(compactAfter)
	if before != nil {
		s.Intercept(func(inner blob.Store) blob.Store { return &steppedDouble{Store: inner, before: before} })
	}
	again, err := s.Sweep(t.Context(), sw.ID)
	must(t, err)
	return again
}

func diesAfter(changes int) func(string) error {
	return func(string) error {
		changes--
		if changes < 0 {
			return errors.New("killed")
		}
		return nil
	}
}

// tangled returns a sweep whose batches overlap in and between rounds, each with rows of its own. One
// is large, and a metric is an integer in some and a float in others.
func tangled(t *testing.T, s *store.Store, random *rand.Rand) *store.Sweep {
	s.SetCompactAfter(0)
	sw := storetest.Freeze(t, s, storetest.Spec())
	all := storetest.Remaining(t, sw, large)
	for n := range 14 {
		var rows []sweep.Row
		for _, i := range random.Perm(len(all))[:6] {
			row := all[i]
			row.TimeUS, row.Metrics = new(float64(n)), sweep.Config{{Name: "score", Value: []any{int64(n), 0.5, nil}[n%3]}}
			rows = append(rows, row)
		}
		if n == 0 {
			rows[0].Note = strings.Repeat("long", 1<<17)
		}
		must(t, sw.WriteBatch(t.Context(), n%5/4, rows))
	}
	return sw
}

func batchCount(t *testing.T, sw *store.Sweep) int { return len(files(t, sw, "batches/0/*.arrow")) }

func TestEveryPointKeepsItsRowAtEachStepOfCompactionsThatRaceAndDie(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		sw := tangled(t, storetest.New(t), random)
		want := rowsOf(t, sw)
		verify := func() {
			rows, progress, err := sw.Rows(t.Context())
			if err != nil || progress.Damaged != nil || !slices.EqualFunc(rows, want, sameRow) {
				t.Errorf("seed %d: the rows changed, or %v, or %v are damaged", seed, err, progress.Damaged)
			}
		}
		interleave := func(string) error {
			verify()
			if seed > 1 && random.IntN(5) == 0 {
				dies := diesAfter(random.IntN(20))
				progressOf(t, elsewhere(t, sw, 2, func(key string) error { verify(); return dies(key) }))
			}
			return nil
		}
		wantEqual(t, rowsOf(t, elsewhere(t, sw, 2, interleave)), want)
		verify()
		progressOf(t, elsewhere(t, sw, 1, nil))
		if count := batchCount(t, sw); count > 6 {
			t.Errorf("seed %d: %d batches are left", seed, count)
		}
		wantEqual(t, check(t, sw.Store(), "", false).Problems, []store.Problem{})
	}
}

func sameRow(a, b sweep.Row) bool {
	return a.PointID == b.PointID && *a.TimeUS == *b.TimeUS && slices.Equal(a.Metrics, b.Metrics) && a.Note == b.Note
}

func TestARowOfALaterRoundWinsThoughItArrivesAfterACompaction(t *testing.T) {
	sw := tangled(t, storetest.New(t), rand.New(rand.NewPCG(1, 0)))
	round, err := sw.NextRound(t.Context(), large)
	must(t, err)
	rows := rowsOf(t, elsewhere(t, sw, 2, nil))
	for i := range rows {
		rows[i].TimeUS = new(99.0)
	}
	must(t, sw.WriteBatch(t.Context(), round, rows))
	wantEqual(t, rowsOf(t, sw), rows)
}

// slowListDouble runs meanwhile during its first listing of batches, and gives what was there both before and after.
type slowListDouble struct {
	blob.Store
	meanwhile func()
}

func (d *slowListDouble) List(ctx context.Context, folder string) ([]blob.Entry, error) {
	before, err := d.Store.List(ctx, folder)
	if err != nil || d.meanwhile == nil || !strings.Contains(folder, "batches") {
		return before, err
	}
	d.meanwhile()
	d.meanwhile = nil
	after, err := d.Store.List(ctx, folder)
	return slices.DeleteFunc(after, func(e blob.Entry) bool { return !slices.Contains(before, e) }), err
}

func TestAListingThatACompactionOverlapsMissesNoRow(t *testing.T) {
	sw := tangled(t, storetest.New(t), rand.New(rand.NewPCG(1, 0)))
	want, reader := rowsOf(t, sw), elsewhere(t, sw, 0, nil)
	reader.Store().Intercept(func(inner blob.Store) blob.Store {
		return &slowListDouble{inner, func() { progressOf(t, elsewhere(t, sw, 2, nil)) }}
	})
	wantEqual(t, rowsOf(t, reader), want)
}

func TestASnapshotAndTheIndexOutliveACompaction(t *testing.T) {
	sw := tangled(t, storetest.New(t), rand.New(rand.NewPCG(1, 0)))
	const times = "SELECT point_id, time_us FROM results ORDER BY point_id"
	want, indexed := rowsOf(t, sw), query(t, sw.Store(), times)
	snapshot, err := sw.Snapshot(t.Context())
	must(t, err)
	progressOf(t, elsewhere(t, sw, 2, nil))
	got, err := snapshot.Rows(t.Context(), nil)
	must(t, err)
	wantEqual(t, got, want)
	wantEqual(t, query(t, sw.Store(), times), indexed)
}

func TestCompactionLeavesADamagedBatchAndCheckCompactsNothing(t *testing.T) {
	sw := tangled(t, storetest.New(t), rand.New(rand.NewPCG(1, 0)))
	damages["truncated"](t, files(t, sw, "batches/0/*")[3])
	want, eager := rowsOf(t, sw), elsewhere(t, sw, 2, nil)
	wantEqual(t, len(check(t, eager.Store(), "", false).Problems), 1)
	wantEqual(t, batchCount(t, sw), 14)
	wantEqual(t, rowsOf(t, eager), want)
	wantEqual(t, []int{len(progressOf(t, eager).Damaged), min(batchCount(t, sw), 7) / 7}, []int{1, 0})
}

func TestAReaderThatMayNotDeleteAddsNoBatch(t *testing.T) {
	sw := tangled(t, storetest.New(t), rand.New(rand.NewPCG(1, 0)))
	wantEqual(t, rowsOf(t, elsewhere(t, sw, 2, diesAfter(1))), rowsOf(t, sw))
	wantEqual(t, batchCount(t, sw), 14)
}

func TestASweepThatIsRemovedDuringACompactionLeavesNothing(t *testing.T) {
	for step := range 8 {
		sw := storetest.Finished(t, storetest.New(t), storetest.Spec())
		for _, row := range rowsOf(t, sw)[:4] {
			must(t, sw.WriteBatch(t.Context(), 1, []sweep.Row{row}))
		}
		changes := 0
		_, _ = elsewhere(t, sw, 3, func(string) (err error) {
			if changes == step {
				_, err = sw.Store().Remove(t.Context(), sw.ID)
				must(t, err)
			}
			changes++
			return nil
		}).Progress(t.Context())
		wantEqual(t, check(t, sw.Store(), "", false), store.Checked{Problems: []store.Problem{}})
	}
}

func TestWritersCompactWithNoReader(t *testing.T) {
	s := storetest.New(t)
	s.SetCompactAfter(1)
	sw := storetest.Freeze(t, s, storetest.Spec())
	for _, row := range storetest.Remaining(t, sw, large) {
		must(t, sw.WriteBatch(t.Context(), 0, []sweep.Row{row}))
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(sw.ResultsPath()), blob.FenceName))
	must(t, err)
	wantEqual(t, progressOf(t, elsewhere(t, sw, 0, nil)).Done, 48)
}
