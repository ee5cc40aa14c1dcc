package main

import (
	"bufio"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/warpsweep/warpsweep/internal/store"
)

var scalePoints = flag.Int("points", 1_000_000, "the size of the larger sweep in BenchmarkReplayAtScale: a multiple of 100,000")

// Temporal warns of a history beyond either of these.
const (
	warnHistoryEvents = 10 << 10
	warnHistoryBytes  = 10 << 20
)

// A point's number is its parameters, read as digits. The first is as large as the sweep needs.
const scaleSweep = `name: replayed
targets: [replay:recorded]
space: {a: "list(range(%d))", b: "list(range(10))", c: "list(range(10))", d: "list(range(10))", e: "list(range(10))"}
`

const pointsPerA = 10_000

// madeUpTime reports false for a point that is recorded as a failure.
func madeUpTime(point int) (float64, bool) {
	return float64(1000+point*7919%1_000_003) / 8, point%50 != 7
}

func TestALargeReplayHasEveryRowOnceAndShortHistories(t *testing.T) {
	const points = 30_000
	w := newRecording(t, points)
	w.run(exitDone, "import", "recorded.csv", "--name", "recorded")
	if result := w.finish("run", sweepFile); result.Evaluated != points {
		t.Fatalf("got %+v", result)
	}
	w.checkReplayed(points)
	w.longestHistory()
	w.run(exitDone, "remove", "recorded")
	w.run(exitDone, "check", "replayed")
}

