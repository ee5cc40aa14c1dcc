package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/google/uuid"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

// Format is the newest format of a store, or of a sweep in one, that this build reads.
// docs/architecture.md says what each holds, and docs/contributing.md when the number rises.
const Format = 1

const (
	markerKey = "store.json"
	// maxMarkerBytes bounds what is read of a file that may be some other program's.
	maxMarkerBytes = 64 << 10
)

// A marker is what makes a folder a store. It is plain JSON in every format, so that any build can tell which.
type marker struct {
	Format int    `json:"format"`
	UUID   string `json:"uuid"`
}

// putMarker keeps a marker that another process wrote first.
func putMarker(ctx context.Context, blobs blob.Store) error {
	data, err := json.MarshalIndent(marker{Format, uuid.NewString()}, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if stored, err := blobs.PutIfAbsent(ctx, markerKey, data); err != nil || !stored {
		return err
	}
	// Some services take a conditional write and ignore its condition. Competing writers would then all seem to have been first.
	again, err := blobs.PutIfAbsent(ctx, markerKey, data)
	if again {
		refusal := fmt.Errorf("%w: the service ignores If-None-Match on writes, which a store needs", blob.ErrRefused)
		return errors.Join(refusal, blobs.Delete(ctx, markerKey))
	}
	return err
}

// getMarker returns the zero marker for a file that is not one. Only a bucket describes the file.
func getMarker(ctx context.Context, blobs blob.Store) (m marker, file blob.Entry, err error) {
	var r io.ReadCloser
	if remote, isRemote := blobs.(blob.Remote); isRemote {
		r, file, err = remote.Open(ctx, markerKey)
	} else {
		r, err = blobs.Get(ctx, markerKey)
	}
	if err != nil {
		return marker{}, file, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxMarkerBytes))
	_ = json.Unmarshal(data, &m)
	return m, file, errors.Join(err, r.Close())
}

func (s *Store) readMarker(ctx context.Context) (marker, error) {
	m, file, err := getMarker(ctx, s.blobs)
	var entries []blob.Entry
	if err != nil {
		// The marker is the first thing written. So, read again after the listing,
		// a store that another process is just creating cannot look like a foreign folder.
		if entries, err = s.blobs.List(ctx, "."); err != nil {
			return marker{}, fmt.Errorf("opening the store: %w", err)
		}
		m, file, err = getMarker(ctx, s.blobs)
	}
	if isURL(s.location) {
		s.bucketPlace = Place{fmt.Sprint("uploaded ", file.Modified.Unix()), strings.TrimRight(s.location, "/")}
	}
	if errors.Is(err, fs.ErrNotExist) {
		for _, e := range entries {
			if !strings.HasPrefix(e.Name, ".") && e.Name != "lost+found" {
				return marker{}, inputErrorf("%s is not a warpsweep store: it holds %q but no %s; "+
					"name a store, or a new or empty folder, with --store", s.location, e.Name, markerKey)
			}
		}
		return marker{}, inputErrorf("%w at %s; `warpsweep run` creates one, and --store names another", ErrNoStore, s.location)
	}
	if err != nil {
		return marker{}, fmt.Errorf("opening the store: %w", err)
	}
	if m.Format > Format {
		return marker{}, inputErrorf("the store at %s has format %d, and this warpsweep reads up to format %d; use a newer warpsweep",
			s.location, m.Format, Format)
	}
	if m.Format < 1 || uuid.Validate(m.UUID) != nil {
		return marker{}, inputErrorf("%s is not a warpsweep store, or its %s is damaged: that file must give a format and a UUID",
			s.location, markerKey)
	}
	return m, nil
}

// Replacement opens the store that is now at this one's location, if that is known to be another.
func (s *Store) Replacement(ctx context.Context) *Store {
	if m, _, _ := getMarker(ctx, s.blobs); m.UUID == "" || m.UUID == s.uuid {
		return nil
	}
	successor, _ := Open(ctx, s.location)
	return successor
}
