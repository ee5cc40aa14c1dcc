package sweep

// Status says how the evaluation of a point ended.
type Status string

// The statuses of a row. All but StatusOK come with a reason.
const (
	StatusOK           Status = "ok"
	StatusInvalid      Status = "invalid" // cannot launch on the target
	StatusCompileError Status = "compile_error"
	StatusRuntimeError Status = "runtime_error"
	StatusWrongResult  Status = "wrong_result"
	StatusTimeout      Status = "timeout"
	StatusUnsupported  Status = "unsupported" // the target cannot time it, though a GPU could run it
)

// How much of a point's output was compared with what it should be.
const (
	CheckedFull    = "full"
	CheckedSampled = "sampled"
	CheckedNone    = "none"
)

// A Row is the result of one point: one configuration on one target.
//
// The col tags here and on Outcome are the one list of result columns. File schemas and
// objective names derive from them, and docs/reference.md from their comments, each of
// which covers the fields up to the next.
type Row struct {
	// A hash of everything that determines the result.
	PointID string `col:"point_id"`
	// The target as written, and its device's name.
	Target string `col:"target"`
	Device string `col:"device"`
	// A column for each axis, under its own name.
	Config Config
	Outcome
	// The sweep that evaluated the point, if the row is a copy.
	ReusedFrom string `col:"reused_from"`
}

