package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

var (
	faultsOfEachKind = flag.Int("faults-of-each-kind", 1,
		"how often each fault run inflicts each of 8 kinds of fault; above 1, it also has 6 kinds for compilers and browsers")
	faultSeed = flag.Uint64("fault-seed", 1, "decides the order of the faults, which come together, and whom they hit")
)

// faultSweep's points wait until the folder holds hurryFile. One in 97 fails of its
// own accord, so that honest failures must survive too. Its timeout is shorter than a freeze.
const faultSweep = `name: %s
kernel: {command: [sh, point.sh], warm: true}
targets: [command]
space: {x: "list(range(0, %d, %d))"}
objectives: [min:time_us]
measure: {control: none, leaders: 0, timeout: 10s}
`

const faultProgram = `while read -r _ id _ params; do
  x=${params##*:} && x=${x%%\}*}
  [ -e "$HERE/` + hurryFile + `" ] || sleep 0.1
  result='"time_us": '$((x + 1))
  [ $((x % 97)) != 5 ] || result='"status": "invalid", "reason": "too large"'
  echo "{\"id\": $id $result}"
done
`

// pointsPerFault keeps the workers busy for longer than any fault takes.
const pointsPerFault = 400

// A fault harms one part of the system. Those of different parts can come together.
type fault struct {
	name, part string
	// lasts is at least how long it is left unfixed.
	lasts   time.Duration
	inflict func(r *faultRun, worker int) (fix func())
}

var faults = []fault{
	{"kill -9 of a worker", "a worker", 0, func(r *faultRun, worker int) func() {
		r.evaluated += r.fleet[worker].evaluated()
		r.fleet[worker].signal(os.Kill).wait(killed)
		r.setWorker(worker, nil)
		return func() { r.setWorker(worker, r.startWorker(r.env, "worker", "--allow-commands", "--cores", "1")) }
	}},
	// Its batch goes to another after 10 seconds, and it wakes to store rows that are there already.
	{"a frozen worker", "another worker", 14 * time.Second, func(r *faultRun, worker int) func() {
		frozen := r.fleet[worker].signal(syscall.SIGSTOP)
		r.frozen = frozen
		return func() { r.frozen = nil; frozen.signal(syscall.SIGCONT) }
	}},
	{"kill -9 of the client", "the client", 0, func(r *faultRun, _ int) func() {
		r.client.signal(os.Kill).wait(killed)
		r.client = nil
		return func() {} // it needs the server and the store, so it returns last
	}},
	{"kill -9 of the server", "the server", 0, func(r *faultRun, _ int) func() {
		r.server.kill()
		return r.server.boot
	}},
	{"the store unreachable", "the store", 2 * time.Second, func(r *faultRun, _ int) func() {
		return r.onceNoticed(r.medium.cutOff())
	}},
	{"a full disk", "the store", 2 * time.Second, func(r *faultRun, _ int) func() {
		return r.onceNoticed(r.medium.fill(r.fleet))
	}},
	{"a truncated batch", "a batch", 0, func(r *faultRun, _ int) func() {
		share := r.random.Float64()
		r.eventually("a batch is truncated", func() bool { return r.medium.truncateABatch(r.id, share) == nil })
		return func() {}
	}},
	{"the index deleted", "the index", 0, func(r *faultRun, _ int) func() {
		r.medium.deleteIndex()
		return func() { r.indexDeleted = true }
	}},
}

// A faultRun is a sweep on an outside Temporal, with three workers and a client.
type faultRun struct {
	workspace
	env    []string
	medium medium
	random *rand.Rand
	id     string

	server       *outsideCluster
	fleet        []*watchedWorker // a dead one is nil
	fleetMu      sync.Mutex       // held to change the fleet, or to read it from another goroutine
	frozen       *process
	client       *process
	indexDeleted bool
	evaluated    int // by workers that have been killed
}

