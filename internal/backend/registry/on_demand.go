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

// Simulator opens the sweep's prior if that simulates on demand. With no prior, it opens that of a real device's own profile.
func (s *Set) Simulator(target string, spec sweep.Spec, allowPrograms bool) (simulator Simulator) {
	switch p := spec.Search.Prior; {
	case p != nil && p.OnDemand:
		simulator.Name = p.Target
	case p == nil && !spec.Search.NoPrior:
		simulator.Name = s.defaultPrior(target, &spec)
	}
	switch {
	case simulator.Name == "":
	case RunsPrograms(&spec, simulator.Name) && !allowPrograms:
		simulator.Err = errors.New("compiling the kernel runs a program from the store, and this worker was started without --allow-commands")
	default:
		simulator.Backend, simulator.Err = s.OpenPrior(simulator.Name, spec)
	}
	return simulator
}

// defaultPrior returns "" for a browser too, which does not say what its device is.
func (s *Set) defaultPrior(target string, spec *sweep.Spec) string {
	_, _, isDevice := measured.Lookup(target)
	isForeign := func(k sweep.Kernel) bool {
		return k.Source != nil && !languages.Of(k.Source.Path).RunsOn(targetinfo.Sim.Name)
	}
	if !isDevice || targetinfo.KindOf(target).Name == "browser" || slices.ContainsFunc(kernelsOn(spec, target), isForeign) {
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

// OpenPrior is [Set.Open] for a simulator whose rows only guide a search, so that their outputs need no check.
func (s *Set) OpenPrior(simulator string, spec sweep.Spec) (backend.Backend, error) {
	return s.open(request{target: simulator, spec: spec, unchecked: true})
}
