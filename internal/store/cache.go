package store

import (
	"context"
	"path"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

// copiesFolder, in the local folder, holds what this machine has fetched from a bucket.
const copiesFolder = "copies"

// A folder needs nothing in this file, and a store in one has no cache.

// ListedOnce returns a context for reading every sweep. In it a bucket's sweeps are
// listed once, at a request for each 1,000 files, and only new files are fetched.
func (s *Store) ListedOnce(ctx context.Context) context.Context {
	return context.WithValue(s.withListing(ctx, sweepsFolder), listedOnceKey{}, true)
}

type listedOnceKey struct{}

// Hold is for a process that runs a sweep by itself, and so knows of nearly every change to it.
// Until release, a bucket's sweeps are listed again only where another writer could matter:
// on freezing, on taking a round, on finishing, and when a file proves to have changed.
func (s *Store) Hold() (release func()) {
	if s.cache == nil {
		return func() {}
	}
	return s.cache.Hold(sweepsFolder, changesFolder)
}

func (s *Store) withListing(ctx context.Context, folder string) context.Context {
	if s.cache == nil {
		return ctx
	}
	return s.cache.WithListing(ctx, folder)
}

// listedOnce returns a context in which one request shows all of the sweep's files.
func (sw *Sweep) listedOnce(ctx context.Context) context.Context {
	return sw.store.withListing(ctx, sw.key())
}

// forFiles returns a context for so many frozen files. A kernel's headers cost one listing, and not a request or two each.
func (s *Store) forFiles(ctx context.Context, count int) context.Context {
	const maxUnlistedFiles = 2
	if count <= maxUnlistedFiles {
		return ctx
	}
	return s.withListing(ctx, filesFolder)
}

// expire makes the next read of each folder list it again.
func (s *Store) expire(ctx context.Context, folders ...string) {
	if s.cache == nil {
		return
	}
	for _, folder := range folders {
		s.cache.Expire(ctx, folder)
	}
}

func (s *Store) removeCopies(key string) {
	if s.cache != nil {
		s.cache.Copies.Remove(key)
	}
}

// getListed reads a file that a listing of its folder gave.
func (s *Store) getListed(ctx context.Context, folder string, file blob.Entry) ([]byte, error) {
	key := path.Join(folder, file.Name)
	if s.cache == nil {
		return getBytes(ctx, s.blobs, key)
	}
	return s.cache.Read(ctx, key, file.Stamp)
}
