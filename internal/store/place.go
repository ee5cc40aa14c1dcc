package store

import (
	"context"
	"fmt"
	"path/filepath"
)

// A Place tells a store from its copies, which have its UUID. It is zero on a medium that offers nothing to tell them by.
type Place struct {
	// Marker identifies store.json by what no copy keeps: its inode, or in a bucket its time of upload.
	// Every machine, mount and container that has the store sees the same one.
	Marker string `json:"marker"`
	// Container identifies the folder or prefix. It tells a snapshot or a tree of hard links from
	// the original, but can also differ between two mounts of one store.
	Container string `json:"container"`
}

// Place returns where the store is now.
func (s *Store) Place(context.Context) (Place, error) {
	if isURL(s.location) {
		return s.bucketPlace, nil
	}
	volume, hasInodes := volumeOf(s.location)
	marker, folder := inodeOf(filepath.Join(s.location, markerKey)), inodeOf(s.location)
	if !hasInodes || marker == 0 {
		return Place{}, nil
	}
	return Place{fmt.Sprint("inode ", marker), fmt.Sprintf("inode %d on %s", folder, volume)}, nil
}

// isCopyOf says whether the two are surely different copies of a store.
func (p Place) isCopyOf(other Place) bool {
	return p.Marker != "" && other.Marker != "" && p.Marker != other.Marker
}

// StartedHere says whether the run was surely started in this store, and not in one that this is a copy of.
func (s *Store) StartedHere(ctx context.Context, run Run) bool {
	here, err := s.Place(ctx)
	return err == nil && here != Place{} && here == run.Place
}
