package recommend

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/report/survey"
)

// Whole is what a model's layers amount to together. Only a sweep with layers has tokens and memory.
type Whole struct {
	// Tokens is how many a step has.
	Tokens     *int64   `json:"tokens"`
	TimeUS     *float64 `json:"time_us"`
	TokensPerS *float64 `json:"tokens_per_s"`
	// SpeedUp is over the baseline.
	SpeedUp *float64 `json:"speed_up"`
	// MemoryBytes counts weights, the KV cache and activations. Fits compares it with the target's UsableBytes.
	MemoryBytes *int64 `json:"memory_bytes"`
	CacheBytes  *int64 `json:"kv_cache_bytes"`
	Fits        *bool  `json:"fits"`
	// QuantError is the largest of any layer.
	QuantError *float64 `json:"quant_error"`
}

// An Option is a scheme or a mix for the whole model, at each layer's fastest point.
type Option struct {
	Scheme string `json:"scheme"`
	// Workload is that of its target.
	Workload Config `json:"workload,omitempty"`
	Whole
	WithinBudget bool `json:"within_budget"`
	// Pays says that it fits, and that no option which loses less fits and is about as fast. It is nil if it has no time.
	Pays *bool `json:"pays"`
	// Against is the option that Why compares it with, if any. Cause is one word.
	Against string        `json:"against,omitempty"`
	Cause   string        `json:"cause"`
	Why     string        `json:"why"`
	Layers  []OptionLayer `json:"layers"`
	// Caveats are those of its points.
	Caveats []string `json:"caveats"`

	parts []part
}

// An OptionLayer is the launches of a layer that have one scheme. Its time is for one.
type OptionLayer struct {
	Layer    string   `json:"layer"`
	Scheme   string   `json:"scheme,omitempty"`
	Launches int64    `json:"launches"`
	PointID  string   `json:"point_id,omitempty"`
	TimeUS   *float64 `json:"time_us"`
}

// wholeOf adds up parts. Weights outside the layers are stored as the option has them.
func (m *model) wholeOf(parts []part, option scheme, target int) Whole {
	w := Whole{TimeUS: timeOf(parts)}
	if w.TimeUS != nil && m.exact != "" {
		w.QuantError = finite(new(maxErrorOf(parts)))
		w.SpeedUp = ratio(timeOf(m.partsUnder(m.baseline, target)), w.TimeUS)
	}
	if m.spec.Layers == nil {
		return w
	}
	w.Tokens, w.TokensPerS = new(m.tokens()), ratio(new(1e6*float64(m.tokens())), w.TimeUS)
	if memory, known := m.memoryOf(parts, option); known {
		w.MemoryBytes, w.CacheBytes = new(memory.Bytes()), &memory.CacheBytes
		if usable := m.targets[target].MemoryBytes; usable > 0 {
			w.Fits = new(memory.Bytes() <= usable)
		}
	}
	return w
}

func (w Whole) mayFit() bool { return w.Fits == nil || *w.Fits }

func (m *model) optionsOn(target int) []Option {
	options := make([]Option, len(m.options))
	for i, option := range m.options {
		parts := m.partsUnder(option, target)
		o := Option{Scheme: option.String(), Workload: Config(m.workload), Whole: m.wholeOf(parts, option, target), Caveats: []string{}, parts: parts}
		o.WithinBudget = o.TimeUS != nil && (m.maxError == nil || maxErrorOf(parts) <= *m.maxError)
		for _, p := range parts {
			l := OptionLayer{Layer: p.layer.Name, Scheme: p.Scheme, Launches: p.launches}
			if p.point != nil {
				l.Scheme, l.PointID, l.TimeUS = p.point.scheme.String(), p.point.row.PointID, &p.point.timeUS
				o.Caveats = append(o.Caveats, survey.RowCaveats(p.point.row)...)
			} else if o.Why == "" {
				o.Cause, o.Why = "missing", whyMissing(p, target)
			}
			o.Layers = append(o.Layers, l)
		}
		o.Caveats = slices.Compact(slices.Sorted(slices.Values(o.Caveats)))
		if o.Caveats == nil {
			o.Caveats = []string{}
		}
		options[i] = o
	}
	m.judge(options, target)
	return options
}

func whyMissing(p part, target int) string {
	own := slices.DeleteFunc(slices.Clone(p.layer.points[target]), func(q *point) bool { return q.scheme.weights != p.Scheme })
	return fmt.Sprintf("%s has no time in %s: %s", p.layer.Name, cmp.Or(p.Scheme, "any scheme"), whyNone(own))
}

// firsts returns the first point of each scheme, whose row says why if none has a time.
func firsts(points []*point) (firsts []*point) {
	for _, p := range points {
		if !slices.ContainsFunc(firsts, func(first *point) bool { return first.scheme == p.scheme }) {
			firsts = append(firsts, p)
		}
	}
	return firsts
}