func (r *faultRun) setWorker(i int, w *watchedWorker) {
	r.fleetMu.Lock()
	defer r.fleetMu.Unlock()
	r.fleet[i] = w
}

// workers returns those that are alive.
func (r *faultRun) workers() []*watchedWorker {
	r.fleetMu.Lock()
	defer r.fleetMu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.fleet), func(w *watchedWorker) bool { return w == nil })
}

func TestFaultsLoseNoRowAndRepeatNone(t *testing.T) {
	t.Parallel()
	for name, mediumFor := range map[string]func(workspace) medium{"folder": newFolderMedium, "bucket": newBucketMedium} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			count := len(faults) * *faultsOfEachKind
			points := count * pointsPerFault
			w := newWorkspace(t, fmt.Sprintf(faultSweep, "faulty", points, 1))
			w.write("earlier.yaml", fmt.Sprintf(faultSweep, "earlier", points, 10))
			w.write("point.sh", faultProgram)
			r := &faultRun{workspace: w, medium: mediumFor(w), random: rand.New(rand.NewPCG(*faultSeed, 0)), server: startDurableCluster(t)}
			calm := append(r.server.env(), "HERE="+w.dir, "WARPSWEEP_STORE=calm")
			r.env = slices.Concat(calm, r.medium.env(), []string{"WARPSWEEP_COMPACT_AFTER=4", "WARPSWEEP_CACHE=off"})

			// An earlier sweep has a tenth of the points, so that the workers need the index.
			w.write(hurryFile, "")
			r.runCalmly(calm, "earlier.yaml", sweepFile)
			r.runCalmly(r.env, "earlier.yaml")
			w.must(os.Remove(w.path(hurryFile)))

			began := time.Now()
			r.fleet = w.startFleet(r.env, 3)
			r.id = w.start(r.env, "run", sweepFile, "--detach", "--json").wait(exitDone).result().ID
			awaitOthers := func() int { return 0 }
			if *faultsOfEachKind > 1 {
				awaitOthers = r.harmCompilersAndBrowsers(calm)
			}
			for _, round := range r.schedule() {
				r.recover()
				t.Logf("%4.0f s: %s", time.Since(began).Seconds(), r.inflict(round))
			}
			r.recover()
			count += awaitOthers()
			w.write(hurryFile, "")
			got := r.client.wait(exitDone).result()
			for _, worker := range r.fleet {
				r.evaluated += worker.evaluated()
				worker.signal(syscall.SIGTERM).wait(exitDone)
			}
			t.Logf("%d faults in %.0f s: %d rows, %v; %d evaluations for the %d points that were not reused",
				count, time.Since(began).Seconds(), got.Done, got.ByStatus, r.evaluated, points*9/10)
			if !r.medium.wasCompacted(r.id) {
				t.Error("no compaction ran")
			}
			r.verify(calm, points)
		})
	}
}

func (r *faultRun) runCalmly(env []string, files ...string) {
	worker := r.start(env, "worker", "--allow-commands").waitToSay("worker started")
	for _, file := range files {
		r.start(env, "run", file).wait(exitDone)
	}
	worker.signal(syscall.SIGTERM).wait(exitDone)
}

// schedule shuffles the faults into rounds of up to four. A short run takes as many together as it can.
func (r *faultRun) schedule() (rounds [][]fault) {
	all := slices.Repeat(faults, *faultsOfEachKind)
	r.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for len(all) > 0 {
		size := 1 + r.random.IntN(4)
		if *faultsOfEachKind == 1 {
			size = len(faults) / 2
		}
		var round, rest []fault
		for _, f := range all {
			if len(round) < size && !slices.ContainsFunc(round, func(other fault) bool { return other.part == f.part }) {
				round = append(round, f)
			} else {
				rest = append(rest, f)
			}
		}
		rounds, all = append(rounds, round), rest
	}
	return rounds
}

