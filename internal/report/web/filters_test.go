package web_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warpsweep/warpsweep/internal/report/reporttest"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

// arguments returns what a shell makes of the first command under a selector.
func (b tab) arguments(selector string) []string {
	b.Helper()
	command := evaluate[string](b, `document.querySelector(%q).textContent`, selector+" .command pre")
	shell := exec.CommandContext(b.ctx, "sh", "-c", `warpsweep() { printf '%s\0' "$@"; }; `+command)
	shell.Dir = b.TempDir()
	words, err := shell.Output()
	must(b, err)
	return strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")
}

func flagIn(arguments []string, flag string) string {
	if at := slices.Index(arguments, flag); at >= 0 {
		return arguments[at+1]
	}
	return ""
}

// A ranked has what the page and a survey must agree on, as the starts of points' ids.
type ranked struct{ lines, front, bests, knees []string }

// surveyed ranks what the page's own pareto command asks for.
func (b tab) surveyed(sw *store.Sweep) (want ranked, v *survey.Survey) {
	b.Helper()
	_, v = build(b, sw, survey.Flags{Where: flagIn(b.arguments("#fronts"), "--where")}, 0)
	for _, g := range v.Groups {
		ids := func(points ...int) (ids []string) {
			positions := slices.DeleteFunc(g.PositionsOf(points...), func(position int) bool { return position < 0 })
			if len(positions) == 0 {
				return nil
			}
			rows, err := v.Snapshot.Rows(b.ctx, positions)
			must(b, err)
			for _, row := range rows {
				ids = append(ids, row.PointID[:12])
			}
			return ids
		}
		want.lines, want.front = append(want.lines, ids(g.Distinct(g.Front)...)...), append(want.front, ids(g.Front...)...)
		want.bests, want.knees = append(want.bests, ids(g.Fastest)...), append(want.knees, ids(g.Knee)...)
	}
	return want, v
}

func (b tab) linksTo(what, selector string, want []string) {
	b.Helper()
	got := evaluate[[]string](b, `[...document.querySelectorAll(%q)].map((node) => node.dataset.key.slice(-12))`, selector)
	if !slices.Equal(got, want) {
		b.Errorf("under %s, the page's %s are %v, want %v", evaluate[string](b, "location.hash"), what, got, want)
	}
}

// scattered has costs of few values, so that there are ties, and intervals that overlap.
func scattered(t *testing.T, objectives ...sweep.Objective) *store.Sweep {
	spec, random := storetest.Spec(), rand.New(rand.NewPCG(1, 2))
	spec.Objectives = objectives
	return madeUp(t, spec, func(row *sweep.Row) {
		if row.Status == sweep.StatusOK {
			time := float64(10+random.IntN(12)) + 1/3.0
			row.Occupancy, row.ILP = new(float64(1+random.IntN(6))/6), new(float64(random.IntN(9)))
			row.TimeUS, row.TimeLoUS, row.TimeHiUS = &time, new(time-0.6), new(time+0.6)
		}
	})
}

func TestTheAnswerTheTableThePlotAndTheFileAgreeWithParetoWhere(t *testing.T) {
	usual := storetest.Spec().Objectives
	for _, objectives := range [][]sweep.Objective{usual, {{Column: "unroll"}, usual[0], {Column: "time_us"}}} {
		sw := scattered(t, objectives...)
		p, _ := build(t, sw, survey.Flags{}, 0)
		b := open(t, p)
		for _, link := range []string{
			"only+block_x=128", "only+reg_cap=32&only+unroll=1&only+unroll=16", "only+reg_cap=none&only+target=sim:large",
			"filter+range=occupancy&filter+from=33&filter+to=67%25", "filter+range=time_us&filter+from=12.3&filter+to=18.3",
		} {
			b.follow(link)
			want, v := b.surveyed(sw)
			b.shows("#shown", fmt.Sprint(len(slices.DeleteFunc(slices.Clone(v.GroupOf), func(g int32) bool { return g < 0 })), " of 72"))
			b.linksTo("fronts", `#fronts [data-key^="front "]`, want.lines)
			b.linksTo("best points", `.card [data-key^="best "]`, want.bests)
			if knees := strings.Count(b.text("#fronts td"), "knee"); knees != len(want.knees) {
				t.Errorf("under %s, the page has %d knees, want %d", link, knees, len(want.knees))
			}
			lead := v.Groups[v.Lead(0, v.Winners())]
			b.shows(".card:first-of-type .headline", fmt.Sprintf("%.3g µs", lead.TimesUS[lead.Fastest]), "under the filters")
			if ties := len(lead.TiedWithFastest()); ties > 0 {
				b.shows(".card:first-of-type", fmt.Sprintf("tied with %d other", ties))
			}
			if len(objectives) == 2 {
				corners := evaluate[int](b, `[...document.querySelectorAll("#tradeoff figure")].reduce((sum, figure) =>
					sum + (figure.querySelector(".stairs")?.getAttribute("d").split("H").length ?? 1), 0)`)
				if corners != len(want.lines) {
					t.Errorf("under %s, the plots have %d corners, want %d", link, corners, len(want.lines))
				}
			}
		}
		records, err := csv.NewReader(bytes.NewReader(b.download(keyed("csv")))).ReadAll()
		must(t, err)
		var got []string
		for _, record := range records[1:] {
			got = append(got, record[slices.Index(records[0], "point_id")])
		}
		if want, _ := b.surveyed(sw); !slices.Equal(got, want.front) {
			t.Errorf("the file has %v, want %v", got, want.front)
		}
	}
}

