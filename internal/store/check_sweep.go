package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/store/blob"
)

const (
	faultDamaged = "damaged"
	faultMissing = "missing"
)

func faultOfLost(err error) string {
	if errors.Is(err, errDamaged) {
		return faultDamaged
	}
	return faultMissing
}

func (c *checker) checkSweep(ctx context.Context, l listing) error {
	if errors.Is(l.err, errNewer) {
		return l.err
	}
	var own tree
	if err := c.walk(ctx, sweepKey(l.id), &own); err != nil || len(own.files) == 0 {
		return err
	}
	c.Checked.Sweeps++
	sw := l.sweep
	if sw == nil {
		// Quarantining the manifest would hide the sweep, and free the files that it names.
		p := Problem{Path: sweepKey(l.id, manifestName), Sweep: l.id, Fault: faultOfLost(l.err), Remedy: RemedySource}
		return c.report(ctx, p, nil)
	}
	before := len(c.Problems)
	err := c.checkFiles(ctx, own.files, func(key string) Problem {
		p := Problem{Path: key, Sweep: sw.ID, Fault: faultDamaged, Remedy: RemedyRepair}
		for position := range sw.Targets {
			if path.Dir(key) == sw.batchFolder(position) {
				sw.forgetSummary(batchFile{position, blob.Entry{Name: path.Base(key)}})
				p.Remedy = sw.remedyForRows()
			}
		}
		if strings.HasPrefix(key, sw.key(stepsFolder)) || strings.HasPrefix(key, sw.key(bindingsFolder)) {
			p.Remedy = RemedyResume
		}
		return p
	})
	if err != nil {
		return err
	}
	if err := c.checkFrozen(ctx, sw); err != nil {
		return err
	}
	if planned, err := c.checkPlans(ctx, sw, c.Problems[before:]); !planned {
		return err
	}
	return c.checkResults(ctx, sw)
}

func (sw *Sweep) remedyForRows() Remedy {
	if sw.Origin != nil {
		return RemedySource
	}
	return RemedyResume
}

func (c *checker) checkFrozen(ctx context.Context, sw *Sweep) error {
	for _, name := range slices.Sorted(maps.Keys(sw.manifest.Files)) {
		key := fileKey(sw.manifest.Files[name])
		if _, read := c.frozen[key]; !read {
			c.frozen[key] = c.verify(ctx, key)
			if entry, err := c.blobs.Stat(ctx, key); err == nil {
				c.Files, c.Bytes = c.Files+1, c.Bytes+entry.SizeBytes
			}
		}
		err := c.frozen[key]
		if IsLost(err) {
			// A damaged one can stay, since it is never read unchecked and freezing replaces it.
			fault := faultOfLost(err) + ": the frozen copy of " + name
			err = c.report(ctx, Problem{Path: key, Sweep: sw.ID, Fault: fault, Remedy: RemedySource}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkPlans restores the lists of planned points, and reports whether all are now available.
func (c *checker) checkPlans(ctx context.Context, sw *Sweep, known []Problem) (bool, error) {
	for position, binding := range sw.Targets {
		if sw.Origin != nil || sw.Spec.Searches(binding.Target) {
			continue
		}
		_, lost := sw.List(ctx, binding.Plan)
		if lost == nil {
			continue
		}
		p := Problem{Path: listKey(sw.ID, binding.Plan), Sweep: sw.ID, Fault: faultOfLost(lost), Remedy: RemedyRepair}
		plan, _, err := sw.plan(ctx, position)
		if IsLost(err) {
			p.Remedy = RemedySource
			return false, c.report(ctx, p, nil)
		}
		if err != nil {
			return false, err
		}
		restore := func() (string, error) {
			_, err := sw.PutList(ctx, plan)
			return "written again", err
		}
		if at := slices.IndexFunc(known, func(other Problem) bool { return other.Path == p.Path }); at < 0 {
			err = c.report(ctx, p, restore)
		} else if c.repair {
			known[at].Repair, err = restore()
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (c *checker) checkResults(ctx context.Context, sw *Sweep) error {
	progress, err := sw.Progress(ctx)
	if err != nil {
		return err
	}
	key, finished := sw.key(resultsName), progress.State == StateFinished
	r, err := sw.readResultsRecord(ctx)
	if err != nil && !IsLost(err) {
		return err
	}
	gaps := Problem{
		Path: sw.key(batchesFolder), Sweep: sw.ID, Remedy: sw.remedyForRows(),
		Fault: fmt.Sprintf("the sweep had finished, and now lacks %d of its %d rows", progress.Points-progress.Done, progress.Points),
	}
	switch hasResults := err == nil; {
	case !finished && hasResults && progress.State != StateRunning:
		// The file may be the last copy of those rows.
		return c.report(ctx, gaps, func() (string, error) {
			if _, err := c.quarantine(ctx, key); err != nil {
				return "", err
			}
			return resultsName + " moved to " + damagedFolder + "/", c.blobs.Delete(ctx, sw.key(resultsRecordName))
		})
	case !finished && sw.Origin != nil:
		return c.report(ctx, gaps, nil)
	case !finished:
		return nil
	case !hasResults:
		if c.repair {
			return sw.EnsureResults(ctx, progress)
		}
		return nil
	}
	err = verifyContent(ctx, c.blobs, key, r.SHA256)
	if !IsLost(err) {
		return err
	}
	return c.report(ctx, Problem{Path: key, Sweep: sw.ID, Fault: faultOfLost(err), Remedy: RemedyRepair}, func() (string, error) {
		return "written again", sw.WithSnapshot(ctx, func(s *Snapshot) error {
			if err := s.Progress.checkComplete(); err != nil {
				return err
			}
			return s.writeResults(ctx)
		})
	})
}
