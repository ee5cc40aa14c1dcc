package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

func demo(t *testing.T) tab {
	return open(t, pageOf(t, storetest.Finished(t, storetest.New(t), storetest.Spec())))
}

func TestThePageOpensOnTheBestPointAndWhatItGainsOverTheHighestOccupancy(t *testing.T) {
	sw, rows := simulated(t, storetest.New(t), gemv)
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	rows = slices.DeleteFunc(rows, func(row sweep.Row) bool { return row.TimeUS == nil })
	slices.SortStableFunc(rows, func(a, b sweep.Row) int { return int(1e6 * (*a.TimeUS - *b.TimeUS)) })
	best := rows[0]
	atMax := slices.MaxFunc(rows, func(a, b sweep.Row) int { return int(1e6 * (*a.Occupancy - *b.Occupancy)) })

	b := open(t, pageOf(t, sw))
	b.shows("main > :first-child", fmt.Sprintf("%.3g µs simulated", *best.TimeUS), fmt.Sprintf("%.2f× as fast as the highest occupancy", *atMax.TimeUS / *best.TimeUS), "µs more on")
	b.has("#tradeoff figure .covered", 1)
	b.isSound()

	b.hover("#tradeoff .best")
	b.shows("#tip", "the best of its group", "simulated time")
	b.click("#tradeoff .best")
	b.shows("dialog[open]", "Findings", "Simulated time by cause", "warpsweep explain "+sw.ID+" "+best.PointID[:12], "--target sim:a100 --fresh")
	b.press(kb.Escape)
	b.click("#failures .link")
	b.shows("dialog[open] .log", "threads")
}

func TestAPointThatWasNotExplainedAheadShowsItsRowsCauses(t *testing.T) {
	sw, rows := simulated(t, storetest.New(t), gemv)
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	p, _ := build(t, sw, survey.Flags{}, 0)
	b := open(t, p)
	b.click(".headline .link")
	b.shows("dialog[open]", "lost cycles by cause", "The command below", "warpsweep explain "+sw.ID)
}

func TestEveryViewIsThereWithUnitsOnItsAxes(t *testing.T) {
	b := demo(t)
	b.shows("nav", "The answer", "Occupancy against ILP", "Time against error", "Unroll by register cap", "Block shape", "Importance", "Targets side by side", "The fronts", "Failures")
	b.shows("#failures", "8 of the sweep’s 72 points", "threads is over the limit of 256")
	b.shows("#unroll", "Small GPU ignores reg_cap")
	for title := range strings.Lines(b.text("figure text.title")) {
		if !strings.Contains(title, "(") && strings.TrimSpace(title) != "quant" {
			t.Errorf("axis %q has no unit", title)
		}
	}
	b.isSound()
}

