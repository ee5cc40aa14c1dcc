package main

import (
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/cuda/cudatest"
)

func TestADeviceWithAProfileIsSearchedFromItsOwnSimulator(t *testing.T) {
	cudatest.Install(t)
	const head = `
kernel: {builtin: stream, size: {n: 1024}}
targets: [cuda]
space: {block_x: [32, 64, 128], unroll: [1, 2]}
objectives: [min:time_us]
measure: {samples: 3, leaders: 2}
`
	w := newWorkspace(t, head+"search: {strategy: bayes, budget: 2}")
	said := w.run(exitDone, "run", sweepFile).stdout.String()
	_, status := w.searchPath("sweep")
	if status.Simulated != 6 || status.Prior == nil || status.Prior.From != "sim:h100" || len(w.rows("sweep")) != 2 || !strings.Contains(said, "simulated 6 points") {
		t.Errorf("%+v; run says:\n%s", status, said)
	}
	w.write(sweepFile, head+"name: alone\nsearch: {strategy: bayes, budget: 2, prior: none}")
	w.finish("run", sweepFile)
	if _, status := w.searchPath("alone"); status.Simulated != 0 || status.Prior != nil {
		t.Errorf("with no prior: %+v", status)
	}
}
