package store

import "github.com/warpsweep/warpsweep/internal/store/blob"

// Intercept puts a double between a store and its folder.
func (s *Store) Intercept(wrap func(blob.Store) blob.Store) { s.blobs = wrap(s.blobs) }

// SetCompactAfter does for one store what WARPSWEEP_COMPACT_AFTER does for a process.
func (s *Store) SetCompactAfter(batches int) { s.compactAfter = batches }
