package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/host/atomicfile"
)

const (
	// TempFolder holds the files that are being written.
	TempFolder = ".tmp"
	// No write takes this long, so an older temporary file belongs to a dead process.
	abandonedAfter = 24 * time.Hour
)

// Disk is a Store in the folder that it names. Only writing creates the folder.
type Disk string

// PutIfAbsent implements Store.
func (d Disk) PutIfAbsent(ctx context.Context, key string, data []byte) (bool, error) {
	path, err := d.prepare(ctx, key)
	if err != nil {
		return false, err
	}
	if _, err := os.Lstat(path); err == nil {
		return false, nil
	}
	return atomicfile.Create(path, d.tempDir(), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Replace implements Store.
func (d Disk) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	path, err := d.prepare(ctx, key)
	if err != nil {
		return err
	}
	return atomicfile.Replace(path, d.tempDir(), write)
}

// Get implements Store.
func (d Disk) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Stat implements Store.
func (d Disk) Stat(ctx context.Context, key string) (Entry, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(info), nil
}

func entryOf(info fs.FileInfo) Entry {
	return Entry{info.Name(), info.IsDir(), info.Size(), info.ModTime(), fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
}

// List implements Store.
func (d Disk) List(ctx context.Context, folder string) ([]Entry, error) {
	path, err := d.path(ctx, folder)
	if err != nil {
		return nil, err
	}
	found, err := os.ReadDir(path)
	if err != nil {
		return nil, unlessMissing(err)
	}
	entries := make([]Entry, 0, len(found))
	for _, f := range found {
		info, err := f.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted since the folder was read
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, entryOf(info))
	}
	return entries, nil
}

// Delete implements Store.
func (d Disk) Delete(ctx context.Context, key string) error {
	path, err := d.path(ctx, key)
	if err != nil {
		return err
	}
	if err := os.Remove(path); err != nil {
		return unlessMissing(err)
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// Discard is Delete for a blob whose return after a power cut would do no harm, which saves a folder a sync.
func Discard(ctx context.Context, s Store, key string) error {
	m, isFolder := s.(Mounted)
	if !isFolder {
		return s.Delete(ctx, key)
	}
	path, err := m.Disk.path(ctx, key)
	if err != nil {
		return err
	}
	return unlessMissing(os.Remove(path))
}

// RemoveAbandoned deletes what killed writers left behind, as far as it can.
func (d Disk) RemoveAbandoned(ctx context.Context) {
	entries, _ := d.List(ctx, TempFolder)
	for _, e := range entries {
		if strings.HasPrefix(e.Name, atomicfile.TempPrefix) && time.Since(e.Modified) > abandonedAfter {
			_ = os.Remove(filepath.Join(d.tempDir(), e.Name))
		}
	}
}

func (d Disk) tempDir() string { return filepath.Join(string(d), TempFolder) }

func (d Disk) path(ctx context.Context, key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil {
		return "", fmt.Errorf("%q is not a path inside the store", key)
	}
	return filepath.Join(string(d), local), ctx.Err()
}

// prepare returns the path of a key, having made the folders that writing it needs.
func (d Disk) prepare(ctx context.Context, key string) (string, error) {
	path, err := d.path(ctx, key)
	if err != nil {
		return "", err
	}
	// The store's own folder takes nothing from the one that holds it.
	if err := makeDir(filepath.Clean(string(d)), func(string) {}); err != nil {
		return "", err
	}
	if err := MakeDir(d.tempDir()); err != nil {
		return "", err
	}
	return path, MakeDir(filepath.Dir(path))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
