package web_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/report/web"
)

const patience = 3 * time.Minute

// The sizes of screens, in CSS pixels. The phone's is what its browser's bars leave.
var laptop, phone = [2]int64{1280, 800}, [2]int64{390, 664}

// The tests share one browser, and each has a tab.
var browser struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

func TestMain(m *testing.M) {
	status := m.Run()
	if browser.stop != nil {
		browser.stop()
	}
	os.Exit(status)
}

func startBrowser(path string) {
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WSURLReadTimeout(patience)}
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 { // Chromium has no sandbox for root
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	browser.ctx, browser.err, browser.stop = ctx, chromedp.Do(ctx), func() { cancel(); stopAllocator() }
}

type tab struct {
	*testing.T
	ctx context.Context
}

// visit fails the test in the end if anything has reached the console, or anything has been requested from outside the URL.
func visit(t *testing.T, url string) tab {
	t.Helper()
	path := testenv.Program(t, cmp.Or(os.Getenv("WARPSWEEP_CHROMIUM"), "chromium"), "chromium-browser", "google-chrome")
	browser.once.Do(func() { startBrowser(path) })
	must(t, browser.err)
	ctx, closeTab := chromedp.NewContext(browser.ctx, chromedp.WithNewWindow(false)) // a window costs more than most tests
	ctx, cancel := context.WithTimeout(ctx, patience)
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	var listeners sync.WaitGroup
	var requested []string
	// Events come in order, so once this message has, all before it have.
	const last = "the test has ended"
	heard := make(chan struct{})
	listeners.Go(func() {
		defer close(heard)
		for message, err := range messages {
			if err != nil || message.Text == last {
				return
			}
			if !strings.Contains(message.Text, "ERR_EMPTY_RESPONSE") { // from a connection that a test has cut
				t.Errorf("on the console: %v", message)
			}
		}
	})
	listeners.Go(func() {
		for request, err := range requests {
			if err != nil {
				return
			}
			requested = append(requested, request.Request.URL)
		}
	})
	t.Cleanup(func() {
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](fmt.Sprintf("!console.log(%q)", last)))
		<-heard
		cancel()
		closeTab()
		listeners.Wait()
		if err != nil || !slices.Contains(requested, url) || slices.ContainsFunc(requested, func(other string) bool { return !strings.HasPrefix(other, url) && !strings.HasPrefix(other, "data:") }) {
			t.Errorf("requested %q; %v", requested, err)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate(url))
	return b
}

// open shows a page from a file.
func open(t *testing.T, p *web.Page) tab {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	must(t, err)
	must(t, p.Write(file))
	must(t, file.Close())
	return visit(t, "file://"+file.Name())
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	must(b, err)
	return value
}

func (b tab) text(selector string) string {
	b.Helper()
	return evaluate[string](b, `[...document.querySelectorAll(%q)].map((node) => node.textContent).join("\n")`, selector)
}

func (b tab) count(selector string) int {
	b.Helper()
	return evaluate[int](b, `document.querySelectorAll(%q).length`, selector)
}

func (b tab) shows(selector string, texts ...string) {
	b.Helper()
	for _, text := range texts {
		if got := b.text(selector); !strings.Contains(got, text) {
			b.Errorf("%s lacks %q; it has:\n%.2000s", selector, text, got)
		}
	}
}

func (b tab) has(selector string, want int) {
	b.Helper()
	if got := b.count(selector); got != want {
		b.Errorf("%s matches %d elements, want %d", selector, got, want)
	}
}

