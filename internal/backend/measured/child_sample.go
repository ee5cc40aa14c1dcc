package measured

import (
	"cmp"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/sampling"
)

func (d *deviceServer) sample(plan samplingPlan) ([]measurement, error) {
	rule, cold := plan.Rule, !plan.WarmCache
	subjects, measurements := make([]sampling.Subject, len(d.staged)), make([]measurement, len(d.staged))
	for i, s := range d.staged {
		burst, err := d.chooseBurst(s, rule.Time)
		if err != nil {
			return nil, err
		}
		measurements[i].Method, measurements[i].Note = burst.describe(d.info.Timer, cold)
		subjects[i] = func() (sampling.Sample, error) {
			took, err := d.timeBurst(s, burst, cold)
			if err != nil {
				return sampling.Sample{}, err
			}
			sample, sensors := sampling.Sample{US: float64(took) / float64(time.Microsecond) / float64(burst.launches)}, d.device.Sensors()
			if clock := sensors.ClockMHz; clock != nil {
				sample.ClockMHz, sample.Throttled = *clock, sampling.Throttled(*clock, float64(d.info.ClockMHz))
			}
			if sensors.TemperatureC != nil {
				measurements[i].TemperatureC = known(*sensors.TemperatureC)
			}
			if cold { // otherwise reading the outputs would change the caches that the next run finds
				err = d.watch(s)
			}
			return sample, err
		}
	}
	for i, series := range rule.Take(subjects...) {
		if series.Err != nil {
			return nil, series.Err
		}
		measurements[i].Series, measurements[i].HasOddRun = series, d.staged[i].odd != nil
		if series.ClockMHz > 0 {
			measurements[i].ClockMHz = known(series.ClockMHz)
		}
	}
	if plan.SkipEnergy {
		return measurements, nil
	}
	windowLimit := min(energyWindowLimit, cmp.Or(rule.Cutoff/8, energyWindowLimit)) // for each of up to four windows
	for i, s := range d.staged {
		if times := measurements[i].Series.US; len(times) > 0 && times[0] > float64(windowLimit.Microseconds()) {
			continue
		}
		var err error
		if measurements[i].EnergyUJ, err = d.energy(s, windowLimit); err != nil {
			return nil, err
		}
	}
	return measurements, nil
}

func (d *deviceServer) time(s *staged, cold bool) (time.Duration, error) {
	if err := d.reset(s, cold); err != nil {
		return 0, err
	}
	return d.run(s)
}

// reset makes the arrays, and the cache if asked, as a timed launch should find them.
func (d *deviceServer) reset(s *staged, cold bool) error {
	if err := s.restore(false); err != nil || !cold {
		return err
	}
	return d.device.FlushCache()
}
