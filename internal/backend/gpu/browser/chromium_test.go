package browser_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/backendtest"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser/browsertest"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/webgpu"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/sweep"
)

const target = "browser:webgpu"

// steps has loops of every kind around a barrier. With a step of 0, one never ends.
var steps = map[string]string{"steps.wgsl": `
@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@group(0) @binding(1) var<uniform> n: u32;
var<workgroup> part: array<f32, 8>;
fn first(start: u32) -> f32 { var i = start; loop { if i >= n { return f32(i); } i++; } }
@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) thread: u32) {
  var sum = 0.0;
  for (var i = 0u; i < n; i += stride) {
    part[thread] = 1;
    workgroupBarrier();
    sum += part[7 - thread] * f32(stride);
    workgroupBarrier();
  }
  y[thread] = sum + first(thread) + select(0, y[thread], adds);
}`, "sweep.yaml": `
name: steps
kernel: {source: steps.wgsl, block: [8], grid: [1], args: [{name: y, type: f32, count: 8, fill: zero, output: true}, {name: n, type: u32, value: 600}], reference: {}}
targets: [browser:webgpu]
space: {stride: [1, 0], adds: [false, true]}
measure: {samples: 6, sampling_time: 100ms, control: none, cache: warm}`}

// evaluator returns a function that evaluates a point of steps, in the background.
func evaluator(t *testing.T, change func(*sweep.Measure)) func(config string) <-chan sweep.Outcome {
	t.Setenv("TMPDIR", t.TempDir()) // so that its locks hold up no other test
	spec, set := backendtest.Load(t, steps), registry.NewSet()
	t.Cleanup(set.Close)
	change(&spec.Measure)
	b, err := set.Open(target, spec)
	testenv.Must(t, err)
	return func(config string) <-chan sweep.Outcome {
		done := make(chan sweep.Outcome, 1)
		go func() {
			o, err := b.Evaluate(t.Context(), simtest.Config(config))
			if err != nil {
				o.Reason = err.Error()
			}
			done <- o
		}()
		return done
	}
}

