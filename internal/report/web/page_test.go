package web_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/web"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

var must = testenv.Must

func build(t testing.TB, sw *store.Sweep, flags survey.Flags, explainFor time.Duration) (p *web.Page, found *survey.Survey) {
	t.Helper()
	must(t, survey.With(t.Context(), sw, flags, func(v *survey.Survey) (err error) {
		found = v
		p, err = web.Build(t.Context(), v, web.Options{Where: flags.Where, ExplainFor: explainFor})
		return err
	}))
	return p, found
}

func pageOf(t *testing.T, sw *store.Sweep) *web.Page {
	t.Helper()
	p, _ := build(t, sw, survey.Flags{}, patience)
	return p
}

// madeUp returns a finished sweep of storetest's rows, which edit has changed.
func madeUp(t testing.TB, spec *sweep.Spec, edit func(*sweep.Row)) *store.Sweep {
	t.Helper()
	sw := storetest.Freeze(t, storetest.New(t), spec)
	for _, name := range spec.Targets {
		rows := storetest.Remaining(t, sw, name)
		for i := range rows {
			edit(&rows[i])
		}
		must(t, sw.WriteBatch(t.Context(), 0, rows))
	}
	return sw
}

const gemv = `name: gemv
kernel: {builtin: gemv, size: {rows: 4096, cols: 4096}}
targets: [sim:a100]
space:
  block_x: [64, 128]
  block_y: [1, 64]
  unroll: [1, 8]
  reg_cap: [32, 64]
  rows_per_thread: [4]
  quant: [q4_0]
`

// simulated returns a sweep of real simulations, with its rows not yet stored.
func simulated(t *testing.T, s *store.Store, file string) (*store.Sweep, []sweep.Row) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "gemv.yaml")
	must(t, os.WriteFile(path, []byte(file), 0o666))
	spec, err := sweepfile.Load(path, registry.CatalogAt(t.Context(), s.Location()))
	must(t, err)
	set := registry.NewSet()
	defer set.Close()
	simulator, err := set.Open(spec.Targets[0], *spec)
	must(t, err)
	sw, err := s.Freeze(t.Context(), spec, []targetinfo.Description{simulator.Describe()}, false)
	must(t, err)
	rows := storetest.Remaining(t, sw, spec.Targets[0])
	for i := range rows {
		rows[i].PointID = simulator.PointID(rows[i].Config)
		rows[i].Outcome, err = simulator.Evaluate(t.Context(), rows[i].Config)
		must(t, err)
	}
	return sw, rows
}

// large has 16 points for each block, on one target.
func large(t testing.TB, blocks int64, edit func(*sweep.Row)) *store.Sweep {
	spec := storetest.Spec()
	spec.Targets, spec.Axes[0].Values = spec.Targets[:1], nil
	for block := range blocks {
		spec.Axes[0].Values = append(spec.Axes[0].Values, block+1)
	}
	return madeUp(t, spec, edit)
}

func valueOf(row *sweep.Row, name string) any {
	value, _ := row.Config.Lookup(name)
	return value
}

func TestThinningKeepsEveryFrontPointAndEveryCellsFastest(t *testing.T) {
	sw := large(t, 2500, func(row *sweep.Row) {
		// A long front of rare points, which a sample would miss.
		if block := float64(valueOf(row, "block_x").(int64)); valueOf(row, "unroll") == int64(8) && math.Mod(block, 5) == 0 {
			row.Occupancy, row.ILP = new(1-block/1e4), new(100+block)
		}
		*row.TimeUS += float64(row.PointID[0]) * float64(row.PointID[1]) * float64(row.PointID[2])
	})
	p, v := build(t, sw, survey.Flags{}, 0)
	if p.Thinning == nil || p.Thinning.Of != 40_000 || p.Thinning.FrontTies != 0 || len(p.IDs) > 30_000 {
		t.Fatalf("kept %d rows; thinning is %+v", len(p.IDs), p.Thinning)
	}
	rows, err := v.Snapshot.Rows(t.Context(), nil)
	must(t, err)
	for i, g := range v.Groups {
		if len(g.Front) < 500 || !slices.EqualFunc(g.Front, p.Groups[i].Front, func(point, row int) bool { return strings.HasPrefix(rows[g.Positions[point]].PointID, p.IDs[row]) }) {
			t.Errorf("group %d has %d front points, and the page %d or others", i, len(g.Front), len(p.Groups[i].Front))
		}
	}
	cells := map[[3]any]*sweep.Row{}
	for i := range rows {
		row := &rows[i]
		if cell := [3]any{valueOf(row, "quant"), valueOf(row, "unroll"), valueOf(row, "reg_cap")}; cells[cell] == nil || *row.TimeUS < *cells[cell].TimeUS {
			cells[cell] = row
		}
	}
	for cell, row := range cells {
		if !slices.Contains(p.IDs, row.PointID[:len(p.IDs[0])]) {
			t.Errorf("the fastest point with %v is missing", cell)
		}
	}
	b := open(t, p)
	b.shows(".notice", "of 40,000 points", "every front point")
	b.shows("#unroll", "those of the whole sweep")
	b.isSound()
}

