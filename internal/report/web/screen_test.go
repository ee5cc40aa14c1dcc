package web_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warpsweep/warpsweep/internal/store/storetest"
)

func (b tab) scrollTo(selector string) {
	b.Helper()
	evaluate[bool](b, `!document.querySelector(%q).scrollIntoView()`, selector)
}

func TestTheFirstScreenHasALineForEveryTarget(t *testing.T) {
	spec := storetest.Spec()
	for i := range 6 {
		spec.Targets = append(spec.Targets, fmt.Sprint("sim:a-device-with-a-long-name-", i))
	}
	b := open(t, pageOf(t, storetest.Finished(t, storetest.New(t), spec)))
	for _, screen := range [][2]int64{laptop, phone} {
		b.resize(screen)
		for i := range spec.Targets {
			if line := fmt.Sprintf(".glance li:nth-child(%d) ", i+1); !b.sees(line+".link") || !b.sees(line+".device") || !b.sees(line+".tag") {
				t.Errorf("at %v, target %d lacks its name, its time or its error", screen, i)
			}
		}
	}
	b.isSound()
}

func TestFilteringLeavesThePlotWhereItIs(t *testing.T) {
	b := demo(t)
	b.resize(laptop)
	const plot = `[data-place="block sim:small/web quant=int8"]`
	b.scrollTo(plot)
	top := b.top(plot)
	for _, filter := range []string{"quant=int8", "target=sim:small/web", "unroll=4", "quant=int8"} {
		b.tap(keyed("filter " + filter))
		if now := b.top(plot); math.Abs(now-top) > 1 {
			t.Errorf("%s moved the plot from %v to %v", filter, top, now)
		}
	}
	b.tap(keyed("filter quant=fp32"))
	if !b.sees("#block figure") {
		t.Error("no plot has taken the place of the one that was filtered out")
	}
}

func TestFiltersAreWithinReachOnAPhoneAndByKeyboard(t *testing.T) {
	b := demo(t)
	b.resize(phone)
	b.scrollTo("#unroll figure")
	b.tap(keyed("filters"))
	b.tap(keyed("filter block_x=64"))
	b.shows(keyed("filters"), "Filters (1)")
	if !b.sees("#unroll figure") {
		t.Error("the filters hide the plot")
	}
	b.tap(keyed("done"))
	if b.sees("aside") {
		t.Error("the filters stay open")
	}

	b.resize(laptop)
	const plot = "unroll sim:large quant=fp32"
	b.focus(plot)
	b.press("f" + kb.Enter + kb.Escape)
	b.shows("#shown", "16 of 72")
	if got := b.focused(); got != plot {
		t.Errorf("the focus is back on %q", got)
	}
}
