package simulated

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/sim/interp"
	"github.com/warpsweep/warpsweep/internal/sim/output"
	"github.com/warpsweep/warpsweep/sweep"
)

// A grid of up to so many warp instructions is compared whole. The interpreter does a few million a second.
const (
	// eagerWork is small beside a compile, so such a point is checked as it is timed.
	eagerWork    = 1 << 15
	builtinWork  = 1 << 15
	ordinaryWork = 1 << 18
	thoroughWork = 1 << 22
)

// Check implements backend.Checker.
func (b *Backend) Check(ctx context.Context, config sweep.Config, outcome sweep.Outcome, thorough bool) (sweep.Outcome, error) {
	point, err := b.guarded(ctx, config, func(config sweep.Config) (Point, error) {
		p, err := b.build(ctx, config, true)
		if err != nil {
			return Point{}, err
		}
		wholeWork := int64(ordinaryWork)
		switch {
		case p.Launch != nil:
			wholeWork = builtinWork
		case thorough:
			wholeWork = thoroughWork
		}
		// A cap on registers seldom changes the PTX, and a device of the same architecture never does.
		key := fmt.Sprint(sha256.Sum256([]byte(p.code)), b.workload.Digest(config.With("reg_cap", nil)), b.device(true).Env, wholeWork)
		result, err := b.target.Cache.checks.Get(ctx, key, func() (checkResult, error) { return b.check(ctx, p, wholeWork) })
		return Point{Outcome: result.amend(outcome)}, err
	})
	return point.Outcome, err
}

// A checkResult has just one of its fields set.
type checkResult struct {
	extent string // sweep.CheckedFull or sweep.CheckedSampled
	// unchecked says why nothing was compared.
	unchecked string
	failure   *fail.Error
}

// Bytes implements memo.Sizer. It overstates, so that a long sweep keeps only its last few thousand checks.
func (checkResult) Bytes() int { return 256 << 10 }

func (c checkResult) amend(o sweep.Outcome) sweep.Outcome {
	switch {
	case c.failure != nil:
		// The time of a kernel that is wrong must not be mistaken for a result.
		return sweep.Outcome{
			Status: c.failure.Status, Reason: c.failure.Reason, WeightError: o.WeightError,
			Registers: o.Registers, RegistersSource: o.RegistersSource, SpillBytes: o.SpillBytes, SharedBytes: o.SharedBytes,
			Occupancy: o.Occupancy, OccupancyLimiter: o.OccupancyLimiter,
			LaunchedBlockX: o.LaunchedBlockX, LaunchedBlockY: o.LaunchedBlockY, LaunchedBlockZ: o.LaunchedBlockZ,
		}
	case c.unchecked != "":
		backend.SetUnchecked(&o, c.unchecked)
	default:
		backend.SetChecked(&o, c.extent)
	}
	return o
}

// check returns only an error that is not the point's own.
func (b *Backend) check(ctx context.Context, p *build, wholeWork int64) (checkResult, error) {
	extent, err := b.compareOutputs(ctx, p, wholeWork)
	// Some kernels count on a copy being slower than a load, and a sweep that compares nothing may too.
	if race, ok := errors.AsType[*interp.Race](err); ok && race.LoadAndCopy && p.ComparesNothing() {
		return checkResult{unchecked: "it has a " + race.Error()}, nil
	}
	err = checkError(err)
	if limit, ok := errors.AsType[*workload.Uncheckable](err); ok {
		return checkResult{unchecked: limit.Reason}, nil
	}
	if failure := fail.As(err); failure != nil {
		return checkResult{failure: failure}, nil
	}
	return checkResult{extent: extent}, err
}

// compareOutputs runs a point against its expected outputs and its reference, and says how much of it is right.
func (b *Backend) compareOutputs(ctx context.Context, p *build, wholeWork int64) (extent string, err error) {
	got, err := b.start(ctx, p, wholeWork) // the point's own failure says more than its reference's
	if err != nil {
		return "", err
	}
	ref, err := b.referenceOf(ctx, p.Instance)
	if err != nil {
		return "", err
	}
	if ref.Failure != nil {
		return "", ref.Failure
	}
	result, err := got.compare(ctx, ref.Output.Run)
	if cause, ok := errors.AsType[*output.ReferenceError](err); ok {
		return "", ref.Failed(p.Instance, cmp.Or(failureOf(cause.Err), &fail.Error{Status: sweep.StatusRuntimeError, Reason: cause.Error()}))
	}
	switch {
	case err != nil:
		b.addSourceLines(ctx, p, err)
		return "", err
	case result.ByReference:
		return "", ref.Mismatch(p.Instance, result.Difference)
	case result.Difference != "":
		return "", p.Mismatch(result.Difference)
	}
	var coverage workload.Coverage
	for _, pair := range result.Pairs {
		coverage.Add(p.Instance, pair.Array, pair.Before, pair.ByReference)
	}
	extent, whyUnchecked := ref.Extent(p.Instance, coverage, func(position int) bool { return got.Wrote(p.firstWords[position]) })
	switch {
	case whyUnchecked != "":
		return "", &workload.Uncheckable{Reason: whyUnchecked}
	case !result.Full:
		return sweep.CheckedSampled, nil
	}
	return extent, nil
}

// start runs a sample of the point's blocks, or all.
func (b *Backend) start(ctx context.Context, p *build, wholeWork int64) (outputs, error) {
	var arrays []output.Array
	for i, a := range p.Args {
		if a.Output || a.IfWritten {
			arrays = append(arrays, output.Array{Name: a.Name, Type: a.Type, Arg: p.firstWords[i], IfWritten: a.IfWritten, Partial: a.Partial || a.IfWritten})
		}
	}
	start := output.Start
	if p.Launch != nil {
		start = output.StartBuiltin
	}
	run, err := start(ctx, b.target.Cache.withSharedInputs(p), b.target.Profile, arrays, wholeWork)
	b.addSourceLines(ctx, p, err)
	return outputs{run, p}, err
}

// compare takes a nil reference to compare only the expected outputs.
func (o outputs) compare(ctx context.Context, reference *output.Run) (output.Result, error) {
	p := o.build
	want := output.Standard{Known: map[int]output.Values{}, Thresholds: map[int]*check.Threshold{}, Reference: reference, Tolerance: p.Tolerance}
	for i, values := range p.Expected {
		want.Known[p.firstWords[i]], want.Thresholds[p.firstWords[i]] = values, p.Thresholds[i]
	}
	return output.Compare(ctx, o.Run, want)
}

// checkError turns the simulator's errors into those of [workload.Runner].
func checkError(err error) error {
	if isBeyondLimits(err) {
		return &workload.Uncheckable{Reason: err.Error()}
	}
	if failure := failureOf(err); failure != nil {
		return failure
	}
	return err
}

// isBeyondLimits is for a launch that was timed, and is too much only with all of its values.
func isBeyondLimits(err error) bool {
	return errors.Is(err, output.ErrTooLong) || errors.Is(err, interp.ErrTooLarge) || errors.Is(err, interp.ErrTimeout)
}
