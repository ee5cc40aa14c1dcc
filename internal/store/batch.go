package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/warpsweep/warpsweep/internal/results/arrowfile"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	batchesFolder  = "batches"
	batchSuffix    = ".arrow"
	batchHeaderKey = "warpsweep.batch"
)

// A batchHeader travels in a batch's metadata.
type batchHeader struct {
	Round int `json:"round"`
	// Points holds each row's index in the target's space, or its number if it was imported.
	Points []uint64 `json:"points"`
	// Merged is random text in a batch that compaction made, so that its name is new.
	Merged string `json:"merged,omitempty"`
}

type batch struct {
	batchHeader
	table *arrowfile.Table
}

// A batchFile is a batch as a listing gives it.
type batchFile struct {
	position int // of its target
	blob.Entry
}

// WriteBatch durably stores rows of one target, each with a configuration from
// that target's [Sweep.Space]. A first evaluation is round 0; a row of a higher
// round replaces it. Writing a point twice is harmless. The cost does not
// depend on what the store holds, except that now and then it compacts the target.
func (sw *Sweep) WriteBatch(ctx context.Context, round int, rows []sweep.Row) error {
	if len(rows) == 0 {
		return nil
	}
	position, err := sw.position(rows[0].Target)
	if err != nil {
		return err
	}
	data, err := sw.encodeBatch(position, round, rows)
	if err != nil {
		return err
	}
	file, err := sw.putBatch(ctx, position, data)
	if err != nil {
		return fmt.Errorf("storing a batch of %d rows: %w", len(rows), err)
	}
	sw.compactNowAndThen(ctx, file)
	return nil
}

// NextRound returns a round, 1 or more, whose rows replace all that a target has now.
func (sw *Sweep) NextRound(ctx context.Context, target string) (int, error) {
	position, err := sw.position(target)
	if err != nil {
		return 0, err
	}
	sw.store.expire(ctx, sw.key())
	stored, err := sw.mergeBatches(ctx, position)
	if err != nil || len(stored.batches) == 0 {
		return 1, err
	}
	return stored.batches[0].Round + 1, nil
}

// Supersede stores rows of one target in a new round, so that they replace those that their points have.
func (sw *Sweep) Supersede(ctx context.Context, rows []sweep.Row) error {
	round, err := sw.NextRound(ctx, rows[0].Target)
	if err != nil {
		return err
	}
	return sw.WriteBatch(ctx, round, rows)
}

func (sw *Sweep) putBatch(ctx context.Context, position int, data []byte) (batchFile, error) {
	file := batchFile{position, blob.Entry{Name: digest(data) + batchSuffix, SizeBytes: int64(len(data))}}
	if err := putContent(ctx, sw.store.blobs, sw.batchKey(file), data); err != nil {
		return file, err
	}
	// Summarising it while it is at hand spares the next reader on this machine the whole file.
	if b, valid := decodeBatch(data); valid && len(b.Points) >= minRowsToSummariseEarly {
		if entry, err := sw.store.blobs.Stat(ctx, sw.batchKey(file)); err == nil && entry.SizeBytes == file.SizeBytes {
			sw.cacheSummary(batchFile{position, entry}, b.summarise())
		}
	}
	return file, nil
}

func (sw *Sweep) encodeBatch(position, round int, rows []sweep.Row) ([]byte, error) {
	target := rows[0].Target
	space, err := sw.Space(target)
	if err != nil {
		return nil, err
	}
	header := batchHeader{Round: round, Points: make([]uint64, len(rows))}
	ownRows := sync.OnceValue(func() []sweep.Row { return slices.Clone(rows) }) // they are large, and seldom need a change
	stored := rows
	declared := sw.Columns()
	for i := range rows {
		row := &rows[i]
		point, inSpace := space.Index(row.Config)
		switch {
		case !inSpace:
			return nil, fmt.Errorf("%v is not in the space of sweep %s", row.Config, sw.ID)
		case row.Target != target:
			return nil, fmt.Errorf("one batch cannot hold rows of both %s and %s", target, row.Target)
		case row.PointID == "" || row.Status == "":
			return nil, fmt.Errorf("the row for %v lacks a point id or a status", row.Config)
		}
		// The space's own values have the columns' types, and none for a collapsed axis.
		config, metrics := space.Config(point), column.Unclashed(declared, row.Metrics)
		if !slices.Equal(config, row.Config) || !slices.EqualFunc(metrics, row.Metrics, sameName) {
			stored = ownRows()
			stored[i].Config, stored[i].Metrics = config, metrics
		}
		header.Points[i] = point
	}
	return sw.marshalBatch(position, header, stored)
}

func sameName(a, b sweep.Param) bool { return a.Name == b.Name }

func (sw *Sweep) marshalBatch(position int, header batchHeader, rows []sweep.Row) ([]byte, error) {
	layout, err := sw.Layout()
	if err != nil {
		return nil, err
	}
	encodedHeader, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	columns := column.WithUnits(column.WithMetrics(layout.Columns, rows), sw.Targets[position].Units)
	// A column of nulls takes as much room as a full one, and readers supply it.
	layout.Columns = column.Filled(columns, rows)
	layout.Metadata[batchHeaderKey] = string(encodedHeader)
	var data bytes.Buffer
	err = layout.Write(&data, rows)
	return data.Bytes(), err
}

func (sw *Sweep) batchFolder(position int) string {
	return sw.key(batchesFolder, sw.targetFolder(position))
}

func (sw *Sweep) batchKey(file batchFile) string {
	return sw.batchFolder(file.position) + "/" + file.Name
}

// readBatch reports false for a batch that is damaged or has gone: unlike an
// error, a retry would not help.
func (sw *Sweep) readBatch(ctx context.Context, file batchFile) (batch, bool, error) {
	table, err := sw.readTable(ctx, file)
	if table == nil {
		return batch{}, false, err
	}
	b, valid := batchOf(table)
	return b, valid, nil
}

// readTable is readBatch without the header. It gives nil where that reports false.
func (sw *Sweep) readTable(ctx context.Context, file batchFile) (*arrowfile.Table, error) {
	data, err := sw.store.getListed(ctx, sw.batchFolder(file.position), file.Entry)
	if err != nil && !IsLost(err) {
		return nil, err
	}
	if err != nil || digest(data)+batchSuffix != file.Name {
		sw.store.removeCopies(sw.batchKey(file))
		return nil, nil
	}
	table, _ := arrowfile.View(data)
	return table, nil
}

func decodeBatch(data []byte) (batch, bool) {
	table, err := arrowfile.View(data)
	if err != nil {
		return batch{}, false
	}
	return batchOf(table)
}

func batchOf(table *arrowfile.Table) (b batch, valid bool) {
	b.table = table
	return b, json.Unmarshal([]byte(table.Metadata[batchHeaderKey]), &b.batchHeader) == nil && len(b.Points) == table.Len()
}
