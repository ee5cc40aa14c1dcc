package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Check compares the index in dir with the sweeps' batches, and changes nothing.
// It gives an error that [IsCorrupt] if they disagree. An index that is missing
// or behind is sound, since every use brings it up to date.
func Check(ctx context.Context, dir string, sources []Source) (err error) {
	ix := &Index{dir: dir}
	if info, err := os.Stat(ix.path()); err != nil || info.Size() == 0 {
		return nil
	}
	err = ix.exclusively(ctx, func() error { return ix.connect(ctx, ix.checkSchema) })
	if IsReadOnly(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil // this user's queries do not use it
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ix.Close()) }()
	// One transaction sees one state of the index, whoever is writing to it.
	if _, err := ix.conn.ExecContext(ctx, "BEGIN DEFERRED"); err != nil {
		return err
	}
	indexed := make([]map[string]string, len(sources))
	for i, source := range sources {
		if indexed[i], err = ix.currentBatches(ctx, source); err != nil {
			return err
		}
	}
	// The batches are read on one core while SQLite reads the index on another.
	group, ctx := errgroup.WithContext(ctx)
	expected := make(chan map[rowKey]expectedRow, 1)
	group.Go(func() error {
		defer close(expected)
		for i, source := range sources {
			want, err := expectedRows(source, indexed[i])
			if err != nil {
				return err
			}
			select {
			case expected <- want:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		var integrity string
		if err := ix.conn.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&integrity); err != nil {
			return err
		}
		if integrity != "ok" {
			return errCorrupt
		}
		for _, source := range sources {
			if want := <-expected; want != nil {
				if err := ix.checkSweep(ctx, source, want); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}

type rowKey struct{ position, point int64 }

type expectedRow struct {
	round    int
	checksum int64
}

func (ix *Index) checkSweep(ctx context.Context, source Source, want map[rowKey]expectedRow) error {
	rows, err := ix.conn.QueryContext(context.WithoutCancel(ctx), // as in addRows
		`SELECT position, point, checksum, `+selectRow+` FROM points WHERE sweep_id = ?`, source.ID)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var at rowKey
	var sum int64
	values := make([]any, objects+len(stored))
	into := []any{&at.position, &at.point, &sum}
	for i := range values {
		into = append(into, &values[i])
	}
	wrong := 0
	for rows.Next() && ctx.Err() == nil {
		if err := rows.Scan(into...); err != nil || want[at].checksum != sum || checksum(values) != sum {
			wrong++
		}
		delete(want, at)
	}
	if err := errors.Join(rows.Err(), ctx.Err()); err != nil || wrong+len(want) == 0 {
		return err
	}
	return fmt.Errorf("%w: it differs from the batches of sweep %s in %d of its rows", errCorrupt, source.ID, wrong+len(want))
}

// currentBatches returns the stamps of a sweep's indexed batches. It is nil if one has
// changed or gone, since the next use then reads the whole sweep again.
func (ix *Index) currentBatches(ctx context.Context, source Source) (map[string]string, error) {
	listed, indexed, err := listBoth(ctx, ix.conn, source, 0)
	delete(indexed, sweepEntry)
	for name, stamp := range indexed {
		if listed[name] != stamp {
			return nil, err
		}
	}
	return indexed, err
}

// expectedRows returns the rows that the batches give, or nil if they are not current.
func expectedRows(source Source, batches map[string]string) (map[rowKey]expectedRow, error) {
	if batches == nil {
		return nil, nil
	}
	want, e := map[rowKey]expectedRow{}, encoder{}
	for _, name := range slices.Sorted(maps.Keys(batches)) {
		batch, err := source.Load(name)
		if errors.Is(err, ErrGone) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		for i := range batch.Rows {
			at := rowKey{int64(batch.Position), int64(batch.Points[i])}
			if earlier, seen := want[at]; seen && earlier.round >= batch.Round {
				continue
			}
			values, err := e.row(&batch.Rows[i])
			if err != nil {
				return nil, err
			}
			want[at] = expectedRow{batch.Round, checksum(values)}
		}
	}
	return want, nil
}
