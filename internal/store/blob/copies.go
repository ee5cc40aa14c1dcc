package blob

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const (
	maxCopiesBytes = 4 << 30
	// The folder is measured again after so much has been added, or so long.
	trimAfterBytes = maxCopiesBytes / 16
	trimAfter      = 24 * time.Hour
	trimmedName    = ".trimmed"
)

// Copies keeps blobs on a local disk, each with the stamp that it had. Any copy may be
// lost or damaged, so nothing here fails: the blob is then fetched again.
type Copies struct {
	Dir        string
	addedBytes atomic.Int64
}

func (c *Copies) path(key string) string { return filepath.Join(c.Dir, filepath.FromSlash(key)) }

// Load returns the copy of a key, if it was saved with this stamp.
func (c *Copies) Load(key, stamp string) ([]byte, bool) {
	file, err := os.ReadFile(c.path(key))
	end := len(file) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(file[:end]) != binary.LittleEndian.Uint32(file[end:]) {
		return nil, false
	}
	now := time.Now()
	_ = os.Chtimes(c.path(key), now, now) // so that it is among the last to go
	return bytes.CutSuffix(file[:end], trailer(stamp))
}

// Save replaces the copy of a key.
func (c *Copies) Save(key, stamp string, data []byte) {
	if !fs.ValidPath(key) || os.MkdirAll(filepath.Dir(c.path(key)), 0o700) != nil {
		return
	}
	file := slices.Concat(data, trailer(stamp), make([]byte, crc32.Size))
	end := len(file) - crc32.Size
	binary.LittleEndian.PutUint32(file[end:], crc32.ChecksumIEEE(file[:end]))
	_ = os.WriteFile(c.path(key), file, 0o600) // a reader of half of it finds the checksum wrong

	size := int64(len(file))
	after := c.addedBytes.Add(size)
	if before := after - size; before/trimAfterBytes != after/trimAfterBytes || before == 0 && c.isDue() {
		c.Trim(maxCopiesBytes)
	}
}

func trailer(stamp string) []byte {
	return binary.LittleEndian.AppendUint32([]byte(stamp), uint32(len(stamp)))
}

// Remove deletes the copy of a key, or those of a folder.
func (c *Copies) Remove(key string) {
	if fs.ValidPath(key) {
		_ = os.RemoveAll(c.path(key))
	}
}

func (c *Copies) isDue() bool {
	info, err := os.Stat(c.path(trimmedName))
	return err != nil || time.Since(info.ModTime()) > trimAfter
}

// Trim deletes the copies that were used longest ago, until the rest fit in a limit.
func (c *Copies) Trim(limitBytes int64) {
	type file struct {
		path string
		fs.FileInfo
	}
	var files []file
	_ = filepath.WalkDir(c.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files = append(files, file{path, info})
			}
		}
		return nil
	})
	slices.SortFunc(files, func(a, b file) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		limitBytes -= f.Size()
		if limitBytes < 0 {
			_ = os.Remove(f.path)
		}
	}
	_ = os.WriteFile(c.path(trimmedName), []byte{'\n'}, 0o600)
}
