package workload

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/kernel/check"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Runner runs points on one target for their outputs, of type T, and does not time them.
type Runner[T any] interface {
	// Run returns a [*fail.Error] for a point that cannot run or that differs from
	// its Expected outputs, and an [*Uncheckable] for one that is too much for the target.
	Run(ctx context.Context, config sweep.Config) (T, error)
	// Difference is empty if got is right by want.
	Difference(ctx context.Context, got, want T) (string, error)
	// RelativeError is the relative RMS error of got, or nil if that has no meaning.
	RelativeError(ctx context.Context, got, exact T) (*float64, error)
}

// Uncheckable says that a point may be right, but that the target cannot compute its output.
type Uncheckable struct{ Reason string }

func (u *Uncheckable) Error() string { return u.Reason }

// A Reference is the point that the others of its problem are compared with.
type Reference[T memo.Sizer] struct {
	// Output is valid if it Ran.
	Output T
	Ran    bool
	// Failure is the row of every point whose named reference fails. Unchecked, a wrong one could win.
	Failure error
	// QuantError is the output's relative error against fp32, if the kernel's weights are quantised.
	QuantError *float64

	config sweep.Config
	// alone says that the sweep did not name it, and that no other point ran to agree with it.
	alone bool
	// missing says why none ran.
	missing string
}

// Bytes implements memo.Sizer.
func (r *Reference[T]) Bytes() int {
	if !r.Ran {
		return 0
	}
	return r.Output.Bytes()
}

// References runs each reference of one workload once. The zero value is ready, and it is safe for concurrent use.
type References[T memo.Sizer] struct {
	cache memo.Cache[[2]string, *Reference[T]]
}

// Of returns an instance's reference on a target, which the key tells from others. That is the point that the sweep
// names, or else the one that a sample of points agrees with. If they disagree, the error is a [*check.Disagreement].
func (r *References[T]) Of(ctx context.Context, in *Instance, targetKey string, runner Runner[T]) (*Reference[T], error) {
	if in.source == nil {
		return &Reference[T]{}, nil
	}
	if !in.source.NeedsReference() {
		none := &Reference[T]{missing: uncheckedByRequest}
		if in.kernel.Packs() && !in.kernel.ComparesNothing() {
			earlier, _ := in.source.EarlierLoss()
			none.QuantError = &earlier // the expected files are of the weights as they were read, as this point's are
		}
		return none, nil
	}
	return r.cache.Get(ctx, [2]string{targetKey, in.kernel.Digest(in.source.Reference())}, func() (*Reference[T], error) {
		ref := &Reference[T]{missing: uncheckedAlone}
		choose := ref.chooseByAgreement
		if in.kernel.NamesReference() {
			choose = ref.runNamed
		}
		if err := choose(ctx, in, runner); err != nil || !ref.Ran || !in.kernel.Packs() {
			return ref, err
		}
		return ref, ref.measureQuantError(ctx, in, runner)
	})
}

func (r *Reference[T]) runNamed(ctx context.Context, in *Instance, runner Runner[T]) (err error) {
	r.config = in.source.Reference()
	r.Output, err = runner.Run(ctx, r.config)
	r.Ran = err == nil
	if failure := fail.As(err); failure != nil {
		r.Failure = r.Failed(in, failure)
	}
	return r.unlessOwn(err)
}

func (r *Reference[T]) chooseByAgreement(ctx context.Context, in *Instance, runner Runner[T]) error {
	run := func(config sweep.Config) (T, bool, error) {
		output, err := runner.Run(ctx, config)
		return output, err == nil, r.unlessOwn(err)
	}
	agreed, err := check.Agree(in.source.Candidates(), run, func(got, want T) (string, error) { return runner.Difference(ctx, got, want) })
	if d, ok := errors.AsType[*check.Disagreement](err); ok {
		d.A, d.B = in.kernel.SweptAxes(d.A), in.kernel.SweptAxes(d.B)
	}
	r.config, r.Output, r.Ran, r.alone = agreed.Config, agreed.Output, agreed.Votes > 0, agreed.Votes == 1
	return err
}

// unlessOwn drops an error of [Runner.Run] that is the point's own, and passes on the machine's.
func (r *Reference[T]) unlessOwn(err error) error {
	if limit, ok := errors.AsType[*Uncheckable](err); ok {
		r.missing = limit.Reason
		return nil
	}
	if fail.As(err) != nil {
		return nil
	}
	return err
}

func (r *Reference[T]) measureQuantError(ctx context.Context, in *Instance, runner Runner[T]) error {
	if !in.kernel.SeesScheme() && in.source.Scheme != quant.FP32 {
		return nil // it would misread fp32 weights
	}
	exact, err := runner.Run(ctx, r.config.With("quant", string(quant.FP32)))
	if err != nil {
		return r.unlessOwn(err)
	}
	measured, err := runner.RelativeError(ctx, r.Output, exact)
	earlier, _ := in.source.EarlierLoss()
	r.QuantError = quant.WithEarlier(measured, earlier)
	return err
}

// Failed returns the failure of an instance, given that of its reference.
func (r *Reference[T]) Failed(in *Instance, cause *fail.Error) error {
	return fail.Errorf(sweep.StatusRuntimeError,
		"not timed, since its output cannot be checked: name a `reference` that works, in place of %v (%s: %s)",
		in.kernel.SweptAxes(r.config), cause.Status, cause.Reason)
}

// Mismatch returns the failure of an instance whose output differs from the reference's.
// If nothing says which of the two is right, it is a [*check.Disagreement], which stops the sweep.
func (r *Reference[T]) Mismatch(in *Instance, difference string) error {
	config := in.kernel.SweptAxes(r.config)
	switch {
	case r.alone:
		return &check.Disagreement{A: config, B: in.kernel.SweptAxes(in.source.Config), Difference: difference}
	case in.kernel.NamesReference():
		difference += ", by the reference"
	default:
		difference += fmt.Sprintf(", by %v and the points that agree with it", config)
	}
	if axes := in.source.DifferingArguments(r.config); len(axes) > 0 {
		difference += fmt.Sprintf("; if %s is meant to change the output, list it under `workload`", strings.Join(axes, " or "))
	}
	return &fail.Error{Status: sweep.StatusWrongResult, Reason: difference}
}
