package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
)

// sampleRows is enough to measure an error to a few per cent of itself, and keeps a sweep of any model small.
const sampleRows = 256

func (d *modelDraft) write() string {
	p := new(page)
	p.line("", "One step of "+d.Name+", with equal launches counted together.")
	for _, guess := range d.Guesses {
		p.line("", guessed+guess+".")
	}
	if !slices.ContainsFunc(d.layers, func(t *tally) bool { return t.Weights != nil && t.Weights.File != "" }) {
		p.line("", "Errors are those of normally distributed weights, since none were read.")
	}
	usual := map[string]quant.Scheme{}
	for _, option := range d.Quant {
		usual[option] = d.usualScheme(option)
	}
	d.writeInfo(p, usual)
	p.line("layers:", "")
	for _, t := range d.layers {
		p.line("  - "+d.layer(t, usual).String(), "")
	}
	p.line("targets: "+list(d.Targets, word), "")
	d.writeSpace(p)
	p.line("objectives: [min:time_us]", "")
	return p.String()
}

func (d *modelDraft) writeInfo(p *page, usual map[string]quant.Scheme) {
	p.line("model:", "")
	p.line("  name: "+word(d.Name), "")
	if d.Model.Context > 0 {
		p.line(fmt.Sprint("  context: ", d.Model.Context), "as in attention's size")
	}
	var mixes mapping
	for _, option := range d.Quant {
		if string(usual[option]) != option {
			mixes.set(option, usual[option])
		}
	}
	if mixes != nil {
		p.line("  mixes: "+mixes.String(), "the scheme of the layers that name no other")
	}
	if d.tensors != nil {
		p.line("  tensors:", "these only take memory")
	}
	for _, t := range d.tensors {
		var m mapping
		m.set("name", word(t.Name))
		m.setIf(t.Weights.Rows > 1, "rows", t.Weights.Rows)
		m.set("cols", t.Weights.Cols)
		m.setIf(t.count > 1, "count", t.count)
		m.setIf(t.Weights.Fixed, "quant", t.Weights.Scheme)
		d.setMixes(&m, t, usual)
		p.line("    - "+m.String(), "")
	}
	if d.Unmapped() != nil {
		p.line("  unmapped:", "no layer times these, so totals lack them")
	}
	for _, name := range d.Unmapped() {
		p.line("    - "+word(name), "")
	}
}

func (d *modelDraft) layer(t *tally, usual map[string]quant.Scheme) mapping {
	var m, size, space mapping
	for _, extent := range t.Size {
		size.set(extent.Name, extent.Value)
	}
	m.set("name", word(t.Name))
	m.set("kernel", t.Kernel)
	m.set("size", size)
	m.setIf(t.count > 1, "count", t.count)
	m.setIf(t.Experts.Total > 0, "experts", fmt.Sprintf("{total: %d, active: %d}", t.Experts.Total, t.Experts.Active))
	m.setIf(t.BatchPerToken > 1, "batch_per_token", t.BatchPerToken)
	m.setIf(t.LastToken, "last_token", true)
	space.setIf(t.Variant != "" && t.Variant != "add" && t.Variant != "rms", "op", t.Variant)
	if w := t.Weights; w != nil {
		m.setIf(t.stored < t.count, "stored", t.stored)
		d.setMixes(&m, t, usual)
		space.setIf(w.Fixed, "quant", w.Scheme)
		m.setIf(w.File != "", "weights", fmt.Sprintf("{file: %s, tensor: %s, sample: %d}", word(d.relative(w.File)), word(w.Tensor), sampleRows))
	}
	space = append(space, ownAxes(t)...)
	m.setIf(space != nil, "space", space)
	return m
}

// setMixes names the options under which not all of a tally have the usual scheme.
func (d *modelDraft) setMixes(m *mapping, t *tally, usual map[string]quant.Scheme) {
	var mixes mapping
	for _, option := range d.Quant {
		counts := t.schemes[option]
		schemes := slices.Sorted(maps.Keys(counts))
		var shares mapping
		for _, scheme := range schemes {
			shares.set(string(scheme), counts[scheme])
		}
		mixes.setIf(len(schemes) > 1, option, shares)
		mixes.setIf(len(schemes) == 1 && schemes[0] != usual[option], option, schemes[0])
	}
	m.setIf(mixes != nil && !t.Weights.Fixed, "mixes", mixes)
}

// A mapping is written on one line.
type mapping []string

func (m *mapping) set(key string, value any) { *m = append(*m, fmt.Sprint(key, ": ", value)) }

func (m *mapping) setIf(wanted bool, key string, value any) {
	if wanted {
		m.set(key, value)
	}
}

func (m mapping) String() string { return "{" + strings.Join(m, ", ") + "}" }
