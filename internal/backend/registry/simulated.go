package registry

import (
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/simulated"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/internal/kernel/source"
	"github.com/warpsweep/warpsweep/sweep"
)

func canonicalProfile(detail string) string { return device.ParseName(detail).String() }

func checkSimulated(target string, read readFunc) error {
	_, _, err := device.ParseName(targetinfo.Parse(target).Detail).Load(read)
	return err
}

func openSimulated(s *Set, r request) (backend.Backend, error) {
	profile, runtime, err := device.ParseName(r.Detail).Load(r.spec.File)
	if err != nil {
		return nil, err
	}
	w, err := s.workload(r)
	if err != nil {
		return nil, err
	}
	target := simulated.Target{
		Profile: profile, Runtime: runtime, WarmCache: r.spec.Measure.WarmCache,
		BuiltinsIn: languages.ForBuiltins(r.spec.Kernel.Compiler), CompileTimeout: r.spec.Measure.Timeout,
		Await: s.devices.spareCPU, Cache: &w.simulated, Unchecked: r.unchecked,
	}
	if r.preview {
		return simulated.Preview(w.Workload, target), nil
	}
	opened, err := simulated.Open(w.Workload, target, &s.compilers)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// SameEverywhere reports whether a target has the same fingerprint on every machine, as it does if it needs no device and no compiler.
func SameEverywhere(spec *sweep.Spec, target string) bool {
	kind := targetinfo.KindOf(target)
	return kind.Replayed || kind.Simulated && !needsCompiler(spec, target)
}

// needsCompiler reports whether a simulated target compiles some kernel.
func needsCompiler(spec *sweep.Spec, target string) bool {
	return slices.ContainsFunc(kernelsOn(spec, target), func(k sweep.Kernel) bool { return k.Source != nil || k.Compiler != "" })
}

// RunsPrograms reports whether evaluating a point runs a user's program on the host: a command, or whatever compiling its kernel takes.
func RunsPrograms(spec *sweep.Spec, target string) bool {
	kind := targetinfo.KindOf(target)
	isProgram := func(k sweep.Kernel) bool { return source.RunsPrograms(k.Source) }
	return kind.RunsPrograms || !kind.Replayed && slices.ContainsFunc(kernelsOn(spec, target), isProgram)
}

func kernelsOn(spec *sweep.Spec, target string) []sweep.Kernel {
	kernels := []sweep.Kernel{spec.Kernel}
	for _, layer := range spec.Layers {
		kernels = append(kernels, layer.Kernel)
	}
	if isProxy(target, spec.Search.Prior) {
		kernels = []sweep.Kernel{*spec.Search.Prior.Kernel}
	}
	return kernels
}
