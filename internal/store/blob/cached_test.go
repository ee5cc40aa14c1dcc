package blob

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
)

// scriptedDouble gives its listings in turn, and then the last for ever.
type scriptedDouble struct {
	Remote
	listings [][]Entry
	calls    int
	folders  []string
}

func (d *scriptedDouble) ListTree(_ context.Context, folder string) ([]Entry, error) {
	d.calls, d.folders = d.calls+1, append(d.folders, folder)
	return d.listings[min(d.calls, len(d.listings))-1], nil
}

func TestAListingIsRepeatedUntilItsFenceHoldsStill(t *testing.T) {
	remote := &scriptedDouble{listings: [][]Entry{
		{{Name: FenceName, Stamp: "first"}},
		{{Name: FenceName, Stamp: "second"}},
		{{Name: "batches/merged"}, {Name: FenceName, Stamp: "second"}},
	}}
	cached := NewCached(remote, t.TempDir())
	for _, wantCalls := range []int{3, 4} {
		entries, err := cached.List(cached.WithListing(t.Context(), "sweep"), "sweep/batches")
		if err != nil || len(entries) != 1 || remote.calls != wantCalls {
			t.Errorf("got %v and %v after %d listings, want one entry after %d", entries, err, remote.calls, wantCalls)
		}
	}
}

func TestOnlyTheBusyPartOfALargeListingIsRepeated(t *testing.T) {
	remote := &scriptedDouble{listings: [][]Entry{
		{{Name: "busy/batches/old"}, {Name: "busy/" + FenceName, Stamp: "first"}, {Name: "calm/batches/kept"}},
		{{Name: "batches/merged"}, {Name: FenceName, Stamp: "first"}},
	}}
	cached := NewCached(remote, t.TempDir())
	ctx := cached.WithListing(t.Context(), "sweeps")
	for range 2 {
		for folder, want := range map[string]string{"sweeps/busy/batches": "merged", "sweeps/calm/batches": "kept"} {
			if entries, err := cached.List(ctx, folder); err != nil || len(entries) != 1 || entries[0].Name != want {
				t.Errorf("%s has %v, or %v", folder, entries, err)
			}
		}
		cached.Expire(ctx, "sweeps/busy/batches/merged")
	}
	if want := []string{"sweeps", "sweeps/busy", "sweeps/busy"}; !slices.Equal(remote.folders, want) {
		t.Errorf("it listed %v, want %v", remote.folders, want)
	}
}

func TestACopyServesOnlyItsStampAndTheLeastUsedGoFirst(t *testing.T) {
	copies := Copies{Dir: t.TempDir()}
	for _, key := range []string{"a/used", "a/unused"} {
		copies.Save(key, "12 etag", make([]byte, 1000))
		testenv.Must(t, os.Chtimes(copies.path(key), time.Time{}, time.Now().Add(-time.Hour)))
	}
	has := func(key, stamp string) bool {
		data, found := copies.Load(key, stamp)
		return found && len(data) == 1000
	}
	if has("a/used", "2 etag") || has("a/used", "") || !has("a/used", "12 etag") {
		t.Error("a copy was taken for another stamp's, or not for its own")
	}
	copies.Trim(1500)
	if !has("a/used", "12 etag") || has("a/unused", "12 etag") {
		t.Error("trimming did not keep just the copy that was used")
	}
}