func TestAThinnedPageAgreesUnderOneFilterAndSaysWhenItCannot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sw := large(t, 1400, func(row *sweep.Row) {
		// The sweep's own front is all at one unroll, so it holds nothing of the others'.
		lift := map[bool]float64{true: 1}[valueOf(row, "unroll") == int64(1)]
		row.Occupancy, row.ILP, row.TimeUS = new((lift+random.Float64())/2), new(lift+random.Float64()), new(3-lift+random.Float64())
	})
	p, _ := build(t, sw, survey.Flags{}, 0)
	b := open(t, p)
	b.follow("only+unroll=4&only+unroll=8")
	want, _ := b.surveyed(sw)
	b.linksTo("fronts", `#fronts [data-key^="front "]`, want.lines)
	b.linksTo("best points", `.card [data-key^="best "]`, want.bests)
	b.shows(".notice", "Thinned")
	b.has("#fronts .notice", 0)
	b.click(keyed("filter reg_cap=32"))
	b.shows("#answer .notice", "the whole sweep’s may be better")
	b.shows("#fronts .notice", "thinned points")
}

func TestARangeTakesValuesAsTheyAreShownAndResetsWithItsColumn(t *testing.T) {
	b := demo(t)
	b.focus("filter range")
	b.press("occ" + kb.Tab + "67%" + kb.Tab + "67" + kb.Enter)
	b.comesToShow("#shown", "10 of 72")
	b.shows("#fronts", "67%")
	b.focus("filter range")
	b.press("quant_e")
	b.shows("#shown", "72 of 72")
	b.press(kb.Tab + "0.781%" + kb.Tab + "0,781" + kb.Enter)
	b.comesToShow("#shown", "32 of 72")
}

func TestTheAnswerShowsALossySchemesErrorAndAgreesWithImportance(t *testing.T) {
	r := reporttest.Edited(t, storetest.Spec(), func(row *sweep.Row) {
		row.Occupancy, row.TimeUS = new(1.0), new(100/(1+1e3**row.QuantError)+float64(valueOf(row, "unroll").(int64)))
	})
	b := open(t, pageOf(t, r.Sweep))
	b.shows(".headline", "quant=int8", "0.781% error")
	b.shows("#importance tbody tr:nth-child(1)", "quant")
	b.shows("#importance tbody tr:nth-child(2)", "unroll")
	b.shows(".answer", "quant matters most to the time, then unroll.")
	b.click(keyed("filter quant=fp32"))
	b.shows(".headline", "101 µs", "quant=fp32")
	b.has(".headline .tag", 0)
}

func TestMeasuredTiesAndIntervalsFollowTheFilters(t *testing.T) {
	b := open(t, pageOf(t, mixed(t)))
	b.shows(".glance", "A CPU measured120 µs")
	b.follow("only+quant=fp32&only+unroll=16")
	b.shows(".card.measured", "375 µs measured", "364 to 386 µs", "tied with 1 other point", "373 to 397 µs", "may be noise")
	b.click(`.card.measured tr:nth-child(2) [data-key^="tie "]`)
	b.shows("dialog[open]", "tied with the best")
	b.follow("only+quant=fp32&only+unroll=16&only+block_x=64")
	b.shows(".card.measured", "no other point ties")
	b.has("#error figure:has(.badge.measured) .interval", 1)
}

func TestACopiedCommandNamesTheSweepsIDAndItsStoreInFull(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	const folder = "it's $HOME"
	sw := storetest.Finished(t, storetest.At(t, folder), storetest.Spec())
	b := open(t, pageOf(t, sw))
	b.click(".headline .link")
	for _, place := range []string{"dialog", "#fronts"} {
		if got := b.arguments(place); got[1] != sw.ID || flagIn(got, "--store") != filepath.Join(dir, folder) {
			t.Errorf("the command in %s is %q", place, got)
		}
	}
	evaluate[bool](b, `!addEventListener("copy", (event) => window.copied = event.clipboardData.getData("text/plain"))`)
	evaluate[bool](b, `{ // Safari's rule, with nothing selected
		const run = document.execCommand.bind(document);
		document.execCommand = (name) => !document.dispatchEvent(new Event("beforecopy", {cancelable: true})) && run(name);
		true;
	}`)
	b.click("dialog .copy")
	b.shows("dialog .copy", "Copied")
	if copied := evaluate[string](b, "window.copied"); !strings.HasPrefix(copied, "warpsweep explain "+sw.ID) {
		t.Errorf("copied %q", copied)
	}
}