func TestOnlyExactTiesAreThinnedFromAVastFront(t *testing.T) {
	p, _ := build(t, large(t, 3200, func(row *sweep.Row) { row.Occupancy, row.ILP = new(1.0), new(1.0) }), survey.Flags{}, 0)
	if p.Thinning.FrontTies == 0 || p.Thinning.FrontTies+len(p.Groups[0].Front)+len(p.Groups[1].Front) != 51_200 || p.Groups[0].Front[0] != p.Groups[0].Best {
		t.Errorf("kept %d rows, and dropped %d from the fronts", len(p.IDs), p.Thinning.FrontTies)
	}
}

// mixed has a measured CPU, which is ten times slower than the simulator says, and ignores reg_cap.
func mixed(t *testing.T) *store.Sweep {
	spec := storetest.Spec()
	spec.Targets[1] = "opencl:0"
	descriptions := storetest.Describe(spec)
	descriptions[1].Device, descriptions[1].Collapsed = "A CPU", []string{"reg_cap"}
	sw, err := storetest.New(t).Freeze(t.Context(), spec, descriptions, false)
	must(t, err)
	predicted, measured := storetest.Remaining(t, sw, spec.Targets[0]), storetest.Remaining(t, sw, spec.Targets[1])
	for i, row := range measured {
		twin := slices.IndexFunc(predicted, func(other sweep.Row) bool { return slices.Equal(other.Config, row.Config) })
		time := 10 * *predicted[twin].TimeUS
		measured[i].Outcome = sweep.Outcome{
			Status: sweep.StatusOK, TimeSource: "measured", TimeUS: &time, TimeLoUS: new(0.97 * time), TimeHiUS: new(1.03 * time), QuantError: row.QuantError,
		}
	}
	must(t, sw.WriteBatch(t.Context(), 0, predicted))
	must(t, sw.WriteBatch(t.Context(), 0, measured))
	return sw
}

func TestAMeasuredPointIsPairedWithTheSimulatedOneThatLeavesWhatItIgnoresAlone(t *testing.T) {
	all := pageOf(t, mixed(t)).Agreements
	if len(all) != 1 || all[0].Matched != 24 || math.Abs(*all[0].Spearman-1) > 1e-9 || math.Abs(all[0].MAPE-0.9) > 1e-9 {
		got, _ := json.Marshal(all)
		t.Errorf("got %s", got)
	}
}

func TestTheAnswerOpensOnTheFastestSchemeForTheCostliestWork(t *testing.T) {
	p, _ := build(t, storetest.Finished(t, storetest.New(t), storetest.Spec()), survey.Flags{By: []string{"target", "block_x", "quant"}}, 0)
	open(t, p).shows(".card:first-of-type .headline", "best for block_x=512 quant=int8")
}

func TestAModelsBestIsFoundOnATargetThatIgnoresAnAxisInOneLayer(t *testing.T) {
	spec := storetest.Spec()
	own := spec.Axes[:2]
	spec.Axes = append([]sweep.Axis{{Name: sweep.LayerAxis, Values: []any{"up", "down"}}}, own...)
	spec.Layers = []sweep.Layer{{Name: "up", Count: 1, Kernel: spec.Kernel, Axes: own}, {Name: "down", Count: 1, Kernel: spec.Kernel, Axes: own}}
	descriptions := storetest.Describe(spec)
	descriptions[1].Collapsed = []string{spec.Layers[0].Qualify("unroll")}
	sw, err := storetest.New(t).Freeze(t.Context(), spec, descriptions, false)
	must(t, err)
	for _, name := range spec.Targets {
		must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, name)))
	}
	p, _ := build(t, sw, survey.Flags{}, 0)
	for _, g := range p.Groups {
		if len(p.Groups) != 4 || slices.Contains(g.Elsewhere, -1) {
			t.Errorf("of %d groups, the best of %v on target %d is elsewhere %v", len(p.Groups), g.Label, g.Target, g.Elsewhere)
		}
	}
}
