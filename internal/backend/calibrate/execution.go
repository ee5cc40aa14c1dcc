package calibrate

import (
	"cmp"

	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
)

const (
	// busyChains in each warp of a full SM hide any latency of arithmetic or shared memory.
	busyChains = 8
	// busyBlocks for each SM are whole waves on any device.
	busyBlocks = 24
	maxSMs     = 1024
)

func (s *session) maxBlocks() int { return min(cmp.Or(s.Info.MaxGrid[0], 1<<20), 1<<20) }

func (s *session) measureLaunch() error {
	timing, err := s.Time(s.ctx, emptyProbe(1, 1))
	if err == nil {
		s.launchUS = timing.US
		s.measured("launch.kernel_us", timing.US, "an empty kernel")
	}
	return err
}

// countSMs finds how many blocks, each of which keeps an SM busy, take no longer than one.
// Where SMs are pooled, both that and the driver count pools.
func (s *session) countSMs() error {
	if pools := s.Info.SMs; pools > 0 {
		s.sms = pools * s.base.Limits.SMsPerPool
		s.reported("sms", s.sms)
		return nil
	}
	if s.drawsFragments() {
		return unmeasurable("fragments cannot be kept to one SM; lanes_per_sm is for this number, so the total holds")
	}
	probe := func(blocks, trips int) *kernel.Launch { return fmaProbe(ir.F32, blocks, s.threads, busyChains, trips) }
	tripUS, trips, err := s.lengthen(1, maxTrips, func(trips int) *kernel.Launch { return probe(1, trips) })
	if err != nil {
		return err
	}
	pools, err := lastBelow(1, maxSMs, 1, 1.5*tripUS*float64(trips), func(blocks int) (float64, error) { return s.netUS(probe(blocks, trips)) })
	if err != nil {
		return err
	}
	s.sms = pools * s.base.Limits.SMsPerPool
	s.record("sms", s.sms, "the most blocks that take no longer than one")
	return nil
}

// readClock also brings the device up to speed. A wrong clock does no harm to times, since cycles are worked out from it.
func (s *session) readClock() error {
	probe := func(trips int) *kernel.Launch {
		return fmaProbe(ir.F32, s.sms*busyBlocks, s.threads, busyChains, trips)
	}
	tripUS, _, err := s.lengthen(1, maxTrips, probe)
	var timing Timing
	if err == nil && !s.Simulated {
		const wakingUS = 50_000
		timing, err = s.Time(s.ctx, probe(min(1+int(wakingUS/tripUS), maxTrips)))
	}
	switch {
	case timing.ClockMHz > 0:
		s.clockMHz = timing.ClockMHz
		s.record("clock_mhz", s.clockMHz, "the sensor, under a load of FMAs")
	case s.Info.ClockMHz > 0:
		s.clockMHz = float64(s.Info.ClockMHz)
		s.reported("clock_mhz", s.clockMHz)
	case err == nil:
		return unmeasurable("the driver does not tell it; quantities in cycles are of this clock, so times hold")
	}
	return err
}

func (s *session) measureFP32() error {
	latency, err := s.measurePipe("execution.fp32", ir.F32)
	s.fmaCycles = cmp.Or(latency, s.fmaCycles)
	return err
}

func (s *session) measureFP64() error {
	if !s.Info.Float64 || s.API.Sandboxed {
		return unmeasurable("there is no fp64 through %s on this device", s.API.Name)
	}
	_, err := s.measurePipe("execution.fp64", ir.F64)
	return err
}

func (s *session) measurePipe(key string, t ir.Type) (latency float64, err error) {
	cycles, err := s.tripCycles(func(trips int) *kernel.Launch { return fmaProbe(t, 1, 1, 1, trips) })
	if err != nil {
		return 0, err
	}
	latency = cycles / fmasPerTrip
	s.measured(key+".latency_cycles", latency, "one chain of FMAs")
	cycles, err = s.tripCycles(func(trips int) *kernel.Launch { return fmaProbe(t, s.sms*busyBlocks, s.threads, busyChains, trips) })
	if err == nil {
		s.measured(key+".lanes_per_sm", float64(busyBlocks*s.threads*fmasPerTrip)/cycles, "independent FMAs on every SM")
	}
	return latency, err
}

func (s *session) measureShared() error {
	if s.drawsFragments() {
		return errNoBlocks
	}
	cycles, err := s.tripCycles(func(trips int) *kernel.Launch { return sharedProbe(1, 1, 0, trips) })
	if err != nil {
		return err
	}
	s.sharedCycles = cycles / loadsPerTrip
	s.measured("memory.shared_latency_cycles", s.sharedCycles, "a pointer chase")
	cycles, err = s.tripCycles(func(trips int) *kernel.Launch { return sharedVectorProbe(s.sms*busyBlocks, s.threads, trips) })
	if err == nil {
		s.measured("memory.shared_bytes_per_cycle", float64(busyBlocks*s.threads*loadsPerTrip*vectorBytes)/cycles,
			"vector loads with no bank conflict on every SM")
	}
	return err
}

func (s *session) measureBlockRate() error {
	if s.drawsFragments() {
		return errNoBlocks
	}
	us, _, err := s.lengthen(1024, s.maxBlocks(), func(blocks int) *kernel.Launch { return emptyProbe(blocks, 1) })
	if err == nil {
		s.blocksPerCycle = 1 / (us * s.clockMHz)
		s.measured("launch.blocks_per_cycle", s.blocksPerCycle, "a grid of empty blocks")
	}
	return err
}

// measureTurnover times many waves of blocks that wait on shared memory, and have so much of it that few fit.
// The time is waves × (work + turnover), so two lengths of known work give both unknowns.
func (s *session) measureTurnover() error {
	switch {
	case s.drawsFragments():
		return errNoBlocks
	case s.API.Sandboxed:
		return unmeasurable("WebGPU clears shared memory as each block starts")
	case s.Info.IsCPU || s.base.Limits.SharedInCache:
		return unmeasurable("shared memory does not limit the resident blocks here")
	case s.sharedCycles == 0:
		return unmeasurable("it needs the latency of shared memory")
	}
	const waves = 64
	// Half of the most, since a driver may need some for itself.
	sharedBytes, tripCycles := s.Info.MaxSharedBytes/2&^(vectorBytes-1), s.sharedCycles*loadsPerTrip
	slots := s.sms * max(cmp.Or(s.Info.SM.SharedBytes, s.base.Limits.SharedBytesPerSM)/sharedBytes, 1)
	// Blocks must last long enough for the rate of starting them to be no limit.
	short := 1 + int(2*float64(slots)/s.blocksPerCycle/tripCycles)
	blocks := min(waves*slots, s.maxBlocks())
	shortUS, err := s.netUS(sharedProbe(blocks, 1, sharedBytes, short))
	if err != nil {
		return err
	}
	longUS, err := s.netUS(sharedProbe(blocks, 1, sharedBytes, 2*short))
	if err != nil {
		return err
	}
	if longUS <= shortUS {
		return unmeasurable("the times were too noisy")
	}
	turnover := float64(short) * tripCycles * (shortUS/(longUS-shortUS) - 1)
	s.measured("launch.turnover_cycles", turnover, "waves of short blocks, with their first and last instructions")
	return nil
}
