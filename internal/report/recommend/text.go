package recommend

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/sweep"
)

// A page is text, with the parts of a recommendation as its methods.
type page struct{ term.Page }

// Print prints each target's choices, and then the one for them all.
func (r *Recommendation) Print(w io.Writer) error {
	var p page
	p.recommendation(r)
	return p.Print(w)
}

// Print prints two models, and then their totals side by side.
func (pair *Pair) Print(w io.Writer) error {
	var p page
	for _, r := range pair.Sweeps {
		p.recommendation(r)
		p.Gap()
	}
	p.Linef("== Side by side")
	p.Gap()
	first, second := pair.Sweeps[0], pair.Sweeps[1]
	var t term.Table
	t.Columns(term.Left, "target", "sweep")
	t.Columns(term.Right, "launches", "launch_us", "baseline_us", "time_us", "speed-up", "vs first")
	t.Columns(term.Left, "times")
	for _, v := range pair.SideBySide {
		row := func(target, name string, side Target, versus string) {
			t.Row(target, name, term.Thousands(int(side.Launches)), timeCell(side.LaunchUS), timeCell(side.BaselineUS), timeCell(side.TimeUS),
				timesCell(side.SpeedUp), versus, side.TimeSource)
		}
		row(v.Target+forWorkload(v.Workload), first.Name, v.first, "")
		row("", second.Name, v.second, timesCell(v.SpeedUp))
	}
	if t.Len() > 0 {
		p.Table(t)
		p.Gap()
		p.Linef("speed-up: over its own baseline. vs first: the time of %s over that of %s.", first.Name, second.Name)
	}
	p.notes(pair.Notes)
	return p.Print(w)
}

func (p *page) recommendation(r *Recommendation) {
	p.Linef("%s (%s): the fastest points with %s", r.Name, r.ID, r.Budget())
	if slices.ContainsFunc(r.Targets, func(t Target) bool { return len(t.Options) > 1 }) || r.IsModel() {
		p.Gap()
		p.options(r, true)
	}
	var caveats []string
	for _, target := range r.Targets {
		p.Gap()
		p.Linef("== %s%s%s", term.TargetName(target.Target, target.Device), forWorkload(target.Workload), term.TimesAre(target.TimeSource))
		p.Gap()
		p.choices(r.spec, r.Baseline, target)
		if len(target.Layers) > 1 && !r.IsModel() { // or else the options have said it
			p.noGain(target.NoGain)
		}
		p.Caveats(slices.DeleteFunc(slices.Clone(target.Caveats), func(caveat string) bool { return slices.Contains(caveats, caveat) }))
		caveats = append(caveats, target.Caveats...)
	}
	if r.Portable != nil && !r.IsModel() {
		for _, part := range r.Portable.parts {
			p.portable(r.spec, part)
		}
	}
	p.Gap()
	if r.Baseline != "" {
		p.Prose("", fmt.Sprintf("error: the relative RMS error of a layer's own output, not of the model's. "+
			"speed-up: over the fastest point in %s.", r.Baseline))
	}
	p.notes(r.Notes)
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.Prose("Note: ", note)
	}
}

func (p *page) choices(spec *sweep.Spec, baseline string, target Target) {
	var t term.Table
	t.Columns(term.Left, "layer")
	t.Columns(term.Right, "count")
	t.Columns(term.Left, "point")
	t.Columns(term.Right, "time_us")
	if baseline != "" {
		t.Columns(term.Right, "speed-up", "error")
		t.Columns(term.Left, "scheme")
	}
	t.Columns(term.Left, "configuration")
	for _, c := range target.Layers {
		cells := []string{c.Layer, term.Thousands(int(c.Count)), cmp.Or(term.ShortID(c.PointID), term.Unknown), timeCell(c.TimeUS)}
		if baseline != "" {
			cells = append(cells, timesCell(c.SpeedUp), errorCell(c.QuantError), c.Scheme)
		}
		t.Row(append(cells, tuned(spec, c.Config))...)
	}
	p.Table(t)
	for _, c := range target.Layers {
		if c.Missing != "" {
			p.Prose("No choice for "+c.Layer+": ", c.Missing+".")
		}
	}
	if target.TimeUS != nil {
		p.total(baseline, target)
	}
	var caveats layerCaveats
	for _, c := range target.Layers {
		caveats.add(c.Layer, c.Caveats)
	}
	caveats.print(p, len(target.Layers))
}

