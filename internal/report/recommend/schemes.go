package recommend

import (
	"cmp"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/kernel/footprint"
	"github.com/warpsweep/warpsweep/sweep"
)

const fp32 = "fp32"

// A scheme is how a point stores its numbers. For a whole model, its weights may name a mix. It is zero in a layer that has none.
type scheme struct{ weights, activations string }

// String gives the form "int8", or "int8/fp16" if the activations are quantised too.
func (s scheme) String() string {
	if s.activations == "" {
		return s.weights
	}
	return s.weights + "/" + s.activations
}

func (m *model) schemeOf(l *layer, config sweep.Config) (s scheme) {
	if m.exact == "" || m.spec.Layers != nil && !l.Has(m.schemeAxis) {
		return s
	}
	weights, _ := config.Lookup(m.schemeAxis)
	s.weights = expr.Format(cmp.Or[any](weights, m.exact))
	if activations, _ := config.Lookup("activations"); activations != nil && activations != fp32 {
		s.activations = expr.Format(activations)
	}
	return s
}

func (m *model) compresses(s scheme) bool {
	return s.activations != "" || !slices.Contains([]string{"", m.exact, "fp64"}, s.weights)
}

// findOptions lists the schemes and mixes that the rows have, in the sweep's order.
func (m *model) findOptions() (options []scheme) {
	var seen []scheme
	for _, l := range m.layers {
		for _, points := range l.points {
			for _, p := range points {
				if p.scheme.weights != "" && !slices.Contains(seen, p.scheme) {
					seen = append(seen, p.scheme)
				}
			}
		}
	}
	if m.spec.Layers == nil {
		return seen
	}
	for _, name := range footprint.Options(m.spec) {
		if m.spec.Model != nil {
			options = append(options, scheme{weights: name})
			continue
		}
		options = append(options, slices.DeleteFunc(slices.Clone(seen), func(s scheme) bool { return s.weights != name })...)
	}
	return options
}

// findBaseline returns fp32 or the reference model, or where that has no time, the option that loses least.
func (m *model) findBaseline() scheme {
	baseline, minError := scheme{weights: m.exact}, math.Inf(1)
	found := false
	for _, option := range m.options {
		for t := range m.targets {
			parts := m.partsUnder(option, t)
			if !slices.ContainsFunc(parts, func(p part) bool { return p.point != nil && (m.spec.Model != nil || p.point.scheme == option) }) {
				continue
			}
			if option == (scheme{weights: m.exact}) {
				return option
			}
			if lost := maxErrorOf(parts); !found || lost < minError {
				baseline, minError, found = option, lost, true
			}
		}
	}
	return baseline
}

// A part is the launches of a layer that have one scheme, with the point that runs them, or nil if none does.
type part struct {
	layer *layer
	footprint.Share
	launches int64
	point    *point
}

func (m *model) partsUnder(option scheme, target int) (parts []part) {
	for _, l := range m.layers {
		parts = append(parts, m.layerUnder(option, l, target)...)
	}
	return parts
}

// layerUnder takes only schemes' fastest points, since those have been checked.
func (m *model) layerUnder(option scheme, l *layer, target int) (parts []part) {
	shares := []footprint.Share{{Scheme: option.weights, Count: l.Count}}
	if m.spec.Layers != nil {
		shares = footprint.Shares(l.Layer, option.weights)
	}
	// The options of a whole model are those of its weights, and an engine is free to round the activations.
	anyActivations := m.spec.Model != nil || !l.Has("activations")
	all := l.leaders[target]
	for _, share := range shares {
		matches := func(p *point) bool {
			return p.scheme.weights == share.Scheme && (anyActivations || p.scheme.activations == option.activations)
		}
		allowed := fastest(all, func(p *point) bool { return matches(p) && m.isAllowed(p) })
		parts = append(parts, m.partOf(l, share, cmp.Or(allowed, fastest(all, matches))))
	}
	return parts
}

func (m *model) partOf(l *layer, share footprint.Share, p *point) part {
	return part{layer: l, Share: share, launches: share.Launches(l.Layer, m.tokens()), point: p}
}

// tokens is how many a step of the workload has.
func (m *model) tokens() int64 {
	for _, name := range []string{sweep.TokensAxis, sweep.BatchAxis} {
		value, _ := m.workload.Lookup(name)
		for _, a := range m.spec.Axes {
			if a.Name == name && len(a.Values) == 1 {
				value = a.Values[0]
			}
		}
		if count, isCount := value.(int64); isCount {
			return count
		}
	}
	return 1
}

// sumOf adds up a value for each launch. It is nil if a part has no point, or that has no such value.
func sumOf(parts []part, value func(*point) *float64) *float64 {
	sum := new(0.0)
	for _, p := range parts {
		if p.point == nil {
			return nil
		}
		sum = add(sum, value(p.point), p.launches)
	}
	return sum
}

func timeOf(parts []part) *float64 {
	return sumOf(parts, func(p *point) *float64 { return &p.timeUS })
}

// maxErrorOf is infinite if a point's error is unknown.
func maxErrorOf(parts []part) (lost float64) {
	for _, p := range parts {
		if p.point != nil {
			lost = max(lost, p.point.quantError)
		}
	}
	return lost
}