func TestWebGPUInChromium(t *testing.T) {
	page := browsertest.Join(t)
	t.Run("conforms", func(t *testing.T) { backendtest.Device(t, target) })

	t.Run("an endless loop is its own point's timeout", func(t *testing.T) {
		patient := evaluator(t, func(*sweep.Measure) {})
		if o := <-patient("stride=1 adds=false"); o.Status != sweep.StatusOK || !strings.Contains(o.TimeMethod, "GPU timestamps") {
			t.Errorf("a loop that ends gave %+v", o)
		}
		hasty := evaluator(t, func(m *sweep.Measure) { m.Timeout = 3 * time.Second })
		if o := <-hasty("stride=0 adds=false"); o.Status != sweep.StatusTimeout {
			t.Errorf("got %s: %s", o.Status, o.Reason)
		}
		if o := <-patient("stride=1 adds=true"); o.Status != sweep.StatusOK || strings.Contains(o.TimeMethod, "back to back") {
			t.Errorf("a kernel that adds to its output gave %+v", o)
		}
	})

	const setHidden = `(Object.defineProperty(document, "hidden", {value: %v, configurable: true}), document.dispatchEvent(new Event("visibilitychange")))`
	const keepSocket = `WebSocket.prototype.send = ((send) => function (m) { window.lastSocket = this; send.call(this, m) })(WebSocket.prototype.send)`
	for name, disturb := range map[string]func(){
		"a reload":             func() { page.Run("location.reload()") },
		"a dropped connection": func() { page.Run("window.lastSocket.close()") },
		"a hidden tab": func() {
			page.Run(strings.Replace(setHidden, "%v", "true", 1))
			page.Await("Paused")
			page.Run(strings.Replace(setHidden, "%v", "false", 1))
		},
	} {
		t.Run(name+" blames no point", func(t *testing.T) {
			evaluate := evaluator(t, func(m *sweep.Measure) { m.MinSamples, m.MaxSamples = 60, 60 })
			page.Run(keepSocket)
			done := evaluate("stride=1 adds=false")
			page.Await("Running steps")
			for page.Run("window.lastSocket") == "undefined" {
				time.Sleep(time.Millisecond)
			}
			disturb()
			defer page.Run("window.lastSocket = undefined")
			if o := <-done; o.Status != sweep.StatusOK || o.Note != "" {
				t.Errorf("got %s: %s%s", o.Status, o.Reason, o.Note)
			}
		})
	}

	t.Run("a lost device is opened again", func(t *testing.T) {
		page.Run(`GPUAdapter.prototype.requestDevice = ((request) => async function (wanted) {
			return window.lastDevice = await request.call(this, wanted) })(GPUAdapter.prototype.requestDevice)`)
		evaluate := evaluator(t, func(*sweep.Measure) {})
		<-evaluate("stride=1 adds=false")
		page.Run("lastDevice.destroy()")
		if o := <-evaluate("stride=1 adds=true"); o.Status != sweep.StatusOK {
			t.Errorf("got %s: %s", o.Status, o.Reason)
		}
	})

	t.Run("another GPU cannot pass for the one that joined", func(t *testing.T) {
		page.Run(`Object.defineProperty(GPUAdapterInfo.prototype, "description", {get: () => "Swapped", configurable: true})`)
		infos, err := webgpu.BrowserAPI.Remote.Devices()
		testenv.Must(t, err)
		link, err := webgpu.BrowserAPI.Remote.Take(t.Context(), infos[0])
		testenv.Must(t, err)
		_, _, err = link.Open()
		link.Release()
		if err == nil {
			t.Fatal("it opened")
		}
		page.Await("Swapped")
		page.Run("(document.body.textContent = '', location.reload())")
		page.Await("Joined")
	})

	// SwiftShader cannot be reset, so a wait that never ends stands for a real GPU that hangs until it is.
	t.Run("a GPU that hangs is its own point's timeout", func(t *testing.T) {
		page.Run(`GPUBuffer.prototype.mapAsync = ((map) => function (...range) {
			return /Running.*adds=true/.test(state.textContent) ? new Promise(() => {}) : map.apply(this, range) })(GPUBuffer.prototype.mapAsync)`)
		hasty := evaluator(t, func(m *sweep.Measure) { m.Timeout = time.Second })
		if o := <-hasty("stride=1 adds=true"); o.Status != sweep.StatusTimeout {
			t.Errorf("got %s: %s", o.Status, o.Reason)
		}
		page.Await("Joined")
		if o := <-evaluator(t, func(*sweep.Measure) {})("stride=1 adds=false"); o.Status != sweep.StatusOK || o.Note != "" {
			t.Errorf("the next point is %s: %s%s", o.Status, o.Reason, o.Note)
		}
	})

	t.Run("a point that keeps crashing the tab fails", func(t *testing.T) {
		page.Run(`Object.assign(sessionStorage, {suspect: "steps: stride=1 adds=true", crashes: 3})`)
		evaluate := evaluator(t, func(*sweep.Measure) {})
		if o := <-evaluate("stride=1 adds=true"); o.Status != sweep.StatusRuntimeError || !strings.Contains(o.Reason, "crashed 3 times") {
			t.Errorf("got %s: %s", o.Status, o.Reason)
		}
		if o := <-evaluate("stride=1 adds=false"); o.Status != sweep.StatusOK {
			t.Errorf("the next point is %s: %s", o.Status, o.Reason)
		}
	})

	t.Run("what is not sent twice is still right", testLargePieces)

	t.Run("the page's clock takes several launches a sample", func(t *testing.T) {
		page.Run(`location.hash += "&clock=page&name=<b>slow</b>"`)
		page.Await("the page's clock")
		page.Await("Joined")
		o := <-evaluator(t, func(*sweep.Measure) {})("stride=1 adds=false")
		if o.Status != sweep.StatusOK || !strings.HasPrefix(o.TimeMethod, "the page's clock") || !strings.Contains(o.TimeMethod, "back to back") {
			t.Errorf("got %+v", o)
		}
	})
}

func testLargePieces(t *testing.T) {
	infos, err := webgpu.BrowserAPI.Remote.Devices()
	testenv.Must(t, err)
	link, err := webgpu.BrowserAPI.Remote.Take(t.Context(), infos[0])
	testenv.Must(t, err)
	defer link.Release()
	device, closeDevice, err := link.Open()
	testenv.Must(t, err)
	defer closeDevice()
	const offset, size = 256, 200_004
	buffer, err := device.Allocate(offset + size)
	testenv.Must(t, err)
	original, got := make([]byte, size), make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(original)
	for _, at := range []int{0, 100_000, size - 4} {
		want := slices.Clone(original)
		want[at]++
		testenv.Must(t, errors.Join(buffer.Write(offset, original), buffer.Read(offset, got)))
		restored := bytes.Equal(got, original)
		testenv.Must(t, errors.Join(buffer.Write(int64(offset+at), want[at:at+4]), buffer.Read(offset, got)))
		if !restored || !bytes.Equal(got, want) {
			t.Errorf("with a change at %d, restored is %v, and changed is %v", at, restored, bytes.Equal(got, want))
		}
	}
}