func TestThePlottedFrontHasThePlacesOfTheSurveys(t *testing.T) {
	p, v := build(t, storetest.Finished(t, storetest.New(t), storetest.Spec()), survey.Flags{}, 0)
	got := evaluate[[]int](open(t, p), `[...document.querySelectorAll("#tradeoff figure .stairs")].map((path) => path.getAttribute("d").split("H").length)`)
	var want []int
	for _, g := range v.Groups {
		want = append(want, len(g.Distinct(g.Front)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the fronts have %v places, want %v", got, want)
	}
}

func TestTheKeyboardAloneFiltersChangesAxesAndOpensAPoint(t *testing.T) {
	b := demo(t)
	b.has("#tradeoff figure", 4)
	b.focus("filter quant=fp32")
	b.press(kb.Tab + kb.Enter)
	b.has("#tradeoff figure", 2)
	b.shows("#shown", "36 of 72")
	if got := b.focused(); got != "filter quant=int8" {
		t.Errorf("after a redraw, the focus is on %q", got)
	}

	b.focus("tradeoff y")
	b.press(kb.ArrowDown)
	b.shows("#tradeoff text.title", "achieved occupancy (%)")
	b.press(kb.Tab)
	b.shows("#tip", "the best of its group", "12 µs")
	b.press(kb.ArrowRight)
	b.shows("#tip", "× its group’s best time")
	pointedAt := b.text("#tip .settings")
	b.press(kb.Enter)
	b.shows("dialog[open]", pointedAt)
	b.press(kb.Escape)
	if b.has("dialog[open]", 0); b.focused() != "tradeoff sim:large quant=int8" {
		t.Errorf("after closing, the focus is on %q", b.focused())
	}

	b.focus("filter range")
	b.press("time_us")
	b.shows(`[data-key="filter range"] :checked`, "time_us")
	b.press(kb.Tab + kb.Tab + "15" + kb.Enter)
	b.comesToShow("#shown", "2 of 72")
	b.click(`[data-key="clear"]`)
	b.shows("#shown", "72 of 72")
}

func TestClosingAPointDoesNotTakeTheFocusFromWhereItHasGoneSince(t *testing.T) {
	b := demo(t)
	b.click(".headline .link")
	evaluate[bool](b, `{
		const dialog = document.querySelector("dialog");
		dialog.addEventListener("close", () => document.body.append(Object.assign(document.createElement("p"), {id: "heard", textContent: "closed"})));
		dialog.close();
		!document.querySelector('[data-key="filter range"]').focus();
	}`)
	b.comesToShow("#heard", "closed")
	if got := b.focused(); got != "filter range" {
		t.Errorf("the focus is on %q", got)
	}
}

func TestTheThemeCanBeChanged(t *testing.T) {
	b := demo(t)
	const colours = `getComputedStyle(document.body).backgroundColor + getComputedStyle(document.querySelector(".marks.slow0")).stroke`
	before := evaluate[string](b, colours)
	if b.click("#theme"); evaluate[string](b, colours) == before {
		t.Errorf("the colours are still %s", before)
	}
}

func TestMeasuredTimesAreMarkedSoAndComeWithIntervalsAndTies(t *testing.T) {
	b := open(t, pageOf(t, mixed(t)))
	b.shows(".card.measured", "120 µs measured", "116 to 124 µs", "reports no occupancy")
	b.click(`.card.measured [title="quant=fp32"]`)
	b.shows(".card.measured", "tied with")
	b.shows("#tradeoff", "Left out for lack of ILP or occupancy: A CPU")
	b.shows("#agreement", "24 configurations", "1.00", "90%")
	b.shows("#error figure:has(.badge.measured)", "measured time (µs")
	b.has("#error figure:has(.badge.measured) .interval", 1)
	b.has("figure:has(figcaption .measured) :is(.marks, .fill).simulated, figure:has(figcaption .simulated) :is(.marks, .fill).measured", 0)
	b.isSound()
	b.click(".card.measured .headline .link")
	b.shows("dialog[open]", "A measurement gives no causes", " target=sim:large")
}

func TestUnfinishedAndFailedSweepsSaySo(t *testing.T) {
	sw := storetest.Freeze(t, storetest.New(t), storetest.Spec())
	b := open(t, pageOf(t, sw))
	b.shows("main", "No point has been evaluated yet")
	b.isSound()

	must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, storetest.Large)[:1]))
	b = open(t, pageOf(t, sw))
	b.shows("main", "This sweep is stopped", "best so far", "1 of 48 points")
	b.isSound()

	b = open(t, pageOf(t, madeUp(t, storetest.Spec(), func(row *sweep.Row) {
		row.Outcome = sweep.Outcome{Status: sweep.StatusCompileError, Reason: "error: expected ;\n  on a later line"}
	})))
	b.shows("main", "All 48 points", "72 of the sweep’s 72 points failed")
	b.isSound()
	b.click("#failures .link")
	b.shows("dialog[open] .log", "on a later line")

	b.follow("only+block_x=64")
	b.click(".card a")
	b.waitFor(`location.hash.includes("failures")`)
	if link := evaluate[string](b, "location.hash"); !strings.Contains(link, "block_x=64") {
		t.Errorf("the way to the failures dropped the filter from the link, which is %s", link)
	}
}

