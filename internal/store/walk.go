package store

import "context"

// A tree is everything under a folder of the store.
type tree struct {
	files   []treeFile
	folders []string // each after those that it holds
}

type treeFile struct {
	key       string
	sizeBytes int64
}

func (s *Store) walk(ctx context.Context, folder string, t *tree) error {
	ctx = s.withListing(ctx, folder)
	entries, err := s.blobs.List(ctx, folder)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if key := folder + "/" + e.Name; !e.IsFolder {
			t.files = append(t.files, treeFile{key, e.SizeBytes})
		} else if err := s.walk(ctx, key, t); err != nil {
			return err
		}
	}
	t.folders = append(t.folders, folder)
	return nil
}
