package recommend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/report/term"
)

// OptionsPage is a model's answer with no budget, for a run to end with.
func (r *Recommendation) OptionsPage() *term.Page {
	var p page
	p.options(r, false)
	if r.Unmapped != nil {
		p.Prose("Note: ", unmappedNote(r.Unmapped))
	}
	if slices.Contains(r.Notes, packedNote) {
		p.Prose("Note: ", packedNote)
	}
	return &p.Page
}

// ByDevice returns the targets with each device's workloads together.
func (r *Recommendation) ByDevice() []Target {
	first := func(t Target) int {
		return slices.IndexFunc(r.Targets, func(other Target) bool { return other.Target == t.Target })
	}
	return slices.SortedStableFunc(slices.Values(r.Targets), func(a, b Target) int { return first(a) - first(b) })
}

// options prints one table of every scheme on every target, and with withMix, the best mix under each.
func (p *page) options(r *Recommendation, withMix bool) {
	layered := r.spec.Layers != nil
	var t term.Table
	t.Columns(term.Left, "scheme")
	if layered {
		t.Columns(term.Right, "tokens/s", "speed-up", "memory", "fits")
	} else {
		t.Columns(term.Right, "time_us", "speed-up")
	}
	t.Columns(term.Right, "error")
	t.Columns(term.Left, "pays")
	row := func(name string, w Whole, verdict string) {
		cells := []string{name, timeCell(w.TimeUS), timesCell(w.SpeedUp)}
		if layered {
			cells = []string{name, timeCell(w.TokensPerS), timesCell(w.SpeedUp), sizeCell(w.MemoryBytes), yesOrNo(w.Fits)}
			if !w.mayFit() { // it would never run
				cells[1], cells[2] = term.Unknown, term.Unknown
			}
		}
		t.Row(append(cells, errorCell(w.QuantError), verdict)...)
	}
	for _, target := range r.ByDevice() {
		t.Heading(target.title())
		for _, o := range target.Options {
			row(o.Scheme, o.Whole, o.Verdict())
		}
		if withMix && layered && target.TimeUS != nil {
			if target.mayFit() {
				row("best mix", target.Whole, "within the budget: "+target.Mix())
			} else { // its memory is that of the fastest, and says nothing of how near the smallest comes
				row("best mix", Whole{Fits: target.Fits}, "nothing within the budget fits")
			}
		}
	}
	p.Table(t)
}

func (t Target) title() string {
	title := term.TargetName(t.Target, t.Device) + forWorkload(t.Workload)
	if t.TimeSource != "" {
		title += ", " + t.TimeSource
	}
	return title
}

// Verdict gives the form "yes, but over the budget; 1.70x as fast as int8: it moves 56% of the bytes".
func (o Option) Verdict() string {
	switch {
	case o.Pays == nil:
		return o.Why
	case *o.Pays && !o.WithinBudget:
		return "yes, but over the budget; " + o.Why
	}
	return yesOrNo(o.Pays) + "; " + o.Why
}

// Mix names the chosen weights' schemes, in the form "int8 in 5 layers, fp16 in head, with embeddings as in int8".
func (t Target) Mix() string {
	mix := t.layersMix()
	if t.TensorsScheme == "" || mix == "" || mix == "all "+t.TensorsScheme {
		return mix
	}
	return fmt.Sprintf("%s, with %s as in %s", mix, strings.Join(t.tensors, " and "), t.TensorsScheme)
}

func (t Target) layersMix() string {
	var schemes []string
	layers := map[string][]string{}
	for _, c := range t.Layers {
		if c.weights != "" && layers[c.weights] == nil {
			schemes = append(schemes, c.weights)
		}
		layers[c.weights] = append(layers[c.weights], c.Layer)
	}
	if len(schemes) == 1 {
		return "all " + schemes[0]
	}
	slices.SortStableFunc(schemes, func(a, b string) int { return cmp.Compare(len(layers[b]), len(layers[a])) })
	for i, name := range schemes {
		where := layers[name][0]
		if len(layers[name]) > 1 {
			where = term.Count(len(layers[name]), "layer")
		}
		schemes[i] = fmt.Sprintf("%s in %s", name, where)
	}
	return strings.Join(schemes, ", ")
}

func yesOrNo(holds *bool) string {
	switch {
	case holds == nil:
		return term.Unknown
	case *holds:
		return "yes"
	}
	return "no"
}

func sizeCell(bytes *int64) string {
	if bytes == nil {
		return term.Unknown
	}
	return size(*bytes)
}

func errorCell(lost *float64) string {
	if lost == nil {
		return term.Unknown
	}
	return term.Percent(*lost)
}
