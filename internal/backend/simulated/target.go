package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend/workload"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/host/toolkit"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/fail"
	"github.com/warpsweep/warpsweep/internal/kernel/language"
	"github.com/warpsweep/warpsweep/internal/sim"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Target is where and how a workload runs.
type Target struct {
	Profile *device.Profile
	// Runtime is nil if the user launches directly.
	Runtime   *device.Runtime
	WarmCache bool
	// BuiltinsIn, if set, is the language that a kernel in the IR is written in, to take a real compiler's code and registers.
	BuiltinsIn *language.Language
	// CompileTimeout is 0 for none.
	CompileTimeout time.Duration
	// Unchecked leaves outputs to a real device that runs the point too.
	Unchecked bool
	// Await, if set, waits until a point may have a core.
	Await func(context.Context) (release func(), err error)
	// Cache, if set, is shared with the workload's other targets.
	Cache *Cache
}

// A Cache holds what the simulator has learnt of one workload's times and outputs. The zero Cache is ready.
type Cache struct {
	reports    memo.Cache[launchKey, briefReport]
	checks     memo.Cache[string, checkResult]
	references workload.References[outputs]
	pages      memo.Cache[pageKey, inputPage]
}

// A toolchain is how a workload is compiled for a target.
type toolchain struct {
	compiler     compiler.Compiler
	architecture string
	// native says that the compiler's machine code and resources are this device's.
	native bool
	pool   *compiler.Pool // nil until it is opened
	// isOptional says that without the compiler the points are unsupported, and the sweep's other targets still run. missing then says why.
	isOptional bool
	missing    *toolkit.Missing
}

// chooseToolchain returns nil if the simulator takes the kernel as it is.
func chooseToolchain(w workload.Workload, target Target) *toolchain {
	lang := cmp.Or(w.Language(), target.BuiltinsIn)
	if lang == nil {
		return nil
	}
	chip := compiler.Chip{Vendor: target.Profile.Vendor, Architecture: target.Profile.Architecture, Lanes: target.Profile.Lanes}
	t := new(toolchain)
	switch {
	case w.Language() != nil && lang.NeedsSimulatorCompiler(chip):
		t.compiler, t.isOptional = lang.SimulatorCompiler, true
	case lang.IsCompiled():
		t.compiler = lang.CompilerFor(chip)
	default:
		return nil
	}
	t.architecture, t.native = t.compiler.Architecture(chip)
	return t
}

// compiles is false for a kernel in the IR on another vendor's device, since the compiler would add nothing.
func (b *Backend) compiles() bool {
	return b.toolchain != nil && (b.toolchain.native || b.workload.Language() != nil)
}

func (b *Backend) openCompiler(compilers *compiler.Set) (err error) {
	t := b.toolchain
	t.pool, err = compilers.Open(t.compiler)
	if missing, isMissing := errors.AsType[*toolkit.Missing](err); isMissing && t.isOptional {
		t.missing = missing
		return nil
	}
	if err != nil {
		return err
	}
	if err := t.pool.Supports(t.architecture); err != nil {
		return fmt.Errorf("%s: %w", b.target.Profile.Name, err)
	}
	return nil
}

func (b *Backend) compile(ctx context.Context, request compiler.Request) (*compiler.Result, error) {
	t := b.toolchain
	if t.missing != nil {
		return nil, fail.Errorf(sweep.StatusUnsupported, "to simulate this kernel on %s it must be compiled, and %v", b.target.Profile.Name, t.missing)
	}
	if t.pool == nil {
		return nil, errors.New("this back end is a preview, and has no compiler")
	}
	request.Architecture, request.Timeout = t.architecture, b.target.CompileTimeout
	request.MaxSharedBytes = b.target.Profile.Limits.SharedBytesPerBlock
	if !t.native {
		request.RegisterCap = 0 // the simulator allocates registers itself
	}
	return t.pool.Compile(ctx, request)
}

// device describes the target to the workload. If checked, a built-in kernel writes what it computes.
func (b *Backend) device(checked bool) workload.Device {
	profile := b.target.Profile
	env := builtin.Env{Lanes: profile.Lanes, Shuffles: true, Cooperation: true, Checked: checked}
	runtime := b.target.Runtime
	if profile.Execution.Tensor.FP16 > 0 && (runtime == nil || runtime.TensorCores) {
		env.MatrixUnit = builtin.MatrixUnitOf(profile.Architecture)
	}
	if runtime != nil {
		env.Shuffles, env.Cooperation, env.FlushesSubnormals = runtime.Shuffles, runtime.Cooperation, runtime.FlushesSubnormals
	}
	return workload.Device{Env: env, CheckBlock: func(block [3]int) error { return sim.CheckBlock(block, profile) }}
}

func (b *Backend) kernelCaveats() (caveats []string) {
	lang, profile, runtime := b.workload.Language(), b.target.Profile, b.target.Runtime
	switch isForeign := b.toolchain != nil && !b.toolchain.native; {
	case isForeign && lang == nil:
		caveats = append(caveats, fmt.Sprintf("%s does not compile for %s, so its registers are estimated.", b.toolchain.compiler.Name(), profile.Name))
	case isForeign:
		caveats = append(caveats, fmt.Sprintf("On %s the kernel is PTX run at %d lanes, with estimated registers.", profile.Name, profile.Lanes))
	case lang != nil && b.toolchain == nil:
		caveats = append(caveats, fmt.Sprintf("The kernel is %s that no assembler has seen, so its registers are estimated.", lang.Name))
	}
	picksLaunch := func(class device.KernelClass) bool {
		_, picks := runtime.Geometry(class)
		return picks
	}
	if lang != nil && runtime != nil && slices.ContainsFunc(device.KernelClasses(), picksLaunch) {
		caveats = append(caveats, fmt.Sprintf("Your block and grid are kept, though %s picks the launch for kernels of its own.", runtime.Name))
	}
	return append(caveats, b.workload.Caveats()...)
}
