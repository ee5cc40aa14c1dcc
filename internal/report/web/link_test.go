package web_test

import (
	"math"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestFiltersAxesAndTheOpenPointSurviveAReloadAndBack(t *testing.T) {
	b := demo(t)
	b.click(keyed("filter block_x=64"))
	b.focus("tradeoff y")
	b.press("time_us")
	b.click(".headline .link")
	point := b.text("dialog[open] h2")

	b.reload()
	b.shows("dialog[open] h2", point)
	b.shows("#shown", "24 of 72")
	b.shows("#tradeoff text.title", "time (µs")

	evaluate[bool](b, "!history.back()")
	b.waitFor(`!document.querySelector("dialog[open]")`)
	b.shows("#tradeoff text.title", "time (µs")
	evaluate[bool](b, "!history.back()")
	b.comesToShow(keyed("tradeoff y")+" :checked", "occupancy")
	evaluate[bool](b, "!history.back()")
	b.comesToShow("#shown", "72 of 72")
	evaluate[bool](b, "!history.go(3)")
	b.comesToShow("dialog[open] h2", point)

	b.press(kb.Escape)
	if link := evaluate[string](b, "location.hash"); strings.Contains(link, "point") || !strings.Contains(link, "block_x=64") {
		t.Errorf("once the point is closed, the link is %s", link)
	}
}

func TestGoingToAViewKeepsTheFiltersAndAReloadKeepsThePlace(t *testing.T) {
	b := demo(t)
	b.click(keyed("filter quant=int8"))
	b.click(keyed("nav importance"))
	b.shows("#shown", "36 of 72")
	b.waitFor("history.state.top === scrollY")
	top := b.top("#importance")
	b.reload()
	if now := b.top("#importance"); top > 100 || math.Abs(now-top) > 1 {
		t.Errorf("the view was at %v, and after a reload is at %v", top, now)
	}
}

func TestAStaleOrMangledLinkLeavesAWorkingPage(t *testing.T) {
	b := demo(t)
	b.follow("only+block_x=7&only+gone=1&point=feedbeef&only+quant=int8&only+quant=<img src=x>")
	b.shows(".notice", "block_x=7", "gone=1", "point feedbeef", "<img src=x>")
	b.shows("#shown", "36 of 72")
	b.has("dialog[open], img", 0)
	for _, link := range []string{
		"%E0%A4%A&&==&%", "view=%22]&answer+sim:large=__proto__&more+tradeoff=-3&more+failures=x",
		"tradeoff+x=reason&tradeoff+y=constructor&unroll+x=time_us&unroll+cell=toString&importance=x",
		"filter+range=status&filter+from=1", "filter+range=time_us&filter+from=1e999&filter+to=soon",
	} {
		b.follow(link)
		b.shows("#shown", "72 of 72")
		b.has("#tradeoff figure", 4)
		b.shows("#unroll", "is the fastest of")
	}
	b.shows(".filters", "“soon” is not a number")
	b.isSound()
}
