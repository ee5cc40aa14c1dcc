package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	maxCopyBytes = 64 << 20
	// What is written as a stream and outgrows this is a results file, which is not read back.
	maxStreamCopyBytes = 1 << 20
)

// A Remote is a Store whose requests are slow and paid for.
type Remote interface {
	Store
	// ListTree gives every blob under a folder, in order of key, named by its path from there.
	ListTree(ctx context.Context, folder string) ([]Entry, error)
	// Open is Get and Stat in one request.
	Open(ctx context.Context, key string) (io.ReadCloser, Entry, error)
	// Put is Replace, and describes the new blob.
	Put(ctx context.Context, key string, write func(io.Writer) error) (Entry, error)
	// Create is PutIfAbsent, and describes the blob if it stored one.
	Create(ctx context.Context, key string, data []byte) (_ Entry, stored bool, _ error)
}

// Cached is a Store that spares a Remote requests, where the caller asks for that.
//
// Under [Cached.WithListing] or [Cached.Hold], one listing of a folder answers List and Stat, and Get
// takes the local copy of a blob that still has its stamp. So an answer is never older than that
// listing. Writes go straight through, and show in it. Any other call is simply passed on.
type Cached struct {
	Copies Copies
	remote Remote

	mu     sync.Mutex
	fences map[string]string // the latest stamp seen of each, by key
	held   *hold
}

// A hold keeps listings of everything under some folders.
type hold struct {
	parents []string
	flat    map[string][]Entry // of the parents
	trees   map[string]*listing
}

type listingKey struct{ *Cached }

// NewCached keeps its copies in dir.
func NewCached(remote Remote, dir string) *Cached {
	return &Cached{Copies: Copies{Dir: dir}, remote: remote, fences: map[string]string{}}
}

// WithListing returns a context in which a folder is listed once. It keeps any listing that already covers the folder.
func (c *Cached) WithListing(ctx context.Context, folder string) context.Context {
	if c.listingFor(ctx, folder) != nil {
		return ctx
	}
	return context.WithValue(ctx, listingKey{c}, &listing{root: folder})
}

// Hold lists each of the parents once, and each folder in them, whatever the context.
// That lasts until [Cached.Expire] or release.
func (c *Cached) Hold(parents ...string) (release func()) {
	set := func(h *hold) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.held = h
	}
	set(&hold{parents, map[string][]Entry{}, map[string]*listing{}})
	return func() { set(nil) }
}

// Expire makes the next call about a key, or about a held parent, list it afresh.
func (c *Cached) Expire(ctx context.Context, key string) {
	for _, l := range c.listingsFor(ctx, key) {
		l.expire(key)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		delete(c.held.flat, key)
	}
}

// listingsFor puts the context's first.
func (c *Cached) listingsFor(ctx context.Context, key string) (found []*listing) {
	if l, has := ctx.Value(listingKey{c}).(*listing); has && l.covers(key) {
		found = append(found, l)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	parts := strings.SplitN(key, "/", 3)
	if c.held == nil || len(parts) < 2 || !slices.Contains(c.held.parents, parts[0]) {
		return found
	}
	root := parts[0] + "/" + parts[1]
	if c.held.trees[root] == nil {
		c.held.trees[root] = &listing{root: root}
	}
	return append(found, c.held.trees[root])
}

func (c *Cached) listingFor(ctx context.Context, key string) *listing {
	if found := c.listingsFor(ctx, key); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (c *Cached) knownFences() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.fences)
}

func (c *Cached) noteFence(key, stamp string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fences[key] = stamp
}

// List implements Store.
func (c *Cached) List(ctx context.Context, folder string) ([]Entry, error) {
	if l := c.listingFor(ctx, folder); l != nil {
		return l.list(ctx, c, folder)
	}
	c.mu.Lock()
	h := c.held
	if h == nil || !slices.Contains(h.parents, folder) {
		c.mu.Unlock()
		return c.remote.List(ctx, folder)
	}
	defer c.mu.Unlock()
	if _, known := h.flat[folder]; !known {
		entries, err := c.remote.List(ctx, folder)
		if err != nil {
			return nil, err
		}
		// A caller takes what it reads next to be no older than this.
		h.flat[folder], h.trees = entries, map[string]*listing{}
	}
	return slices.Clone(h.flat[folder]), nil
}

// Stat implements Store.
func (c *Cached) Stat(ctx context.Context, key string) (Entry, error) {
	l := c.listingFor(ctx, key)
	if l == nil {
		return c.remote.Stat(ctx, key)
	}
	entry, found, err := l.stat(ctx, c, key)
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", key, fs.ErrNotExist)
	}
	return entry, err
}

// Get implements Store.
func (c *Cached) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	if c.listingFor(ctx, key) == nil {
		return c.remote.Get(ctx, key)
	}
	entry, err := c.Stat(ctx, key)
	if err != nil {
		return nil, err
	}
	if entry.SizeBytes > maxCopyBytes {
		return c.remote.Get(ctx, key)
	}
	data, err := c.Read(ctx, key, entry.Stamp)
	return io.NopCloser(bytes.NewReader(data)), err
}

// Read returns a blob that was listed with a stamp, from its copy if there is one.
func (c *Cached) Read(ctx context.Context, key, stamp string) ([]byte, error) {
	if data, found := c.Copies.Load(key, stamp); found {
		return data, nil
	}
	r, entry, err := c.remote.Open(ctx, key)
	if errors.Is(err, fs.ErrNotExist) || err == nil && entry.Stamp != stamp {
		c.Expire(ctx, key)
	}
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, min(entry.SizeBytes, maxCopyBytes)+bytes.MinRead))
	_, err = data.ReadFrom(r)
	if err := errors.Join(err, r.Close()); err != nil {
		return nil, err
	}
	c.Copies.Save(key, entry.Stamp, data.Bytes())
	return data.Bytes(), nil
}

// PutIfAbsent implements Store.
func (c *Cached) PutIfAbsent(ctx context.Context, key string, data []byte) (bool, error) {
	if c.listingFor(ctx, key) != nil {
		if _, err := c.Stat(ctx, key); !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	entry, stored, err := c.remote.Create(ctx, key, data)
	if stored {
		c.wrote(ctx, key, entry, data)
	} else {
		c.Expire(ctx, key)
	}
	return stored, err
}

// Replace implements Store.
func (c *Cached) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	var start head
	entry, err := c.remote.Put(ctx, key, func(w io.Writer) error { return write(io.MultiWriter(w, &start)) })
	if err == nil {
		c.wrote(ctx, key, entry, start)
	} else {
		c.Expire(ctx, key)
	}
	return err
}

// A head keeps the start of a stream.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxStreamCopyBytes-len(*h))]...)
	return len(data), nil
}

func (c *Cached) wrote(ctx context.Context, key string, entry Entry, data []byte) {
	if path.Base(key) == FenceName {
		c.noteFence(key, entry.Stamp)
	}
	listings := c.listingsFor(ctx, key)
	if len(listings) > 0 && entry.SizeBytes == int64(len(data)) && len(data) <= maxCopyBytes {
		c.Copies.Save(key, entry.Stamp, data)
	}
	for _, l := range listings {
		l.change(func() { l.add(key, entry) })
	}
}

// Delete implements Store.
func (c *Cached) Delete(ctx context.Context, key string) error {
	if err := c.remote.Delete(ctx, key); err != nil {
		c.Expire(ctx, key)
		return err
	}
	c.Copies.Remove(key)
	for _, l := range c.listingsFor(ctx, key) {
		l.change(func() { delete(l.folders[path.Dir(key)], path.Base(key)) })
	}
	return nil
}
