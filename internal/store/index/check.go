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
	var integrity string
	if err := ix.conn.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&integrity); err != nil {
		return err
	}
	if integrity != "ok" {
		return errCorrupt
	}
	for _, source := range sources {
		if err := ix.checkSweep(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

type rowKey struct{ position, point int64 }

type expectedRow struct {
	round    int
	checksum int64
}

func (ix *Index) checkSweep(ctx context.Context, source Source) error {
	want, current, err := ix.expectedRows(ctx, source)
	if !current {
		return err
	}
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

// expectedRows returns the rows that the indexed batches give. It reports false if
// one has changed or gone, since the next use then reads the whole sweep again.
func (ix *Index) expectedRows(ctx context.Context, source Source) (map[rowKey]expectedRow, bool, error) {
	listed, indexed, err := listBoth(ctx, ix.conn, source, 0)
	if err != nil {
		return nil, false, err
	}
	delete(indexed, sweepEntry)
	want := map[rowKey]expectedRow{}
	for _, name := range slices.Sorted(maps.Keys(indexed)) {
		if listed[name] != indexed[name] {
			return nil, false, nil
		}
		batch, err := source.Load(name)
		if errors.Is(err, ErrGone) {
			return nil, false, nil
		}
		if err != nil {
			return nil, false, err
		}
		for i := range batch.Rows {
			at := rowKey{int64(batch.Position), int64(batch.Points[i])}
			if earlier, seen := want[at]; seen && earlier.round >= batch.Round {
				continue
			}
			values, err := encodeRow(&batch.Rows[i])
			if err != nil {
				return nil, false, err
			}
			want[at] = expectedRow{batch.Round, checksum(values)}
		}
	}
	return want, true, nil
}
