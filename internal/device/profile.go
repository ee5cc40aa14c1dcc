// Package device describes GPUs and the runtimes that launch kernels on them.
//
// A [Profile] is data, not code: a YAML file in configs/devices, or a user's own, that extends
// a family or another profile. Each of its values is a physical [Quantity], marked as measured,
// published, fitted or assumed, and none belongs to a kernel. A [Runtime] lowers a profile's limits, and may
// pick the launch geometry itself. [Find] loads both from a name such as m1/coreml.
//
// [Profile.Occupancy] applies the vendors' allocation rules. Package oracle checks those against
// the vendors' own tools, and package sheet prints profiles and occupancy.
package device

// A Profile describes one GPU. "SM" stands for every vendor's unit of residency
// (compute unit, core) and "warp" for its lock-step group.
//
// The tags are the file format: a field's key, the range of its value, and
// whether it must be a power of two. A new quantity needs only its tags here and
// a default in configs/devices/families/gpu.yaml.
type Profile struct {
	Name        string
	Description string
	// Vendor decides which runtimes the device can have: nvidia, amd, apple, arm, qualcomm or other.
	Vendor string
	// Architecture is the compiler's name for it: sm_80, gfx90a. It may be empty.
	Architecture string

	SMs      int     `key:"sms" range:"1,4096"`
	ClockMHz float64 `key:"clock_mhz" range:"50,100000"`
	// Lanes is the width of a warp: 16, 32 or 64.
	Lanes int `key:"lanes" range:"16,64" power:"2"`

	Limits    Limits    `key:"limits"`
	Registers Registers `key:"registers"`
	Execution Execution `key:"execution"`
	Memory    Memory    `key:"memory"`
	Launch    Launch    `key:"launch"`

	evidence evidence
}

// Limits bound a launch and what an SM holds.
type Limits struct {
	// BlocksPerCluster is 1 where there are no clusters.
	BlocksPerCluster int    `key:"blocks_per_cluster" range:"1,16"`
	ThreadsPerBlock  int    `key:"threads_per_block" range:"1,4096"`
	Block            [3]int `key:"block" range:"1,4096"`
	Grid             [3]int `key:"grid" range:"1,4294967295"`
	WarpsPerSM       int    `key:"warps_per_sm" range:"1,256"`
	BlocksPerSM      int    `key:"blocks_per_sm" range:"1,256"`
	// SharedBytesPerBlock is the most that a kernel can opt in to.
	SharedBytesPerBlock int `key:"shared_bytes_per_block" range:"0,16777216"`
	SharedBytesPerSM    int `key:"shared_bytes_per_sm" range:"0,16777216"`
	// A block takes what it declares plus SharedReserveBytes, rounded up to SharedGranuleBytes.
	SharedReserveBytes int `key:"shared_reserve_bytes" range:"0,65536"`
	SharedGranuleBytes int `key:"shared_granule_bytes" range:"1,65536"`
	// SharedInCache says that shared memory is ordinary cached memory, and so limits no residency.
	SharedInCache bool `key:"shared_in_cache"`
	// WarpGranule is how many warp slots are handed out at a time.
	WarpGranule int `key:"warp_granule" range:"1,8"`
	// SMsPerPool is how many SMs pool their slots, registers and shared memory,
	// so that a block can span them: 2 for an RDNA work-group processor.
	SMsPerPool int `key:"sms_per_pool" range:"1,4"`
}

// Registers are counted in 32-bit words for a thread.
type Registers struct {
	// Max is the most that a thread can have.
	Max int `key:"max" range:"16,1024"`
	// LowestCap is what the compiler raises a lower cap to.
	LowestCap int `key:"lowest_cap" range:"8,1024"`
	// Reserved is how many the compiler reports beyond the kernel's live values.
	Reserved int `key:"reserved" range:"0,64"`
	// An SM has Files register files, each with PerLane registers for every lane.
	// A warp lives in one of them and takes a multiple of Granule.
	Files   int `key:"files" range:"1,16"`
	PerLane int `key:"per_lane" range:"16,65536"`
	Granule int `key:"granule" range:"1,256"`
}

