package main

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/store/blob/blobtest"
	"github.com/warpsweep/warpsweep/internal/store/storetest"
)

var otherSweeps = flag.Int("other-sweeps", 50, "how many sweeps the bucket of TestWorkOnOneSweepInABucketTakesFewRequests has")

const sixPoints = `name: %s
kernel: {builtin: gemv, size: {rows: %d, cols: 256}}
targets: [sim:a100]
space: {block_x: [32, 64, 128], unroll: [1, 2]}
`

func TestWorkOnOneSweepInABucketTakesFewRequests(t *testing.T) {
	proxy := blobtest.StartS3(t).Counting(t)
	proxy.Setenv(t)
	const location = "s3://" + blobtest.S3Bucket + "/results"
	w := newWorkspace(t, fmt.Sprintf(sixPoints, "first", 64))
	w.run(exitDone, "run", sweepFile, "--store", location)

	// The others are on the same device, so that any of them may have a row to reuse. Half have the name of the next.
	s := storetest.At(t, location)
	first, err := s.Find(t.Context(), "first")
	w.must(err)
	for n := range *otherSweeps {
		spec := storetest.Spec()
		spec.Name, spec.Targets = []string{"mine", fmt.Sprint("other-", n)}[n%2], []string{storetest.Large}
		spec.Kernel.Size["rows"] += int64(n)
		descriptions := storetest.Describe(spec)
		descriptions[0].Fingerprint = first.Targets[0].Fingerprint
		sw, err := s.Freeze(t.Context(), spec, descriptions, false)
		w.must(err)
		storetest.Complete(t, sw)
	}
	w.write("warm.yaml", fmt.Sprintf(sixPoints, "warm", 128))
	w.write("new.yaml", fmt.Sprintf(sixPoints, "mine", 256))
	w.write("reusing.yaml", fmt.Sprintf(sixPoints, "reusing", 64))
	w.run(exitDone, "run", "warm.yaml", "--store", location)

	// Each limit is under what a request for each other sweep would take. A run also renews its heartbeat, which follows the clock.
	for _, c := range []struct {
		command string
		limit   int
	}{
		{"run new.yaml", 44}, {"run reusing.yaml", 44}, {"resume mine", 28}, {"status mine", 25}, {"pareto mine", 13},
		{"export mine -o rows.csv", 14}, {"report mine -o page.html", 14}, {"recommend mine", 14}, {"explain mine fastest", 10},
		{"compare mine reusing", 22}, {"check mine", 32}, {"remove reusing", 44},
		{"status", 4 + *otherSweeps/100},
	} {
		proxy.Take()
		w.run(exitDone, strings.Fields(c.command+" --store "+location)...)
		requests := proxy.Take()
		all := strings.Join(requests, "\n")
		t.Logf("%s: %d requests", c.command, len(requests))
		if len(requests)-strings.Count(all, "/cluster/workers/") > c.limit {
			t.Errorf("%s made more than %d requests:\n%s", c.command, c.limit, all)
		}
	}
}
