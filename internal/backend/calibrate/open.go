package calibrate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// A chase through DRAM takes about a second, and so gets only the least number of samples.
var sampling = sweep.Measure{Timeout: 5 * time.Minute, WarmCache: true, MinSamples: 3, MaxSamples: 15, SamplingTime: 20 * time.Millisecond}

// Open returns the device that a target names. Its error gives the remedy.
func Open(ctx context.Context, target string) (Device, error) {
	if targetinfo.ParseTyped(target).Kind.Simulated {
		profile, _, err := device.Find(target)
		if err != nil {
			return Device{}, err
		}
		return simulatedDevice(profile), nil
	}
	api, name, known := measured.Lookup(target)
	if !known {
		return Device{}, fmt.Errorf("cannot calibrate %q; a target here is cuda, opencl, webgpu, browser:webgpu or browser:webgl, or one of their devices, "+
			"which `warpsweep devices` lists", target)
	}
	pool, err := measured.OpenDevices(ctx, api, name)
	if err != nil {
		return Device{}, err
	}
	timeLaunch := func(ctx context.Context, launch *kernel.Launch) (Timing, error) {
		outcome, err := pool.Time(ctx, launch, 0, sampling)
		if err != nil {
			return Timing{}, err
		}
		if outcome.Status != sweep.StatusOK {
			return Timing{}, fail.Errorf(outcome.Status, "%s: %s", outcome.Status, outcome.Reason)
		}
		timing := Timing{US: *outcome.TimeUS}
		if pool.Info().IsCPU {
			timing.US = slices.Min(outcome.SamplesUS) // other programs only ever add to it
		}
		if outcome.ClockMHz != nil {
			timing.ClockMHz = *outcome.ClockMHz
		}
		return timing, nil
	}
	return Device{API: api, Info: pool.Info(), Time: timeLaunch, Close: pool.Close}, nil
}
