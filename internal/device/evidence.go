package device

import "fmt"

// Quantities lists every quantity with its evidence, in the order of a profile file.
func (p *Profile) Quantities() []Quantity { return p.evidence.quantities(fieldsOf(p)) }

// Citations gives in full the sources that Quantities names briefly.
func (p *Profile) Citations() map[string]string { return p.evidence.cited() }

// Fingerprint changes with any quantity that a row depends on, and not with a name, comment or source.
func (p *Profile) Fingerprint() string { return fingerprint(fieldsOf(p), p.Vendor, p.Architecture) }

// Caveat is empty when this device's cache latencies and DRAM bandwidth were
// measured. Otherwise it is a sentence to show beside any result.
func (p *Profile) Caveat() string {
	measured := func(key string) bool { return p.evidence.origins[key].provenance == Measured }
	latencies := measured("memory.l1_latency_cycles") && measured("memory.l2_latency_cycles")
	bandwidth := measured("memory.read_gbs") || measured("memory.copy_gbs")
	var unknown string
	switch {
	case latencies && bandwidth:
		return ""
	case latencies:
		unknown = "bandwidth"
	case bandwidth:
		unknown = "latencies"
	default:
		unknown = "latencies or bandwidth"
	}
	return fmt.Sprintf("No measurement backs the %s of the %s profile, so its results rest on published and assumed values.", unknown, p.Name)
}
