package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"
)

// In a bucket, reading every sweep to find one would cost thousands of requests. So each has a file in
// changesFolder, which is rewritten after it is frozen, bound, started or repaired. One listing of that
// folder then says which of this machine's catalog entries are current.
//
// An entry only picks sweeps out. The sweep that a user names, or that a row is reused from, is read afresh.
const changesFolder = "changes"

// A lastRun decides which sweep a name means. It repeats the name so that a
// damaged sweep is reported, rather than skipped in favour of an older one of that name.
type lastRun struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
}

// A listing is a sweep, or the error that says why it cannot be read.
type listing struct {
	lastRun
	id    string
	sweep *Sweep
	err   error
	// change is the stamp that the sweep's file in changesFolder had before the sweep was read.
	change string
	// idle says that the sweep gains no rows until that stamp changes.
	idle bool
}

// A catalogEntry is a listing as this machine keeps it.
type catalogEntry struct {
	Manifest json.RawMessage
	Bindings []bindingRecord
	Epochs   []int
	LastRun  lastRun
	Idle     bool
}

func changeKey(id string) string { return changesFolder + "/" + id }

// catalogKey is among the machine's copies, and not in the store.
func catalogKey(id string) string { return sweepKey(id, "catalog") }

// noteChange must follow the change, or a reader could keep the old state under the new stamp.
func (s *Store) noteChange(ctx context.Context, id string) error {
	if s.cache == nil {
		return nil
	}
	return replaceBytes(ctx, s.blobs, changeKey(id), []byte(rand.Text()))
}

// listSweeps puts the sweep most recently run first.
func (s *Store) listSweeps(ctx context.Context) ([]listing, error) {
	changes, err := s.listChanges(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := s.blobs.List(ctx, sweepsFolder)
	if err != nil {
		return nil, err
	}
	listings := make([]listing, len(entries))
	var unknown []*listing
	for i, e := range entries {
		listings[i] = listing{id: e.Name, change: changes[e.Name]}
		if ctx.Value(listedOnceKey{}) != nil || !s.recall(&listings[i]) {
			unknown = append(unknown, &listings[i])
		}
	}
	ctx = s.forReading(ctx, len(unknown), len(entries))
	err = inParallel(ctx, len(unknown), func(ctx context.Context, i int) error { return s.refresh(ctx, unknown[i]) })
	if err != nil {
		return nil, err
	}
	return sortListings(listings), nil
}

// sortListings leaves out the folders that are not sweeps, or not yet.
func sortListings(listings []listing) []listing {
	listings = slices.DeleteFunc(listings, func(l listing) bool { return errors.Is(l.err, fs.ErrNotExist) })
	slices.SortStableFunc(listings, func(a, b listing) int { return b.Time.Compare(a.Time) })
	return listings
}

// forReading lists all the sweeps together, if that is likely to be cheaper than listing each that is wanted.
func (s *Store) forReading(ctx context.Context, wanted, all int) context.Context {
	const alwaysSingly, sweepsPerRequest = 4, 50
	if wanted > alwaysSingly+all/sweepsPerRequest {
		return s.withListing(ctx, sweepsFolder)
	}
	return ctx
}

func (s *Store) listChanges(ctx context.Context) (map[string]string, error) {
	if s.cache == nil {
		return nil, nil
	}
	entries, err := s.blobs.List(ctx, changesFolder)
	stamps := make(map[string]string, len(entries))
	for _, e := range entries {
		stamps[e.Name] = e.Stamp
	}
	return stamps, err
}

// recall fills in a listing from this machine's entry, if that is current.
func (s *Store) recall(l *listing) bool {
	if s.cache == nil || !isHex(l.id, idLength) {
		return false
	}
	var entry catalogEntry
	data, found := s.cache.Copies.Load(catalogKey(l.id), l.change)
	if !found || json.Unmarshal(data, &entry) != nil {
		return false
	}
	m, err := decodeManifest(sweepKey(l.id, manifestName), entry.Manifest)
	if err != nil || len(entry.Bindings) != len(m.Targets) || len(entry.Epochs) != len(m.Targets) {
		return false
	}
	l.sweep, l.lastRun, l.idle = s.newSweep(l.id, m), entry.LastRun, entry.Idle
	for position, record := range entry.Bindings {
		l.sweep.Targets[position] = record.at(entry.Epochs[position])
	}
	return true
}

// refresh fills in a listing from the store, and fails only if the store does.
func (s *Store) refresh(ctx context.Context, l *listing) error {
	*l = listing{id: l.id, change: l.change}
	if !isHex(l.id, idLength) {
		l.err = fs.ErrNotExist
		return nil
	}
	ctx = s.withListing(ctx, sweepKey(l.id))
	l.sweep, l.err = s.Sweep(ctx, l.id)
	if l.err != nil && !IsLost(l.err) && !errors.Is(l.err, errNewer) {
		return l.err
	}
	if l.err != nil {
		s.removeCopies(catalogKey(l.id))
	}
	if errors.Is(l.err, fs.ErrNotExist) {
		return nil
	}
	_, err := findRecord(ctx, s.blobs, sweepKey(l.id, lastRunName), &l.lastRun)
	if err != nil || l.sweep == nil {
		return err
	}
	l.lastRun = lastRun{l.sweep.Spec.Name, cmp.Or(l.Time, l.sweep.Created)}
	if s.cache == nil {
		return nil
	}
	if l.idle, err = l.sweep.isIdle(ctx); err != nil {
		return err
	}
	s.remember(ctx, *l)
	return nil
}

// remember may fail, and the sweep is then read again next time.
func (s *Store) remember(ctx context.Context, l listing) {
	// The manifest is kept as it was stored, since another build may read the entry.
	stored, err := getEnvelope(ctx, s.blobs, sweepKey(l.id, manifestName))
	if err != nil {
		return
	}
	entry := catalogEntry{Manifest: stored.Record, LastRun: l.lastRun, Idle: l.idle}
	for _, b := range l.sweep.Targets {
		record := recordOf(b.Target, b.Description, b.Points)
		record.Fingerprint, record.Plan, record.Restarted = b.stored, b.Plan, b.Restarted
		entry.Bindings, entry.Epochs = append(entry.Bindings, record), append(entry.Epochs, b.Epoch)
	}
	if data, err := json.Marshal(entry); err == nil {
		s.cache.Copies.Save(catalogKey(l.id), l.change, data)
	}
}

// isIdle says whether the sweep's latest run has ended, or it was finished without one.
func (sw *Sweep) isIdle(ctx context.Context) (bool, error) {
	run, err := sw.Run(ctx)
	if err != nil || run.Token != "" {
		return run.Ending != nil, err
	}
	_, err = sw.store.blobs.Stat(ctx, sw.key(resultsRecordName))
	if IsLost(err) {
		return false, nil
	}
	return err == nil, err
}

// version stands for the sweep's rows, and is empty if those may change at any time.
func (l listing) version() string {
	if !l.idle {
		return ""
	}
	return l.sweep.Created.Format(time.RFC3339Nano) + " " + l.change
}
