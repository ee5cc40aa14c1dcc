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
	for l.folders == nil {
		before := c.knownFences()
		entries, err := c.remote.ListTree(ctx, l.root)
		if err != nil {
			return err
		}
		l.folders = map[string]map[string]Entry{}
		steady := true
		for _, e := range entries {
			key := l.root + "/" + e.Name
			l.add(key, e)
			if path.Base(key) == FenceName && before[key] != e.Stamp {
				c.noteFence(key, e.Stamp)
				steady = false
			}
		}
		if !steady {
			l.folders = nil
		}
	}
	return nil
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

func (l *listing) expire() { l.change(func() { l.folders = nil }) }
