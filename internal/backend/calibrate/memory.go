package calibrate

import (
	"math/bits"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	// A cache has been outgrown when the latency is this many times its own.
	knee = 1.2
	// missFactor is how many times a cache's size a footprint should be to miss it nearly always.
	missFactor = 4
	// ringGranule keeps a ring to whole trips of its probe.
	ringGranule = 8 << 10
	cpuLine     = 64
)

// lastBelow returns the largest n, from first to last, at which a rising function is below a limit.
// It is a multiple of step and, where step is not 1, within about 3%.
func lastBelow(first, last, step int, limit float64, f func(n int) (float64, error)) (int, error) {
	low, high := first, 0
	for high == 0 || high-low > step && (step == 1 || high-low > low/32) {
		n := 2 * low
		if high > 0 {
			n = (low + high) / 2 / step * step
		} else if n > last {
			return 0, unmeasurable("the time does not rise up to %d, and the next step is beyond what is allowed", low)
		}
		value, err := f(n)
		if err != nil {
			return 0, err
		}
		if value < limit {
			low = n
		} else {
			high = n
		}
	}
	return low, nil
}

// chase returns a probe over a footprint, and the trips that take it round once. A warp reads each whole
// line, so that a cache of sectors fills as a cache of lines does. A CPU would take the lanes in turn.
func (s *session) chase(bytes int) (probe func(trips int) *kernel.Launch, lap int) {
	r := newRing(bytes, s.lineBytes())
	threads := min(r.lineWords, s.base.Lanes)
	if s.Info.IsCPU {
		threads = 1
	}
	return func(trips int) *kernel.Launch { return chaseProbe(r, threads, trips) }, intmath.CeilDiv(len(r.next), loadsPerTrip)
}

// loadCycles leaves out the multiply-add that makes each address.
func (s *session) loadCycles(tripUS float64) float64 {
	cycles := tripUS * s.clockMHz / loadsPerTrip
	if s.Info.IsCPU {
		return cycles // which is part of its load
	}
	return max(cycles-s.fmaCycles, cycles/2)
}

// innerLatency leaves out the first lap, since L1 starts each launch empty.
func (s *session) innerLatency(bytes int) (float64, error) {
	probe, lap := s.chase(bytes)
	tripUS, trips, err := s.lengthen(4*lap, maxTrips, probe)
	if err != nil {
		return 0, err
	}
	firstUS, err := s.netUS(probe(lap))
	return s.loadCycles((tripUS*float64(trips) - firstUS) / float64(trips-lap)), err
}

// latency is for the caches that a launch finds as the one before left them.
func (s *session) latency(bytes int) (float64, error) {
	if bytes > s.ringBytes() {
		return 0, unmeasurable("it needs a footprint of %d MiB, and %d MiB is the most allowed", bytes>>20, s.ringBytes()>>20)
	}
	probe, lap := s.chase(bytes / ringGranule * ringGranule)
	tripUS, _, err := s.lengthen(lap, maxTrips, probe)
	return s.loadCycles(tripUS), err
}

// ringBytes is the largest footprint that a probe can go round.
func (s *session) ringBytes() int { return min(s.maxBytes, maxTrips*loadsPerTrip*s.lineBytes()) }

func (s *session) lineBytes() int {
	if s.Info.IsCPU {
		return cpuLine
	}
	return s.base.Memory.LineBytes
}

func (s *session) measureL1() error {
	const smallest, largest = 2 << 10, 4 << 20
	latency, err := s.innerLatency(smallest)
	if err != nil {
		return err
	}
	s.measured("memory.l1_latency_cycles", latency, "a pointer chase")
	bytes, err := lastBelow(smallest, min(largest, s.maxBytes), 1<<10, knee*latency, s.innerLatency)
	if err != nil {
		return err
	}
	s.l1Bytes = bytes
	s.record("memory.l1_bytes", bytes, "where a pointer chase slows")
	return nil
}

// measureCache finds the level beyond one of innerBytes.
func (s *session) measureCache(level string, innerBytes int) (bytes int, err error) {
	first := intmath.RoundUp(missFactor*innerBytes, ringGranule)
	latency, err := s.latency(first)
	if err != nil {
		return 0, err
	}
	s.measured("memory."+level+"_latency_cycles", latency, "a pointer chase")
	if bytes, err = lastBelow(first, s.ringBytes(), ringGranule, knee*latency, s.latency); err != nil {
		return 0, err
	}
	s.cacheBytes = max(s.cacheBytes, bytes)
	s.record("memory."+level+"_bytes", bytes, "where a pointer chase slows")
	return bytes, nil
}

