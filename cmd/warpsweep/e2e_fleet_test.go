package main

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// A watchedWorker is a worker whose metrics and health a test can read.
type watchedWorker struct {
	*process
	url string
}

var metricsURL = regexp.MustCompile(`(http://[\d.:]+)/metrics`)

// startWorker does not wait, so that many can start at once.
func (w workspace) startWorker(env []string, args ...string) *watchedWorker {
	w.Helper()
	return &watchedWorker{process: w.start(env, append(args, "--metrics", "127.0.0.1:0")...)}
}

func (w *watchedWorker) ask(path string) (status int, body string) {
	w.Helper()
	if w.url == "" {
		w.url = metricsURL.FindStringSubmatch(w.waitToSay("/metrics").stderr.String())[1]
	}
	response, err := http.Get(w.url + path)
	if err != nil {
		w.Fatalf("%v; the worker said:\n%s", err, &w.stderr)
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, string(data)
}

func (w *watchedWorker) isHealthy() bool {
	status, _ := w.ask("/healthz")
	return status == http.StatusOK
}

// metric adds up the series whose names and labels begin with the prefix.
func (w *watchedWorker) metric(prefix string) float64 {
	_, body := w.ask("/metrics")
	return sumOf(body, prefix)
}

func sumOf(metrics, prefix string) (sum float64) {
	for line := range strings.Lines(metrics) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64) // Prometheus's own library wrote it
			sum += value
		}
	}
	return sum
}

func pointsOf(target string) string {
	return `warpsweep_points_total{origin="evaluated",target="` + target + `"`
}

// evaluated counts the points of commands.
func (w *watchedWorker) evaluated() int { return int(w.metric(pointsOf("command"))) }

func (w *watchedWorker) holdsABatch() bool {
	return w.metric(`warpsweep_activities_running{activity="Evaluate"`) > 0
}

// startFleet returns workers of one slot each, once they are all connected.
func (w workspace) startFleet(env []string, size int) (fleet []*watchedWorker) {
	for range size {
		fleet = append(fleet, w.startWorker(env, "worker", "--allow-commands", "--cores", "1"))
	}
	for _, worker := range fleet {
		w.eventually("a worker is ready", worker.isHealthy)
	}
	return fleet
}
