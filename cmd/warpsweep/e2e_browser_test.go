package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser/browsertest"
	"github.com/warpsweep/warpsweep/sweep"
)

const browserSweep = `name: pages
kernel: {builtin: gemv, size: {rows: 32, cols: 64}}
targets: [browser:webgl, browser:webgpu, sim:m1/webgpu]
space: {unroll: [1, 2], rows_per_thread: [1, 2, 4]}
measure: {samples: 6, sampling_time: 20ms, cache: warm, control: none, leaders: 0}
`

func (w workspace) wantOnlyCleanRows(name string, count int) {
	w.Helper()
	rows := w.rows(name)
	for _, row := range rows {
		if row.Status != sweep.StatusOK || strings.Contains(row.Note, "first try") || isBrowser(row.Target) && row.TimeMethod == "" {
			w.Errorf("%s %v: %s: %s%s", row.Target, row.Config, row.Status, row.Reason, row.Note)
		}
	}
	if len(rows) != count {
		w.Errorf("%d rows, want %d", len(rows), count)
	}
}

func TestTwoPagesShareASweepAndOneIsKilled(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, browserSweep)
	env := []string{"XDG_CACHE_HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	server := w.start(env, "serve", "--address", "127.0.0.1:0", "--http", "127.0.0.1:0", "--browser-address", "127.0.0.1:0", "--browsers", "--json")
	var at struct{ Join string }
	server.waitUntil("it is up", func() bool { return json.Unmarshal(server.stdout.Bytes(), &at) == nil })

	doomed := browsertest.Open(t, at.Join)
	doomed.Await("Joined")
	survivor := browsertest.Open(t, at.Join)
	survivor.Await("Joined")
	w.eventually("devices lists both", func() bool {
		return strings.Count(w.run(exitDone, "devices").stdout.String(), `target "browser:webgpu/SwiftShader`) == 2
	})
	running := w.start(nil, "run", sweepFile)
	doomed.Await("run here")
	doomed.Kill()
	running.wait(exitDone)
	survivor.Await("run here")
	w.wantOnlyCleanRows("pages", 18)

	// With the server gone, `run` prints the same link, and the page comes back by itself.
	server.signal(syscall.SIGTERM).wait(exitDone)
	w.write(sweepFile, strings.NewReplacer("pages", "alone", "[1, 2, 4]", "[8]", "browser:webgl, ", "").Replace(browserSweep))
	w.start(env, "run", sweepFile).wait(exitDone).says(at.Join)
	w.wantOnlyCleanRows("alone", 4)
	if token := regexp.MustCompile(`token=(.*)`).FindStringSubmatch(at.Join)[1]; strings.Contains(server.stderr.String(), token) {
		t.Error("the log has the token")
	}
}
