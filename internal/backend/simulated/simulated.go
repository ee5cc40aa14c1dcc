// Package simulated is the back end of sim: targets.
//
// A point is built (build.go): a built-in kernel is in the IR already, and a user's is compiled, and read by a front end (frontend.go).
// Package sim then times it, from its machine code if there is any (time.go), and its output is checked
// (check.go). A point's own failure becomes its row. Any other, such as a cancelled context, is an error.
package simulated

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/emit"
	"github.com/warpsweep/warpsweep/internal/sim"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Backend simulates one workload on one device.
type Backend struct {
	workload    workload.Workload
	target      Target     // with the profile as the runtime restricts it
	toolchain   *toolchain // nil if there is no compiler
	imposed     workload.Imposed
	description targetinfo.Description
}

// Open returns a back end, or says why the workload's compiler cannot be used.
func Open(w workload.Workload, target Target, compilers *compiler.Set) (*Backend, error) {
	b, identity := newBackend(w, target)
	headers := ""
	if b.compiles() {
		if err := b.openCompiler(compilers); err != nil {
			return nil, err
		}
		if t := b.toolchain; t.missing == nil {
			identity = append(identity, t.pool.String(), t.architecture, fmt.Sprint(t.native))
			headers = t.pool.HeadersDigest(w.ToolkitHeaders())
		}
	}
	b.description.Fingerprint = digest(identity...)
	if headers != "" {
		b.description.Fingerprint = digest(b.description.Fingerprint, headers)
	}
	return b, nil
}

// Preview returns a back end that opens no compiler. If the workload
// needs one, it cannot evaluate a point, and its fingerprint is not the real one.
func Preview(w workload.Workload, target Target) *Backend {
	b, identity := newBackend(w, target)
	b.description.Fingerprint = digest(identity...)
	return b
}

// newBackend also returns the parts of the fingerprint that need no compiler.
func newBackend(w workload.Workload, target Target) (b *Backend, identity []string) {
	target.Cache = cmp.Or(target.Cache, new(Cache))
	b = &Backend{workload: w, target: target}
	b.description = targetinfo.Description{
		Device: target.Profile.Name, Architecture: target.Profile.Architecture, Caveats: []string{target.Profile.Caveat()},
		MemoryBytes: target.Profile.Memory.UsableBytes(),
	}
	identity = []string{sim.Version, target.Profile.Fingerprint()}
	if target.Runtime != nil {
		b.target.Profile = target.Runtime.Restrict(target.Profile)
		identity = append(identity, target.Runtime.Fingerprint())
		b.imposeRuntimeChoices()
	}
	b.toolchain = chooseToolchain(w, b.target)
	caveats := slices.Concat(b.description.Caveats, b.kernelCaveats())
	b.description.Caveats = slices.DeleteFunc(caveats, func(caveat string) bool { return caveat == "" })
	return b, identity
}

// imposeRuntimeChoices collapses the axes that the runtime decides.
func (b *Backend) imposeRuntimeChoices() {
	imposed, caveat := workload.GeometryUnder(b.target.Runtime, b.workload)
	if geometry, _ := b.Geometry(); geometry.Assumed {
		caveat += " This rule is assumed."
	}
	if !b.target.Runtime.RegisterCap {
		imposed = imposed.With(b.workload, "reg_cap", nil)
	}
	b.imposed, b.description.Collapsed = imposed, imposed.Names()
	b.description.Caveats = append(b.description.Caveats, caveat)
}

// Geometry returns the launch that the runtime imposes on this kernel, if it does.
func (b *Backend) Geometry() (device.Geometry, bool) {
	if b.target.Runtime == nil {
		return device.Geometry{}, false
	}
	return b.target.Runtime.Geometry(b.workload.Class())
}

// WithFreeGeometry returns the same target, except that the user picks the geometry.
func (b *Backend) WithFreeGeometry() *Backend {
	free := *b
	free.imposed = slices.DeleteFunc(slices.Clone(b.imposed), func(p sweep.Param) bool { return p.Name != "reg_cap" })
	free.description.Collapsed = free.imposed.Names()
	return &free
}

// Profile returns the device, as the runtime restricts it.
func (b *Backend) Profile() *device.Profile { return b.target.Profile }

// Axes returns the kernel's axes.
func (b *Backend) Axes() []catalog.AxisInfo { return b.workload.Axes() }

// Describe implements backend.Backend.
func (b *Backend) Describe() targetinfo.Description { return b.description }

// complete returns the configuration that really runs.
func (b *Backend) complete(config sweep.Config) (sweep.Config, error) {
	return b.imposed.Complete(b.workload, config)
}

// PointID implements backend.Backend.
func (b *Backend) PointID(config sweep.Config) string {
	config, _ = b.complete(config)
	point := b.workload.Digest(config)
	if b.workload.Language() == nil && b.target.BuiltinsIn != nil {
		point = emit.Version + " " + point
	}
	return digest(b.description.Fingerprint, point, fmt.Sprint(b.target.WarmCache))
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// A Point is a simulated configuration, in more detail than a row has.
type Point struct {
	// Config is what ran: defaults are filled in, and so are the runtime's choices.
	Config  sweep.Config
	Outcome sweep.Outcome
	// Launch is nil if the point did not get that far.
	Launch *kernel.Launch
	// Report is complete only if the outcome has a time. It is nil for an unsupported point.
	Report *sim.Report
}

// Evaluate implements backend.Backend.
func (b *Backend) Evaluate(ctx context.Context, config sweep.Config) (sweep.Outcome, error) {
	point, err := b.guarded(ctx, config, func(config sweep.Config) (Point, error) { return b.simulate(ctx, config, true) })
	return point.Outcome, err
}

// Simulate is Evaluate with all that the simulator found.
func (b *Backend) Simulate(ctx context.Context, config sweep.Config) (Point, error) {
	return b.guarded(ctx, config, func(config sweep.Config) (Point, error) { return b.simulate(ctx, config, false) })
}

// guarded does some work on the configuration that really runs, and makes any failure of that the point's outcome.
func (b *Backend) guarded(ctx context.Context, config sweep.Config, work func(sweep.Config) (Point, error)) (point Point, err error) {
	if b.target.Await != nil {
		release, err := b.target.Await(ctx)
		if err != nil {
			return point, err
		}
		defer release()
	}
	// A user's kernel can be anything, and one that trips the simulator must not end the sweep.
	defer func() {
		if cause := recover(); cause != nil {
			reason := fmt.Sprintf("the simulator failed, which is a bug in warpsweep and not in the kernel: %v", cause)
			point, err = Point{Config: config, Outcome: sweep.Outcome{Status: sweep.StatusRuntimeError, Reason: reason}}, nil
		}
	}()
	config, err = b.complete(config)
	if err == nil {
		point, err = work(config)
	}
	point.Config = config
	if err != nil {
		point.Outcome, err = outcomeOf(nil, nil, err)
	}
	return point, err
}
