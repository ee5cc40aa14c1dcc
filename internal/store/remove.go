package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"sync/atomic"
	"time"
)

// A run records itself within this long of freezing its sweep.
const startUpTime = 15 * time.Second

// Removed is what removing a sweep freed.
type Removed struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Files int64  `json:"files"`
	Bytes int64  `json:"bytes"`
}

type removal struct {
	*Store
	listing
	unlisted     bool // the manifest has gone
	files, bytes atomic.Int64
}

// Remove deletes a sweep that is not running, and the frozen files that no other
// names. Sweeps that reused or replay its rows have their own copies. If it is cut
// short, calling it again with the sweep's id deletes the rest.
func (s *Store) Remove(ctx context.Context, ref string) (Removed, error) {
	found, err := s.findEvenIfDamaged(ctx, ref)
	if err != nil {
		return Removed{}, err
	}
	r := &removal{Store: s, listing: found}
	for {
		// Nothing may be deleted under an expired lease, and renewing may fail, so each attempt ends well before then.
		attempt, cancel := context.WithTimeout(ctx, leaseTTL/2)
		before := r.files.Load()
		err := r.removeUnderLease(attempt)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || r.files.Load() == before {
			return Removed{r.id, r.Name, r.files.Load(), r.bytes.Load()}, err
		}
	}
}

func (r *removal) removeUnderLease(ctx context.Context) error {
	release, now, err := r.takeLease(ctx, removingFolder, lease{Sweep: r.id})
	if FaultOf(err) == FaultFull && r.blobs.Delete(ctx, sweepKey(r.id, resultsName)) == nil {
		// That file is derived, so it is no loss even if the sweep must stay.
		release, now, err = r.takeLease(ctx, removingFolder, lease{Sweep: r.id})
	}
	if err != nil {
		return err
	}
	defer release()
	// Read before the manifests, since a starting sweep releases its lease once it has one.
	startLeases, err := r.liveLeases(ctx, startingFolder, now)
	if err != nil {
		return err
	}
	if err := r.checkIdle(ctx, startLeases); err != nil {
		return err
	}
	// The manifest goes first: a sweep is whole or absent.
	key := sweepKey(r.id, manifestName)
	file, err := r.blobs.Stat(ctx, key)
	if err == nil {
		err = r.deleteAll(ctx, []treeFile{{key, file.SizeBytes}})
	}
	if err != nil && !IsLost(err) {
		return err
	}
	r.unlisted = true
	// Listed only now, since a compaction may add files for as long as there is a manifest.
	var own tree
	err = errors.Join(r.noteChange(ctx, r.id), r.walk(ctx, sweepKey(r.id), &own), r.walk(ctx, damagedFolder+"/"+sweepKey(r.id), &own))
	if err != nil {
		return fmt.Errorf("%w; `warpsweep remove %s` deletes the rest", err, r.id)
	}
	unused, err := r.unusedFiles(ctx, startLeases)
	if err != nil {
		return err
	}
	if err := r.deleteAll(ctx, append(unused, own.files...)); err != nil {
		return fmt.Errorf("%w; `warpsweep remove %s` deletes the rest", err, r.id)
	}
	if r.cache != nil {
		own.folders = []string{changeKey(r.id)} // a bucket has no folders
	}
	for _, folder := range own.folders {
		_ = r.blobs.Delete(ctx, folder) // it does no harm
	}
	r.removeCopies(sweepKey(r.id))
	_ = os.RemoveAll(r.summariesDir(r.id))
	_ = os.Remove((&Sweep{ID: r.id, store: r.Store}).LogPath())
	return nil
}

func (r *removal) checkIdle(ctx context.Context, startLeases []lease) error {
	starting := inputErrorf("sweep %s is being started, so it was not removed; try again in a moment", r.id)
	if slices.ContainsFunc(startLeases, func(l lease) bool { return l.Sweep == r.id }) {
		return fmt.Errorf("%w, or if that process was killed, in a minute", starting)
	}
	// The run's records can be read even if the manifest cannot.
	sw := &Sweep{ID: r.id, store: r.Store}
	run, err := sw.Run(ctx)
	if err != nil {
		return err
	}
	if sw.RunState(ctx) == StateRunning {
		return inputErrorf("sweep %s is running; stop it with `warpsweep cancel %[1]s`, and then remove it", r.id)
	}
	var last lastRun
	if _, err := findRecord(ctx, r.blobs, sw.key(lastRunName), &last); err != nil {
		return err
	}
	_, err = r.blobs.Stat(ctx, sw.key(manifestName))
	if exists := err == nil; exists && (r.unlisted || last.Time.After(r.Time) && r.sweep != nil) {
		return starting // again, since it was found
	}
	if r.sweep != nil && !r.unlisted && time.Since(last.Time).Abs() < startUpTime && run.Started.Before(last.Time) {
		if _, err := sw.readResultsRecord(ctx); err != nil {
			return starting
		}
	}
	return nil
}

// unusedFiles returns none if a manifest that cannot be read leaves it unknown which are needed.
func (r *removal) unusedFiles(ctx context.Context, startLeases []lease) ([]treeFile, error) {
	sweeps, unreadable, err := r.Sweeps(ctx)
	if err != nil || len(unreadable) > 0 {
		return nil, err
	}
	needed := map[string]bool{}
	for _, sw := range sweeps {
		for _, sum := range sw.manifest.Files {
			needed[fileKey(sum)] = true
		}
	}
	for _, l := range startLeases {
		for _, sum := range l.Files {
			needed[fileKey(sum)] = true
		}
	}
	var frozen tree
	err = r.walk(ctx, filesFolder, &frozen)
	stays := func(f treeFile) bool { return needed[f.key] || !isHex(path.Base(f.key), digestLength) }
	return slices.DeleteFunc(frozen.files, stays), err
}

func (r *removal) deleteAll(ctx context.Context, files []treeFile) error {
	return inParallel(ctx, len(files), func(ctx context.Context, i int) error {
		err := r.blobs.Delete(ctx, files[i].key)
		if err == nil {
			r.files.Add(1)
			r.bytes.Add(files[i].sizeBytes)
		}
		return err
	})
}
