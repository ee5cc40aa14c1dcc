package fronts

import (
	"io"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/report"
	"github.com/warpsweep/warpsweep/internal/report/reporttest"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

var must = testenv.Must

func goldenPareto(t *testing.T, name string, sw *store.Sweep, flags survey.Flags) {
	t.Helper()
	reporttest.Golden(t, "pareto-"+name, sw, func(w io.Writer) error { return Print(t.Context(), surveyed(t, sw, flags), w) })
}

func summarised(t testing.TB, sw *store.Sweep) string {
	t.Helper()
	return printed(t, func(w io.Writer) error {
		return Summarise(t.Context(), surveyed(t, sw, survey.Flags{}), w, report.Commands{Sweep: "demo"}, nil)
	})
}

func goldenSummary(t *testing.T, name string, r reporttest.Results, commands report.Commands) {
	t.Helper()
	reporttest.Golden(t, name, r.Sweep, func(w io.Writer) error {
		return Summarise(t.Context(), surveyed(t, r.Sweep, survey.Flags{}), w, commands, nil)
	})
}

func TestSummary(t *testing.T) {
	goldenSummary(t, "summary", reporttest.Finished(t), report.Commands{Sweep: "demo"})
}

func TestSummaryThinsALongFrontButKeepsItsEndsAndFastest(t *testing.T) {
	spec := storetest.Spec()
	spec.Axes = []sweep.Axis{{Name: "unroll"}}
	for unroll := range int64(20) {
		spec.Axes[0].Values = append(spec.Axes[0].Values, unroll+4)
	}
	goldenSummary(t, "summary-long", reporttest.Edited(t, spec, func(*sweep.Row) {}), report.Commands{Sweep: "demo", Store: "my $tore's"})
}

func TestSummaryOfAFrontOfOnePointShowsWhatOtherValuesCost(t *testing.T) {
	spec := storetest.Spec()
	spec.Axes[3].Values = []any{"fp32"}
	spec.Objectives = []sweep.Objective{{Column: "spill_bytes"}, {Column: "time_us"}}
	goldenSummary(t, "summary-one-point", reporttest.Edited(t, spec, func(*sweep.Row) {}), report.Commands{Sweep: "demo"})
}

func TestSummaryComparesRuntimesAndGivesTheBlockThatOneChose(t *testing.T) {
	spec := storetest.Spec()
	spec.Targets, spec.Axes[2].Values = []string{storetest.Large, storetest.Large + "/auto"}, []any{nil}
	descriptions := storetest.Describe(spec)
	descriptions[1].Collapsed = []string{"block_x", "reg_cap"}
	descriptions[0].Caveats, descriptions[1].Caveats = []string{"Said once."}, []string{"Said once."}
	sw, err := storetest.New(t).Freeze(t.Context(), spec, descriptions, false)
	must(t, err)
	for _, target := range spec.Targets {
		rows := storetest.Remaining(t, sw, target)
		for i := range rows {
			rows[i].LaunchedBlockX, rows[i].LaunchedBlockY, rows[i].LaunchedBlockZ = new(int64(32)), new(int64(4)), new(int64(1))
		}
		must(t, sw.WriteBatch(t.Context(), 0, rows))
	}
	goldenSummary(t, "summary-runtimes", reporttest.Load(t, sw), report.Commands{Sweep: "demo"})
}

func TestATableJoinsABlocksDimensionsAndFoldsLongTitles(t *testing.T) {
	spec, two := storetest.Spec(), []any{int64(1), int64(2)}
	spec.Axes = []sweep.Axis{spec.Axes[0], {Name: "block_y", Values: two}, {Name: "rows_per_thread", Values: two}}
	goldenPareto(t, "block", reporttest.Edited(t, spec, func(*sweep.Row) {}).Sweep, survey.Flags{Objectives: []string{"max:block_y", "min:time_us"}})
}

func TestSummaryOfFailuresGroupsReasonsAndPrintsNoControlCodes(t *testing.T) {
	r := reporttest.Edited(t, storetest.Spec(), func(row *sweep.Row) {
		reasons := map[any]string{
			int64(1): "\x1b[2Jerror: no such type\nsecond line", int64(4): "needs " + row.Config[0].String(),
			int64(8): strings.Repeat("a long log ", 50), int64(16): "cannot pack " + row.Config[3].String(),
		}
		row.Outcome = sweep.Outcome{Status: sweep.StatusCompileError, Reason: reasons[row.Config[1].Value]}
	})
	goldenSummary(t, "summary-failed", r, report.Commands{Sweep: "demo"})
}

func TestPareto(t *testing.T) {
	all := reporttest.Finished(t)
	for name, flags := range map[string]survey.Flags{
		"default":    {},
		"error":      {Objectives: []string{"min:time_us", "min:quant_error"}},
		"by-block":   {By: []string{"block_x"}, Where: `quant == "int8" and unroll < 16`},
		"no-success": {Where: `block_x == 8 * cols and target != "sim:large"`},
		"unknown":    {Objectives: []string{"max:coalescing"}, By: []string{"none"}},
		"ranks":      {Objectives: []string{"max:occupancy", "min:time_us"}, Ranks: 2, Within: "8%", Where: `target == "sim:large" and quant == "fp32"`},
		"no-rows":    {Where: "unroll > 100"},
	} {
		goldenPareto(t, name, all.Sweep, flags)
	}
}

func TestSummaryOfAStoppedSweepSaysWhatIsMissing(t *testing.T) {
	goldenSummary(t, "summary-stopped", reporttest.Load(t, reporttest.Damaged(t)), report.Commands{Sweep: "demo", Store: "/data/sweeps"})
}

func TestPointsWithNoTimeShowTheirReasonAndWhatCanBeRanked(t *testing.T) {
	for name, lacks := range map[string]func(*sweep.Row) bool{
		"untimed":      func(*sweep.Row) bool { return true },
		"part-untimed": func(row *sweep.Row) bool { return row.Config[3].Value == "int8" },
	} {
		r := reporttest.Edited(t, storetest.Spec(), func(row *sweep.Row) {
			if lacks(row) {
				row.Outcome = sweep.Outcome{
					Status: sweep.StatusOK, Reason: "the simulator lacks mma.sync", Registers: row.Registers, Occupancy: row.Occupancy,
				}
			}
		})
		goldenSummary(t, "summary-"+name, r, report.Commands{Sweep: "demo"})
		goldenPareto(t, name, r.Sweep, survey.Flags{Objectives: []string{"max:occupancy", "min:registers"}})
	}
}