// layerCaveats gives each sentence once, with the layers whose points it is about.
type layerCaveats struct {
	sentences []string
	layers    map[string][]string
}

func (c *layerCaveats) add(layer string, caveats []string) {
	if c.layers == nil {
		c.layers = map[string][]string{}
	}
	for _, caveat := range caveats {
		if c.layers[caveat] == nil {
			c.sentences = append(c.sentences, caveat)
		}
		c.layers[caveat] = append(c.layers[caveat], layer)
	}
}

func (c *layerCaveats) print(p *page, layers int) {
	for _, caveat := range c.sentences {
		subject := strings.Join(c.layers[caveat], ", ")
		if layers > 1 && len(c.layers[caveat]) == layers {
			subject = "each layer"
		}
		p.Prose("Caveat: ", "For "+subject+": "+caveat)
	}
}

func (p *page) total(baseline string, target Target) {
	total := fmt.Sprintf("Total: %s us in %s", timeCell(target.TimeUS), term.Count(int(target.Launches), "launch"))
	if target.SpeedUp != nil {
		total += fmt.Sprintf(", against %s us in %s: a speed-up of %s", timeCell(target.BaselineUS), baseline, timesCell(target.SpeedUp))
	}
	p.Linef("%s.", total)
	if !target.mayFit() {
		p.Linef("These choices do not fit: they need %s, and a program can have %s.", size(*target.MemoryBytes), size(target.UsableBytes))
	}
}

// tuned leaves out the parameters that the sweep does not vary, and those that the scheme gives.
func tuned(spec *sweep.Spec, config Config) string {
	return slices.DeleteFunc(slices.Clone(sweep.Config(config)), func(p sweep.Param) bool {
		return p.Name == "quant" || slices.ContainsFunc(spec.Axes, func(axis sweep.Axis) bool { return axis.Name == p.Name && len(axis.Values) == 1 })
	}).String()
}

func (p *page) noGain(all []NoGain) {
	if len(all) == 0 {
		return
	}
	var t term.Table
	t.Columns(term.Left, "layer", "scheme")
	t.Columns(term.Right, "speed-up")
	t.Columns(term.Left, "over", "cause")
	for _, u := range all {
		t.Row(u.Layer, u.Scheme, timesCell(&u.SpeedUp), u.Against, u.Cause+": "+u.Evidence)
	}
	p.Gap()
	p.Linef("Where compression does not pay:")
	p.Table(t)
}

func (p *page) portable(spec *sweep.Spec, portable *Portable) {
	var t term.Table
	t.Columns(term.Left, "layer")
	total := []string{"total"}
	for _, loss := range portable.Targets {
		t.Columns(term.Right, loss.Target)
		total = append(total, timesCell(loss.Slowdown))
	}
	t.Columns(term.Right, "candidates")
	t.Columns(term.Left, "scheme", "configuration")
	for _, c := range portable.Layers {
		if c.Missing != "" {
			continue
		}
		cells := []string{c.Layer}
		for _, loss := range c.Targets {
			cells = append(cells, timesCell(loss.Slowdown))
		}
		t.Row(append(cells, term.Thousands(c.Candidates), cmp.Or(c.Scheme, term.Unknown), tuned(spec, c.Config))...)
	}
	p.Gap()
	p.Linef("== The best single choice for all targets%s, and its time over each target's own best", forWorkload(portable.Layers[0].Workload))
	p.Gap()
	if t.Len() > 1 {
		t.Row(total...)
	}
	if t.Len() > 0 {
		p.Table(t)
	}
	var caveats layerCaveats
	for _, c := range portable.Layers {
		if c.Missing != "" {
			p.Prose("No choice for "+c.Layer+": ", c.Missing+".")
		}
		caveats.add(c.Layer, c.caveats())
	}
	caveats.print(p, len(portable.Layers))
}

func timeCell(us *float64) string {
	if us == nil {
		return term.Unknown
	}
	return term.Quantity(*us, "us")
}

func timesCell(ratio *float64) string { return term.Ratio(*cmp.Or(ratio, new(0.0)), ratio != nil) }
