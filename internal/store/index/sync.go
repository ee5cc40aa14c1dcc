package index

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Source is a sweep as the index sees it.
type Source struct {
	ID, Name, Kernel string
	Created          string // sorts in order of time
	Fresh, Imported  bool
	Parameters       []string
	Metrics          []string // that an import declares; the batches give any others
	// Points gives the number that are planned, which a search revises.
	Points func() (int, error)
	// List gives the sweep's batches by name, each with a stamp that changes if the file does.
	List func() (map[string]string, error)
	// Size gives that of a listed batch, in bytes.
	Size func(name string) int64
	// Load gives a listed batch, with no rows if it is damaged, or [ErrGone].
	Load func(name string) (Batch, error)
}

// ErrGone says that a batch has been deleted since it was listed, so that others may have its rows.
var ErrGone = errors.New("the batch has gone")

// A Batch is rows of one target.
type Batch struct {
	Position int // of the target
	Round    int
	Points   []uint64
	Rows     []sweep.Row
}

// upsert is the store's rule for overlapping batches, in SQL. It takes only the
// given columns, since binding a null costs as much as binding a value.
func upsert(columns []column.Column) string {
	return `INSERT INTO points (sweep_id, position, point, round, batch, checksum, parameters, metrics, ` +
		join(columns, func(c column.Column) string { return quote(c.Name) }) + `)
	VALUES (?, ?, ?, ?, ?, ?, ?, ?` + strings.Repeat(", ?", len(columns)) + `)
	ON CONFLICT DO UPDATE SET round = excluded.round, batch = excluded.batch,
		checksum = excluded.checksum, parameters = excluded.parameters, metrics = excluded.metrics, ` +
		join(stored, func(c column.Column) string { return quote(c.Name) + " = excluded." + quote(c.Name) }) + `
	WHERE excluded.round > round OR (excluded.round = round AND excluded.batch < batch)`
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Sync makes the index agree with a sweep's batches. It loads only those that
// are new, unless one has changed or gone, and writes nothing if all is current.
func (ix *Index) Sync(ctx context.Context, source Source) error {
	for {
		if err := ix.syncOnce(ctx, source); !errors.Is(err, ErrGone) {
			return err
		}
	}
}

func (ix *Index) syncOnce(ctx context.Context, source Source) error {
	points, err := source.Points()
	if err != nil {
		return err
	}
	listed, indexed, err := listBoth(ctx, ix.conn, source, points)
	if err != nil || maps.Equal(listed, indexed) {
		return err
	}
	return ix.transact(ctx, func(tx *sql.Tx) error {
		// Another process may have done the work while this one waited its turn.
		listed, indexed, err := listBoth(ctx, tx, source, points)
		if err != nil {
			return err
		}
		for name, stamp := range indexed {
			if name != sweepEntry && listed[name] != stamp {
				// Its rows may have displaced others, which only the batches still hold.
				if err := forget(ctx, tx, source.ID); err != nil {
					return err
				}
				indexed = nil
				break
			}
		}
		maps.DeleteFunc(listed, func(name, _ string) bool { return name == sweepEntry || indexed[name] != "" })
		if err := addBatches(ctx, tx, source, listed); err != nil {
			return err
		}
		return putSweep(ctx, tx, source, points)
	})
}

// sweepEntry stands for the sweep itself among its batches, so that one with
// no batches yet is indexed too.
const sweepEntry = ""

// listBoth gives the stamps of the batches that a sweep has, and of those that the index has.
func listBoth(ctx context.Context, db querier, source Source, points int) (listed, indexed map[string]string, err error) {
	if listed, err = source.List(); err != nil {
		return nil, nil, err
	}
	listed[sweepEntry] = source.Created + " " + strconv.Itoa(points)
	indexed, err = pairs(ctx, db, `SELECT name, stamp FROM batches WHERE sweep_id = ?1
		UNION ALL SELECT ?2, created || ' ' || points FROM sweeps WHERE id = ?1`, source.ID, sweepEntry)
	return listed, indexed, err
}

func addBatches(ctx context.Context, tx *sql.Tx, source Source, stamps map[string]string) error {
	// The small ones go first: a running sweep's are merged away in less time than it may take to index the rest.
	bySize := func(a, b string) int { return cmp.Compare(source.Size(a), source.Size(b)) }
	for _, name := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(stamps))), bySize) {
		batch, err := source.Load(name)
		if err != nil {
			return err
		}
		if err := addRows(ctx, tx, source.ID, name, batch); err != nil {
			return err
		}
		if err := addMetrics(ctx, tx, source.ID, column.Names(column.WithMetrics(nil, batch.Rows))); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO batches VALUES (?, ?, ?)`, source.ID, name, stamps[name]); err != nil {
			return err
		}
	}
	return nil
}

func addMetrics(ctx context.Context, tx *sql.Tx, sweepID string, names []string) error {
	for _, name := range names {
		if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO metrics VALUES (?, ?)`, sweepID, name); err != nil {
			return err
		}
	}
	return nil
}