// An Outcome is what a back end learns about a point. What it does not know is
// nil or empty, and null in a file. Shares run from 0 to 1.
//
// "Nsight" gives the nearest metric of Nsight Compute 2026.1, or for a stall the
// nearest REASON in smsp__average_warps_issue_stalled_REASON_per_issue_active.ratio.
type Outcome struct {
	// `ok`, `invalid` (cannot launch), `compile_error`, `runtime_error`, `wrong_result`,
	// `timeout` or `unsupported` (the target cannot time it).
	Status Status `col:"status"`
	// Why the status is not `ok`.
	Reason string `col:"reason"`
	// A warning about a point that ran.
	Note string `col:"note"`
	// How much of the output was compared: `full`, `sampled` or `none`.
	Checked string `col:"checked"`

	// The time of one launch. Nsight: `gpu__time_duration.sum`.
	TimeUS *float64 `col:"time_us" unit:"us"`
	// A measured time's 95% confidence interval, and its samples.
	TimeLoUS  *float64  `col:"time_lo_us" unit:"us"`
	TimeHiUS  *float64  `col:"time_hi_us" unit:"us"`
	SamplesUS []float64 `col:"samples_us" unit:"us"`
	// The launch overhead within `time_us`.
	LaunchUS *float64 `col:"launch_us" unit:"us"`

	// `simulated`, `measured` or `imported`.
	TimeSource string `col:"time_source"`
	// In a browser: the timer, and the launches in each sample.
	TimeMethod string `col:"time_method"`
	// `estimated`, `compiler`, or `reported` by a command.
	RegistersSource string `col:"registers_source"`
	ILPSource       string `col:"ilp_source"`
	// On a real device: `driver`, `profile` or `estimated`.
	OccupancySource string `col:"occupancy_source"`

	// Theoretical occupancy. Nsight: `sm__maximum_warps_per_active_cycle_pct`.
	Occupancy *float64 `col:"occupancy" unit:"share"`
	// Occupancy averaged over time, idle SMs included. Nsight: `sm__warps_active.avg.pct_of_peak_sustained_active`.
	AchievedOccupancy *float64 `col:"achieved_occupancy" unit:"share"`
	// The resource that limits occupancy. Nsight: `launch__occupancy_limit_*`.
	OccupancyLimiter string `col:"occupancy_limiter"`

	// Independent instructions that a warp has outstanding.
	ILP *float64 `col:"ilp" unit:"instructions"`
	// Global loads that a warp issues before it must wait, and their bytes.
	LoadsInFlight *float64 `col:"loads_in_flight" unit:"loads/warp"`
	BytesInFlight *float64 `col:"bytes_in_flight" unit:"bytes/warp"`
	// An SM's bytes in flight, over those needed to saturate memory.
	LatencyCoverage *float64 `col:"latency_coverage" unit:"ratio"`

	// Per thread. Nsight: `launch__registers_per_thread`.
	Registers  *int64 `col:"registers" unit:"registers/thread"`
	SpillBytes *int64 `col:"spill_bytes" unit:"bytes/thread"`
	// Per block, static plus dynamic. Nsight: `launch__shared_mem_per_block_*`.
	SharedBytes *int64 `col:"shared_bytes" unit:"bytes/block"`

	// The block that was launched, which a runtime may choose.
	LaunchedBlockX *int64 `col:"launched_block_x" unit:"threads"`
	LaunchedBlockY *int64 `col:"launched_block_y" unit:"threads"`
	LaunchedBlockZ *int64 `col:"launched_block_z" unit:"threads"`

	// Active lanes over issued lanes. Nsight: `smsp__thread_inst_executed_per_inst_executed.ratio` / 32.
	LaneUtilisation *float64 `col:"lane_utilisation" unit:"share"`
	// The share of branches that do not diverge. Nsight: `smsp__sass_average_branch_targets_threads_uniform.pct`.
	BranchEfficiency *float64 `col:"branch_efficiency" unit:"share"`
	// Bytes requested over bytes in the sectors touched. Nsight: `smsp__sass_average_data_bytes_per_sector_mem_global_op_ld`.
	Coalescing *float64 `col:"coalescing" unit:"share"`

	// Useful bytes over time. Nsight: `dram__bytes.sum.per_second`, which counts wasted bytes too.
	BandwidthGBs *float64 `col:"bandwidth_gbs" unit:"GB/s"`
	// Float additions and multiplications over time, with those of matrix instructions in any type.
	TFLOPs *float64 `col:"tflops" unit:"TFLOP/s"`
	// Read and written. Nsight: `dram__bytes.sum`.
	DRAMBytes *float64 `col:"dram_bytes" unit:"bytes"`
	// The share of the reads that miss L1 which L2 serves. Nsight: `lts__t_sector_op_read_hit_rate.pct`.
	L2HitRate *float64 `col:"l2_hit_rate" unit:"share"`
	// The busiest unit (`dram`, `l3`, `l2`, `load_store`, `issue`, or a pipe such as `fp64` or `tensor`), and the share of its peak that is used.
	BindingUnit string   `col:"binding_unit"`
	PeakShare   *float64 `col:"peak_share" unit:"share"`
	// The largest `stall_` column. Each is one cause's share of the lost cycles.
	Bottleneck string `col:"bottleneck"`

	// Waiting for global memory, split by whether throughput was the limit. Nsight: `long_scoreboard`.
	StallMemoryLatency   *float64 `col:"stall_memory_latency" unit:"share"`
	StallMemoryBandwidth *float64 `col:"stall_memory_bandwidth" unit:"share"`
	// Queued for the load/store unit. Nsight: `lg_throttle`.
	StallLoadStore *float64 `col:"stall_load_store" unit:"share"`
	// Shared or constant memory, or a shuffle. Nsight: `short_scoreboard`, `mio_throttle`.
	StallSharedMemory *float64 `col:"stall_shared_memory" unit:"share"`
	// Spills and local arrays.
	StallSpill *float64 `col:"stall_spill" unit:"share"`
	// An arithmetic result or a branch. Nsight: `wait`, `branch_resolving`.
	StallDependency *float64 `col:"stall_dependency" unit:"share"`
	// A busy arithmetic pipe. Nsight: `math_pipe_throttle`.
	StallMathPipe *float64 `col:"stall_math_pipe" unit:"share"`
	// The scheduler chose another warp. Nsight: `not_selected`.
	StallIssue *float64 `col:"stall_issue" unit:"share"`
	// Waiting at a barrier. Nsight: `barrier`.
	StallBarrier *float64 `col:"stall_barrier" unit:"share"`
	// A warp slot stood empty between two blocks.
	StallTurnover *float64 `col:"stall_turnover" unit:"share"`
	// The SM had run out of blocks.
	StallTail *float64 `col:"stall_tail" unit:"share"`

	// Relative RMS error of the decoded weights, and of the output.
	WeightError *float64 `col:"weight_error" unit:"relative RMS"`
	QuantError  *float64 `col:"quant_error" unit:"relative RMS"`

	// The board's energy for one launch.
	EnergyUJ *float64 `col:"energy_uj" unit:"uJ"`
	// The median clock while sampling, and the last temperature.
	ClockMHz     *float64 `col:"clock_mhz" unit:"MHz"`
	TemperatureC *float64 `col:"temperature_c" unit:"C"`
	// The Unix time of the measurement.
	MeasuredAtS *float64 `col:"measured_at_s" unit:"s since 1970"`
	// The control point's latest time, which shows drift.
	ControlUS *float64 `col:"control_us" unit:"us"`
	// The round in which one of the fastest points was measured again.
	Runoff *int64 `col:"runoff" unit:"ordinal"`

	// Metrics holds what a program reported or a file recorded beyond the result columns, a column for each.
	Metrics Config
}
