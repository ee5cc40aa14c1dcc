package store_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/blob/blobtest"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// A machine has a cache of its own, which each process that it starts shares.
type machine struct{ location, cache string }

func (m machine) open(t *testing.T) *store.Store {
	t.Setenv("XDG_CACHE_HOME", m.cache)
	return storetest.At(t, m.location)
}

func (m machine) find(t *testing.T, ref string) *store.Sweep {
	t.Helper()
	sw, err := m.open(t).Find(t.Context(), ref)
	must(t, err)
	return sw
}

// reusable counts the rows that the sweep called next can reuse.
func (m machine) reusable(t *testing.T, rows []sweep.Row) int {
	return len(reusable(t, m.find(t, "next"), rows))
}

func TestAMachinesCacheOfABucketHidesNothingThatAnotherDid(t *testing.T) {
	proxy := blobtest.StartS3(t).Counting(t)
	proxy.Setenv(t)
	run := func(name string, test func(t *testing.T, ours, theirs machine)) {
		t.Run(name, func(t *testing.T) {
			location := proxy.Location()
			test(t, machine{location, t.TempDir()}, machine{location, t.TempDir()})
		})
	}

	run("names", func(t *testing.T, ours, theirs machine) {
		var specs []*sweep.Spec
		var ids []string
		for size := range int64(5) {
			spec := storetest.Spec()
			spec.Kernel.Size["rows"] += size
			specs, ids = append(specs, spec), append(ids, storetest.Freeze(t, theirs.open(t), spec).ID)
			wantEqual(t, ours.find(t, "demo").ID, ids[size])
		}
		storetest.Complete(t, storetest.Freeze(t, theirs.open(t), specs[0]))
		wantEqual(t, ours.find(t, "demo").ID, ids[0])
		_, err := theirs.open(t).Remove(t.Context(), "demo")
		must(t, err)
		wantEqual(t, ours.find(t, "demo").ID, ids[4])
		_, err = ours.open(t).Find(t.Context(), ids[0][:6])
		wantInputError(t, err, "unknown sweep")
	})

	run("names during a private run", func(t *testing.T, ours, theirs machine) {
		var specs []*sweep.Spec
		for size := range int64(5) {
			specs = append(specs, storetest.Spec())
			specs[size].Kernel.Size["rows"] += size
			storetest.Freeze(t, theirs.open(t), specs[size])
		}
		held := ours.open(t)
		defer held.Hold()()
		_, err := held.Find(t.Context(), "demo")
		must(t, err)
		want := storetest.Freeze(t, theirs.open(t), specs[0]).ID
		storetest.Finished(t, held, named("private"))
		got, err := held.Find(t.Context(), "demo")
		must(t, err)
		wantEqual(t, []string{got.ID, ours.find(t, "demo").ID}, []string{want, want})
	})

	run("reuse", func(t *testing.T, ours, theirs machine) {
		rows := storetest.Remaining(t, storetest.Freeze(t, ours.open(t), named("next")), large)
		earlier := storetest.Freeze(t, theirs.open(t), storetest.Spec())
		for n, token := range []string{"first", "second"} {
			must(t, earlier.PutRun(t.Context(), store.Run{Token: token, Started: time.Now(), Private: true}))
			wantEqual(t, ours.reusable(t, rows), 10*n)
			must(t, earlier.WriteBatch(t.Context(), 0, rows[10*n:10*n+10]))
			_, err := earlier.EndRun(t.Context(), token, store.Ending{State: store.StatePaused})
			must(t, err)
			wantEqual(t, ours.reusable(t, rows), 10*n+10)
		}
		wrong := rows[0]
		wrong.Outcome = sweep.Outcome{Status: sweep.StatusWrongResult}
		must(t, earlier.Supersede(t.Context(), []sweep.Row{wrong}))
		wantEqual(t, ours.reusable(t, rows), 19)
		_, err := theirs.open(t).Remove(t.Context(), "demo")
		must(t, err)
		wantEqual(t, ours.reusable(t, rows), 0)
	})

	run("batches", func(t *testing.T, ours, theirs machine) {
		written := tangled(t, theirs.open(t), rand.New(rand.NewPCG(1, 0)))
		want := rowsOf(t, written)
		fetched := func() int {
			proxy.Take()
			wantEqual(t, rowsOf(t, ours.find(t, "demo")), want)
			isOther := func(r string) bool { return !strings.HasPrefix(r, "GET") || !strings.Contains(r, "/batches/") }
			return len(slices.DeleteFunc(proxy.Take(), isOther))
		}
		wantEqual(t, []int{fetched(), fetched()}, []int{14, 0})
		copies, err := filepath.Glob(filepath.Join(ours.open(t).LocalDir(), "copies/sweeps/*/batches/0/*"))
		must(t, err)
		damages["one bit flipped"](t, copies[0])
		must(t, os.Remove(copies[1]))
		wantEqual(t, fetched(), 2)

		held := ours.find(t, "demo")
		defer held.Store().Hold()()
		snapshot, err := held.Snapshot(t.Context())
		must(t, err)
		must(t, os.RemoveAll(filepath.Dir(copies[0])))
		written.Store().SetCompactAfter(2)
		progressOf(t, written)
		got, err := snapshot.Rows(t.Context(), nil)
		must(t, err)
		wantEqual(t, got, want)
	})
}
