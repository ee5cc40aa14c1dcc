package sim_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/backend/simulated"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

var (
	randomPoints = flag.Int("points", 300, "how many random points to simulate")
	randomSeed   = flag.Uint64("seed", 1, "the seed of the random points")
)

// Each of these is valid, and far from any real device.
var extremeProfiles = []string{
	"sms: 1", "sms: 4096", "lanes: 16\nlimits: {threads_per_block: 512}", "lanes: 64", "clock_mhz: 50", "clock_mhz: 100000",
	"limits: {sms_per_pool: 4}\nsms: 1", "limits: {sms_per_pool: 3}\nsms: 5", "limits: {blocks_per_sm: 1}", "limits: {warp_granule: 8}",
	"registers: {max: 16, lowest_cap: 8}", "registers: {lowest_cap: 8, reserved: 7}", "registers: {granule: 256}",
	"execution: {schedulers: 1, issue_cycles: 64}", "execution: {schedulers: 16, issue_cycles: 0.25, branch_cycles: 0, barrier_cycles: 0}",
	"execution: {fp32: {lanes_per_sm: 0.01, latency_cycles: 100000}}",
	"memory: {line_bytes: 256, sector_bytes: 16}", "memory: {line_bytes: 16, sector_bytes: 16}", "memory: {line_bytes: 256, sector_bytes: 256}",
	"memory: {l1_holds_shared: false, l1_bytes: 256, l2_bytes: 4096}", "memory: {shared_banks: 1}", "memory: {shared_banks: 64}",
	"memory: {read_gbs: 3.1, copy_gbs: 3.1}", "memory: {read_gbs: 1000000, copy_gbs: 1000000, l2_gbs: 1000000}\nclock_mhz: 50",
	"memory: {l1_latency_cycles: 1, l2_latency_cycles: 1, dram_latency_cycles: 1, queueing_cycles: 0}",
	"memory: {dram_latency_cycles: 100000, queueing_cycles: 100000}",
	"memory: {l3_bytes: 1, l3_gbs: 3.1, l3_latency_cycles: 1}", "memory: {l3_bytes: 1e9, l3_gbs: 3.1, l3_latency_cycles: 1}",
	"launch: {kernel_us: 0, turnover_cycles: 0, blocks_per_cycle: 4096}", "launch: {turnover_cycles: 100000, blocks_per_cycle: 0.001}",
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomProblem has sizes from 1 up, spread evenly over their logarithm.
func randomProblem(random *rand.Rand, k *builtin.Kernel) sweep.Spec {
	largest := map[string]int64{"rows": 1024, "m": 256, "k": 256, "heads": 32, "dim": 256, "filter": 9, "fmas": 512, "rounds": 3, "boxes": 1024}
	if k.Name == "gemm" {
		largest["n"] = 512
	}
	size := map[string]int64{}
	for _, name := range slices.Sorted(maps.Keys(k.Sizes)) {
		most, limited := largest[name]
		if !limited {
			most = k.Sizes[name]
		}
		size[name] = int64(math.Round(math.Pow(float64(most), math.Sqrt(random.Float64()))))
	}
	for multiple, of := range map[string]string{"heads": "kv_heads", "channels": "groups", "out_channels": "groups"} {
		if size[of] > 0 {
			size[multiple] = max(size[multiple]/size[of], 1) * size[of]
		}
	}
	return sweep.Spec{Kernel: sweep.Kernel{Builtin: k.Name, Size: size}, Measure: sweep.Measure{WarmCache: random.IntN(4) == 0}}
}

func randomConfig(random *rand.Rand, k *builtin.Kernel) (config sweep.Config) {
	words := append(quant.Names(), "fp64", "strided", "alternating")
	for _, axis := range k.Axes {
		var value any = pick[int64](random, 0, 1, 1, 2, 2, 3, 4, 4, 8)
		switch _, isWord := axis.Default.(string); {
		case isWord:
			value = pick(random, words...)
		case axis.Name == "block_x":
			value = pick[int64](random, 1, 7, 16, 30, 32, 33, 64, 96, 128, 256, 1024)
		case axis.Name == "reg_cap":
			value = pick[int64](random, 1, 24, 32, 41, 64, 1024)
		}
		if random.IntN(4) > 0 && axis.Check(value) == nil {
			config = config.With(axis.Name, value)
		}
	}
	return config
}

func TestEveryColumnOfARandomPointMakesSense(t *testing.T) {
	random, ran := rand.New(rand.NewPCG(*randomSeed, 0)), 0
	for range *randomPoints {
		k := pick(random, builtin.All()...)
		problem, config, name, profile := randomProblem(random, k), randomConfig(random, k), pick(random, device.Names()...), ""
		switch random.IntN(4) {
		case 0:
			name, profile = "extreme.yaml", pick(random, extremeProfiles...)
			problem.Files = map[string][]byte{name: []byte("extends: a100\n" + profile)}
		case 1:
			name += "/" + pick(random, device.RuntimeNames()...)
		}
		what := fmt.Sprintf("%s %v %v on %s %q, warm %t", k.Name, problem.Kernel.Size, config, name, profile, problem.Measure.WarmCache)
		opened, err := registry.NewSet().Open("sim:"+name, problem)
		if err != nil {
			if !strings.Contains(err.Error(), "does not run on") {
				t.Errorf("%s: %v", what, err)
			}
			continue
		}
		simulator := opened.(*simulated.Backend)
		point, err := simulator.Simulate(t.Context(), config)
		switch status := point.Outcome.Status; {
		case err != nil || (status != sweep.StatusOK && status != sweep.StatusInvalid):
			t.Errorf("%s: %s %s %v", what, status, point.Outcome.Reason, err)
		case status == sweep.StatusOK:
			ran++
			checkColumns(t, what, point, simulator.Profile(), problem.Measure.WarmCache)
		}
	}
	if ran < *randomPoints/2 {
		t.Errorf("only %d points ran", ran)
	}
}

func checkColumns(t *testing.T, what string, point simulated.Point, profile *device.Profile, warm bool) {
	t.Helper()
	const slack = 1 + 1e-9
	o, stalls := point.Outcome, 0.0
	for field, value := range reflect.ValueOf(o).Fields() {
		if x, _ := value.Interface().(*float64); x != nil {
			most := math.MaxFloat64
			if field.Tag.Get("unit") == "share" {
				most = 1
			}
			between(t, what+": "+field.Name, *x, 0, most)
			if strings.HasPrefix(field.Name, "Stall") {
				stalls += *x
			}
		}
	}
	between(t, what+": the sum of the stalls", stalls, 1/slack, slack)
	between(t, what+": achieved occupancy", *o.AchievedOccupancy, math.SmallestNonzeroFloat64, *o.Occupancy)
	between(t, what+": the time after the launch", *o.TimeUS-*o.LaunchUS, math.SmallestNonzeroFloat64, math.MaxFloat64)
	between(t, what+": the busiest unit's load", slices.Max(point.Report.Utilisation[:]), 0, slack)
	if !warm {
		between(t, what+": the bandwidth", *o.BandwidthGBs, 0, slack*max(profile.Memory.ReadGBs, profile.Memory.CopyGBs))
	}
	most := profile.Registers.Max
	if registerCap := builtin.Params(point.Config).Int("reg_cap"); registerCap > 0 {
		most = min(most, max(registerCap, profile.Registers.LowestCap))
	}
	between(t, what+": the registers", float64(*o.Registers), 1, float64(most))
}
