package measured

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/sweep"
)

// A point is a job, with what is needed to make its row.
type point struct {
	*job
	instance  *workload.Instance
	reference *workload.Reference[*outputs]
}

// prepare runs all that must precede a configuration's own run. It returns a *fail.Error for one that cannot run.
func (b *Backend) prepare(ctx context.Context, config sweep.Config) (*point, error) {
	if b.pool == nil {
		return nil, errors.New("this back end is a preview, and has no device")
	}
	if b.workload.Language() == nil {
		var err error
		if config, err = b.completeBuiltin(config); err != nil {
			return nil, err
		}
	}
	p, err := b.newPoint(ctx, config, false)
	if err != nil {
		return nil, err
	}
	switch {
	case p.reference.Failure != nil:
		// The point's own failure says more, if it has one.
		p.untimed = true
		return nil, cmp.Or(b.pool.runWithRetry(ctx, p.job, b.measure), p.reference.Failure)
	case p.instance.WritesNothing:
		writing, err := b.newPoint(ctx, config, true)
		if err != nil {
			return nil, err
		}
		writing.untimed = true
		return p, b.pool.runWithRetry(ctx, writing.job, b.measure)
	}
	return p, nil
}

// completeBuiltin also rejects what only the simulator can run.
func (b *Backend) completeBuiltin(config sweep.Config) (sweep.Config, error) {
	config, err := b.imposed.Complete(b.workload, config)
	if err != nil {
		return nil, err
	}
	if scheme, _ := config.Lookup("quant"); scheme == "fp64" && !b.pool.info.Float64 {
		return nil, fail.Invalidf("%s has no fp64 under %s", b.pool.info.Name, b.pool.api.Name)
	}
	if builtin.Params(config).Int("blocks_per_sm") > 0 {
		return nil, fail.Invalidf("a real device has no cap on resident blocks, so blocks_per_sm can only be none")
	}
	return config, nil
}

func (b *Backend) newPoint(ctx context.Context, config sweep.Config, checked bool) (*point, error) {
	in, err := b.instance(config, checked)
	if err != nil {
		return nil, err
	}
	p := &point{instance: in}
	if p.job, err = b.pool.newJob(in); err != nil {
		return nil, err
	}
	p.title = b.title(config)
	if err := b.pool.checkFits(&p.task); err != nil { // before a reference as large is made
		return nil, err
	}
	if p.reference, err = b.references.Of(ctx, in, "", referenceRunner{b}); err != nil {
		return nil, err
	}
	p.want, err = b.expectations.Get(ctx, in.OutputKey(), func() (*expectation, error) { return b.expectationOf(ctx, in, p.reference.Output) })
	p.mismatch = func(difference string, byReference bool) error {
		if byReference {
			return p.reference.Mismatch(in, difference)
		}
		return in.Mismatch(difference)
	}
	return p, err
}

// outcome does what is left once the device is free again, given how the point's run ended.
func (b *Backend) outcome(ctx context.Context, p *point, runErr error) (sweep.Outcome, error) {
	o, err := p.outcome(runErr)
	if err != nil || o.Status != sweep.StatusOK {
		return o, err
	}
	backend.AddNote(&o, p.instance.Note)
	var whyUnchecked string
	o.Checked, whyUnchecked = p.reference.Extent(p.instance, p.want.coverage, func(position int) bool { return slices.Contains(p.written, position) })
	if whyUnchecked != "" {
		backend.SetUnchecked(&o, whyUnchecked)
	}
	o.WeightError, o.QuantError = p.instance.QuantErrors()
	o.QuantError = cmp.Or(o.QuantError, p.reference.QuantError)
	if err := b.estimator.fill(ctx, p, b.pool.info, &o); err != nil {
		return sweep.Outcome{}, err
	}
	return o, nil
}
