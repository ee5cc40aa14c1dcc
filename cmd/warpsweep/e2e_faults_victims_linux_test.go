package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser/browsertest"
)

// Compilers and browsers are harmed in sweeps of their own, which run beside the main one and so suffer its faults too.
// The axis k changes only a constant, so every point needs its own compile, and all should give the same row.
const (
	victimSweep = `name: %s
kernel:
  source: %s
  grid: [1]
  reference: none
  args: [{name: y, type: f32, count: 64, output: true}]
%s
targets: [%s]
space: {k: "list(range(%d, %d))"}
objectives: [min:time_us]
`
	firstK = 1000
)

var victimFiles = map[string]string{
	"fill.cu": `extern "C" __global__ void fill(float* y) { y[threadIdx.x] = k + 0.5f; }` + "\n",
	"fill.py": `import triton
import triton.language as tl


@triton.jit
def fill(y: tl.tensor, k: tl.constexpr) -> None:
    tl.store(y + tl.arange(0, 64), k + 0.5)
`,
	"fill.wgsl": `@group(0) @binding(0) var<storage, read_write> y: array<f32>;
override k: f32;
@compute @workgroup_size(64)
fn fill(@builtin(local_invocation_index) i: u32) { y[i] = k + 0.5; }
`,
}

type victim struct {
	// name is also the role of a compiler's child processes.
	name, source, settings, target string
}

var (
	compilerVictims = []victim{
		{"nvrtc", "fill.cu", "  block: [64]", "sim:a100"},
		{"nvcc", "fill.cu", "  block: [64]\n  compiler: nvcc", "sim:t4"},
		{"clang", "fill.cu", "  block: [64]", "sim:mi250x"},
		{"triton", "fill.py", "", "sim:rtx4090"},
	}
	browserVictim = victim{
		"browser", "fill.wgsl", "  block: [64]\nmeasure: {samples: 6, sampling_time: 20ms, cache: warm, leaders: 0, control: none}", "browser:webgpu",
	}
)

// browserFaults is how many kinds there are: a browser is killed, or its page reloaded.
const browserFaults = 2

// harmCompilersAndBrowsers starts on their faults, and returns a function that waits for the last, and counts them.
func (r *faultRun) harmCompilersAndBrowsers(calm []string) (wait func() int) {
	for name, text := range victimFiles {
		r.write(name, text)
	}
	var harming sync.WaitGroup
	for i, v := range compilerVictims {
		file := r.writeVictim(v, 0, 1)
		r.runCalmly(calm, file)
		want := r.exported(calm, strings.TrimSuffix(file, ".yaml"))[0]
		random := rand.New(rand.NewPCG(*faultSeed, uint64(1+i)))
		harming.Go(func() { r.harm(v, *faultsOfEachKind, want, r.compilerKiller(v, random)) })
	}
	browsers := r.startWorker(append(slices.Clip(r.env), "XDG_CACHE_HOME="+r.path("cache")),
		"worker", "--browser-address", "127.0.0.1:0", "--json", "--cores", "1")
	killer := r.browserKiller(browsers, rand.New(rand.NewPCG(*faultSeed, 100)))
	harming.Go(func() { r.harm(browserVictim, browserFaults**faultsOfEachKind, map[string]any{"status": "ok"}, killer) })
	return func() int {
		harming.Wait()
		browsers.signal(syscall.SIGTERM).wait(exitDone)
		return (len(compilerVictims) + browserFaults) * *faultsOfEachKind
	}
}

func (r *faultRun) writeVictim(v victim, from, points int) (file string) {
	name := fmt.Sprint(v.name, "-", from)
	r.write(name+".yaml", fmt.Sprintf(victimSweep, name, v.source, v.settings, v.target, firstK+from, firstK+from+points))
	return name + ".yaml"
}