// BenchmarkReplayAtScale times the whole `run` command on a replay, embedded, in a new store.
//
//	x-optuna          its rate over Optuna's on SQLite, if a python3 on PATH has that
//	x-time-at-tenth   its time a point over that of a sweep a tenth the size
//	status-during-s   the slowest of the `status` commands made while it runs
//	*-MiB             a command's peak resident memory; Linux gives this process's if that is higher, so run it alone
func BenchmarkReplayAtScale(b *testing.B) {
	for b.Loop() {
		tenth, w := newRecording(b, *scalePoints/10), newRecording(b, *scalePoints)
		tenth.measure("import", "recorded.csv", "--name", "recorded")
		small, _ := tenth.measureRun()

		imported := w.measure("import", "recorded.csv", "--name", "recorded")
		run, statusDuring := w.measureRun()
		rate := float64(*scalePoints) / run.wall.Seconds()
		b.ReportMetric(rate, "points/s")
		b.ReportMetric(run.cpu.Seconds()*1e6/float64(*scalePoints), "cpu-us/point")
		b.ReportMetric(run.wall.Seconds()/10/small.wall.Seconds(), "x-time-at-tenth")
		b.ReportMetric(statusDuring.Seconds(), "status-during-s")
		for name, c := range map[string]commandCost{
			"import": imported, "run": run, "status": w.measure("status", "replayed"),
			"pareto": w.measure("pareto", "replayed"), "export": w.measure("export", "replayed", "-o", "rows.parquet"),
			"arrow": w.measure("export", "replayed", "-o", "rows.arrow"), "csv": w.measure("export", "replayed", "-o", "rows.csv"),
			"json": w.measure("export", "replayed", "-o", "rows.json"), "t4": w.measure("export", "replayed", "-o", "rows.t4.json"),
		} {
			b.ReportMetric(c.wall.Seconds(), name+"-s")
			b.ReportMetric(c.cpu.Seconds(), name+"-cpu-s")
			b.ReportMetric(c.peakMiB, name+"-MiB")
		}
		w.checkReplayed(*scalePoints)
		b.ReportMetric(float64(w.longestHistory()), "history-events")
		if optuna, measured := tenth.optunaRate(); measured {
			b.ReportMetric(optuna, "optuna-trials/s")
			b.ReportMetric(rate/optuna, "x-optuna")
		}
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSmallBatches times the commands on a sweep that has a batch for each of its 20,000 rows. The first compacts it.
func BenchmarkSmallBatches(b *testing.B) {
	for b.Loop() {
		w := newRecording(b, 20_000)
		w.run(exitDone, "import", "recorded.csv", "--name", "recorded")
		w.finish("run", sweepFile)
		rows := w.rows("replayed")
		w.each("results/sweeps/*/batches/*/*.arrow", os.Remove)
		b.Setenv("WARPSWEEP_COMPACT_AFTER", "0")
		w.withSweep("replayed", func(sw *store.Sweep) {
			for row := range slices.Chunk(rows, 1) {
				w.must(sw.WriteBatch(b.Context(), 0, row))
			}
		})
		b.Setenv("WARPSWEEP_COMPACT_AFTER", "")
		for name, c := range map[string]commandCost{
			"first": w.measure("pareto", "replayed"), "pareto": w.measure("pareto", "replayed"), "resume": w.measure("resume", "replayed"),
		} {
			b.ReportMetric(c.wall.Seconds(), name+"-s")
			b.ReportMetric(c.cpu.Seconds(), name+"-cpu-s")
		}
		w.checkReplayed(len(rows))
	}
	b.ReportMetric(0, "ns/op")
}

func newRecording(t testing.TB, points int) workspace {
	w := newWorkspace(t, fmt.Sprintf(scaleSweep, points/pointsPerA))
	file, err := os.Create(w.path("recorded.csv"))
	w.must(err)
	table := bufio.NewWriter(file)
	fmt.Fprintln(table, "a,b,c,d,e,time_us")
	for point := range points {
		fmt.Fprintf(table, "%d,%d,%d,%d,%d,", point/pointsPerA, point/1000%10, point/100%10, point/10%10, point%10)
		if time, ok := madeUpTime(point); ok {
			fmt.Fprint(table, time)
		}
		fmt.Fprintln(table)
	}
	w.must(errors.Join(table.Flush(), file.Close()))
	return w
}

// checkReplayed reads the results file with Arrow alone: row n must be point n, with its recorded time.
func (w workspace) checkReplayed(points int) {
	var status struct{ Results string }
	w.run(exitDone, "status", "replayed", "--json").decode(&status)
	file, err := os.Open(w.path(status.Results))
	w.must(err)
	defer func() { w.must(file.Close()) }()
	reader, err := ipc.NewFileReader(file)
	w.must(err)
	field := func(name string) int { return reader.Schema().FieldIndices(name)[0] }
	row := 0
	for n := range reader.NumRecords() {
		record, err := reader.Record(n)
		w.must(err)
		times := record.Column(field("time_us")).(*array.Float64)
		for i := range times.Len() {
			point := 0
			for _, name := range []string{"a", "b", "c", "d", "e"} {
				point = point*10 + int(record.Column(field(name)).(*array.Int64).Value(i))
			}
			if want, ok := madeUpTime(row); point != row || times.IsValid(i) != ok || ok && times.Value(i) != want {
				w.Fatalf("row %d is point %d, with the time %s", row, point, times.ValueStr(i))
			}
			row++
		}
	}
	if row != points {
		w.Fatalf("there are %d rows, want %d", row, points)
	}
}

// longestHistory checks every history in the embedded server's database, and
// returns the most events in one, up to the start of its last transaction.
func (w workspace) longestHistory() (events int) {
	db, err := sql.Open("sqlite3", "file:"+w.path("results/local/temporal.db")+"?mode=rw")
	w.must(err)
	defer func() { w.must(db.Close()) }()
	var size int
	w.must(db.QueryRow(`SELECT max(events), max(size) FROM
		(SELECT max(node_id) AS events, sum(length(data)) AS size FROM history_node GROUP BY tree_id)`).Scan(&events, &size))
	if events >= warnHistoryEvents || size >= warnHistoryBytes {
		w.Errorf("the histories reach %d events and %d bytes", events, size)
	}
	return events
}

type commandCost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

func (w workspace) measure(args ...string) commandCost {
	began := time.Now()
	return w.start(nil, args...).cost(began)
}

func (p *process) cost(began time.Time) commandCost {
	<-p.ended
	wall, state := time.Since(began), p.wait(exitDone).cmd.ProcessState
	peakMiB := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		peakMiB /= 1024
	}
	return commandCost{wall, state.UserTime() + state.SystemTime(), peakMiB}
}

// measureRun also asks for the status every few seconds, and returns the longest that took.
func (w workspace) measureRun() (run commandCost, slowestStatus time.Duration) {
	began := time.Now()
	p := w.start(nil, "run", sweepFile)
	costs := make(chan commandCost)
	go func() {
		defer close(costs)
		costs <- p.cost(began)
	}()
	for {
		select {
		case run = <-costs:
			return run, slowestStatus
		case <-time.After(3 * time.Second):
			if len(w.glob("results/sweeps/*/sweep.json")) == 2 {
				slowestStatus = max(slowestStatus, w.measure("status", "replayed").wall)
			}
		}
	}
}

func (w workspace) optunaRate() (trialsPerSecond float64, measured bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		python := filepath.Join(dir, "python3")
		if !filepath.IsAbs(python) || exec.CommandContext(w.Context(), python, "-c", "import optuna").Run() != nil {
			continue
		}
		out, err := exec.CommandContext(w.Context(), python, "testdata/optuna_replay.py", w.path("recorded.csv"), w.path("optuna.sqlite"), "300").Output()
		w.must(err)
		trialsPerSecond, err = strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		w.must(err)
		return trialsPerSecond, true
	}
	w.Log("no python3 on PATH has optuna, so it was not measured")
	return 0, false
}
