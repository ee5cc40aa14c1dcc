package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/internal/store/index"
)

const (
	localFolder = "local"
	logsFolder  = "runs"
)

// findLocalDir keeps SQLite databases and locks off network mounts, where
// neither shared memory nor locking can be trusted.
func (s *Store) findLocalDir(ctx context.Context) (string, error) {
	if !isURL(s.location) && !isNetworkMount(s.location) {
		return filepath.Abs(filepath.Join(s.location, localFolder))
	}
	return s.userDir(ctx)
}

// indexDir returns the folder for this user's index and summaries. Only the store's owner keeps them
// in the store: SQLite's files, and the side files that even reading leaves, have one writer.
func (s *Store) indexDir(ctx context.Context) (string, error) {
	if isURL(s.location) || isNetworkMount(s.location) {
		return s.localDir, nil
	}
	if isOwn(filepath.Join(s.location, markerKey)) && canWriteIn(s.localDir) && index.CanWrite(s.localDir) {
		return s.localDir, nil
	}
	return s.userDir(ctx)
}

// userDir returns a folder for this copy of the store that only this user can read, since an index holds every row.
func (s *Store) userDir(ctx context.Context) (string, error) {
	place, err := s.Place(ctx)
	if err != nil {
		return "", err
	}
	if place == (Place{}) {
		place.Container = resolve(s.location)
	}
	cache, err := UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%s needs a local folder for its index: %w; set XDG_CACHE_HOME to one that you can write", s.location, err)
	}
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.12s", s.uuid, digest([]byte(place.Marker+place.Container))))
	return dir, os.MkdirAll(dir, 0o700)
}

// UserCacheDir is in the temporary folder for a user with no home, as under `docker run --user`.
func UserCacheDir() (string, error) {
	if cache, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(cache, "warpsweep"); os.MkdirAll(dir, 0o777) == nil && canWriteIn(dir) {
			return dir, nil
		}
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprint("warpsweep-user-", os.Geteuid()))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if !isOwn(dir) {
		return "", fmt.Errorf("%s belongs to another user", dir)
	}
	return dir, nil
}

func isOwn(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// canWriteIn says whether this user can make files in a folder, or make the folder if it is missing.
func canWriteIn(dir string) bool {
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Access(filepath.Dir(dir), unix.W_OK|unix.X_OK)
	}
	return err == nil
}

// inodeOf returns 0 for a path that cannot be reached.
func inodeOf(path string) uint64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// LogPath returns where a detached run of the sweep on this machine writes its log.
func (sw *Sweep) LogPath() string { return filepath.Join(sw.store.localDir, logsFolder, sw.ID+".log") }

// CreateLog starts the file at [Sweep.LogPath] afresh. The last one may be a colleague's, which can only be removed.
func (sw *Sweep) CreateLog() (*os.File, error) {
	if err := blob.MakeDir(filepath.Dir(sw.LogPath())); err != nil {
		return nil, err
	}
	_ = os.Remove(sw.LogPath()) // creating it reports any error
	return os.Create(sw.LogPath())
}

// Owns says whether a path on this machine is one of the store's own, which
// nothing else may write.
func (s *Store) Owns(path string) bool {
	if isURL(s.location) {
		return false
	}
	inside, err := filepath.Rel(resolve(s.location), resolve(path))
	top, _, _ := strings.Cut(filepath.ToSlash(inside), "/")
	own := []string{markerKey, sweepsFolder, filesFolder, localFolder, changesFolder, clusterFolder, leasesFolder, damagedFolder}
	return err == nil && slices.Contains(own, top)
}

// resolve returns an absolute path without links, even if its last parts do not exist.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