// harm runs the victim's sweeps until try has inflicted so many faults, and holds their rows to a calm one.
func (r *faultRun) harm(v victim, faults int, want map[string]any, try func() (inflicted bool)) {
	for from := 1; faults > 0; {
		points := faults + 4
		file := r.writeVictim(v, from, points)
		name := strings.TrimSuffix(file, ".yaml")
		r.insist(func() {
			if faults > 0 && try() {
				faults--
			}
		}, "run", file)
		r.insist(func() {}, "export", name, "-o", name+".json")
		rows := r.readRows(name + ".json")
		if len(rows) != points {
			r.Errorf("%s has %d rows for %d points", name, len(rows), points)
		}
		for i, row := range rows {
			for _, column := range []string{"status", "time_us", "registers"} {
				if calm, has := want[column]; has && row[column] != calm || row["k"] != float64(firstK+from+i) {
					r.Errorf("row %d of %s has the %s %v, and a calm one %v: %v", i, name, column, row[column], calm, row["reason"])
					break
				}
			}
		}
		r.Logf("%s has %d rows, and %d faults to come", name, len(rows), faults)
		from += points
	}
}

// insist repeats a command that the other faults make fail, and keeps calling meanwhile.
func (r *faultRun) insist(meanwhile func(), args ...string) {
	const attempts = 30
	for attempt := 1; ; attempt++ {
		p := r.start(r.env, args...)
		for running := true; running; {
			select {
			case <-p.ended:
				running = false
			case <-time.After(25 * time.Millisecond):
				meanwhile()
			}
		}
		if p.status() == exitDone || attempt == attempts {
			p.wait(exitDone)
			return
		}
		time.Sleep(2 * time.Second)
	}
}

// compilerKiller kills a compile in progress: the worker's child, or a tool that it has started. A point whose compile is
// killed twice is taken to need too much memory, so a worker must finish a point before it is harmed again.
func (r *faultRun) compilerKiller(v victim, random *rand.Rand) func() bool {
	doneAtKill := map[*watchedWorker]float64{}
	return func() bool {
		fleet := r.workers()
		w := fleet[random.IntN(len(fleet))]
		family := processesOf(strconv.Itoa(w.cmd.Process.Pid), "warpsweep-"+v.name)
		if !slices.ContainsFunc(family, isRunning) {
			return false
		}
		before, wasHarmed := doneAtKill[w]
		done, answered := w.tryPoints(v.target)
		// Most of a compile is in its last tool, so that is chosen as often as all the rest.
		pid, _ := strconv.Atoi(family[min(random.IntN(2*len(family)), len(family)-1)])
		if !answered || wasHarmed && done <= before || random.IntN(4) > 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
			return false
		}
		if doneAtKill[w], answered = w.tryPoints(v.target); !answered {
			doneAtKill[w] = done + 1
		}
		return true
	}
}

// processesOf returns a process's children of a name, and all their descendants.
func processesOf(pid, name string) (family []string) {
	for _, child := range childrenOf(pid) {
		if command, _ := os.ReadFile("/proc/" + child + "/cmdline"); name == "" || bytes.HasPrefix(command, []byte(name)) {
			family = append(append(family, child), processesOf(child, "")...)
		}
	}
	return family
}

func isRunning(pid string) bool {
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*/stat")
	return slices.ContainsFunc(threads, func(path string) bool {
		stat, _ := os.ReadFile(path)
		return bytes.Contains(stat, []byte(") R "))
	})
}

// tryPoints counts the points that a worker has evaluated on a target, unless it is dead, frozen or still starting.
func (w *watchedWorker) tryPoints(target string) (points float64, answered bool) {
	url := metricsURL.FindString(w.stderr.String())
	response, err := (&http.Client{Timeout: time.Second}).Get(url)
	if err != nil {
		return 0, false
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return sumOf(string(body), pointsOf(target)), err == nil
}

var joinLink = regexp.MustCompile(`"join":\s*"([^"]+)"`)

// browserKiller kills the browser or reloads its page, in turn, each some way into the point after one that it finished.
func (r *faultRun) browserKiller(w *watchedWorker, random *rand.Rand) func() bool {
	w.waitUntil("it gives its link", func() bool { return joinLink.Match(w.stdout.Bytes()) })
	link := joinLink.FindStringSubmatch(w.stdout.String())[1]
	page, doneAtFault, kills := browsertest.Open(r, link), 0.0, false
	return func() bool {
		time.Sleep(100 * time.Millisecond)
		if done, answered := w.tryPoints(browserVictim.target); !answered || done <= doneAtFault || !w.holdsABatch() {
			return false
		}
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		if kills = !kills; kills {
			page.Kill()
			page = browsertest.Open(r, link)
		} else {
			page.Run("setTimeout(() => location.reload())")
		}
		doneAtFault, _ = w.tryPoints(browserVictim.target)
		return true
	}
}
