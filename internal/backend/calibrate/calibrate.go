// Package calibrate writes a simulator profile from micro-benchmarks of a device.
//
// The probes are programs in the IR, so the same ones run through every API and
// on the simulator, where the truth is known. Each quantity follows from times by
// plain arithmetic: none is fitted to the simulator's model.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
)

// A Device is a real or simulated one that can time a launch.
type Device struct {
	// API has only a name if the device is Simulated.
	API       gpu.API
	Simulated bool
	Info      gpu.Info
	// Time leaves the caches as the launch itself left them. A *fail.Error costs only the quantities that needed that launch.
	Time  func(context.Context, *kernel.Launch) (Timing, error)
	Close func()
}

// A Timing is one launch's time, and the clock during it if that is known.
type Timing struct{ US, ClockMHz float64 }

// Options may all be left out.
type Options struct {
	// Extends is the shipped profile that gives what is not measured. The default is the nearest.
	Extends string
	// MaxBytes bounds a probe's memory. The default is 1 GiB.
	MaxBytes int
	// Progress is told of each step as it starts.
	Progress func(step string)
}

// A session is one calibration. Later steps use what earlier ones found.
type session struct {
	ctx context.Context
	Device
	base     *device.Profile
	maxBytes int
	// threads is the size of a block that fills an SM's schedulers.
	threads int

	sms                          int
	clockMHz, launchUS           float64
	fmaCycles, sharedCycles      float64
	blocksPerCycle               float64
	l1Bytes, l2Bytes, cacheBytes int // the last is the largest cache

	found map[string]device.Quantity
	// unmeasured says why each quantity was not measured.
	unmeasured map[string]string
}

// A step measures some quantities, or says why it cannot.
type step struct {
	name string
	keys []string
	run  func() error
}

func (s *session) steps() []step {
	pipe := func(name string) []string {
		return []string{"execution." + name + ".latency_cycles", "execution." + name + ".lanes_per_sm"}
	}
	var l3 []string
	if s.base.Memory.L3Bytes > 0 {
		l3 = []string{"memory.l3_latency_cycles", "memory.l3_bytes"}
	}
	return []step{
		{"launch cost", []string{"launch.kernel_us"}, s.measureLaunch},
		{"SMs", []string{"sms"}, s.countSMs},
		{"clock", []string{"clock_mhz"}, s.readClock},
		{"fp32 FMAs", pipe("fp32"), s.measureFP32},
		{"fp64 FMAs", pipe("fp64"), s.measureFP64},
		{"tensor cores", s.tensorKeys(), s.measureTensor},
		{"shared memory", []string{"memory.shared_latency_cycles", "memory.shared_bytes_per_cycle"}, s.measureShared},
		{"block rate", []string{"launch.blocks_per_cycle"}, s.measureBlockRate},
		{"block turnover", []string{"launch.turnover_cycles"}, s.measureTurnover},
		{"L1", []string{"memory.l1_latency_cycles", "memory.l1_bytes"}, s.measureL1},
		{"L2", []string{"memory.l2_latency_cycles", "memory.l2_bytes"}, s.measureL2},
		{"L3", l3, s.measureL3},
		{"DRAM latency", []string{"memory.dram_latency_cycles"}, s.measureDRAMLatency},
		{"L2 bandwidth", []string{"memory.l2_gbs"}, s.measureL2Bandwidth},
		{"DRAM bandwidth", []string{"memory.read_gbs", "memory.copy_gbs"}, s.measureDRAMBandwidth},
	}
}

// Run measures the device. Its error is the machine's, or says that no probe runs at all.
func Run(ctx context.Context, on Device, options Options) (*Result, error) {
	base, err := device.Load(cmp.Or(options.Extends, on.Info.NearestProfile()))
	if err != nil {
		return nil, err
	}
	s := newSession(ctx, on, base, options)
	for i, step := range s.steps() {
		if step.keys == nil {
			continue
		}
		if options.Progress != nil {
			options.Progress(step.name)
		}
		err := step.run()
		if _, rejected := errors.AsType[*fail.Error](err); err != nil && (!rejected || i == 0) {
			return nil, fmt.Errorf("measuring %s: %w", step.name, err)
		}
		for _, key := range step.keys {
			if _, found := s.found[key]; !found && err != nil {
				s.unmeasured[key] = err.Error()
			}
		}
	}
	return s.result()
}