// Execution describes an SM's issue slots and arithmetic pipes.
type Execution struct {
	// Schedulers is how many warps can issue in one cycle. Each owns an equal part of every pipe.
	Schedulers int `key:"schedulers" range:"1,16"`
	// IssueCycles is the least time between two instructions of one warp.
	IssueCycles float64 `key:"issue_cycles" range:"0.25,64"`
	// RequestCycles is the least time between two of a scheduler's instructions for the load/store unit.
	RequestCycles float64 `key:"request_cycles" range:"0,64"`
	// IssueWidth is how many warps a scheduler can issue from in one cycle, each to another unit.
	IssueWidth int `key:"issue_width" range:"1,8"`
	// FP64 has no lanes where the device lacks it. FP16 counts instructions, each
	// of which may hold a pair. Convert is between integers and floats.
	FP32    Pipe `key:"fp32"`
	FP64    Pipe `key:"fp64"`
	FP16    Pipe `key:"fp16"`
	Integer Pipe `key:"integer"`
	Special Pipe `key:"special"`
	Convert Pipe `key:"convert"`
	// Scalar computes once for a warp. With no lanes, such instructions take only an issue slot.
	Scalar Pipe   `key:"scalar"`
	Tensor Tensor `key:"tensor"`
	// SharedALU says that FP32, FP16, FP64 and Integer instructions occupy one unit.
	SharedALU bool `key:"shared_alu"`
	// InstructionCacheBytes is the most machine code that an SM keeps, or 0 if that is not known.
	// Beyond that, it fetches FetchBytesPerCycle for all its warps.
	InstructionCacheBytes int     `key:"instruction_cache_bytes" range:"0,67108864"`
	FetchBytesPerCycle    float64 `key:"fetch_bytes_per_cycle" range:"0.1,4096"`
	// BranchCycles passes between a branch and the warp's next instruction.
	BranchCycles float64 `key:"branch_cycles" range:"0,100000"`
	// BarrierCycles passes between the last warp's arrival and the release.
	BarrierCycles float64 `key:"barrier_cycles" range:"0,100000"`
}

// A Pipe is one kind of arithmetic unit.
type Pipe struct {
	// LanesPerSM is the number of results that an SM gives in a cycle.
	LanesPerSM float64 `key:"lanes_per_sm" range:"0,4096"`
	// LatencyCycles passes before a dependent instruction can issue.
	LatencyCycles float64 `key:"latency_cycles" range:"1,100000"`
}

