// Package index is a SQLite copy of a store's rows, for reuse and for queries.
//
// It holds nothing of its own, so it is never migrated or repaired: one that is
// corrupt or from another build is thrown away and filled again.
package index

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"

	"github.com/warpsweep/warpsweep/internal/results/column"
)

// FileName is the index's name in its folder.
const FileName = "index.sqlite"

const (
	lockName = "index.lock"
	// Another process may be indexing a very large sweep.
	busyTimeout = 5 * time.Minute
)

// stored holds the columns that every sweep has. Parameters and metrics differ
// between sweeps, so each are kept as one JSON object.
var stored = column.All(nil)

var schema = `
CREATE TABLE sweeps (
	id TEXT PRIMARY KEY, name TEXT, kernel TEXT, created TEXT, fresh INTEGER,
	points INTEGER, done INTEGER, parameters TEXT, metrics TEXT, imported INTEGER);
CREATE TABLE batches (sweep_id TEXT, name TEXT, stamp TEXT, PRIMARY KEY (sweep_id, name)) WITHOUT ROWID;
CREATE TABLE versions (sweep_id TEXT PRIMARY KEY, version TEXT) WITHOUT ROWID;
CREATE TABLE metrics (sweep_id TEXT, name TEXT, PRIMARY KEY (sweep_id, name)) WITHOUT ROWID;
CREATE TABLE points (
	sweep_id TEXT, position INTEGER, point INTEGER, round INTEGER, batch TEXT,
	checksum INTEGER, parameters TEXT, metrics TEXT, ` + declarations(stored) + `,
	UNIQUE (sweep_id, position, point));
CREATE INDEX points_by_id ON points (point_id);`

// schemaVersion changes by itself when a result column does.
var schemaVersion = int32(crc32.ChecksumIEEE([]byte(schema))>>1 | 1)

var errCorrupt = errors.New("the index is corrupt")

// IsCorrupt says whether an error calls for [Index.Reset].
func IsCorrupt(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return e.Code == sqlite3.ErrCorrupt || e.Code == sqlite3.ErrNotADB || e.ExtendedCode == errShortRead
	}
	return errors.Is(err, errCorrupt)
}

// IsReadOnly says whether an error comes of an index that this user cannot write.
func IsReadOnly(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && (e.Code == sqlite3.ErrReadonly || e.Code == sqlite3.ErrCantOpen)
}

// IsFull says whether an error comes of a full disk.
func IsFull(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && (e.Code == sqlite3.ErrFull || e.SystemErrno == syscall.ENOSPC)
}

var errShortRead = sqlite3.ErrIoErr.Extend(2)

// An Index is one connection. It is not safe for concurrent use, but any number
// may be open on one folder.
type Index struct {
	dir  string
	db   *sql.DB
	conn *sql.Conn
}

// Open opens the index in dir, starting an empty one if there is none that it can use.
func Open(ctx context.Context, dir string) (*Index, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	ix := &Index{dir: dir}
	err = ix.exclusively(ctx, func() error {
		if info, err := os.Stat(ix.path()); err == nil && info.Size() > 0 {
			if err := ix.connect(ctx, ix.checkSchema); !IsCorrupt(err) {
				return err
			}
		}
		return ix.create(ctx)
	})
	if err != nil {
		return nil, err
	}
	return ix, nil
}

// Reset replaces the index with an empty one. Other connections keep the old file.
func (ix *Index) Reset(ctx context.Context) error {
	return ix.exclusively(ctx, func() error {
		_ = ix.Close() // what it held is being thrown away
		return ix.create(ctx)
	})
}

// Close closes the connection.
func (ix *Index) Close() error {
	if ix.db == nil {
		return nil
	}
	err := errors.Join(ix.conn.Close(), ix.db.Close())
	ix.db, ix.conn = nil, nil
	return err
}

func (ix *Index) path() string { return filepath.Join(ix.dir, FileName) }

// exclusively stops one process from pairing the database of one index with the
// log of another, while a second process is replacing them.
func (ix *Index) exclusively(ctx context.Context, action func() error) error {
	if err := os.MkdirAll(ix.dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(ix.dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(action(), lock.Unlock())
}

func (ix *Index) create(ctx context.Context) error {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.Remove(ix.path() + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return ix.connect(ctx, func(ctx context.Context) error {
		_, err := ix.conn.ExecContext(ctx, fmt.Sprintf("PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, schemaVersion))
		return err
	})
}

// connect leaves the index closed if it or prepare fails.
func (ix *Index) connect(ctx context.Context, prepare func(context.Context) error) error {
	dsn := url.URL{
		Scheme: "file", Path: filepath.ToSlash(ix.path()),
		RawQuery: fmt.Sprintf("_txlock=immediate&_synchronous=NORMAL&_cache_size=-65536&_busy_timeout=%d", busyTimeout.Milliseconds()),
	}
	db, err := sql.Open("sqlite3", dsn.String())
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return errors.Join(err, db.Close())
	}
	ix.db, ix.conn = db, conn
	// SQLite has no limit on temporary files, but has one on its heap: so a sort of endless rows must stay in memory.
	_, err = conn.ExecContext(ctx, "PRAGMA temp_store = MEMORY")
	if err == nil {
		err = prepare(ctx)
	}
	if err != nil {
		return errors.Join(err, ix.Close())
	}
	return nil
}

func (ix *Index) checkSchema(ctx context.Context) error {
	var version, objects int32
	err := ix.conn.QueryRowContext(ctx, `SELECT user_version,
		(SELECT count(*) FROM sqlite_schema WHERE sql IS NOT NULL) FROM pragma_user_version`).Scan(&version, &objects)
	if err == nil && (version != schemaVersion || int(objects) != strings.Count(schema, "CREATE ")) {
		return errCorrupt
	}
	return err
}

func declarations(columns []column.Column) string {
	types := map[column.Kind]string{column.Int: "INTEGER", column.Float: "REAL", column.Text: "TEXT", column.Floats: "TEXT"}
	return join(columns, func(c column.Column) string { return quote(c.Name) + " " + types[c.Kind] })
}

func join(columns []column.Column, format func(column.Column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = format(c)
	}
	return strings.Join(parts, ", ")
}

func quote(identifier string) string { return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"` }
