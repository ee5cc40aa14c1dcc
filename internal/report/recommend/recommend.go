// Package recommend chooses, from a sweep's rows, what to run on each target.
//
// It evaluates nothing, so a choice is the best of the points that the sweep has, and
// whatever would need a point that the sweep lacks is nil, with a sentence that says why.
// It keeps a few numbers for each row, and reads whole only the rows that it names.
package recommend

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/report/fronts"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/report/term"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/results/export"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Recommendation is for one sweep. A sweep of a single kernel counts as a model of one layer.
type Recommendation struct {
	ID    string      `json:"id"`
	Name  string      `json:"name"`
	State store.State `json:"state"`
	// MaxError bounds each layer's own quant_error. It is nil for no bound.
	MaxError *float64 `json:"max_error"`
	// Baseline is the scheme that speed-ups are over: fp32, or else the one that loses least. It is empty if the sweep has no schemes.
	Baseline string `json:"baseline"`
	// Targets has all the targets for the first workload, then all for the second, and so on.
	Targets []Target `json:"targets"`
	// Unmapped names the model's operations that no total includes.
	Unmapped []string `json:"unmapped,omitempty"`
	// Portable is nil unless several targets have a choice.
	Portable *Portable `json:"portable"`
	Notes    []string  `json:"notes"`

	spec *sweep.Spec
}

// A Target has its options, and a choice for each layer. Its totals are those of the choices, and count each layer as often as the model launches it.
type Target struct {
	Target string `json:"target"`
	Device string `json:"device"`
	// Workload has the value of each axis that changes the work, if the sweep varies any.
	Workload Config `json:"workload,omitempty"`
	// TimeSource is that of the rows, such as simulated or measured.
	TimeSource string `json:"time_source"`
	// UsableBytes is the most memory that a program can have, if that is known.
	UsableBytes int64    `json:"usable_bytes,omitempty"`
	Options     []Option `json:"options,omitzero"`
	Whole
	// TensorsScheme is the option that the totals assume for the weights outside the layers, if any follow one.
	TensorsScheme string   `json:"tensors_scheme,omitempty"`
	BaselineUS    *float64 `json:"baseline_us"`
	Launches      int64    `json:"launches"`
	// LaunchUS is the part of TimeUS that is launch cost.
	LaunchUS *float64 `json:"launch_us"`
	Layers   []Choice `json:"layers"`
	NoGain   []NoGain `json:"compression_does_not_pay"`
	Caveats  []string `json:"caveats"`

	fingerprint, architecture string
	tensors                   []string // that follow TensorsScheme
}

// A Choice is a layer's fastest point within the budget whose scheme pays, unless the model fits only with a smaller one. Its times are for one launch.
type Choice struct {
	Layer string `json:"layer"`
	Count int64  `json:"count"`
	// Missing says why there is no choice, if there is none.
	Missing string `json:"missing,omitempty"`
	PointID string `json:"point_id,omitempty"`
	Scheme  string `json:"scheme,omitempty"`
	// Config leaves out the axes that the target ignores.
	Config     Config   `json:"config"`
	TimeUS     *float64 `json:"time_us"`
	TimeLoUS   *float64 `json:"time_lo_us"`
	TimeHiUS   *float64 `json:"time_hi_us"`
	QuantError *float64 `json:"quant_error"`
	// BaselineUS is the time of the baseline scheme's own fastest point.
	BaselineUS *float64 `json:"baseline_us"`
	SpeedUp    *float64 `json:"speed_up"`
	// Checked is the row's own, and Caveats qualify it beyond those of its target.
	Checked string   `json:"checked,omitempty"`
	Caveats []string `json:"caveats"`

	launchUS *float64
	weights  string
}

// A Config is an object in JSON, in the order of the axes.
type Config sweep.Config

// MarshalJSON writes null for no configuration.
func (c Config) MarshalJSON() ([]byte, error) {
	if c == nil {
		return []byte("null"), nil
	}
	var object export.Object
	for _, p := range c {
		object.Names, object.Values = append(object.Names, p.Name), append(object.Values, p.Value)
	}
	return object.MarshalJSON()
}

// For recommends from the rows that a survey keeps. With a nil maxError, any error is allowed.
func For(ctx context.Context, v *survey.Survey, maxError *float64) (*Recommendation, error) {
	from := sourceOf(ctx, v)
	var err error
	if from.caveats, err = fronts.Caveats(ctx, v); err != nil {
		return nil, err
	}
	return recommend(from, maxError)
}

func sourceOf(ctx context.Context, v *survey.Survey) source {
	return source{
		sweep: v.Snapshot.Sweep(), progress: v.Snapshot.Progress, size: v.Snapshot.Len(),
		scan: func(columns []column.Column, visit func(int, *sweep.Row)) error {
			return v.Scan(ctx, columns, func(position int, _ int32, row *sweep.Row) { visit(position, row) })
		},
		rows: func(positions []int) ([]sweep.Row, error) { return v.Snapshot.Rows(ctx, positions) },
	}
}

