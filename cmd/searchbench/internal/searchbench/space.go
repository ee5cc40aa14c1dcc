package searchbench

import (
	"context"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/backend/replay"
	"github.com/warpsweep/warpsweep/internal/report/scorecard"
	"github.com/warpsweep/warpsweep/internal/store/importer"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

//go:embed *.yaml
var sweepFiles embed.FS

// A space is a sweep with every one of its rows, so that the optimum is known.
type space struct {
	name string
	spec *sweep.Spec
	rows map[uint64]*sweep.Row
}

// load reads one of this package's sweep files.
func load(name string) (spec *sweep.Spec, err error) {
	dir, err := os.MkdirTemp("", "searchbench")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, sweepFiles); err != nil {
		return nil, err
	}
	return sweepfile.Load(filepath.Join(dir, name+".yaml"), registry.Catalog())
}

// recorded reads a sweep file and its recording.
func recorded(files scorecard.Space, unlisted bool) (*space, error) {
	spec, err := sweepfile.LoadToRun(files.SweepFile, registry.Catalog(), sweepfile.Overrides{})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(files.Recording)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	results, err := importer.Read(file, importer.Options{})
	if err != nil {
		return nil, err
	}
	matcher, err := replay.NewMatcher(spec, sweep.AxisNames(results.Spec.Axes))
	if err != nil {
		return nil, err
	}
	s := &space{files.Name, spec, map[uint64]*sweep.Row{}}
	for row := range results.Targets[0].Rows {
		if point, found := matcher.Point(row.Config); found && row.Status != sweep.StatusInvalid {
			s.rows[point] = &row
		}
	}
	if !unlisted {
		spec.Search.PointsOf, spec.Search.Listed = files.Name, s.points()
	}
	return s, nil
}

func (s *space) tunables() []sweep.Axis {
	return slices.DeleteFunc(slices.Clone(s.spec.Axes), func(a sweep.Axis) bool { return len(a.Values) == 1 })
}

// simulated evaluates a target's points.
func simulated(ctx context.Context, spec *sweep.Spec, name string) (*space, error) {
	targets := registry.NewSet()
	defer targets.Close()
	simulator, err := targets.Open(name, *spec)
	if err != nil {
		return nil, err
	}
	collapsed := simulator.Describe().Collapsed
	points, err := spec.PointsOf(name, collapsed)
	if err != nil {
		return nil, err
	}
	indices, err := spec.Space()
	if err != nil {
		return nil, err
	}
	s := &space{name, spec, map[uint64]*sweep.Row{}}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, point := range points {
		row := &sweep.Row{Config: indices.Collapse(collapsed).Config(point)}
		s.rows[point] = row
		group.Go(func() (err error) {
			row.Outcome, err = simulator.Evaluate(ctx, row.Config)
			return err
		})
	}
	return s, group.Wait()
}