func TestAWhereThatKeepsNothingGivesAnEmptyPage(t *testing.T) {
	p, _ := build(t, storetest.Finished(t, storetest.New(t), storetest.Spec()), survey.Flags{Where: "unroll > 99"}, 0)
	b := open(t, p)
	b.shows("main", "Only the points where unroll > 99", "No point meets")
	b.isSound()
}

const hostile = `</script></title><img src=x onerror=alert(1)><!--"'&amp;` + "\u2028${1}"

func TestAnImportedSweepsNamesAndLogsStayText(t *testing.T) {
	spec := &sweep.Spec{
		Name: hostile, Targets: []string{hostile}, Objectives: []sweep.Objective{{Column: "time_us"}, {Column: "__proto__"}},
		Axes: []sweep.Axis{{Name: "quant", Values: []any{hostile, "constructor"}}, {Name: hostile, Values: []any{hostile, strings.Repeat("w", 500)}}, {Name: "__proto__", Values: []any{int64(1), int64(2)}}},
	}
	var rows []sweep.Row
	for i := range 8 {
		row := sweep.Row{PointID: fmt.Sprint(i, "'; touch x"), Target: hostile, Device: hostile}
		for bit, axis := range spec.Axes {
			row.Config = append(row.Config, sweep.Param{Name: axis.Name, Value: axis.Values[i>>bit&1]})
		}
		row.Outcome = sweep.Outcome{Status: sweep.StatusOK, TimeSource: hostile, TimeUS: new(float64(9 - i)), QuantError: new(float64(i%2) / 100), Note: hostile}
		if i == 0 {
			row.Outcome = sweep.Outcome{Status: sweep.StatusCompileError, Reason: hostile + "\n" + hostile}
		}
		rows = append(rows, row)
	}
	sw, err := storetest.New(t).Import(t.Context(), spec, store.Origin{Format: "CSV"}, []store.ImportedTarget{{Device: hostile, Caveats: []string{hostile}, Rows: slices.Values(rows)}})
	must(t, err)

	b := open(t, pageOf(t, sw))
	for _, selector := range []string{"title", "h1", ".card h3", ".filters", "#importance", "#failures"} {
		b.shows(selector, hostile)
	}
	b.shows(".headline", "2 µs imported")
	b.isSound()
	b.click("#failures .link")
	b.shows("dialog[open] .log", hostile+"\n"+hostile)
	b.has("img, dialog .command", 0)
	b.has("script", 2)
	policy := evaluate[string](b, `document.querySelector("meta[http-equiv]").content`)
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || strings.Contains(policy, "connect-src") {
		t.Errorf("the content security policy is %s", policy)
	}
}

func TestTheRooflinePutsAMemoryBoundKernelUnderItsSlope(t *testing.T) {
	sw, rows := simulated(t, storetest.New(t), gemv)
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	b := open(t, pageOf(t, sw))
	b.shows("#roofline", "FLOP per DRAM byte", "TFLOP/s", "fp32", "tensor fp16")
	// In pixels: how far the highest mark lies below the roofs' first stroke, and left of its end.
	gaps := evaluate[[]float64](b, `(() => {
		const [x0, y0, x1, y1] = document.querySelector("#roofline .roofs").getAttribute("d").match(/[\d.]+/g).map(Number);
		const centres = [...document.querySelectorAll("#roofline figure .marks")].flatMap((path) =>
			[...path.getAttribute("d").matchAll(/M([\d.]+) ([\d.]+)a([\d.]+)/g)].map(([, x, y, r]) => [+x + +r, +y]));
		return [Math.min(...centres.map(([x, y]) => y - (y0 + (y1 - y0) * (x - x0) / (x1 - x0)))), x1 - Math.max(...centres.map(([x]) => x))];
	})()`)
	if gaps[0] < -0.5 || gaps[0] > 60 || gaps[1] <= 0 {
		t.Errorf("the nearest point is %.1f pixels below the slope, and the last %.1f left of its end", gaps[0], gaps[1])
	}
}