func recommend(from source, maxError *float64) (*Recommendation, error) {
	spec := from.sweep.Spec
	whole, err := newModel(from, maxError)
	if err != nil {
		return nil, err
	}
	models, err := whole.byWorkload(spec)
	if err != nil {
		return nil, err
	}
	// Every point that is named below is among these.
	var named []*point
	among, compromises := make([][]int, len(models)), make([][]compromise, len(models))
	for i, m := range models {
		among[i] = m.targetsWithAChoice()
		for _, l := range m.layers {
			for t, points := range l.points {
				named = append(named, slices.Concat(firsts(points), l.leaders[t], []*point{fastest(points, m.isAllowed)})...)
			}
			if len(among[i]) > 1 {
				best := m.bestCompromise(l, among[i])
				compromises[i], named = append(compromises[i], best), append(named, best.points...)
			}
		}
	}
	if err := fetch(from, named); err != nil {
		return nil, err
	}

	r := &Recommendation{
		ID: from.sweep.ID, Name: spec.Name, State: from.progress.State, MaxError: maxError, Baseline: whole.baseline.String(),
		Targets: []Target{}, Notes: []string{}, spec: spec,
	}
	if r.IsModel() {
		r.Unmapped = spec.Model.Unmapped
	}
	for i, m := range models {
		var targets []Target
		for t, binding := range m.targets {
			targets = append(targets, m.target(t, from.caveats[binding.Target]))
		}
		r.Targets, r.Notes = append(r.Targets, targets...), m.notes(r.Notes, spec, from.progress)
		if compromises[i] != nil {
			r.Portable = cmp.Or(r.Portable, &Portable{})
			own := m.portable(among[i], compromises[i])
			r.Portable.Layers, r.Portable.Targets = append(r.Portable.Layers, own.Layers...), append(r.Portable.Targets, own.Targets...)
			r.Portable.parts = append(r.Portable.parts, own)
		}
	}
	return r, nil
}

// IsModel says whether the sweep describes a whole model, as one that init wrote from a model's file does.
func (r *Recommendation) IsModel() bool { return r.spec.Model != nil }

// IsEmpty says whether no layer has a choice on any target.
func (r *Recommendation) IsEmpty() bool { return !slices.ContainsFunc(r.Targets, Target.hasChoice) }

func (t Target) hasChoice() bool {
	return slices.ContainsFunc(t.Layers, func(c Choice) bool { return c.TimeUS != nil })
}

func (m *model) target(position int, caveats []string) Target {
	binding := m.targets[position]
	t := Target{
		Target: binding.Target, Device: binding.Device, Workload: Config(m.workload), Caveats: append([]string{}, caveats...), NoGain: []NoGain{},
		TimeSource:  strings.Join(slices.Sorted(slices.Values(m.timeSources[position])), " or "),
		UsableBytes: binding.MemoryBytes, Options: m.optionsOn(position), LaunchUS: new(0.0),
		fingerprint: binding.Fingerprint, architecture: binding.Architecture,
	}
	parts, option := m.bestMix(position)
	t.Whole, t.BaselineUS = m.wholeOf(parts, option, position), m.baselineUS(position, m.layers...)
	for _, tensor := range cmp.Or(m.spec.Model, new(sweep.ModelInfo)).Tensors {
		if tensor.Quant == "" {
			t.TensorsScheme, t.tensors = option.weights, append(t.tensors, tensor.Name)
		}
	}
	for _, p := range parts {
		c := m.choice(p, position)
		t.Layers = append(t.Layers, c)
		t.NoGain = append(t.NoGain, m.noGain(p, position)...)
		t.Launches += p.launches
		t.LaunchUS = add(t.LaunchUS, c.launchUS, p.launches)
	}
	return t
}

// baselineUS is for all the launches of the layers.
func (m *model) baselineUS(target int, layers ...*layer) *float64 {
	if m.exact == "" {
		return nil
	}
	var parts []part
	for _, l := range layers {
		parts = append(parts, m.layerUnder(m.baseline, l, target)...)
	}
	return timeOf(parts)
}

func (m *model) choice(chosen part, target int) Choice {
	l, best, on := chosen.layer, chosen.point, m.targets[target]
	c := Choice{Layer: l.Name, Count: chosen.launches, Caveats: []string{}}
	c.BaselineUS = ratio(m.baselineUS(target, l), new(float64(c.Count)))
	if best == nil {
		c.Missing = whyNone(l.points[target])
		return c
	}
	row := best.row
	c.PointID, c.Scheme, c.Config = row.PointID, best.scheme.String(), l.config(row, on)
	c.TimeUS, c.TimeLoUS, c.TimeHiUS, c.launchUS = row.TimeUS, finite(row.TimeLoUS), finite(row.TimeHiUS), finite(row.LaunchUS)
	c.QuantError, c.SpeedUp = finite(row.QuantError), ratio(c.BaselineUS, c.TimeUS)
	c.Checked, c.Caveats, c.weights = row.Checked, survey.RowCaveats(row), best.scheme.weights
	return c
}

func whyNone(points []*point) string {
	least := math.Inf(1)
	for _, p := range points {
		if p.timed() {
			least = min(least, p.quantError)
		}
	}
	switch {
	case len(points) == 0:
		return "it has no rows"
	case !slices.ContainsFunc(points, (*point).timed):
		first := points[0].row
		why := fmt.Sprintf("none of its %d points has a time; the first is %s: %s", len(points), first.Status, term.FirstLine(first.Reason))
		return strings.TrimSuffix(why, ": ")
	case math.IsInf(least, 1):
		return "none of its points has a known error"
	}
	return "none of its points is within the budget; the least error is " + term.Percent(least)
}

// A number is nil where it is unknown, and so is any that follows from it.

func finite(x *float64) *float64 {
	if x == nil || math.IsNaN(*x) || math.IsInf(*x, 0) {
		return nil
	}
	return x
}

func add(sum, each *float64, count int64) *float64 {
	if sum == nil || each == nil {
		return nil
	}
	return finite(new(*sum + *each*float64(count)))
}

func ratio(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return finite(new(*a / *b))
}

// Budget gives the form "a quant_error of at most 1% in each layer".
func (r *Recommendation) Budget() string {
	if r.MaxError == nil {
		return "no bound on the error"
	}
	return "a quant_error of at most " + term.Percent(*r.MaxError) + " in each layer"
}
