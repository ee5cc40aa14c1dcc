// Package registry turns the names in a sweep file into back ends. It is the one
// place that knows every back end and every kernel.
//
// A new kind of target needs a package that implements [backend.Backend], a line in
// targetinfo's table of kinds for its properties, and a line in this one's table of factories.
package registry

import (
	"sync"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/command"
	"github.com/warpsweep/warpsweep/internal/backend/drift"
	"github.com/warpsweep/warpsweep/internal/backend/layered"
	"github.com/warpsweep/warpsweep/internal/backend/onnx"
	"github.com/warpsweep/warpsweep/internal/base/memo"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/compiler"
	"github.com/warpsweep/warpsweep/internal/kernel/source"
	"github.com/warpsweep/warpsweep/internal/search"
	"github.com/warpsweep/warpsweep/sweep"
)

// Catalog returns what a sweep file may name.
func Catalog() catalog.Catalog {
	known := catalog.Catalog{
		CanonicalTarget: canonicalTarget,
		CheckTarget:     checkTarget,
		CheckKernel: func(kernel sweep.Kernel, weights []byte) error {
			k, err := builtin.Lookup(kernel.Builtin)
			if err != nil {
				return err
			}
			return k.Check(kernel.Size, weights)
		},
		Strategies:    search.Strategies(),
		CommonAxes:    source.CommonAxes(),
		CheckSource:   source.CheckSource,
		CheckModel:    onnx.Check,
		CheckArgument: source.CheckArgument,
	}
	for _, k := range builtin.All() {
		known.Kernels = append(known.Kernels, k.KernelInfo)
	}
	return known
}

// A Set opens back ends that share their data and what is measured of it. It is safe for concurrent use.
type Set struct {
	mutex     sync.Mutex
	workloads memo.Cache[string, *sharedWorkload]
	devices   devices
	compilers compiler.Set
	commands  memo.Cache[string, *command.Device] // by label
	closers   []func()
}

// NewSet returns an empty set. A process needs only one.
func NewSet() *Set { return &Set{} }

// NewReadingSet is for the verbs that only read a sweep. Unless allowed, it runs no program that a
// store holds, as a Triton kernel's file is, so it has only the compiles that are in this machine's cache.
func NewReadingSet(allowPrograms bool) *Set {
	return &Set{compilers: compiler.Set{RunsNoPrograms: !allowPrograms}}
}

// Close ends the processes of compilers and devices. They also end with this process.
func (s *Set) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, closeOne := range s.closers {
		closeOne()
	}
	s.closers = nil
	s.devices.close()
	s.compilers.Close()
}

func (s *Set) onClose(closer func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closers = append(s.closers, closer)
}

// Open returns the back end that evaluates a sweep on a target.
func (s *Set) Open(target string, spec sweep.Spec) (backend.Backend, error) {
	return s.open(request{target: target, spec: spec})
}

// Preview is Open with no need of a compiler or a device. Its back end knows which axes the target
// ignores, but cannot evaluate a point, and its fingerprint is not the real one.
func (s *Set) Preview(target string, spec sweep.Spec) (backend.Backend, error) {
	return s.open(request{target: target, spec: spec, preview: true})
}

func (s *Set) open(r request) (backend.Backend, error) {
	if isProxy(r.target, r.spec.Search.Prior) {
		return openProxy(r.spec, func(proxy sweep.Spec) (backend.Backend, error) { return s.open(r.with(proxy)) })
	}
	r.Name = targetinfo.Parse(r.target)
	f, err := factoryOf(r.target)
	if err != nil {
		return nil, err
	}
	opened, err := f.open(s, r)
	// Drift is watched above the layers, so one control point serves them all.
	if device, noisy := opened.(drift.Measured); noisy && !r.preview {
		return drift.Wrap(device, r.spec), nil
	}
	return opened, err
}

// perLayer extends a back end that runs one kernel to a sweep that has several layers.
func perLayer(open openFunc) openFunc {
	return func(s *Set, r request) (backend.Backend, error) {
		if r.spec.Layers == nil {
			return open(s, r)
		}
		return layered.Open(r.spec, func(layer sweep.Spec) (backend.Backend, error) {
			return open(s, r.with(layer))
		})
	}
}
