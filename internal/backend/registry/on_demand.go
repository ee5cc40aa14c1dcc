package registry

import (
	"errors"
	"slices"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/gpu"
	"github.com/warpsweep/warpsweep/internal/backend/measured"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/languages"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Simulator is the one that a target's search asks on demand. The zero Simulator is none.
type Simulator struct {
	Name    string
	Backend backend.Backend
	// Err says why it cannot be used here. A search then does without.
	Err error
}

// SimulatorOf names a target's [Simulator], or returns "". It is the sweep's prior if that simulates
// on demand, and with no prior, that of a real device's own profile.
func (s *Set) SimulatorOf(target string, spec *sweep.Spec) string {
	switch p := spec.Search.Prior; {
	case p != nil && p.OnDemand:
		return p.Target
	case p == nil && !spec.Search.NoPrior:
		return s.defaultPrior(target, spec)
	}
	return ""
}

// OpenSimulator opens what [Set.SimulatorOf] has named. Its rows only guide a search, so their outputs are not checked.
func (s *Set) OpenSimulator(name string, spec sweep.Spec, allowPrograms bool) Simulator {
	if RunsPrograms(&spec, name) && !allowPrograms {
		return Simulator{Name: name, Err: errors.New("compiling the kernel runs a program from the store, and this worker was started without --allow-commands")}
	}
	opened, err := s.open(request{target: name, spec: spec, unchecked: true})
	return Simulator{name, opened, err}
}

// defaultPrior returns "" for a browser too, which does not say what its device is.
func (s *Set) defaultPrior(target string, spec *sweep.Spec) string {
	_, _, isDevice := measured.Lookup(target)
	isForeign := func(k sweep.Kernel) bool {
		return k.Source != nil && !languages.Of(k.Source.Path).RunsOn(targetinfo.Sim.Name)
	}
	if !isDevice || targetinfo.KindOf(target) == targetinfo.Browser || slices.ContainsFunc(kernelsOn(spec, target), isForeign) {
		return ""
	}
	pool, err := s.devices.open(target)
	if err != nil {
		return ""
	}
	return simulatorOfDevice(pool.Info())
}

// simulatorOfDevice takes the nearest profile of the device's own architecture.
func simulatorOfDevice(info gpu.Info) string {
	name := info.NearestProfile()
	if profile, err := device.Load(name); err != nil || info.IsCPU || !info.HasArchitectureOf(profile) {
		return ""
	}
	return targetinfo.Sim.Target(name)
}