func (s *session) measureL2() error {
	if !s.API.ReportsL2 || s.Info.L2Bytes == 0 {
		bytes, err := s.measureCache("l2", s.l1Bytes)
		if err == nil {
			s.l2Bytes = bytes
		}
		return err
	}
	s.l2Bytes = int(s.Info.L2Bytes)
	s.reported("memory.l2_bytes", s.l2Bytes)
	// A large L2 has a near and a far half, and a profile holds the mean of their latencies.
	near, err := s.latency(max(s.l2Bytes/4, 2*s.l1Bytes))
	if err != nil {
		return err
	}
	far, err := s.latency(s.l2Bytes / 4 * 3)
	if err == nil {
		s.measured("memory.l2_latency_cycles", (near+far)/2, "the mean of pointer chases over a quarter and three quarters of L2")
	}
	return err
}

func (s *session) measureL3() error {
	_, err := s.measureCache("l3", s.l2Bytes)
	return err
}

// dramBytes is a footprint that no cache holds: so many times the largest, if that is allowed.
func (s *session) dramBytes(times, maxBytes int) (int, error) {
	const minBytes = 16 << 20 // in case there is a cache that was not found
	if needed := max(2*s.cacheBytes, minBytes); maxBytes < needed {
		return 0, unmeasurable("it takes %d MiB to get past the caches, and %d MiB is the most allowed", needed>>20, maxBytes>>20)
	}
	return min(max(times*max(s.cacheBytes, s.l2Bytes, s.base.Memory.L3Bytes), minBytes), maxBytes), nil
}

func (s *session) measureDRAMLatency() error {
	bytes, err := s.dramBytes(missFactor, s.ringBytes())
	if err != nil {
		return err
	}
	latency, err := s.latency(bytes)
	if err == nil {
		s.measured("memory.dram_latency_cycles", latency, "a pointer chase")
	}
	return err
}

// bestGBs tries a few numbers of vectors in flight, and cuts a stream short to what one grid can move.
func (s *session) bestGBs(shape stream) (best float64, err error) {
	shape.threads = s.threads
	for _, shape.vectors = range []int{1, 4, 8} {
		run, blockBytes := shape, shape.threads*shape.vectors*vectorBytes
		if run.blocks() > s.maxBlocks() && shape.vectors < 8 {
			continue
		}
		run.bytes = min(run.blocks(), s.maxBlocks()) * blockBytes
		us, err := s.netUS(run.probe())
		if failure := fail.As(err); failure != nil && failure.Status == sweep.StatusUnsupported && best > 0 {
			break // a fragment has room for only so many stores
		}
		if err != nil {
			return 0, err
		}
		if us > s.launchUS {
			best = max(best, float64(run.bytes)/us/1e3)
		}
	}
	if best == 0 {
		return 0, unmeasurable("the probe ends too soon to be timed")
	}
	return best, nil
}

func (s *session) measureL2Bandwidth() error {
	footprint := 1 << (bits.Len(uint(min(s.l2Bytes/2, s.maxBytes))) - 1)
	if footprint < max(missFactor*s.l1Bytes, 32<<10) {
		return unmeasurable("L1 would hold much of what fits in L2")
	}
	// An SM should seldom meet the same part twice while its L1 still has it.
	gbs, err := s.bestGBs(stream{bytes: min(max(64*footprint, 64<<20), 1<<30), footprint: footprint})
	if err == nil {
		s.measured("memory.l2_gbs", gbs, "repeated reads of under half of L2")
	}
	return err
}

func (s *session) measureDRAMBandwidth() error {
	bytes, err := s.dramBytes(64, s.maxBytes)
	if err != nil {
		return err
	}
	bytes &^= 2*vectorBytes - 1
	gbs, err := s.bestGBs(stream{bytes: bytes, footprint: bytes})
	if err != nil {
		return err
	}
	s.measured("memory.read_gbs", gbs, "the best of a few streaming reads")
	gbs, err = s.bestGBs(stream{bytes: bytes / 2, footprint: bytes / 2, copies: true})
	if err == nil {
		s.measured("memory.copy_gbs", 2*gbs, "the best of a few streaming copies")
	}
	return err
}
