package blob

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// FenceName is the name of a blob that a writer replaces after adding blobs to a folder, and before
// deleting those that they stand in for. It must sort after that folder.
//
// A listing is no snapshot: it can pass a new blob's place too early and an old one's too
// late, and so show neither. That cannot have happened if no fence changed meanwhile.
const FenceName = "compacted"

// A listing is all that is under a folder. It is loaded on first use.
type listing struct {
	root string

	mu      sync.Mutex
	folders map[string]map[string]Entry // by key, then by name; nil until loaded
	stale   []string                    // folders to list again before the next answer
}

func (l *listing) covers(key string) bool {
	rest, found := strings.CutPrefix(key, l.root)
	return found && (rest == "" || rest[0] == '/')
}

func (l *listing) stat(ctx context.Context, c *Cached, key string) (entry Entry, found bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err = l.load(ctx, c)
	entry, found = l.folders[path.Dir(key)][path.Base(key)]
	return entry, found && !entry.IsFolder, err
}

func (l *listing) list(ctx context.Context, c *Cached, folder string) ([]Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.load(ctx, c)
	return slices.SortedFunc(maps.Values(l.folders[folder]), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), err
}

func (l *listing) load(ctx context.Context, c *Cached) error {
	if l.folders == nil {
		l.folders, l.stale = map[string]map[string]Entry{}, []string{l.root}
	}
	for len(l.stale) > 0 {
		folder, before := l.stale[0], c.knownFences()
		entries, err := c.remote.ListTree(ctx, folder)
		if err != nil {
			return err
		}
		l.drop(folder)
		var unsteady []string
		for _, e := range entries {
			key := folder + "/" + e.Name
			l.add(key, e)
			if path.Base(key) == FenceName && before[key] != e.Stamp {
				c.noteFence(key, e.Stamp)
				unsteady = append(unsteady, path.Dir(key))
			}
		}
		// A long listing may never outrun a busy folder's fence, so it is repeated only where that saves requests.
		if len(unsteady) > minSingleRelistings+len(entries)/entriesPerRequest {
			unsteady = []string{folder}
		}
		l.stale = append(l.stale[1:], unsteady...)
	}
	return nil
}

const entriesPerRequest, minSingleRelistings = 1000, 8

func (l *listing) drop(folder string) {
	for name, e := range l.folders[folder] {
		if e.IsFolder {
			l.drop(folder + "/" + name)
		}
	}
	delete(l.folders, folder)
	delete(l.folders[path.Dir(folder)], path.Base(folder))
}

func (l *listing) add(key string, e Entry) {
	for ; key != l.root; key, e = path.Dir(key), (Entry{IsFolder: true}) {
		folder := path.Dir(key)
		if l.folders[folder] == nil {
			l.folders[folder] = map[string]Entry{}
		}
		e.Name = path.Base(key)
		l.folders[folder][e.Name] = e
	}
}

// change applies this process's own write. A listing that is yet to be loaded will show it anyway.
func (l *listing) change(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.folders != nil {
		apply()
	}
}

// expire forgets what is known of a key. In a top folder, that is only the folder there that holds it.
func (l *listing) expire(key string) {
	l.change(func() {
		child, _, _ := strings.Cut(strings.TrimPrefix(key, l.root+"/"), "/")
		switch folder := l.root + "/" + child; {
		case key == l.root || strings.Contains(l.root, "/") || l.folders[folder] == nil:
			l.folders = nil
		case !slices.Contains(l.stale, folder):
			l.stale = append(l.stale, folder)
		}
	})
}
