// Package browsertest opens the worker's page in a real Chromium, whose GPU is SwiftShader.
package browsertest

import (
	"cmp"
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
)

const patience = 3 * time.Minute

// A Page is the one tab of a browser of its own, which ends with the test.
type Page struct {
	t testing.TB
	// Context is for chromedp.
	Context context.Context
	// Kill ends the browser with no warning.
	Kill func()
}

// Serve lets pages join this process until the test ends, and returns their link.
func Serve(t testing.TB) string {
	const token = "a-token-for-tests"
	server := httptest.NewServer(browser.Handler(t.Context(), token, slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	return server.URL + "/#token=" + token
}

// Join returns a page that has joined this process.
func Join(t testing.TB) *Page {
	t.Helper()
	p := Open(t, Serve(t))
	p.Await("Joined")
	return p
}

// Open returns once the link has loaded, which may be before the page has joined.
func Open(t testing.TB, link string) *Page {
	t.Helper()
	path := testenv.Program(t, cmp.Or(os.Getenv("WARPSWEEP_CHROMIUM"), "chromium"), "chromium-browser", "google-chrome")
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.Headless, chromedp.NoFirstRun, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("use-webgpu-adapter", "swiftshader"), chromedp.Flag("use-angle", "swiftshader"),
	}
	for _, flag := range []string{
		"enable-unsafe-webgpu", "enable-unsafe-swiftshader", "ignore-certificate-errors",
		"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	if os.Geteuid() == 0 { // Chromium has no sandbox for root
		options = append(options, chromedp.NoSandbox)
	}
	allocator, kill := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() { kill(); cancel() })
	testenv.Must(t, chromedp.Do(ctx, chromedp.Navigate(link)))
	return &Page{t, ctx, kill}
}

// Run evaluates a script, and returns its value as text.
func (p *Page) Run(script string) string {
	p.t.Helper()
	text, err := chromedp.Run(p.Context, chromedp.Evaluate[string]("String("+script+")"))
	testenv.Must(p.t, err)
	return text
}

// Await returns once the page shows a text.
func (p *Page) Await(text string) {
	p.t.Helper()
	shown := ""
	for began := time.Now(); !strings.Contains(shown, text); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			p.t.Fatalf("the page never showed %q, and shows:\n%s", text, shown)
		}
		shown, _ = chromedp.Run(p.Context, chromedp.Evaluate[string]("document.body.innerText")) // it may be reloading
	}
}
