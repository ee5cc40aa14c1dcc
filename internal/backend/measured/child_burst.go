package measured

import (
	"fmt"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/gpu"
)

const (
	// A sample lasts this many times the timer's error.
	sampleErrors = 50
	// maxBurstTime is well within what a system allows a GPU.
	maxBurstTime = 250 * time.Millisecond
	// samplingShares is how many samples should fill the sampling time. More and shorter ones would spend it on calls to the device.
	samplingShares   = 20
	maxBurstLaunches = 4096
	// maxSingleLaunches is low, since each is a call of its own.
	maxSingleLaunches = 32
)

// A burst is the launches of one sample, which are several if the timer is coarse.
type burst struct {
	launches int
	// backToBack launches are timed together. Otherwise each is timed alone, on arrays that were restored.
	backToBack bool
	// tooShort says that it is no match for the timer even so.
	tooShort bool
}

func (d *deviceServer) chooseBurst(s *staged, samplingTime time.Duration) (burst, error) {
	b := burst{launches: 1}
	if d.info.TimerError == 0 {
		return b, nil
	}
	needed := min(sampleErrors*d.info.TimerError, maxBurstTime)
	wanted := max(needed, min(samplingTime/samplingShares, maxBurstTime))
	took, err := d.tryBurst(s, b, wanted)
	if err != nil || took >= wanted {
		return b, err
	}
	if _, repeats := s.kernel.(gpu.Repeater); repeats {
		if b.backToBack, err = d.isIdempotent(s); err != nil {
			return b, err
		}
	}
	limit := maxBurstLaunches
	if !b.backToBack {
		wanted, limit = needed, maxSingleLaunches
	}
	for err == nil && took < wanted && b.launches < limit {
		// A reading near 0 says little, so it grows in steps. The margin makes one more round unlikely.
		const maxGrowth, margin = 16, 1.25
		growth := min(margin*float64(wanted)/float64(max(took, 1)), maxGrowth)
		b.launches = min(int(growth*float64(b.launches))+1, limit)
		took, err = d.tryBurst(s, b, wanted)
	}
	perReading := took
	if !b.backToBack && d.info.TimerIsBiased {
		perReading /= time.Duration(b.launches)
	}
	b.tooShort = perReading < sampleErrors/5*d.info.TimerError
	return b, err
}

// tryBurst takes a second reading if the first is long enough, since a run that was interrupted would leave the burst too short.
func (d *deviceServer) tryBurst(s *staged, b burst, wanted time.Duration) (time.Duration, error) {
	first, err := d.timeBurst(s, b, false)
	if err != nil || first < wanted || first > maxBurstTime {
		return first, err
	}
	second, err := d.timeBurst(s, b, false)
	return min(first, second), err
}

// timeBurst returns the time of all the launches.
func (d *deviceServer) timeBurst(s *staged, b burst, cold bool) (total time.Duration, err error) {
	if b.backToBack {
		if err := d.reset(s, cold); err != nil {
			return 0, err
		}
		d.markRun(s)
		return s.kernel.(gpu.Repeater).Repeat(s.launch, b.launches)
	}
	for i := range b.launches {
		took, err := d.time(s, cold && i == 0)
		if err != nil {
			return 0, err
		}
		total += took
	}
	return total, nil
}

func (b burst) describe(timer string, cold bool) (method, note string) {
	switch {
	case timer == "":
	case b.launches == 1:
		method = timer + ", 1 launch a sample"
	case b.backToBack:
		method = fmt.Sprintf("%s, %d launches a sample, back to back", timer, b.launches)
	default:
		method = fmt.Sprintf("%s, %d launches a sample, each timed alone", timer, b.launches)
	}
	if b.launches > 1 && cold {
		method += ", with no flush between them"
	}
	if b.tooShort {
		note = "the timer may be off by over a tenth of this time, since the kernel could not be repeated enough"
	}
	return method, note
}
