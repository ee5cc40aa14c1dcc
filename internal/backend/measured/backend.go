// Package measured is the back end of the cuda, opencl and webgpu targets. The
// drivers only bind an API; all that makes a time trustworthy is here.
//
// A kernel may crash, hang, write where it should not, or be fast and wrong.
// So it runs in a child that can be replaced, on arrays between guard bands, and
// its outputs are checked before it is timed and again afterwards.
package measured

import (
	"context"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/sim"
	"github.com/warpsweep/warpsweep/sweep"
)

// version must change whenever a change here changes results, so that stored rows are not reused.
const version = "2"

// A Backend measures one workload on one pool of devices.
type Backend struct {
	title       func(sweep.Config) string
	workload    workload.Workload
	pool        *DevicePool // nil in a preview
	measure     sweep.Measure
	estimator   estimator
	description targetinfo.Description
	runtime     *device.Runtime // nil for most APIs
	imposed     workload.Imposed

	references    workload.References[*outputs]
	referenceRuns memo.Cache[string, *outputs]     // by digest
	expectations  memo.Cache[string, *expectation] // by OutputKey
}

// Open returns a back end. The devices' children compile for themselves, so it
// opens a compiler only to read the machine code and to identify the headers.
func Open(pool *DevicePool, w workload.Workload, spec sweep.Spec, compilers *compiler.Set) (*Backend, error) {
	b := Preview(pool.api, &pool.info, w, spec)
	b.pool, b.estimator = pool, newEstimator(pool, w, compilers)
	b.description.Fingerprint, b.description.Slots = fingerprintOf(pool.api, pool.info), pool.slots
	b.description.Caveats = slices.Concat(pool.info.Caveats, b.description.Caveats, b.estimator.caveats(pool.info, w))
	if lang := w.Language(); lang != nil && lang.IsCompiled() {
		opened, err := compilers.Open(lang.CompilerFor(pool.info.Chip()))
		if err != nil {
			return nil, err
		}
		if opened.String() != pool.info.Compiler { // which the fingerprint has already
			b.description.Fingerprint = backend.Digest(b.description.Fingerprint, opened.String())
		}
		if headers := opened.HeadersDigest(w.ToolkitHeaders()); headers != "" {
			b.description.Fingerprint = backend.Digest(b.description.Fingerprint, headers)
		}
	}
	return b, nil
}

func fingerprintOf(api gpu.API, info gpu.Info) string {
	return backend.Digest(version, api.Name, info.Identity())
}

// Preview returns a back end that can only describe itself. The device is nil if it is not known.
func Preview(api gpu.API, device *gpu.Info, w workload.Workload, spec sweep.Spec) *Backend {
	b := &Backend{title: titlerOf(spec), workload: w, measure: spec.Measure}
	b.description.Caveats = w.Caveats()
	if device != nil {
		b.description.Device, b.description.Architecture = device.Name, device.Architecture
		b.description.MemoryBytes = device.MemoryBytes
	}
	b.imposeGeometry(api)
	collapse := func(name, why string) {
		if Sets(spec, name) {
			b.description.Collapsed = append(b.description.Collapsed, name)
			b.description.Caveats = append(b.description.Caveats, fmt.Sprintf("%s, so %s is collapsed to none.", why, name))
		}
	}
	switch {
	case api.RegisterCap == gpu.Never:
		collapse("reg_cap", "The target "+api.Name+" has no register cap")
	case device != nil && !device.RegisterCap:
		collapse("reg_cap", "The compiler for "+device.Name+" has no register cap")
	}
	if w.Language() == nil {
		collapse("blocks_per_sm", "A real device has no cap on resident blocks")
	}
	return b
}

// Sets reports whether a sweep gives an axis any value but none.
func Sets(spec sweep.Spec, name string) bool {
	return slices.ContainsFunc(spec.Axes, func(axis sweep.Axis) bool {
		return axis.Name == name && slices.ContainsFunc(axis.Values, func(value any) bool { return value != nil })
	})
}

// Describe implements backend.Backend.
func (b *Backend) Describe() targetinfo.Description { return b.description }

// PointID implements backend.Backend.
func (b *Backend) PointID(config sweep.Config) string {
	point := ""
	if b.workload.Language() == nil {
		// The simulator gives such a row its ILP.
		point = sim.Version + " " + emit.Version + " "
		config, _ = b.imposed.Complete(b.workload, config)
	}
	return backend.Digest(b.description.Fingerprint, point+b.workload.Digest(config), samplingPlanOf(b.measure), b.measure.Tolerance)
}

// Evaluate implements backend.Backend.
func (b *Backend) Evaluate(ctx context.Context, config sweep.Config) (sweep.Outcome, error) {
	p, err := b.prepare(ctx, config)
	if err != nil {
		return outcomeOf(err)
	}
	return b.outcome(ctx, p, b.pool.runWithRetry(ctx, p.job, b.measure))
}

// Remeasure implements backend.Remeasurer.
func (b *Backend) Remeasure(ctx context.Context, configs []sweep.Config) ([]sweep.Outcome, error) {
	if len(configs) == 0 {
		return nil, nil
	}
	outcomes, err := b.measureTogether(ctx, configs)
	if fail.As(err) == nil {
		return outcomes, err
	}
	// Only running them apart shows whose failure it was.
	outcomes = make([]sweep.Outcome, len(configs))
	var passed []sweep.Config
	for i, config := range configs {
		if outcomes[i], err = b.Evaluate(ctx, config); err != nil {
			return nil, err
		}
		if outcomes[i].Status == sweep.StatusOK {
			passed = append(passed, config)
			backend.AddNote(&outcomes[i], "measured apart from the other leaders, which failed together")
		}
	}
	if len(passed) == len(configs) {
		return outcomes, nil
	}
	again, err := b.Remeasure(ctx, passed)
	for i := range outcomes {
		if err == nil && outcomes[i].Status == sweep.StatusOK {
			outcomes[i], again = again[0], again[1:]
		}
	}
	return outcomes, err
}

func (b *Backend) measureTogether(ctx context.Context, configs []sweep.Config) (outcomes []sweep.Outcome, err error) {
	points, s := make([]*point, len(configs)), &session{measure: b.measure}
	for i, config := range configs {
		if points[i], err = b.prepare(ctx, config); err != nil {
			return nil, err
		}
		s.jobs = append(s.jobs, points[i].job)
	}
	if err := b.pool.run(ctx, s); err != nil {
		return nil, err
	}
	outcomes = make([]sweep.Outcome, len(points))
	for i, p := range points {
		if outcomes[i], err = b.outcome(ctx, p, nil); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}
