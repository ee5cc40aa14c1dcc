package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/backend/replay"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// maxListedPoints keeps the frozen sweep, which every command reads, to a megabyte or so.
const maxListedPoints = 100_000

// bindPointsOf lists the configurations that have a time in the sweep that the search names.
func bindPointsOf(ctx context.Context, spec *sweep.Spec, location string) error {
	search := &spec.Search
	if search.PointsOf == "" {
		return nil
	}
	points, err := timedPoints(ctx, spec, location)
	if search.Budget > 0 && !search.Adaptive() {
		points = points[:min(len(points), search.Budget)]
	}
	switch {
	case err != nil:
	case len(points) == 0:
		err = errors.New("it has no time for any configuration of this space")
	case len(points) > maxListedPoints:
		err = fmt.Errorf("it has %d configurations, and the limit is %d; sample them with a random search", len(points), maxListedPoints)
	}
	if err != nil {
		return fmt.Errorf("the points of %s: %w", search.PointsOf, err)
	}
	search.Listed = points
	return nil
}

func timedPoints(ctx context.Context, spec *sweep.Spec, location string) (points []uint64, err error) {
	ref, target, _ := strings.Cut(spec.Search.PointsOf, "/")
	if ref == spec.Name {
		return nil, errors.New("this sweep has the same name, and would hide it; give this one another with --name")
	}
	s, err := store.Open(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("it must be a stored sweep, which `warpsweep import` can make, but %w", err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	recorded, err := s.Find(ctx, ref)
	if err != nil {
		return nil, err
	}
	binding, err := recorded.OneTarget(target)
	if err != nil {
		return nil, fmt.Errorf("%w (write %s/TARGET)", err, ref)
	}
	matcher, err := replay.NewMatcher(spec, sweep.AxisNames(recorded.Spec.Axes))
	if err != nil {
		return nil, err
	}
	timed := map[uint64]bool{}
	needed := slices.DeleteFunc(recorded.Columns(), func(c column.Column) bool {
		return c.Role != column.RoleParameter && !slices.Contains([]string{"target", "status", "time_us"}, c.Name)
	})
	err = recorded.WithSnapshot(ctx, func(snapshot *store.Snapshot) error {
		return snapshot.Scan(ctx, needed, func(_ int, row *sweep.Row) error {
			if row.Target != binding.Target || row.Status != sweep.StatusOK || row.TimeUS == nil {
				return nil
			}
			if point, found := matcher.Point(row.Config); found {
				timed[point] = true
			}
			return nil
		})
	})
	points = slices.Collect(maps.Keys(timed))
	matcher.Shuffle(points, spec.Search.Seed)
	return points, err
}
