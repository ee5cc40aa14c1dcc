package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store/blob"
	"github.com/warpsweep/warpsweep/internal/store/index"
	"github.com/warpsweep/warpsweep/sweep"
)

// Query runs one read-only SQL statement over every sweep's rows as they are now.
func (s *Store) Query(ctx context.Context, sql string) (index.Answer, error) {
	var answer index.Answer
	query := func(ix *index.Index) (err error) {
		_, err = s.syncAll(s.ListedOnce(ctx), ix, func(*Sweep) bool { return true })
		if err == nil {
			answer, err = ix.Query(ctx, sql)
		}
		return err
	}
	err := s.useIndex(ctx, query)
	if queryErr, ok := errors.AsType[index.QueryError](err); ok {
		return index.Answer{}, InputError{queryErr}
	}
	return answer, err
}

// useIndex runs the action, and again on an empty index if that one is corrupt.
func (s *Store) useIndex(ctx context.Context, action func(*index.Index) error) (err error) {
	s.indexMu.Lock()
	defer s.indexMu.Unlock()
	if s.index == nil {
		// Opening makes the local folder, which must not bring back a store's that has gone.
		if _, err := s.blobs.Stat(ctx, markerKey); err != nil {
			return err
		}
		if s.index, err = s.openIndex(ctx); err != nil {
			return err
		}
		s.indexEpoch++
	}
	err = action(s.index)
	if !index.IsCorrupt(err) {
		return err
	}
	if err := s.index.Reset(ctx); err != nil {
		s.index = nil
		return fmt.Errorf("replacing the corrupt index: %w", err)
	}
	s.indexEpoch++
	return action(s.index)
}

func (s *Store) openIndex(ctx context.Context) (*index.Index, error) {
	dir, err := s.indexDir(ctx)
	if err != nil {
		return nil, err
	}
	var ix *index.Index
	err = blob.MakeDir(dir)
	if err == nil {
		ix, err = index.Open(ctx, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the index in %s: %w", dir, err)
	}
	return ix, nil
}

// syncAll brings the index up to date for the sweeps that are wanted, and returns those that it had to list.
func (s *Store) syncAll(ctx context.Context, ix *index.Index, wanted func(*Sweep) bool) (map[string]bool, error) {
	listings, err := s.listSweeps(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := ix.Versions(ctx)
	if err != nil {
		return nil, err
	}
	readable := map[string]bool{}
	var stale []listing
	for _, l := range listings {
		readable[l.id] = l.err == nil
		trusted := l.idle && versions[l.id] == l.version() && ctx.Value(listedOnceKey{}) == nil
		if l.err == nil && !trusted && wanted(l.sweep) {
			stale = append(stale, l)
		}
	}
	if err := ix.Prune(ctx, func(id string) bool { return readable[id] || s.hasAppeared(ctx, id) }); err != nil {
		return nil, err
	}
	ctx = s.forReading(ctx, len(stale), len(listings))
	synced := map[string]bool{}
	for _, l := range stale {
		done, err := s.syncListed(ctx, ix, l)
		if err != nil {
			return nil, fmt.Errorf("indexing sweep %s: %w", l.id, err)
		}
		if done {
			synced[l.id] = true
		}
	}
	return synced, nil
}

// hasAppeared is for an indexed sweep that was not listed, which another process may just have frozen.
func (s *Store) hasAppeared(ctx context.Context, id string) bool {
	_, err := s.readManifest(ctx, id)
	if IsLost(err) {
		s.removeCopies(sweepKey(id))
	}
	return !IsLost(err)
}

func (s *Store) syncListed(ctx context.Context, ix *index.Index, l listing) (synced bool, err error) {
	if s.cache != nil {
		ctx = s.withListing(ctx, sweepKey(l.id))
		if err := s.refresh(ctx, &l); err != nil || l.err != nil {
			return false, err
		}
	}
	if err := ix.Sync(ctx, l.sweep.source(ctx)); err != nil {
		return false, err
	}
	return true, ix.SetVersion(ctx, l.id, l.version())
}

func (sw *Sweep) source(ctx context.Context) index.Source {
	source := index.Source{
		ID: sw.ID, Name: sw.Spec.Name, Kernel: sw.Spec.Kernel.Builtin, Fresh: sw.Fresh, Imported: sw.Origin != nil,
		Created: sw.Created.UTC().Format("2006-01-02T15:04:05.000000Z"),
	}
	source.Points = func() (int, error) { return sw.countPoints(ctx) }
	source.Parameters = sweep.AxisNames(sw.Spec.Axes)
	if sw.Origin != nil {
		source.Metrics = column.Names(sw.Origin.Metrics)
	}
	listed := map[string]batchFile{}
	source.Size = func(name string) int64 { return listed[name].SizeBytes }
	source.List = func() (map[string]string, error) {
		stamps := map[string]string{}
		for position := range sw.Targets {
			files, err := sw.listCompacted(ctx, position)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				name := sw.targetFolder(position) + "/" + file.Name
				listed[name], stamps[name] = file, file.Stamp
			}
		}
		return stamps, nil
	}
	source.Load = func(name string) (index.Batch, error) {
		file := listed[name]
		b, valid, err := sw.readBatch(ctx, file)
		if !valid && err == nil {
			if _, err = sw.store.blobs.Stat(ctx, sw.batchKey(file)); IsLost(err) {
				err = index.ErrGone
			}
		}
		if !valid {
			return index.Batch{}, err
		}
		rows, err := b.table.Rows(column.Merge(sw.Columns(), b.table.Columns))
		return index.Batch{Position: file.position, Round: b.Round, Points: b.Points, Rows: rows}, err
	}
	return source
}

func (sw *Sweep) countPoints(ctx context.Context) (points int, err error) {
	for position, binding := range sw.Targets {
		if sw.Spec.Searches(binding.Target) {
			plan, search, err := sw.plan(ctx, position)
			if err != nil {
				return 0, err
			}
			binding.Points = sw.expected(plan, search)
		}
		points += binding.Points
	}
	return points, nil
}