// recover returns when a client is following and every worker is in the middle of a batch.
func (r *faultRun) recover() {
	if r.indexDeleted {
		r.start(r.env, "query", "select count(*) from sweeps").wait(exitDone)
		r.indexDeleted = false
	}
	if r.client == nil {
		r.client = r.start(r.env, "run", sweepFile, "--json").waitToSay("points to do")
	}
	for _, worker := range r.fleet {
		before := worker.evaluated()
		r.eventually("a worker is at work again", func() bool { return worker.isHealthy() && worker.evaluated() > before })
	}
	r.eventually("rows are stored", func() bool {
		return r.fleet[0].metric(`warpsweep_activity_seconds_count{activity="Evaluate",result="ok"`) > 0
	})
	r.eventually("every worker holds a batch", func() bool {
		return !slices.ContainsFunc(r.fleet, func(w *watchedWorker) bool { return !w.holdsABatch() })
	})
}

// inflict deals a round's faults at once, mends each in its time, and describes them.
func (r *faultRun) inflict(round []fault) string {
	type pending struct {
		after time.Duration
		fix   func()
	}
	time.Sleep(time.Duration(r.random.Float64() * float64(500*time.Millisecond)))
	var mends []pending
	var names []string
	victims := r.random.Perm(len(r.fleet))
	for _, f := range round {
		victim := victims[0]
		if f.part == "another worker" {
			victim = victims[1]
		}
		after := f.lasts + time.Duration(r.random.Float64()*float64(4*time.Second))
		mends, names = append(mends, pending{after, f.inflict(r, victim)}), append(names, f.name)
	}
	began := time.Now()
	slices.SortFunc(mends, func(a, b pending) int { return cmp.Compare(a.after, b.after) })
	for _, p := range mends {
		time.Sleep(time.Until(began.Add(p.after)))
		p.fix()
	}
	return strings.Join(names, " + ")
}

// onceNoticed holds back a store's mending until a worker has failed to write to it.
func (r *faultRun) onceNoticed(fix func()) func() {
	return func() {
		r.eventually("a worker notices that the store has failed", func() bool {
			return slices.ContainsFunc(r.fleet, func(w *watchedWorker) bool {
				return w != nil && w.process != r.frozen && w.metric("warpsweep_sweeps") > 0 && w.metric(`warpsweep_reachable{part="store"`) == 0
			})
		})
		fix()
	}
}

// exported gives every column of every row, but for the time of day at which it was measured.
func (r *faultRun) exported(env []string, name string) []map[string]any {
	r.start(env, "export", name, "-o", "rows.json").wait(exitDone)
	return r.readRows("rows.json")
}

func (r *faultRun) readRows(file string) (rows []map[string]any) {
	r.must(json.Unmarshal(r.read(file), &rows))
	for _, row := range rows {
		delete(row, "measured_at_s")
	}
	return rows
}

func (r *faultRun) verify(calm []string, points int) {
	got, want := r.exported(r.env, "faulty"), r.exported(calm, "faulty")
	if len(got) != points || len(want) != points {
		r.Fatalf("%d points have %d rows, and %d in the calm run", points, len(got), len(want))
	}
	for x, row := range got {
		// The calm run could be wrong in the same way, so rows are also held to what the program prints.
		right := row["status"] == "ok" && row["time_us"] == float64(x+1)
		if x%97 == 5 {
			right = row["status"] == "invalid"
		}
		if !reflect.DeepEqual(row, want[x]) || !right || row["x"] != float64(x) || (row["reused_from"] != nil) != (x%10 == 0) {
			r.Fatalf("row %d is\n%v\nand in the calm run\n%v", x, row, want[x])
		}
	}

	// Truncated batches are still there, unless a compaction had already copied them.
	r.Logf("%s", &r.start(r.env, "check", "--repair").wait(exitDone).stdout)
	r.start(r.env, "check").wait(exitDone)
	if got := r.start(r.env, "resume", "faulty", "--json").wait(exitDone).result(); got.Evaluated != 0 || got.Done != points {
		r.Errorf("after the repair, resume gave %+v", got)
	}
}
