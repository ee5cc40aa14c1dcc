// Package store keeps sweeps and their results, in a folder or a bucket, so that a process
// can be killed at any moment and lose only the points that it was evaluating.
//
// Immutable batches of rows are the truth. What remains to do, how far a sweep
// has come, its results file and the index all derive from them. docs/architecture.md
// describes the format.
//
// Package blob is the medium, a folder or a bucket. Package index is a disposable SQLite copy of the rows,
// for reuse and queries. Package importer reads other tools' results for [Store.Import].
//
// A run goes: [Create], [Store.Lock], [Store.Freeze], [Lock.SetSweep]; for each
// target [Sweep.Remaining] and [Sweep.PutList]; for each range of that list
// [Sweep.Reusable] and [Sweep.WriteBatch]; and last [Sweep.Finish].
package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/internal/store/blob/bucket"
	"github.com/warpsweep/warpsweep/internal/store/index"
)

// ErrNoStore is matched by the error for opening a store that nobody has created.
var ErrNoStore = errors.New("there is no store")

// An InputError is a mistake in what the user named or asked: a location, a
// sweep, a point or a query.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }
func (e InputError) Unwrap() error { return e.Err }

func inputErrorf(format string, args ...any) error {
	return InputError{fmt.Errorf(format, args...)}
}

// A Store is an open store. It is safe for concurrent use, and several
// processes may have one store open.
type Store struct {
	blobs    blob.Store
	location string
	uuid     string
	localDir string
	// cache is blobs again for a bucket, and nil for a folder.
	cache *blob.Cached
	// bucketPlace is zero for a folder, which may move.
	bucketPlace Place
	// summariesRoot is the folder of this user's summaries.
	summariesRoot func() string

	staleSummaries sync.Map // the keys of batches whose summaries must not be used

	heartbeats heartbeatCache

	compactAfter int
	compacting   sync.Mutex
	leftSmall    map[string]int // by folder, the small batches that the last compaction left

	indexMu    sync.Mutex
	index      *index.Index // opened on first use
	indexEpoch int          // counts the times that it has been opened or replaced
}

// Open opens an existing store, in a folder or at s3://BUCKET/PREFIX, and writes nothing.
func Open(ctx context.Context, location string) (*Store, error) {
	blobs, err := openBlobs(ctx, location)
	if err != nil {
		return nil, err
	}
	return open(ctx, blobs, location)
}

// Create opens a store for writing, first making it if its folder or prefix is
// missing or empty. A bucket must exist.
func Create(ctx context.Context, location string) (*Store, error) {
	blobs, err := openBlobs(ctx, location)
	if err != nil {
		return nil, err
	}
	s, err := open(ctx, blobs, location)
	if errors.Is(err, ErrNoStore) {
		if err := putMarker(ctx, blobs); err != nil {
			return nil, asInputError(fmt.Errorf("creating a store at %s: %w", location, err))
		}
		s, err = open(ctx, blobs, location)
	}
	if err != nil {
		return nil, err
	}
	if disk, isDisk := blobs.(blob.Disk); isDisk {
		disk.RemoveAbandoned(ctx)
	}
	return s, nil
}

func isURL(location string) bool { return strings.Contains(location, "://") }

func openBlobs(ctx context.Context, location string) (blob.Store, error) {
	switch {
	case location == "":
		return nil, inputErrorf("the store's location is empty; name a folder, or s3://BUCKET/PREFIX")
	case isURL(location):
		b, err := bucket.Open(ctx, location)
		if err != nil {
			return nil, asInputError(err)
		}
		return b, nil
	}
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		return nil, inputErrorf("%s is a file, not a store; name a folder with --store", location)
	}
	return blob.Disk(location), nil
}

// asInputError marks a refusal to open as the user's to fix, since it comes of the location or the settings.
func asInputError(err error) error {
	if errors.Is(err, blob.ErrRefused) {
		return InputError{err}
	}
	return err
}

func open(ctx context.Context, blobs blob.Store, location string) (*Store, error) {
	s := &Store{blobs: blobs, location: location, leftSmall: map[string]int{}}
	m, err := s.readMarker(ctx)
	if err != nil {
		return nil, asInputError(err)
	}
	if s.compactAfter, err = compactAfter(); err != nil {
		return nil, err
	}
	if disk, isDisk := blobs.(blob.Disk); isDisk {
		s.blobs = blob.Mounted{Disk: disk, Marker: markerKey, ID: m.UUID}
	}
	s.uuid = m.UUID
	if s.localDir, err = s.findLocalDir(ctx); err != nil {
		return nil, err
	}
	if remote, isRemote := blobs.(blob.Remote); isRemote {
		s.cache = blob.NewCached(remote, filepath.Join(s.localDir, copiesFolder))
		s.blobs = s.cache
	}
	s.summariesRoot = sync.OnceValue(s.findSummariesRoot)
	return s, nil
}

// UUID tells this store from every other.
func (s *Store) UUID() string { return s.uuid }

// InBucket says that each request to the store is slow, and may be charged for.
func (s *Store) InBucket() bool { return isURL(s.location) }

// Location returns the store's location as it was given.
func (s *Store) Location() string { return s.location }

// LocalDir returns the folder, on a local disk, for this machine's state that
// can be rebuilt. [Store.Lock] creates it and guards it.
func (s *Store) LocalDir() string { return s.localDir }

// Close releases the index.
func (s *Store) Close() error {
	s.indexMu.Lock()
	defer s.indexMu.Unlock()
	if s.index == nil {
		return nil
	}
	err := s.index.Close()
	s.index = nil
	return err
}
