package importer

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/results/column"
)

// counters holds one launch's values in base units, by Nsight Compute's name for a metric or by its label.
type counters map[string]float64

// dramRateLabel stands for the label Memory Throughput where that is in bytes a second, and not a percentage.
const dramRateLabel = "Memory Throughput (byte/s)"

// counterColumns gives result columns, each from the first of its terms that a launch has. A term may be a sum.
var counterColumns = []struct {
	name    string
	divisor float64
	terms   []string
}{
	{"registers", 1, []string{"launch__registers_per_thread", "Registers Per Thread"}},
	{"shared_bytes", 1, []string{
		"launch__shared_mem_per_block_static+launch__shared_mem_per_block_dynamic",
		"Static Shared Memory Per Block+Dynamic Shared Memory Per Block",
	}},
	{"occupancy", 100, []string{"sm__maximum_warps_per_active_cycle_pct", "Theoretical Occupancy"}},
	{"achieved_occupancy", 100, []string{"sm__warps_active.avg.pct_of_peak_sustained_active", "Achieved Occupancy"}},
	{"lane_utilisation", 32, []string{"smsp__thread_inst_executed_per_inst_executed.ratio", "Avg. Active Threads Per Warp"}},
	{"branch_efficiency", 100, []string{"smsp__sass_average_branch_targets_threads_uniform.pct", "Branch Efficiency"}},
	{"coalescing", 100, []string{"smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"}},
	{"coalescing", 32, []string{"smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.ratio"}},
	{"bandwidth_gbs", 1e9, []string{"dram__bytes.sum.per_second", "dram__bytes_read.sum.per_second+dram__bytes_write.sum.per_second", dramRateLabel}},
	{"dram_bytes", 1, []string{"dram__bytes.sum", "dram__bytes_read.sum+dram__bytes_write.sum"}},
	{"dram_bytes", 1.0 / 32, []string{"dram__sectors_read.sum+dram__sectors_write.sum"}},
	{"l2_hit_rate", 100, []string{"lts__t_sector_op_read_hit_rate.pct", "lts__t_sector_hit_rate.pct", "L2 Hit Rate"}},
	{"clock_mhz", 1e6, []string{"gpc__cycles_elapsed.avg.per_second", "sm__cycles_elapsed.avg.per_second", "SM Frequency"}},
}

func (c counters) first(terms ...string) (sum float64, found bool) {
	for _, term := range terms {
		sum, found = 0, true
		for name := range strings.SplitSeq(term, "+") {
			value, has := c[name]
			sum, found = sum+value, found && has
		}
		if found {
			return sum, true
		}
	}
	return 0, false
}

func numberCell(value float64) cell { return cell{bare, strconv.FormatFloat(value, 'f', -1, 64)} }

// setCounters fills in the last row's result columns.
func (s *sheet) setCounters(c counters) (err error) {
	var done []string
	for _, to := range counterColumns {
		value, found := c.first(to.terms...)
		value /= to.divisor
		// Nsight Compute gives an efficiency of 0 to a kernel that has no branches or loads.
		isVacuous := value == 0 && (to.name == "branch_efficiency" || to.name == "coalescing")
		if !found || isVacuous || slices.Contains(done, to.name) {
			continue
		}
		switch result := resultColumns[to.name]; {
		case result.Unit == "share":
			value = min(value, 1) // counters from different passes can give more
		case result.Kind == column.Int:
			value = math.Round(value)
		}
		done, err = append(done, to.name), cmp.Or(err, s.set(to.name, column.RoleResult, numberCell(value)))
	}
	return cmp.Or(err, s.setLimiter(c), s.setStalls(c))
}

func (s *sheet) setLimiter(c counters) error {
	var limiters []string
	fewest := math.Inf(1)
	for _, limit := range [][3]string{
		{device.ByWarps, "launch__occupancy_limit_warps", "Block Limit Warps"},
		{device.ByRegisters, "launch__occupancy_limit_registers", "Block Limit Registers"},
		{device.ByShared, "launch__occupancy_limit_shared_mem", "Block Limit Shared Mem"},
		{device.ByBlocks, "launch__occupancy_limit_blocks", "Block Limit SM"},
	} {
		switch blocks, found := c.first(limit[1:]...); {
		case !found:
			return nil
		case blocks < fewest:
			fewest, limiters = blocks, []string{limit[0]}
		case blocks == fewest:
			limiters = append(limiters, limit[0])
		}
	}
	return s.set("occupancy_limiter", column.RoleResult, cell{quoted, strings.Join(limiters, "+")})
}

var stallName = regexp.MustCompile(`^(?:smsp__average_warps_issue_stalled_(\w+)_per_issue_active\.ratio|Stall ([A-Za-z ]+))$`)

// stallReasons lists Nsight Compute's for each stall column. It does not tell memory's latency from its bandwidth.
var stallReasons = [][]string{
	{"memory_latency", "long_scoreboard"}, {"load_store", "lg_throttle"}, {"shared_memory", "short_scoreboard", "mio_throttle"},
	{"dependency", "wait", "branch_resolving"}, {"math_pipe", "math_pipe_throttle"}, {"issue", "not_selected"}, {"barrier", "barrier"},
}

// setStalls does nothing if only some reasons were collected, since their shares would be too large.
func (s *sheet) setStalls(c counters) (err error) {
	byReason := counters{}
	for name, warps := range c {
		if match := stallName.FindStringSubmatch(name); match != nil {
			byReason[strings.ReplaceAll(strings.ToLower(match[1]+match[2]), " ", "_")] = max(warps, 0)
		}
	}
	delete(byReason, "selected")
	var total, largest float64
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		total += byReason[reason]
	}
	warps, bottleneck := make([]float64, len(stallReasons)), ""
	for i, reasons := range stallReasons {
		var found bool
		if warps[i], found = byReason.first(strings.Join(reasons[1:], "+")); !found {
			return nil
		}
		if warps[i] > largest {
			largest, bottleneck = warps[i], reasons[0]
		}
	}
	if largest == 0 {
		return nil
	}
	for i, reasons := range stallReasons {
		err = cmp.Or(err, s.set("stall_"+reasons[0], column.RoleResult, numberCell(warps[i]/total)))
	}
	return cmp.Or(err, s.set("bottleneck", column.RoleResult, cell{quoted, bottleneck}))
}
