package web_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warpsweep/warpsweep/internal/report/reporttest"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestEachWorkloadHasItsOwnAnswerAndPanel(t *testing.T) {
	spec := storetest.Spec()
	spec.Targets, spec.Workload = []string{storetest.Large}, []string{"unroll"}
	b := open(t, pageOf(t, storetest.Finished(t, storetest.New(t), spec)))
	b.shows("#answer .headline", "unroll=")
	b.shows("#answer", "quant · unroll")
	b.has("#tradeoff figure", 2*len(spec.Axes[1].Values))
	b.isSound()
}

func TestAPointThatAFilterPutsFirstSaysThatItIsUnchecked(t *testing.T) {
	r := reporttest.Edited(t, storetest.Spec(), func(row *sweep.Row) {
		row.Checked = sweep.CheckedSampled
		if unroll, _ := row.Config.Lookup("unroll"); unroll == int64(16) && row.TimeUS != nil {
			row.Checked, row.TimeUS = sweep.CheckedNone, new(1e3)
		}
	})
	b := open(t, pageOf(t, r.Sweep))
	if text := b.text("#answer") + b.text("#unroll"); strings.Contains(text, "not checked") {
		t.Errorf("the checked winners are marked:\n%s", text)
	}
	b.focus("filter unroll=16")
	b.press(kb.Enter)
	b.shows(".headline", "unchecked")
	b.shows(".answer .notice", "may be wrong")
	b.shows("#tradeoff", "best, unchecked", "pareto --where")
	b.shows("#unroll", "not checked yet")
	b.click("#tradeoff .best")
	b.shows("dialog[open]", "not checked yet")
}

func TestAPointThatFailsItsCheckGivesWayToTheNext(t *testing.T) {
	p := pageOf(t, storetest.Finished(t, storetest.New(t), storetest.Spec()))
	best := p.Groups[1].Best
	must(t, json.Unmarshal(fmt.Appendf(nil, `{"%d": {"status": "wrong_result", "reason": "it differs"}}`, best), &p.Verdicts))
	b := open(t, p)
	b.has(fmt.Sprintf(`#answer [data-key$=%q]`, p.IDs[best]), 0)
	b.shows(".headline", "quant=int8")
	b.follow("point=" + p.IDs[best])
	b.shows("dialog[open]", "wrong result", "it differs")
}