// Memory describes the path from a warp to DRAM. A latency is the whole time
// from issue to use, on an idle device, for a hit at that level.
type Memory struct {
	// LineBytes is what an L1 tag covers, and SectorBytes the least that a miss fetches.
	LineBytes   int `key:"line_bytes" range:"16,256" power:"2"`
	SectorBytes int `key:"sector_bytes" range:"16,256" power:"2"`

	// RequestsPerCycle is how many warps' accesses and shuffles the load/store unit accepts, however little they move.
	RequestsPerCycle float64 `key:"requests_per_cycle" range:"0.01,64"`

	// L1Bytes includes shared memory where L1HoldsShared.
	L1Bytes         int     `key:"l1_bytes" range:"256,67108864"`
	L1HoldsShared   bool    `key:"l1_holds_shared"`
	L1LatencyCycles float64 `key:"l1_latency_cycles" range:"1,100000"`
	// L1BytesPerCycle is the width of the path from L1 to an SM's registers.
	L1BytesPerCycle float64 `key:"l1_bytes_per_cycle" range:"1,4096"`
	// L1TagsPerCycle is how many lines of one request are looked up at once.
	L1TagsPerCycle float64 `key:"l1_tags_per_cycle" range:"0.1,64"`

	// QuadsPerCycle is how many groups of four lanes L1 takes when their addresses are not consecutive. It is 0 where only the lines count.
	QuadsPerCycle float64 `key:"quads_per_cycle" range:"0,64"`
	// OverlapTurns is how many quads one counts as if its lanes each access more than 8 bytes, and those overlap.
	OverlapTurns int `key:"overlap_turns" range:"1,4"`

	// SharedBanks is the number of 4-byte banks.
	SharedBanks         int     `key:"shared_banks" range:"1,64" power:"2"`
	SharedBytesPerCycle float64 `key:"shared_bytes_per_cycle" range:"1,4096"`
	SharedLatencyCycles float64 `key:"shared_latency_cycles" range:"1,100000"`

	ConstantLatencyCycles float64 `key:"constant_latency_cycles" range:"1,100000"`

	L2Bytes         int     `key:"l2_bytes" range:"4096,4294967296"`
	L2LatencyCycles float64 `key:"l2_latency_cycles" range:"1,100000"`
	// L2Dies is how many separate caches L2Bytes is the sum of. Blocks are dealt to their dies in turn.
	L2Dies int `key:"l2_dies" range:"1,64"`
	// L2Copies is how many partitions of L2 keep a line that many SMs use.
	L2Copies int `key:"l2_copies" range:"1,64"`
	// L2PortBytesPerCycle is the most that one SM can draw; L2GBs is for all together.
	L2PortBytesPerCycle float64 `key:"l2_port_bytes_per_cycle" range:"1,4096"`
	L2GBs               float64 `key:"l2_gbs" range:"0.1,1e6"`

	// L2ReadMerging is how many SMs' reads of one line, made at about the same time, count as one against L2GBs.
	L2ReadMerging float64 `key:"l2_read_merging" range:"1,64"`

	// L3Bytes is 0 where there is no cache between L2 and DRAM.
	L3Bytes         int     `key:"l3_bytes" range:"0,4294967296"`
	L3LatencyCycles float64 `key:"l3_latency_cycles" range:"0,100000"`
	L3GBs           float64 `key:"l3_gbs" range:"0,1e6"`

	// CopyQueueBytes is how much of its asynchronous copies an SM holds while they wait for the port, or 0 for no limit.
	CopyQueueBytes int `key:"copy_queue_bytes" range:"0,16777216"`
	// BulkRequestCycles is what the copy engine (TMA) takes for each line, or 0 if there is none. BulkLatencyCycles is what it adds to a load's latency.
	BulkRequestCycles float64 `key:"bulk_request_cycles" range:"0,1000"`
	BulkLatencyCycles float64 `key:"bulk_latency_cycles" range:"0,100000"`
	// ClusterLatencyCycles is what an arrival takes to reach another block of a cluster.
	ClusterLatencyCycles float64 `key:"cluster_latency_cycles" range:"0,100000"`

	DRAMLatencyCycles float64 `key:"dram_latency_cycles" range:"1,100000"`
	// QueueingCycles is what the latency of DRAM or L3 grows by as its load rises to the full.
	QueueingCycles float64 `key:"queueing_cycles" range:"0,100000"`
	// ReadGBs and CopyGBs are the best that a kernel reaches; a copy counts both directions.
	ReadGBs float64 `key:"read_gbs" range:"0.1,1e6"`
	CopyGBs float64 `key:"copy_gbs" range:"0.1,1e6"`

	// DRAMGiB is 0 where it is not known. A program can have UsableShare of it. They decide whether a model fits, and no row.
	DRAMGiB     float64 `key:"dram_gib" range:"0,65536" fingerprint:"no"`
	UsableShare float64 `key:"usable_share" range:"0.01,1" fingerprint:"no"`
}

// UsableBytes is the most that a program can hold on the device, or 0 if that is not known.
func (m Memory) UsableBytes() int64 { return int64(m.DRAMGiB * m.UsableShare * (1 << 30)) }

// Launch holds the costs of starting kernels and blocks.
type Launch struct {
	// KernelUS is the time on the device of a kernel that does nothing.
	KernelUS float64 `key:"kernel_us" range:"0,100000"`
	// TurnoverCycles passes between a block's end and its successor's first instruction.
	TurnoverCycles float64 `key:"turnover_cycles" range:"0,100000"`
	// BlocksPerCycle is the fastest that the whole device starts blocks.
	BlocksPerCycle float64 `key:"blocks_per_cycle" range:"0.001,4096"`
	// In each wave, the blocks of one SM fall out of step by another BlockDrift of their lifetime.
	// The SMs stay within SMSkew of it, since one that falls behind finds its data in L2 and catches up.
	BlockDrift float64 `key:"block_drift" range:"0,1"`
	SMSkew     float64 `key:"sm_skew" range:"0,1"`
	// ExitWaitsForStores says that a warp keeps its slot until L2 has taken its stores.
	ExitWaitsForStores bool `key:"exit_waits_for_stores"`
}
