package measured

import (
	"math"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// checkEnds spares a device that nothing can stop from a kernel that never ends. It tries a copy whose
// loops give up, with more trips each time, until they end by themselves or the kernel is sure to time out.
func (d *deviceServer) checkEnds(s *staged, timeout time.Duration) error {
	const firstTrips, maxGrowth = 256, 16
	boundable, canBound := s.kernel.(gpu.Boundable)
	if !canBound || !s.MayHang {
		return nil
	}
	bounded, err := boundable.Bounded()
	if bounded == nil {
		return err
	}
	defer bounded.Release()
	// A check takes two runs, and this is a third.
	limit := timeout / 4
	for trips := float64(firstTrips); ; {
		if err := s.restore(true); err != nil {
			return err
		}
		for i, a := range s.arrays {
			if a != nil && !s.isReadOnly(i) {
				a.stale = true
			}
		}
		ended, took, err := bounded.Try(s.launch, uint32(trips))
		if err != nil || ended {
			return err
		}
		if limit > 0 && took >= limit || trips >= math.MaxInt32 {
			return fail.Errorf(sweep.StatusTimeout, "a loop had not ended after %.0f trips and %v; if it does end, raise measure.timeout or --timeout",
				trips, took.Round(time.Millisecond))
		}
		growth := 1.25 * float64(limit) / float64(took)
		trips = min(trips*min(max(growth, 1.25), maxGrowth), math.MaxInt32)
	}
}
