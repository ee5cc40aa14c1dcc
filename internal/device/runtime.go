package device

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// A Runtime describes the software between a kernel and a device: what it
// allows, and the launch geometry where it picks that itself.
type Runtime struct {
	Name        string
	Description string
	// Vendors lists whose devices it runs on. Empty means everybody's.
	Vendors []string

	Limits RuntimeLimits `key:"limits"`
	// RegisterCap says that it honours a cap on registers.
	RegisterCap bool `key:"register_cap"`
	// Cooperation says that a block has shared memory and barriers.
	Cooperation bool `key:"cooperation"`
	// Shuffles says that the lanes of a warp can exchange registers.
	Shuffles bool `key:"shuffles"`
	FP64     bool `key:"fp64"`
	// FlushesSubnormals says that fp32 arithmetic may take a subnormal for zero, so that a kernel must do without them.
	FlushesSubnormals bool `key:"flushes_subnormals"`
	// TensorCores says that its products run on the device's, if that has any.
	TensorCores bool `key:"tensor_cores"`

	geometries map[KernelClass]Geometry
	evidence   evidence
}

// RuntimeLimits bound a launch on any device.
type RuntimeLimits struct {
	ThreadsPerBlock     int    `key:"threads_per_block" range:"1,4096"`
	Block               [3]int `key:"block" range:"1,4096"`
	Grid                [3]int `key:"grid" range:"1,4294967295"`
	SharedBytesPerBlock int    `key:"shared_bytes_per_block" range:"0,16777216"`
}

// A KernelClass groups the kernels that a runtime launches alike.
type KernelClass string

const (
	// Elementwise kernels give each thread its own elements.
	Elementwise KernelClass = "elementwise"
	// Reduction kernels have Block[0] threads reduce a row, and Block[1] such groups in a block.
	Reduction KernelClass = "reduction"
	// Tiled kernels cover a 2-D output with blocks.
	Tiled KernelClass = "tiled"
)

// KernelClasses lists every class.
func KernelClasses() []KernelClass { return []KernelClass{Elementwise, Reduction, Tiled} }

// A Geometry is what a runtime launches, whatever the user asked for.
type Geometry struct {
	Block [3]int `json:"block" key:"block" range:"1,4096"`
	// Unroll and Vector are 0 where the user's value stays.
	Unroll int `json:"unroll,omitempty" key:"unroll" range:"1,64"`
	Vector int `json:"vector,omitempty" key:"vector" range:"1,16" power:"2"`
	// Rule is the geometry in words, as a phrase with no capital or full stop.
	Rule string `json:"rule"`
	// Assumed is false only when the runtime's source or documentation gives the rule.
	Assumed bool   `json:"assumed"`
	Source  string `json:"source"`
}

// Geometry returns the runtime's launch for a class, or false where the user picks.
func (r *Runtime) Geometry(class KernelClass) (Geometry, bool) {
	g, ok := r.geometries[class]
	return g, ok
}

// supports says why the runtime cannot run on a device, or returns nil.
func (r *Runtime) supports(p *Profile) error {
	if len(r.Vendors) == 0 || slices.Contains(r.Vendors, p.Vendor) {
		return nil
	}
	return fmt.Errorf("runtime %s does not run on %s, whose vendor is %s; it needs %s",
		r.Name, p.Name, p.Vendor, strings.Join(r.Vendors, " or "))
}

// Restrict returns a copy of a profile with no more than the runtime allows.
func (r *Runtime) Restrict(p *Profile) *Profile {
	restricted := *p
	limits := &restricted.Limits
	limits.ThreadsPerBlock = min(limits.ThreadsPerBlock, r.Limits.ThreadsPerBlock)
	limits.SharedBytesPerBlock = min(limits.SharedBytesPerBlock, r.Limits.SharedBytesPerBlock)
	for axis := range limits.Block {
		limits.Block[axis] = min(limits.Block[axis], r.Limits.Block[axis])
		limits.Grid[axis] = min(limits.Grid[axis], r.Limits.Grid[axis])
	}
	if !r.FP64 {
		restricted.Execution.FP64.LanesPerSM = 0
	}

	restricted.evidence = p.evidence.clone()
	before := p.Quantities()
	for i, after := range restricted.Quantities() {
		if after.Value == before[i].Value {
			continue
		}
		from, ok := r.evidence.origins[after.Key]
		if !ok {
			from = r.evidence.origins["fp64"]
		}
		from.source = "lowered by " + r.Name
		restricted.evidence.origins[after.Key] = from
	}
	return &restricted
}

// Quantities lists every quantity with its evidence, in the order of a runtime file.
func (r *Runtime) Quantities() []Quantity { return r.evidence.quantities(fieldsOf(r)) }

// Citations gives in full the sources that Quantities and each Geometry name briefly.
func (r *Runtime) Citations() map[string]string { return r.evidence.cited() }

// Fingerprint changes with any quantity or geometry, and not with their wording.
func (r *Runtime) Fingerprint() string {
	var geometries []string
	for _, class := range KernelClasses() {
		g := r.geometries[class]
		geometries = append(geometries, fingerprint(fieldsOf(&g)))
	}
	return fingerprint(fieldsOf(r), geometries...)
}

// Caveat is a sentence to show beside results if any geometry is assumed, and otherwise empty.
func (r *Runtime) Caveat() string {
	var assumed []string
	for _, class := range KernelClasses() {
		if r.geometries[class].Assumed {
			assumed = append(assumed, string(class))
		}
	}
	if len(assumed) == 0 {
		return ""
	}
	classes := english.WordSeries(assumed, "and")
	return fmt.Sprintf("The %s runtime picks the launch geometry itself, and its rule for %s kernels is assumed.", r.Name, classes)
}
