package conformance

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

//go:embed kernels
var kernels embed.FS

// Device returns the checks of a target such as "opencl": the general ones, then every
// built-in kernel, then kernels that misbehave.
func Device(set *registry.Set, target string) ([]Check, error) {
	spec, err := Hazards(target)
	if err != nil {
		return nil, err
	}
	api, _, _ := measured.Lookup(target)
	d := device{api, spec, func(spec sweep.Spec) Opener {
		return func() (backend.Backend, error) { return set.Open(target, spec) }
	}}
	general := General(Subject{
		Open: d.opener(spec),
		Good: []sweep.Config{healthy, healthy.With("block_x", int64(30))},
		Bad:  map[sweep.Status]sweep.Config{sweep.StatusInvalid: healthy.With("block_x", int64(65536))},
	})
	return slices.Concat(general, d.builtinChecks(), d.hazardChecks()), nil
}

// A device is a target under test.
type device struct {
	api     gpu.API
	hazards sweep.Spec
	opener  func(sweep.Spec) Opener
}

// Hazards returns a kernel in a target's language that misbehaves as its axis fault says.
func Hazards(target string) (sweep.Spec, error) {
	api, _, known := measured.Lookup(target)
	if !known {
		return sweep.Spec{}, fmt.Errorf("%s is no real device", target)
	}
	file := "hazards" + api.Language.Extensions[0]
	text, err := kernels.ReadFile("kernels/" + file)
	if err != nil {
		return sweep.Spec{}, err
	}
	count, grid := 1000, `["ceil_div(1001, block_x)"]`
	if api.Language.Fragments { // block_x is then the width, which must divide the count
		count, grid = 960, `[block_x, "ceil_div(960, block_x)"]`
	}
	spec, err := sweepfile.LoadFiles("sweep.yaml", map[string][]byte{file: text, "sweep.yaml": fmt.Appendf(nil, `
kernel:
  source: %s
  grid: %s
  args:
    - {name: y, type: f32, count: %[3]d, fill: zero, output: true}
    - {name: x, type: f32, count: %[3]d, fill: index}
    - {name: n, type: i32, value: %[3]d}
  reference: {}
targets: [%[4]q]
space: {block_x: [64, 30, 65536], fault: "range(10)"}
measure: {samples: 6, sampling_time: 20ms, control: none}
`, file, grid, count, target)}, registry.Catalog())
	if err != nil {
		return sweep.Spec{}, err
	}
	return *spec, nil
}

func withFault(fault int64) sweep.Config {
	return sweep.Config{{Name: "block_x", Value: int64(64)}, {Name: "fault", Value: fault}}
}

var healthy = withFault(0)

// Endless is the point of [Hazards] that never ends.
var Endless = withFault(3)

// A hazard is a fault of the kernel, and the row that it must give.
type hazard struct {
	fault  int64
	name   string
	status sweep.Status
	says   string
	// disruptive is as in [Check]. A sandbox may stop such harm, and leave only a wrong output.
	disruptive bool
}

var hazards = []hazard{
	{2, "a small overrun", sweep.StatusRuntimeError, "past the end of y", false},
	{4, "a NaN", sweep.StatusWrongResult, "y[500] is NaN", false},
	{5, "an unwritten element that should be zero", sweep.StatusWrongResult, "y[0] is never written", false},
	{6, "a mismatch", sweep.StatusWrongResult, "y[500] is 1001 and should be 1000", false},
	{7, "an input overwritten", sweep.StatusOK, "writes to x", false},
	{8, "an output added to", sweep.StatusOK, "", false},
	{9, "a compile error", sweep.StatusCompileError, "hazards.", false},
	{1, "a wild write", sweep.StatusRuntimeError, "", true},
	{3, "an endless loop", sweep.StatusTimeout, "", true},
}

// beyondFragments are the faults that take a store to an address, or a load of the output.
var beyondFragments = []int64{1, 2, 7, 8}

func (d device) hazardChecks() []Check {
	checks := []Check{{Name: "a leader that fails leaves the others measured", Run: on(d.opener(d.hazards), checkFailedLeader)}}
	for _, h := range hazards {
		run := func(ctx context.Context, b backend.Backend) error { return d.checkHazard(ctx, b, h) }
		checks = append(checks, Check{Name: h.name, Disruptive: h.disruptive, Run: on(d.opener(d.hazards), run)})
	}
	return checks
}

func (d device) checkHazard(ctx context.Context, usual backend.Backend, h hazard) (err error) {
	if d.api.Language.Fragments && slices.Contains(beyondFragments, h.fault) {
		return fmt.Errorf("%w: a fragment can only write its own pixel", ErrSkipped)
	}
	config, b := withFault(h.fault), usual
	if h.status == sweep.StatusTimeout {
		short := d.hazards
		short.Measure.Timeout = time.Second
		if b, err = d.opener(short)(); err != nil {
			return err
		}
	}
	o, err := evaluate(ctx, b, config)
	switch {
	case err != nil:
		return err
	case h.status == sweep.StatusTimeout && strings.HasPrefix(o.Reason, "not timed"):
		return fmt.Errorf("%w: the device ends the loop itself, and the reference missed the short timeout", ErrSkipped)
	case h.status == sweep.StatusOK:
		err = wantOK(config, o)
	case h.disruptive && d.api.Sandboxed:
		err = wantFailure(config, o, h.status, sweep.StatusWrongResult)
	default:
		err = wantFailure(config, o, h.status)
	}
	if !strings.Contains(o.Reason+o.Note, h.says) {
		err = errors.Join(err, fmt.Errorf("the row says %q, and not %q", o.Reason+o.Note, h.says))
	}
	return errors.Join(err, checkNextPoint(ctx, usual))
}

func checkNextPoint(ctx context.Context, b backend.Backend) error {
	o, err := evaluate(ctx, b, healthy)
	if err != nil {
		return err
	}
	if o.Note != "" && !strings.Contains(o.Note, "estimated") {
		err = fmt.Errorf("the next point has the note %q", o.Note)
	}
	return errors.Join(wantOK(healthy, o), err)
}

func checkFailedLeader(ctx context.Context, b backend.Backend) error {
	configs := []sweep.Config{withFault(7), withFault(6), healthy}
	outcomes, err := remeasure(ctx, b, configs)
	if err != nil {
		return err
	}
	return errors.Join(wantOK(configs[0], outcomes[0]), wantFailure(configs[1], outcomes[1], sweep.StatusWrongResult), wantOK(configs[2], outcomes[2]))
}
