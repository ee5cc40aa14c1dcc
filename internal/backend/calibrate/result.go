package calibrate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/warpsweep/warpsweep/internal/device"
)

const cpuCaveat = "This device is a CPU, and a CPU is no GPU. The profile loads and runs, " +
	"but the simulator's warps and SMs do not describe it, so its times predict nothing."

// A Result is a calibrated profile.
type Result struct {
	Device  string `json:"device"`
	API     string `json:"api"`
	Extends string `json:"extends"`
	// Quantities holds what was measured, reported or attempted. The other quantities are those of Extends.
	Quantities []device.Quantity `json:"figures"`
	// NotMeasured gives the reason for each attempt that failed.
	NotMeasured map[string]string `json:"not_measured"`
	Caveats     []string          `json:"caveats,omitempty"`
	// File is the profile, which is known to load.
	File []byte `json:"-"`
}

var placePrefix = regexp.MustCompile(`^check\.yaml[:\d]*: `)

// result takes each quantity that the profile's rules allow. One may depend on
// another, as a latency on the next level's, so the rejected ones are tried again.
func (s *session) result() (*Result, error) {
	taken := map[string]device.Quantity{}
	check := func(quantities map[string]device.Quantity) error {
		_, err := device.Parse("check.yaml", s.file(quantities))
		return err
	}
	if check(s.found) == nil {
		taken, s.found = s.found, nil
	}
	for before := -1; len(taken) > before; {
		before = len(taken)
		for _, key := range slices.Sorted(maps.Keys(s.found)) {
			taken[key] = s.found[key]
			if err := check(taken); err != nil {
				s.unmeasured[key] = "the value found is rejected: " + placePrefix.ReplaceAllString(err.Error(), "")
				delete(taken, key)
			} else {
				delete(s.unmeasured, key)
				delete(s.found, key)
			}
		}
	}

	r := &Result{Device: s.Info.Name, API: s.API.Name, Extends: s.base.Name, NotMeasured: s.unmeasured, Caveats: s.caveats(), File: s.file(taken)}
	for _, f := range s.quantities(taken) {
		if _, found := taken[f.Key]; found || s.unmeasured[f.Key] != "" {
			r.Quantities = append(r.Quantities, f)
		}
	}
	return r, check(taken)
}

func (s *session) caveats() []string {
	caveats := slices.Clone(s.Info.Caveats)
	switch {
	case s.Info.IsCPU:
		caveats = []string{cpuCaveat}
	case !s.Info.HasArchitectureOf(s.base):
		caveats = append(caveats, fmt.Sprintf(
			"The device is not known to share an architecture with %s, so check the limits and registers, which decide occupancy.", s.base.Name))
	}
	if s.drawsFragments() {
		caveats = append(caveats, "Memory was read as textures, whose latencies and caches may differ from those of a compute kernel's buffers.")
	}
	return caveats
}

// quantities lists what the file must state, in its order.
func (s *session) quantities(taken map[string]device.Quantity) []device.Quantity {
	var quantities []device.Quantity
	for _, inherited := range s.base.Quantities() {
		if f, found := taken[inherited.Key]; found {
			quantities = append(quantities, f)
		} else if why := s.unmeasured[inherited.Key]; why != "" {
			inherited.Provenance, inherited.Source = device.Assumed, fmt.Sprintf("as on %s; not measured: %s", s.base.Name, why)
			quantities = append(quantities, inherited)
		} else if !s.Info.HasArchitectureOf(s.base) && inherited.Provenance != device.Assumed {
			quantities = append(quantities, s.base.AsAssumption(inherited))
		}
	}
	return quantities
}

func (s *session) file(taken map[string]device.Quantity) []byte {
	var b bytes.Buffer
	info, architecture := &s.Info, ""
	if info.Maker() == s.base.Vendor {
		architecture = s.base.Architecture
	}
	fmt.Fprintf(&b, "# Written by warpsweep calibrate, through %s. Driver %q, power mode %q.\n",
		s.API.Name, info.Driver, cmp.Or(info.PowerMode, "unknown"))
	for _, caveat := range s.caveats() {
		fmt.Fprintf(&b, "# %s\n", caveat)
	}
	description := info.Name
	if info.IsCPU {
		description += ", which is a CPU and no GPU"
	}
	fmt.Fprintf(&b, "extends: %s\ndescription: %q\nvendor: %s\narchitecture: %q\n\n",
		s.base.Name, description, info.Maker(), cmp.Or(info.Architecture, architecture))
	device.WriteQuantities(&b, s.quantities(taken))
	return b.Bytes()
}

func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, through %s. Quantities that are not listed are those of %s.\n\n", r.Device, r.API, r.Extends)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KEY\tVALUE\tPROVENANCE\tSOURCE")
	for _, f := range r.Quantities {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", f.Key, f.Text(), f.Provenance, f.Source)
	}
	_ = table.Flush() // a strings.Builder does not fail
	for _, caveat := range r.Caveats {
		fmt.Fprintf(&text, "\n%s\n", caveat)
	}
	return text.String()
}
