package webgl_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/configs"
	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/backendtest"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/browser/browsertest"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/sweep"
)

const target = "browser:webgl"

var draws = flag.Int("draws", 0, "run every built-in kernel in every scheme, and in at least so many configurations")

// The tests share a browser, which is slow to start.
func TestInChromium(t *testing.T) {
	page := browsertest.Join(t)
	t.Run("built-in kernels", testBuiltins)
	t.Run("the runtime's axes collapse", testCollapse)
	t.Run("shaders", testShaders)
	t.Run("mistakes", testMistakes)
	t.Run("what init writes", testDraft)
	t.Run("the example", testExample)
	t.Run("a lost context blames no point", func(t *testing.T) { testLostContext(t, page) })
	t.Run("a disjoint sample is dropped", func(t *testing.T) { testDisjoint(t, page) })
	t.Run("the timer is chosen once", func(t *testing.T) { testTimerChoice(t, page) })
	t.Run("conformance", func(t *testing.T) { backendtest.Device(t, target) })
}

func open(t *testing.T, target string, spec sweep.Spec) backend.Backend {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir()) // so that its locks hold up no other test
	set := registry.NewSet()
	t.Cleanup(set.Close)
	spec.Measure.WarmCache, spec.Measure.MinSamples, spec.Measure.MaxSamples, spec.Measure.Warmup = true, 1, 1, new(0)
	spec.Measure.SamplingTime = 20 * time.Millisecond
	b, err := set.Open(target, spec)
	testenv.Must(t, err)
	return b
}

func evaluate(t *testing.T, b backend.Backend, config sweep.Config) sweep.Outcome {
	t.Helper()
	o, err := b.Evaluate(t.Context(), config)
	testenv.Must(t, err)
	return o
}

func builtinSpec(name string, size builtintest.Size) sweep.Spec {
	return sweep.Spec{Kernel: sweep.Kernel{Builtin: name, Size: size}}
}

// Each point is checked against its kernel's reference. The conformance suite has every kernel, so by default this adds only some unpacking and narrowing.
func testBuiltins(t *testing.T) {
	usual := map[string][]string{"gemv": {"q4_0", "int8", "q6_k"}, "stream": {"bf16", "fp8_e4m3"}}
	for _, k := range builtin.All() {
		b := open(t, target, builtinSpec(k.Name, builtintest.Cases[k.Name].Sizes[0]))
		for _, config := range builtintest.Draw(k, *draws) {
			if scheme, _ := config.Lookup("quant"); scheme == "fp64" || *draws == 0 && !slices.Contains(usual[k.Name], scheme.(string)) {
				continue
			}
			o := evaluate(t, b, slices.DeleteFunc(config, func(p sweep.Param) bool { return p.Name == "blocks_per_sm" }))
			if o.Status != sweep.StatusOK && (o.Status != sweep.StatusUnsupported || *draws == 0) {
				t.Errorf("%s %v is %s: %s", k.Name, config, o.Status, o.Reason)
			}
		}
	}
}

func testCollapse(t *testing.T) {
	spec := builtinSpec("conv2d", builtintest.Size{"width": 40, "height": 20, "filter": 3})
	measured, simulated := open(t, target, spec), open(t, "sim:m1/webgl", spec)
	if got, want := slices.Concat(measured.Describe().Collapsed, []string{"reg_cap"}), simulated.Describe().Collapsed; !slices.Equal(got, want) {
		t.Errorf("%v collapse, and in the simulator %v", got, want)
	}
	id := func(config string) string { return measured.PointID(simtest.Config(config)) }
	if id("block_x=32") != id("block_x=4") || id("tile_x=1") == id("tile_x=2") {
		t.Error("a point's id must follow tile_x, and not block_x")
	}
	for config, want := range map[string]string{
		"block_x=4096 tile_x=2": "ok: ",
		"shared=1":              "unsupported: the runtime has no shared memory",
		"tile_x=16 tile_y=16":   "unsupported: a thread stores 256 values",
	} {
		if o := evaluate(t, measured, simtest.Config(config)); !strings.HasPrefix(fmt.Sprint(o.Status, ": ", o.Reason), want) {
			t.Errorf("%s is %s: %s; want %s", config, o.Status, o.Reason, want)
		}
	}
}

