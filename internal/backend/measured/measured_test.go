package measured_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/backendtest"
	"github.com/warpsweep/warpsweep/internal/backend/devicelock"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/cuda/cudatest"
	"github.com/warpsweep/warpsweep/internal/backend/gpu/opencl"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
	"github.com/warpsweep/warpsweep/sweep"
)

const pocl = "opencl:pocl"

func needPoCL(t testing.TB) {
	t.Helper()
	if _, err := measured.Find(t.Context(), opencl.API, "pocl"); err != nil {
		testenv.Missing(t, err.Error())
	}
}

func open(t testing.TB, name string, spec sweep.Spec) backend.Backend {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir()) // so that its locks hold up no other test
	set := registry.NewSet()
	t.Cleanup(set.Close)
	opened, err := set.Open(name, spec)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func wantRow(t testing.TB, b backend.Backend, config string, status sweep.Status, phrase string) sweep.Outcome {
	t.Helper()
	o, err := b.Evaluate(t.Context(), simtest.Config(config))
	if said := o.Reason + o.Note; err != nil || o.Status != status || !strings.Contains(said, phrase) {
		t.Fatalf("%s: got %s (%s) and the error %v; want %s (%s)", config, o.Status, said, err, status, phrase)
	}
	return o
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withoutSensors installs a CUDA double that has no energy counter to wait for.
func withoutSensors(t *testing.T) {
	t.Helper()
	cudatest.Install(t)
	t.Setenv("CUDA_DOUBLE_NVML_INIT", "9")
}

func gemv(space ...sweep.Axis) sweep.Spec {
	return sweep.Spec{
		Kernel: sweep.Kernel{Builtin: "gemv", Size: map[string]int64{"rows": 4, "cols": 2048}}, Axes: space,
		Measure: sweep.Measure{MinSamples: 2, MaxSamples: 2, Control: new(time.Duration(0))},
	}
}

func TestAPointsIDFollowsHowItIsMeasured(t *testing.T) {
	idWith := func(change func(*sweep.Spec)) string {
		spec := gemv()
		change(&spec)
		b, err := registry.NewSet().Preview("cuda", spec)
		if err != nil {
			t.Fatal(err)
		}
		return b.PointID(nil)
	}
	base := idWith(func(*sweep.Spec) {})
	for i, change := range []func(*sweep.Spec){
		func(p *sweep.Spec) { p.Measure.WarmCache = true }, func(p *sweep.Spec) { p.Measure.MaxSamples++ },
		func(p *sweep.Spec) { p.Measure.SkipEnergy = true },
		func(p *sweep.Spec) { p.Measure.Tolerance = 0.1 }, func(p *sweep.Spec) { p.Kernel.Size["rows"]++ },
	} {
		if idWith(change) == base {
			t.Errorf("change %d leaves the id as it was", i)
		}
	}
	if idWith(func(p *sweep.Spec) { p.Measure.Timeout, p.Measure.Warmup = time.Hour, new(1) }) != base {
		t.Error("a timeout, or a default spelt out, changes the id")
	}
}

func TestAMissingLibraryStopsARunButNotAPlan(t *testing.T) {
	t.Setenv("WARPSWEEP_OPENCL", t.TempDir())
	set, spec := registry.NewSet(), gemv(sweep.Axis{Name: "reg_cap", Values: []any{nil, int64(32)}})
	defer set.Close()
	if _, err := set.Open("opencl", spec); err == nil || !strings.Contains(err.Error(), "WARPSWEEP_OPENCL") {
		t.Errorf("opening gave %v", err)
	}
	for name, collapsed := range map[string]int{"opencl": 0, "cuda": 0, "webgpu": 1} {
		if b, err := set.Preview(name, spec); err != nil || len(b.Describe().Collapsed) != collapsed {
			t.Errorf("%s: %+v, %v", name, b, err)
		}
	}
	if _, err := set.Preview("sim:a100", backendtest.Hazards(t, "webgpu")); err == nil || !strings.Contains(err.Error(), "needs the target browser:webgpu or webgpu") {
		t.Errorf("the simulator takes WGSL: %v", err)
	}
}

func TestACPUCollapsesTheCapAndInventsNothing(t *testing.T) {
	needPoCL(t)
	spec := gemv(sweep.Axis{Name: "reg_cap", Values: []any{nil, int64(32)}})
	b := open(t, pocl, spec)
	if d := b.Describe(); len(d.Collapsed) != 1 || !strings.Contains(strings.Join(d.Caveats, " "), "reg_cap is collapsed") {
		t.Errorf("%+v", d)
	}
	wantRow(t, b, "reg_cap=32", sweep.StatusInvalid, "no register cap")
	if o := wantRow(t, b, "block_x=8", sweep.StatusOK, ""); cmp.Or(o.Occupancy, o.ClockMHz, o.EnergyUJ) != nil || o.Registers != nil ||
		o.MeasuredAtS == nil || o.ILP == nil || o.ILPSource != "estimated" {
		t.Errorf("%+v", o)
	}
	spec.Measure.Tolerance = 1e-12
	wantRow(t, open(t, pocl, spec), "block_x=8", sweep.StatusWrongResult, "should be")
}

func TestAUsersKernelIsJudgedWithinItsScheme(t *testing.T) {
	needPoCL(t)
	b := open(t, pocl, backendtest.Load(t, map[string]string{"sweep.yaml": `
kernel:
  source: decode.cl
  grid: [1]
  shared_bytes: 4 * block_x
  args:
    - {name: y, type: f32, count: 128, output: true, partial: true}
    - {name: w, type: quant, count: 64, fill: random}
    - {name: calls, type: i32, count: 1}
  reference: {}
targets: [opencl]
space: {block_x: 64, quant: [fp32, fp16], slip: [0, 1]}
measure: {samples: 3, control: none}`, "decode.cl": `
__kernel __attribute__((reqd_work_group_size(block_x, 1, 1)))
void decode(__global float* y, __global const float* w, __global int* calls, __local float* tile) {
    int i = get_local_id(0);
    tile[i] = quant == QUANT_FP16 ? vload_half(i, (__global const half*)w) : w[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[2 * i] = tile[63 - i] + slip + (atomic_inc(calls) >= 64); // wrong unless calls is restored
}`}))
	if o := wantRow(t, b, "quant=fp16 slip=0", sweep.StatusOK, ""); *o.QuantError < 1e-5 || *o.QuantError > 1e-3 || *o.WeightError == 0 || *o.SharedBytes != 256 {
		t.Errorf("the errors are %v and %v, with %d shared bytes", *o.QuantError, *o.WeightError, *o.SharedBytes)
	}
	wantRow(t, b, "quant=fp16 slip=1", sweep.StatusWrongResult, "by the reference")
}

func TestARowFromTheCUDADoubleHasEachFigureWithItsSource(t *testing.T) {
	cudatest.Install(t)
	b := open(t, "cuda", gemv())
	plain, unrolled := wantRow(t, b, "block_x=32", sweep.StatusOK, ""), wantRow(t, b, "block_x=32 unroll=8", sweep.StatusOK, "")
	if o := plain; o.ILPSource != "compiler" || o.RegistersSource != "compiler" || o.OccupancySource != "driver" || o.ClockMHz == nil || o.TemperatureC == nil {
		t.Fatalf("%+v", o)
	}
	if *unrolled.ILP <= *plain.ILP || *plain.Occupancy != 0.5 { // 32 blocks of one warp, of 64 warps
		t.Errorf("ilp goes from %v to %v, and the occupancy is %v", *plain.ILP, *unrolled.ILP, *plain.Occupancy)
	}
}

func TestAGPUWithNoProfileStillHasILPAndTheDriversOccupancy(t *testing.T) {
	withoutSensors(t)
	t.Setenv("CUDA_DOUBLE_SM_0", "121")
	o := wantRow(t, open(t, "cuda", backendtest.Hazards(t, "cuda")), "block_x=64 fault=0", sweep.StatusOK, "")
	if o.ILP == nil || o.OccupancySource != "driver" || o.OccupancyLimiter != "" {
		t.Errorf("%+v", o)
	}
}

func TestIdenticalGPUsShareTheWork(t *testing.T) {
	withoutSensors(t) // which alone tell the double's two GPUs apart
	b := open(t, "cuda", gemv())
	release := must(devicelock.GPU("0000:db:00.0").Hold(t.Context())) // the first of the two
	done := make(chan sweep.Outcome)
	for range 2 {
		go func() { done <- must(b.Evaluate(t.Context(), simtest.Config("block_x=32"))) }()
	}
	onSecond := <-done
	release()
	if other := <-done; onSecond.Status != sweep.StatusOK || other.Status != sweep.StatusOK {
		t.Errorf("got %+v and %+v", onSecond, other)
	}
}

func TestADeclaredPowerModeIsPartOfTheFingerprint(t *testing.T) {
	withoutSensors(t)
	before := open(t, "cuda", gemv()).Describe().Fingerprint
	t.Setenv("WARPSWEEP_POWER_MODE", "locked at 1410 MHz")
	if open(t, "cuda", gemv()).Describe().Fingerprint == before {
		t.Error("rows from before the clock was locked would be reused")
	}
}

func TestEnergyCanBeLeftOut(t *testing.T) {
	cudatest.Install(t)
	spec := gemv()
	spec.Measure.SkipEnergy = true
	if o := wantRow(t, open(t, "cuda", spec), "block_x=32", sweep.StatusOK, ""); o.EnergyUJ != nil || o.ClockMHz == nil {
		t.Errorf("%+v", o)
	}
}