func addRows(ctx context.Context, tx *sql.Tx, sweepID, name string, batch Batch) error {
	if len(batch.Rows) == 0 {
		return nil
	}
	filled := column.Filled(stored, batch.Rows)
	insert, err := tx.PrepareContext(ctx, upsert(filled))
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	places := make([]int, len(filled)) // in an encoded row
	for i, c := range filled {
		places[i] = objects + slices.Index(stored, c)
	}
	// SQLite takes a core to itself, so rows are encoded on another.
	const rowsAhead = 256
	group, stopped := errgroup.WithContext(context.WithoutCancel(ctx))
	encoded := make(chan [][]any, 1)
	group.Go(func() error {
		defer close(encoded)
		e := encoder{}
		for first := 0; first < len(batch.Rows); first += rowsAhead {
			var chunk [][]any
			for i := first; i < min(first+rowsAhead, len(batch.Rows)); i++ {
				row, err := e.row(&batch.Rows[i])
				if err != nil {
					return err
				}
				arguments := append(make([]any, 0, 8+len(places)), sweepID, batch.Position, int64(batch.Points[i]), batch.Round, name, checksum(row), row[0], row[1])
				for _, place := range places {
					arguments = append(arguments, row[place])
				}
				chunk = append(chunk, arguments)
			}
			select {
			case encoded <- chunk:
			case <-stopped.Done():
				return nil
			}
		}
		return nil
	})
	group.Go(func() error {
		// The driver takes longer over a statement that can be cancelled.
		uncancelled := context.WithoutCancel(ctx)
		for chunk := range encoded {
			for _, arguments := range chunk {
				if _, err := insert.ExecContext(uncancelled, arguments...); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}

func putSweep(ctx context.Context, tx *sql.Tx, source Source, points int) error {
	if err := addMetrics(ctx, tx, source.ID, source.Metrics); err != nil {
		return err
	}
	parameters, err := json.Marshal(append([]string{}, source.Parameters...)) // a list even if there are none
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT OR REPLACE INTO sweeps
		VALUES (?1, ?2, nullif(?3, ''), ?4, ?5, ?6, (SELECT count(*) FROM points WHERE sweep_id = ?1), ?7,
			(SELECT json_group_array(name ORDER BY name) FROM metrics WHERE sweep_id = ?1), ?8)`,
		source.ID, source.Name, source.Kernel, source.Created, source.Fresh, points, string(parameters), source.Imported)
	return err
}

// Versions returns, by sweep, what [Index.SetVersion] was last given.
func (ix *Index) Versions(ctx context.Context) (map[string]string, error) {
	return pairs(ctx, ix.conn, `SELECT sweep_id, version FROM versions`)
}

// SetVersion records the caller's name for the state of a sweep that it has synced. An empty one is not recorded.
func (ix *Index) SetVersion(ctx context.Context, id, version string) error {
	if version == "" {
		return nil
	}
	_, err := ix.conn.ExecContext(ctx, `INSERT INTO versions SELECT id, ?2 FROM sweeps WHERE id = ?1
		ON CONFLICT DO UPDATE SET version = ?2 WHERE version != ?2`, id, version)
	return err
}

// Prune deletes the sweeps for which exists returns false.
func (ix *Index) Prune(ctx context.Context, exists func(id string) bool) error {
	indexed, err := pairs(ctx, ix.conn, `SELECT id, name FROM sweeps`)
	if err != nil {
		return err
	}
	for id := range indexed {
		if exists(id) {
			continue
		}
		if err := ix.transact(ctx, func(tx *sql.Tx) error { return forget(ctx, tx, id) }); err != nil {
			return err
		}
	}
	return nil
}

func forget(ctx context.Context, tx *sql.Tx, id string) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM points WHERE sweep_id = ?;
		DELETE FROM batches WHERE sweep_id = ?; DELETE FROM metrics WHERE sweep_id = ?;
		DELETE FROM versions WHERE sweep_id = ?; DELETE FROM sweeps WHERE id = ?`, id, id, id, id, id)
	return err
}

func (ix *Index) transact(ctx context.Context, change func(*sql.Tx) error) error {
	// Cancelling a transaction's own context would discard the connection.
	tx, err := ix.conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// pairs runs a query of two text columns.
func pairs(ctx context.Context, db querier, query string, args ...any) (map[string]string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	found := map[string]string{}
	for rows.Next() {
		var key, value string
		if err := rows.Scan(&key, &value); err != nil {
			return nil, errors.Join(errCorrupt, err)
		}
		found[key] = value
	}
	return found, rows.Err()
}