func newSession(ctx context.Context, on Device, base *device.Profile, options Options) *session {
	info := &on.Info
	s := &session{
		ctx: ctx, Device: on, base: base, maxBytes: cmp.Or(options.MaxBytes, 1<<30), threads: min(cmp.Or(info.MaxThreads, 256), 256),
		sms: base.SMs, clockMHz: base.ClockMHz, blocksPerCycle: base.Launch.BlocksPerCycle,
		fmaCycles: base.Execution.FP32.LatencyCycles, l1Bytes: base.Memory.L1Bytes, l2Bytes: base.Memory.L2Bytes,
		cacheBytes: int(info.L2Bytes), found: map[string]device.Quantity{}, unmeasured: map[string]string{},
	}
	// These leave room for guard bands, and for other programs.
	for _, limit := range []int64{info.MaxBufferBytes / 8 * 7, info.MemoryBytes / 4} {
		if limit > 0 {
			s.maxBytes = min(s.maxBytes, int(limit))
		}
	}
	if s.drawsFragments() { // WebGL does not tell its memory, and a phone ends a page that takes too much
		s.maxBytes = min(s.maxBytes, 128<<20)
	}
	s.recordDriverLimits()
	return s
}

// drawsFragments says that the rasteriser shares threads among the SMs, so that a block is no unit of anything.
func (s *session) drawsFragments() bool { return s.API.Language != nil && s.API.Language.Fragments }

var errNoBlocks = unmeasurable("fragments have no blocks or shared memory")

// unmeasurable is the reason that a quantity is left unmeasured.
func unmeasurable(format string, args ...any) error {
	return &fail.Error{Reason: fmt.Sprintf(format, args...)}
}

// measured records a quantity to three digits, which is more than repeats agree on.
func (s *session) measured(key string, value float64, how string) {
	value, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64)
	s.record(key, value, how)
}

func (s *session) record(key string, value any, how string) {
	quantity := device.Quantity{Key: key, Value: value, Provenance: device.Measured, Source: how}
	if s.Simulated {
		quantity.Provenance, quantity.Source = device.Assumed, "simulated: "+how
	}
	s.found[key] = quantity
}

func (s *session) reported(key string, value any) {
	s.found[key] = device.Quantity{Key: key, Value: value, Provenance: device.Published, Source: "the driver"}
}

// recordDriverLimits records the limits that are the device's. WebGPU's are the API's, and belong to its runtime.
func (s *session) recordDriverLimits() {
	info := &s.Info
	if info.Lanes > 0 {
		s.reported("lanes", info.Lanes)
	}
	if s.API.Sandboxed {
		return
	}
	s.reported("limits.threads_per_block", info.MaxThreads)
	s.reported("limits.block", info.MaxBlock)
	if info.MemoryBytes > 0 {
		s.reported("memory.dram_gib", math.Round(float64(info.MemoryBytes)/(1<<30)*10)/10)
		if !info.Integrated { // or else the system takes its share
			s.reported("memory.usable_share", 1.0)
		}
	}
	if sm := info.SM; sm != (gpu.SMLimits{}) { // such a driver tells all of these, and what a block can opt in to
		s.reported("limits.grid", info.MaxGrid)
		s.reported("limits.warps_per_sm", info.MaxThreadsPerSM/info.Lanes)
		s.reported("limits.shared_bytes_per_block", info.MaxSharedBytes)
		s.reported("limits.shared_bytes_per_sm", sm.SharedBytes)
		s.reported("limits.shared_reserve_bytes", sm.SharedReserveBytes)
		s.reported("limits.blocks_per_sm", sm.Blocks)
		s.reported("registers.per_lane", sm.Registers/info.Lanes/s.base.Registers.Files)
	}
}

// netUS is a launch's time beyond that of an empty one.
func (s *session) netUS(launch *kernel.Launch) (float64, error) {
	timing, err := s.Time(s.ctx, launch)
	return timing.US - s.launchUS, err
}

// longUS is a time in which the launch's cost and the timer's resolution are lost.
func (s *session) longUS() float64 { return min(max(20*s.launchUS, 100), 20_000) }

// Fewer trips would be charged a kernel's own start, and at 65,535 Mesa's software driver ends any loop.
const minTrips, maxTrips = 4, 60_000

// lengthen raises a count, of trips or of blocks, until the probe takes long enough. It returns the time for each.
func (s *session) lengthen(count, limit int, probe func(count int) *kernel.Launch) (eachUS float64, reached int, err error) {
	for count = min(count, limit); ; {
		us, err := s.netUS(probe(count))
		switch {
		case err != nil:
			return 0, 0, err
		case us >= s.longUS() || count == limit && us > s.launchUS:
			return us / float64(count), count, nil
		case count == limit:
			return 0, 0, unmeasurable("the probe ends too soon to be timed")
		}
		count = min(limit, count*int(math.Ceil(1.2*s.longUS()/max(us, s.longUS()/50))))
	}
}

// tripCycles is the time of one trip of a probe's loop.
func (s *session) tripCycles(probe func(trips int) *kernel.Launch) (float64, error) {
	us, _, err := s.lengthen(minTrips, maxTrips, probe)
	return us * s.clockMHz, err
}
