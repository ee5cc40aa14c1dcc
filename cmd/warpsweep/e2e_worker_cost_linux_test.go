package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var costWorkers = flag.Int("cost-workers", 40, "how many worker processes BenchmarkWorkerCost has")

// BenchmarkWorkerCost watches worker processes of one slot: idle, with one sweep, and with eleven.
//
//	idle-requests/min  each one's requests to the bucket
//	pick-up-s          from starting `run` until every worker holds a batch
//	MiB-N              the mean private memory of a worker and its children, with N sweeps
//	batches-N          the batches that a worker holds, each of which heartbeats
//	fairness           the fewest points that one of the last ten sweeps gained, over their mean
func BenchmarkWorkerCost(b *testing.B) {
	const phase = time.Minute
	r := newFleetRig(b)
	fleet := r.startFleet(r.env(), *costWorkers)
	mean := func(of func(*watchedWorker) float64) (sum float64) {
		for _, w := range fleet {
			sum += of(w)
		}
		return sum / float64(len(fleet))
	}
	time.Sleep(5 * time.Second)
	r.requests.take(phase)
	time.Sleep(phase)
	_, idle := r.report("idle", phase)
	b.ReportMetric(idle*60/float64(len(fleet)), "idle-requests/min")

	began := time.Now()
	first := r.run(0, len(fleet), 1000, "--detach")
	for _, w := range fleet {
		r.eventually("a worker has a batch", w.holdsABatch)
	}
	b.ReportMetric(time.Since(began).Seconds(), "pick-up-s")
	first.wait(exitDone)
	watch := func(sweeps string) {
		r.requests.take(phase)
		time.Sleep(phase)
		r.report(sweeps+" sweeps", phase)
		b.ReportMetric(mean(func(w *watchedWorker) float64 { return privateMiB(strconv.Itoa(w.cmd.Process.Pid)) }), "MiB-"+sweeps)
		b.ReportMetric(mean(func(w *watchedWorker) float64 { return w.metric(`warpsweep_activities_running{activity="Evaluate"`) }), "batches-"+sweeps)
	}
	watch("1")

	var others []*process
	for number := 1; number <= 10; number++ {
		others = append(others, r.run(number, len(fleet), 1000, "--detach"))
	}
	for _, client := range others {
		client.wait(exitDone)
	}
	watch("11")
	var shares []int
	var sum float64
	for number := 1; number <= len(others); number++ {
		var status seenStatus
		r.start(r.env(), "status", fmt.Sprint("sleeps-", number), "--json").wait(exitDone).decode(&status)
		shares, sum = append(shares, status.Done), sum+float64(status.Done)
	}
	b.Logf("the sweeps have %v points", shares)
	b.ReportMetric(float64(slices.Min(shares)*len(shares))/sum, "fairness")
	b.ReportMetric(0, "ns/op")
	for _, w := range fleet {
		w.signal(syscall.SIGTERM)
	}
	for _, w := range fleet {
		w.wait(exitDone)
	}
}

var anonymousKiB = regexp.MustCompile(`RssAnon:\s+(\d+)`)

// privateMiB includes a process's descendants. One that has just ended counts as nothing.
func privateMiB(pid string) (mib float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if match := anonymousKiB.FindSubmatch(status); match != nil {
		mib, _ = strconv.ParseFloat(string(match[1]), 64)
		mib /= 1024
	}
	for _, child := range childrenOf(pid) {
		mib += privateMiB(child)
	}
	return mib
}

func childrenOf(pid string) (children []string) {
	threads, _ := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads {
		listed, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/children")
		children = append(children, strings.Fields(string(listed))...)
	}
	return children
}