func (b tab) comesToShow(selector, text string) {
	b.Helper()
	for got := ""; !strings.Contains(got, text); time.Sleep(20 * time.Millisecond) {
		// It fails while a page is being replaced.
		now, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q)?.textContent ?? ""`, selector)))
		if b.ctx.Err() != nil {
			b.Fatalf("%s never showed %q; it has:\n%.2000s", selector, text, got)
		}
		if err == nil {
			got = now
		}
	}
}

// hover moves the mouse to the middle of an element, and returns that place.
func (b tab) hover(selector string) (x, y float64) {
	b.Helper()
	at := evaluate[[2]float64](b, `{
		const node = document.querySelector(%q);
		node.scrollIntoView({block: "center", inline: "center"});
		const box = node.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]))
	return at[0], at[1]
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.hover(selector)))
}

func (b tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b tab) focus(key string) {
	b.Helper()
	evaluate[bool](b, `!document.querySelector('[data-key=%q]').focus()`, key)
}

func (b tab) focused() string {
	b.Helper()
	return evaluate[string](b, `document.activeElement.dataset.key ?? ""`)
}

// waitFor returns once an expression is true.
func (b tab) waitFor(format string, args ...any) {
	b.Helper()
	for !evaluate[bool](b, "Boolean("+format+")", args...) {
		time.Sleep(20 * time.Millisecond) // the tab's deadline ends this
	}
}

func (b tab) resize(size [2]int64) {
	b.Helper()
	b.do(chromedp.EmulateViewport(size[0], size[1]))
	b.waitFor("innerWidth === %d", size[0])
	evaluate[bool](b, `document.dispatchEvent(new Event("redraw"))`)
}

func keyed(key string) string { return fmt.Sprintf("[data-key=%q]", key) }

// tap clicks an element where it is. The test fails if the reader could not.
func (b tab) tap(selector string) {
	b.Helper()
	if !b.sees(selector) {
		b.Fatalf("%s is not on the screen", selector)
	}
	at := evaluate[[2]float64](b, `{ const box = document.querySelector(%q).getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }`, selector)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// sees says whether the middle of an element is on the screen, and under no other.
func (b tab) sees(selector string) bool {
	b.Helper()
	return evaluate[bool](b, `[...document.querySelectorAll(%q)].some((node) => {
		const box = node.getBoundingClientRect();
		return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	})`, selector)
}

func (b tab) top(selector string) float64 {
	b.Helper()
	return evaluate[float64](b, `document.querySelector(%q).getBoundingClientRect().top`, selector)
}

// follow goes to a link's fragment, as pasting it into the address bar does.
func (b tab) follow(fragment string) {
	b.Helper()
	evaluate[bool](b, `window.arrived = false, addEventListener("hashchange", () => window.arrived = true, {once: true}), location.hash = %q, true`, fragment)
	b.waitFor("window.arrived")
}

func (b tab) reload() {
	b.Helper()
	evaluate[bool](b, `document.getElementById("shown").remove(), !location.reload()`)
	b.comesToShow("#shown", " of ")
}

// download clicks a button, and returns the file that the browser saves.
func (b tab) download(selector string) []byte {
	b.Helper()
	dir := b.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir,
	})
	must(b, err)
	b.click(selector)
	for ; b.ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		files, err := os.ReadDir(dir)
		must(b, err)
		if len(files) == 1 && slices.Contains([]string{".svg", ".png", ".csv"}, filepath.Ext(files[0].Name())) {
			data, err := os.ReadFile(filepath.Join(dir, files[0].Name()))
			must(b, err)
			return data
		}
	}
	b.Fatalf("%s saved nothing", selector)
	return nil
}

// isSound checks what must hold of any page, wide and narrow.
func (b tab) isSound() {
	b.Helper()
	for _, width := range []int64{380, 1400} {
		b.resize([2]int64{width, 900})
		if over := evaluate[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
			b.Errorf("at %d pixels, the page is %d too wide", width, over)
		}
	}
	for _, word := range []string{"NaN", "undefined", "Infinity", "null", "[object"} {
		if markup := evaluate[string](b, `document.querySelector("main").innerHTML`); strings.Contains(markup, word) {
			at := strings.Index(markup, word)
			b.Errorf("the page has %s: %.300s", word, markup[max(at-150, 0):])
		}
	}
}
