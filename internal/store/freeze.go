package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/sweep"
)

// Freeze stores a sweep with its files and each target's plan, given a description
// for each of spec.Targets. One with no fingerprint is left for a worker to bind.
//
// If the store has a sweep of the same spec and files, whose targets are bound as
// described, Freeze returns the one created last, repairs any damage to its frozen parts,
// and makes it the newest of its name. A fresh sweep reuses no rows, and is a new one
// unless that sweep is fresh too, and unfinished.
func (s *Store) Freeze(ctx context.Context, spec *sweep.Spec, targets []targetinfo.Description, fresh bool) (*Sweep, error) {
	m, plans, err := newManifest(spec, targets)
	if err != nil {
		return nil, err
	}
	m.Fresh = fresh
	files := map[string][]byte{} // by digest
	for name, data := range spec.Files {
		files[m.Files[name]] = data
	}
	id, m, err := s.findOrAssignID(ctx, m)
	if err == nil {
		err = s.writeFrozen(ctx, id, m, files, plans)
	}
	if err != nil {
		return nil, fmt.Errorf("freezing sweep %s into %s: %w", spec.Name, s.location, err)
	}
	return s.Sweep(ctx, id)
}

// newManifest returns a sweep's manifest, and each target's encoded plan.
func newManifest(spec *sweep.Spec, targets []targetinfo.Description) (manifest, [][]byte, error) {
	if len(targets) != len(spec.Targets) {
		return manifest{}, nil, fmt.Errorf("%d descriptions for %d targets", len(targets), len(spec.Targets))
	}
	m := manifest{Format: Format, Spec: spec, Files: map[string]string{}}
	for name, data := range spec.Files {
		m.Files[name] = digest(data)
	}
	plans := make([][]byte, len(targets))
	for i, d := range targets {
		binding, plan, err := bindingOf(spec, i, d)
		if err != nil {
			return manifest{}, nil, err
		}
		m.Targets, plans[i] = append(m.Targets, binding), plan
	}
	return m, plans, nil
}

// findOrAssignID returns the id and manifest of the sweep to continue, or else of a new one.
func (s *Store) findOrAssignID(ctx context.Context, wanted manifest) (string, manifest, error) {
	wanted, err := wanted.asStored()
	if err != nil {
		return "", wanted, err
	}
	// An id covers the bindings as they were frozen, so it cannot find a sweep that has been bound since.
	sweeps, _, err := s.Sweeps(ctx)
	if err != nil {
		return "", wanted, err
	}
	slices.SortStableFunc(sweeps, func(a, b *Sweep) int { return b.Created.Compare(a.Created) })
	if at := slices.IndexFunc(sweeps, func(sw *Sweep) bool { return sw.satisfies(wanted) }); at >= 0 {
		sw, err := sweeps[at].Current(ctx)
		if err != nil {
			return "", wanted, err
		}
		finished, err := s.needsNewGeneration(ctx, sw.ID, wanted)
		if err != nil || !finished && sw.satisfies(wanted) {
			return sw.ID, sw.manifest, err
		}
	}
	for ; ; wanted.Generation++ {
		id, err := wanted.id()
		if err != nil {
			return "", wanted, err
		}
		if slices.ContainsFunc(sweeps, func(listed *Sweep) bool { return listed.ID == id }) {
			continue // it is bound otherwise, or a later sweep has superseded it
		}
		// Another process may just have frozen it. A lost manifest is written again.
		sw, err := s.Sweep(ctx, id)
		if err != nil && !IsLost(err) {
			return "", wanted, err
		}
		if err == nil && !sw.satisfies(wanted) {
			continue
		}
		if finished, err := s.needsNewGeneration(ctx, id, wanted); err != nil || !finished {
			return id, wanted, err
		}
	}
}

// satisfies says whether the sweep does what a manifest asks, on the same devices.
func (sw *Sweep) satisfies(wanted manifest) bool {
	if wanted.Fresh && !sw.Fresh || !sw.manifest.sameRequest(wanted) {
		return false
	}
	for position, target := range wanted.Targets {
		fingerprint := sw.Targets[position].Fingerprint
		if target.Fingerprint == "" {
			// Whatever a worker has bound will do, but not a device that some other machine chose.
			fingerprint = sw.manifest.Targets[position].Fingerprint
		}
		if fingerprint != target.Fingerprint {
			return false
		}
	}
	return true
}

// needsNewGeneration reports whether a fresh sweep is wanted and this one has finished, so that it cannot be continued.
func (s *Store) needsNewGeneration(ctx context.Context, id string, wanted manifest) (bool, error) {
	if !wanted.Fresh {
		return false, nil
	}
	_, err := s.blobs.Stat(ctx, sweepKey(id, resultsRecordName))
	if IsLost(err) {
		return false, nil
	}
	return err == nil, err
}

// writeFrozen takes files by their digests. It writes the manifest last: a sweep exists only once it is whole.
func (s *Store) writeFrozen(ctx context.Context, id string, m manifest, files map[string][]byte, plans [][]byte) error {
	release, err := s.takeStartLease(ctx, id, m.Files)
	if err != nil {
		return err
	}
	defer release()
	s.expire(ctx, sweepKey(id)) // it may have been removed before the lease was taken
	if err := s.putFiles(ctx, files); err != nil {
		return err
	}
	for _, plan := range plans {
		if err := putContent(ctx, s.blobs, listKey(id, digest(plan)), plan); err != nil {
			return err
		}
	}
	m.Created = time.Now().UTC()
	if err := replaceRecord(ctx, s.blobs, sweepKey(id, lastRunName), lastRun{m.Spec.Name, m.Created}); err != nil {
		return err
	}
	_, err = s.readManifest(ctx, id)
	if IsLost(err) {
		err = replaceRecord(ctx, s.blobs, sweepKey(id, manifestName), m)
	}
	if err != nil {
		return err
	}
	return s.noteChange(ctx, id)
}

// putFiles needs a start lease.
func (s *Store) putFiles(ctx context.Context, files map[string][]byte) error {
	ctx = s.forFiles(ctx, len(files))
	for sum, data := range files {
		if err := putContent(ctx, s.blobs, fileKey(sum), data); err != nil {
			return err
		}
	}
	return nil
}