func example(t *testing.T) sweep.Spec {
	files := map[string]string{}
	for name, shipped := range map[string]string{"sweep.yaml": "blur.yaml", "blur.frag": "blur.frag"} {
		text, err := configs.Examples.ReadFile(shipped)
		testenv.Must(t, err)
		files[name] = strings.ReplaceAll(string(text), ": 512", ": 32")
	}
	return backendtest.Load(t, files)
}

func testExample(t *testing.T) {
	o := evaluate(t, open(t, target, example(t)), simtest.Config("TAPS_PER_TRIP=3").With("paired", true))
	if o.Status != sweep.StatusOK || !strings.HasPrefix(o.TimeMethod, "GPU timestamps, ") {
		t.Errorf("it is %s (%s), timed by %q", o.Status, o.Reason, o.TimeMethod)
	}
}

// The loss comes during a link, where it looks like a compile error, or during a draw.
func testLostContext(t *testing.T, page *browsertest.Page) {
	b := open(t, target, builtinSpec("nms", builtintest.Size{"boxes": 20}))
	for _, method := range []string{"linkProgram", "drawArrays"} {
		page.Run(fmt.Sprintf(`(() => {
			const methods = WebGL2RenderingContext.prototype, usual = methods.%[1]s;
			window.losses = 0;
			methods.%[1]s = function () { methods.%[1]s = usual; losses++; this.getExtension("WEBGL_lose_context").loseContext(); };
		})()`, method))
		if o := evaluate(t, b, nil); o.Status != sweep.StatusOK || page.Run("losses") != "1" {
			t.Errorf("after a loss in %s it is %s: %s", method, o.Status, o.Reason)
		}
	}
}

// Every other query is void, and says that the draw took an hour.
func testDisjoint(t *testing.T, page *browsertest.Page) {
	page.Run(`(() => {
		const methods = WebGL2RenderingContext.prototype, { getParameter, getQueryParameter } = methods, GPU_DISJOINT = 0x8fbb;
		window.queries = 0;
		window.restore = () => Object.assign(methods, { getParameter, getQueryParameter });
		methods.getParameter = function (name) { return name === GPU_DISJOINT ? queries % 2 === 1 : getParameter.call(this, name); };
		methods.getQueryParameter = function (query, name) {
			return name === this.QUERY_RESULT && ++queries % 2 === 1 ? 3600e9 : getQueryParameter.call(this, query, name);
		};
	})()`)
	defer page.Run("restore()")
	o := evaluate(t, open(t, target, builtinSpec("nms", builtintest.Size{"boxes": 20})), nil)
	if o.Status != sweep.StatusOK || slices.Max(o.SamplesUS) > 600e6 || page.Run("queries") == "0" {
		t.Errorf("it is %s (%s), with the samples %v", o.Status, o.Reason, o.SamplesUS)
	}
}

// Each import with a new query is a runner that has not chosen yet.
func testTimerChoice(t *testing.T, page *browsertest.Page) {
	page.Run(`(async () => {
		const methods = WebGL2RenderingContext.prototype, { getParameter } = methods, GPU_DISJOINT = 0x8fbb;
		const timed = async (runner) => (await import("./webgl.js?" + runner)).webgl.about().then((about) => about.timestamps, String);
		const found = [await timed("early")];
		methods.getParameter = function (name) { return name === GPU_DISJOINT || getParameter.call(this, name); };
		found.push(await timed("early"), await timed("late"));
		methods.getParameter = getParameter;
		window.found = [...found, await timed("late")];
		document.body.append("Timers chosen.");
	})()`)
	page.Await("Timers chosen.")
	if got, want := page.Run("found"), "true,true,false,false"; got != want {
		t.Errorf("before, while and after every query is disturbed, the runners have timestamps: %s; want %s", got, want)
	}
}

func TestWithoutATimerQueryAReadbackEndsEachSample(t *testing.T) {
	browsertest.Open(t, browsertest.Serve(t)+"&clock=page").Await("Joined")
	o := evaluate(t, open(t, target, builtinSpec("nms", builtintest.Size{"boxes": 20})), nil)
	if o.Status != sweep.StatusOK || !strings.HasPrefix(o.TimeMethod, "the page's clock, ") {
		t.Errorf("it is %s (%s), timed by %q", o.Status, o.Reason, o.TimeMethod)
	}
}
