package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/store/index"
)

const (
	resultsName       = "results.arrow"
	resultsRecordName = "results.json"
)

// ErrIncomplete is matched by the error for finishing a sweep that has gaps.
var ErrIncomplete = errors.New("the sweep is incomplete")

// Indexing a larger sweep would hold up its end, so that waits until something asks.
const maxRowsToIndexEarly = 2_000

// A resultsRecord says which batches a results file was made from.
type resultsRecord struct {
	Batches string `json:"batches"`
	SHA256  string `json:"sha256"`
	// Stamp lets readers skip the checksum while the file is untouched.
	Stamp string `json:"stamp"`
}

// Finish verifies that every planned point has a valid row, and writes the results
// file unless it is current. If there are gaps, the error matches
// [ErrIncomplete] and [Sweep.Remaining] lists them.
func (sw *Sweep) Finish(ctx context.Context) (progress Progress, err error) {
	sw.store.expire(ctx, sw.key(), sweepsFolder, changesFolder)
	ctx = sw.listedOnce(ctx)
	err = sw.WithSnapshot(ctx, func(s *Snapshot) error {
		progress = s.Progress
		return s.EnsureResults(ctx)
	})
	if err == nil && progress.Done <= maxRowsToIndexEarly {
		// This only saves the next query the wait, and the results are safe without it.
		_ = sw.store.useIndex(ctx, func(ix *index.Index) error { return ix.Sync(ctx, sw.source(ctx)) })
	}
	return progress, err
}

// EnsureResults rebuilds the results file if it is missing, damaged or stale
// for the given progress. It needs no lock.
func (sw *Sweep) EnsureResults(ctx context.Context, progress Progress) error {
	if err := progress.checkComplete(); err != nil {
		return err
	}
	if sw.ResultsAreCurrent(ctx, progress) {
		return nil
	}
	return sw.WithSnapshot(ctx, func(s *Snapshot) error { return s.EnsureResults(ctx) })
}

// EnsureResults is [Sweep.EnsureResults] for the snapshot's rows.
func (s *Snapshot) EnsureResults(ctx context.Context) error {
	if err := s.Progress.checkComplete(); err != nil || s.sweep.ResultsAreCurrent(ctx, s.Progress) {
		return err
	}
	if err := s.writeResults(ctx); err != nil {
		return fmt.Errorf("writing %s: %w", s.sweep.ResultsPath(), err)
	}
	return nil
}

// ResultsPath returns where the finished sweep's one file is.
func (sw *Sweep) ResultsPath() string {
	if isURL(sw.store.location) {
		return strings.TrimRight(sw.store.location, "/") + "/" + sw.key(resultsName)
	}
	return filepath.Join(sw.store.location, filepath.FromSlash(sw.key(resultsName)))
}

func (p Progress) checkComplete() error {
	if p.State != StateFinished {
		return fmt.Errorf("%w: %d of %d points have no row", ErrIncomplete, p.Points-p.Done, p.Points)
	}
	return nil
}

func (sw *Sweep) readResultsRecord(ctx context.Context) (r resultsRecord, err error) {
	err = getRecord(ctx, sw.store.blobs, sw.key(resultsRecordName), &r)
	return r, err
}

// ResultsAreCurrent says whether the results file holds the rows of the given progress.
func (sw *Sweep) ResultsAreCurrent(ctx context.Context, progress Progress) bool {
	r, err := sw.readResultsRecord(ctx)
	if err != nil || r.Batches != progress.batches {
		return false
	}
	file, err := sw.store.blobs.Stat(ctx, sw.key(resultsName))
	if err != nil || file.Stamp == r.Stamp {
		return err == nil
	}
	if verifyContent(ctx, sw.store.blobs, sw.key(resultsName), r.SHA256) != nil {
		return false
	}
	// The store was copied. If it cannot be written, the next reader checks again.
	r.Stamp = file.Stamp
	_ = replaceRecord(ctx, sw.store.blobs, sw.key(resultsRecordName), r)
	return true
}

func (s *Snapshot) writeResults(ctx context.Context) error {
	layout, err := s.Layout()
	if err != nil {
		return err
	}
	blobs, key, hash := s.sweep.store.blobs, s.sweep.key(resultsName), sha256.New()
	err = blobs.Replace(ctx, key, func(w io.Writer) error {
		return layout.WriteFrames(io.MultiWriter(w, hash), arrowfile.Ahead(s.Frames(ctx, layout.Columns, nil)))
	})
	if err != nil {
		return err
	}
	file, err := blobs.Stat(ctx, key)
	if err != nil {
		return err
	}
	r := resultsRecord{Batches: s.Progress.batches, SHA256: hex.EncodeToString(hash.Sum(nil)), Stamp: file.Stamp}
	return replaceRecord(ctx, blobs, s.sweep.key(resultsRecordName), r)
}
