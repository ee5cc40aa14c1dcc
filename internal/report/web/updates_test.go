package web_test

import (
	"context"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warpsweep/warpsweep/internal/report/web"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
	"github.com/warpsweep/warpsweep/sweep"
)

func TestALiveUpdateKeepsTheCaretTheChosenPointAndThePlace(t *testing.T) {
	s := storetest.New(t)
	sw := storetest.Freeze(t, s, storetest.Spec())
	large, small := storetest.Remaining(t, sw, storetest.Large), storetest.Remaining(t, sw, storetest.Small)
	// The rows that come later go before these, and add to the views above the one that is read.
	must(t, sw.WriteBatch(t.Context(), 0, small))
	b := visit(t, serve(t, s))
	b.comesToShow("main", "24 of 72")
	b.click("main a")
	b.comesToShow("#shown", "24 of 24")

	const plot = "tradeoff sim:small/web quant=int8"
	b.follow("filter+range=time_us")
	b.scrollTo(keyed(plot))
	top := b.top(keyed(plot))
	b.focus("filter to")
	b.press("90" + kb.ArrowLeft)
	must(t, sw.WriteBatch(t.Context(), 0, large[:16]))
	b.comesToShow("#shown", "40 of 40")
	b.press("8")
	if typed := evaluate[string](b, "document.activeElement.value"); typed != "980" {
		t.Errorf("typed %q, want 980", typed)
	}

	b.focus(plot)
	b.comesToShow(keyed("filters"), "(1)")
	b.press(kb.ArrowRight)
	chosen := b.text("#tip .settings")
	must(t, sw.WriteBatch(t.Context(), 0, large[16:32]))
	b.comesToShow("#shown", "of 56")
	b.shows("#tip", chosen)
	b.press(kb.Enter)
	must(t, sw.WriteBatch(t.Context(), 0, large[32:]))
	b.comesToShow("#shown", "of 72")
	b.shows("dialog[open]", "Small GPU", chosen)
	if now := b.top(keyed(plot)); chosen == "" || math.Abs(now-top) > 2 {
		t.Errorf("the plot has moved from %v to %v, with %q chosen", top, now, chosen)
	}
}

func TestTimeLeftAndALostConnectionAreSeenFromAnywhere(t *testing.T) {
	s := storetest.New(t)
	sw := storetest.Freeze(t, s, storetest.Spec())
	must(t, sw.WriteBatch(t.Context(), 0, storetest.Remaining(t, sw, storetest.Large)))
	must(t, sw.PutRun(t.Context(), store.Run{Token: "run"}))
	offer := store.Offer{Slots: 1, Rate: 0.1}
	worker := store.Heartbeat{ID: "worker", Offers: map[string][]store.Offer{"run": {offer, offer}}}
	var isDown atomic.Bool
	pages := web.Handler(s)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDown.Load() {
			panic(http.ErrAbortHandler)
		}
		// The worker stays alive however slow the test is.
		if err := s.PutHeartbeat(context.Background(), worker); err != nil {
			t.Error(err)
		}
		pages.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	b := visit(t, server.URL+web.Path)
	b.comesToShow("main", "48 of 72")
	b.click("main a")
	b.comesToShow("#shown", "48 of 48")
	b.resize(phone)
	b.scrollTo("footer")
	b.comesToShow("#top", "4 min left")
	if !b.sees("#top .pulse > :last-child") {
		t.Error("the time left cannot be seen")
	}
	b.click("#fronts .link")
	isDown.Store(true)
	b.comesToShow("dialog .pulse", "Connection lost")
	inDialog := b.sees("dialog .fault")
	b.press(kb.Escape)
	if !inDialog || !b.sees("#top .fault") {
		t.Error("the lost connection cannot be seen")
	}
	isDown.Store(false)
	b.comesToShow("#top", "4 min left")
}

// unchecked returns a sweep whose stored rows all await their checks.
func unchecked(t *testing.T, s *store.Store, file string) *store.Sweep {
	sw, rows := simulated(t, s, file)
	if !slices.ContainsFunc(rows, func(row sweep.Row) bool { return row.Checked == sweep.CheckedNone }) {
		t.Fatal("every row is checked")
	}
	must(t, sw.WriteBatch(t.Context(), 0, rows))
	return sw
}

func TestAFileHasCheckedWhatAFilterOnOneValuePutsFirst(t *testing.T) {
	b := open(t, pageOf(t, unchecked(t, storetest.New(t), gemv)))
	for _, link := range []string{"only+unroll=1", "only+block_x=128"} {
		b.follow(link)
		if answer := b.text(".headline"); !strings.Contains(answer, "under the filters") || strings.Contains(answer, "unchecked") {
			t.Errorf("under %s, the answer is %s", link, answer)
		}
	}
}

func TestTheLivePageChecksWhatItPutsFirst(t *testing.T) {
	s := storetest.New(t)
	unchecked(t, s, gemv)
	b := visit(t, serve(t, s))
	b.comesToShow("main", "16 points")
	b.click("main a")
	b.comesToShow(".headline", "µs")
	b.follow("only+unroll=1&only+reg_cap=32&only+block_x=128")
	b.waitFor(`!document.querySelector("#answer").textContent.includes("checked")`)
	b.shows(".headline", "under the filters")
}
