package recommend

import (
	"cmp"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/report/survey"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// A source is a sweep's rows, by position.
type source struct {
	sweep    *store.Sweep
	progress store.Progress
	size     int
	// scan visits the rows to choose from, in any order. It need fill in only the given columns.
	scan    func(columns []column.Column, visit func(position int, row *sweep.Row)) error
	rows    func(positions []int) ([]sweep.Row, error)
	caveats survey.Caveats
}

// A model is a sweep's points by layer and target, with the rules that compare them.
type model struct {
	spec        *sweep.Spec
	targets     []store.Binding // but not a prior
	timeSources [][]string      // for each target
	layers      []*layer
	axes        map[string]*axis
	maxError    *float64
	// workload has the values that all the points share, in a model from byWorkload.
	workload sweep.Config
	// schemeAxis is quant, or model for an ONNX model's variants. exact is its value that loses nothing, or empty if there are no schemes.
	schemeAxis, exact string
	options           []scheme
	baseline          scheme
}

type layer struct {
	sweep.Layer
	points [][]*point // for each target, by position
	// leaders has, for each target, each scheme's fastest point.
	leaders [][]*point
}

func newLayer(of sweep.Layer, points [][]*point) *layer {
	l := &layer{Layer: of, points: points}
	for _, own := range points {
		l.leaders = append(l.leaders, leaders(own))
	}
	return l
}

// A point is what choosing needs of a row.
type point struct {
	position int
	timeUS   float64 // 0 if it failed or has no time
	// quantError is infinite if it is unknown, unless the point compresses nothing.
	quantError float64
	scheme     scheme
	// row is fetched only for the few points that a recommendation names.
	row *sweep.Row
}

func (p *point) timed() bool { return p.timeUS > 0 }

// An axis has one parameter's value in every row.
type axis struct {
	codes  []int32 // by position
	values []any   // by code
	codeOf map[any]int32
}

func (a *axis) set(position int, value any) {
	code, seen := a.codeOf[value]
	if !seen {
		code = int32(len(a.values))
		a.codeOf[value], a.values = code, append(a.values, value)
	}
	a.codes[position] = code
}

func (a *axis) at(p *point) any { return a.values[a.codes[p.position]] }

func newModel(from source, maxError *float64) (*model, error) {
	spec := from.sweep.Spec
	m := &model{spec: spec, maxError: maxError, schemeAxis: "quant", axes: map[string]*axis{}}
	m.targets = slices.DeleteFunc(slices.Clone(from.sweep.Targets), func(b store.Binding) bool { return spec.IsPrior(b.Target) })
	m.timeSources = make([][]string, len(m.targets))
	if spec.Kernel.Model != nil {
		m.schemeAxis, m.exact = "model", spec.Kernel.Model.Path
	} else if (sweep.Layer{Axes: spec.Axes}).Has(m.schemeAxis) {
		m.exact = fp32
	}
	for _, l := range layersOf(spec) {
		m.layers = append(m.layers, &layer{Layer: l, points: make([][]*point, len(m.targets))})
	}
	if err := m.read(from); err != nil {
		return nil, err
	}
	for n, l := range m.layers {
		for _, points := range l.points {
			slices.SortFunc(points, func(a, b *point) int { return a.position - b.position })
		}
		m.layers[n] = newLayer(l.Layer, l.points)
	}
	m.options = m.findOptions()
	m.baseline = m.findBaseline()
	return m, nil
}

// layersOf makes layers for a sweep that is no model: one for each value of its layer axis, or else just one.
func layersOf(spec *sweep.Spec) (layers []sweep.Layer) {
	if spec.Layers != nil {
		return spec.Layers
	}
	if !spec.HasLayers() {
		return []sweep.Layer{{Name: cmp.Or(spec.Kernel.Builtin, spec.Name), Count: 1, Kernel: spec.Kernel, Axes: spec.Axes}}
	}
	at := slices.IndexFunc(spec.Axes, func(axis sweep.Axis) bool { return axis.Name == sweep.LayerAxis })
	others := slices.Delete(slices.Clone(spec.Axes), at, at+1)
	for _, name := range spec.Axes[at].Values {
		layers = append(layers, sweep.Layer{Name: expr.Format(name), Count: 1, Kernel: spec.Kernel, Axes: others})
	}
	return layers
}

func (m *model) read(from source) error {
	spec := from.sweep.Spec
	columns := column.Named("target", "status", "time_us", "time_source", "quant_error")
	for _, a := range spec.Axes {
		columns = append(columns, column.Parameter(a.Name, a.Values...))
		m.axes[a.Name] = &axis{codes: make([]int32, from.size), codeOf: map[any]int32{}}
	}
	layered, byName := spec.HasLayers(), map[string]*layer{}
	for _, l := range m.layers {
		byName[l.Name] = l
	}
	return from.scan(columns, func(position int, row *sweep.Row) {
		l := m.layers[0]
		if name, _ := row.Config.Lookup(sweep.LayerAxis); layered {
			l = byName[expr.Format(name)]
		}
		t := slices.IndexFunc(m.targets, func(b store.Binding) bool { return b.Target == row.Target })
		if t < 0 || l == nil {
			return
		}
		l.points[t] = append(l.points[t], m.pointOf(l, position, row))
		for name, a := range m.axes {
			value, _ := row.Config.Lookup(name)
			a.set(position, value)
		}
		if row.TimeSource != "" && !slices.Contains(m.timeSources[t], row.TimeSource) {
			m.timeSources[t] = append(m.timeSources[t], row.TimeSource)
		}
	})
}

func (m *model) pointOf(l *layer, position int, row *sweep.Row) *point {
	p := &point{position: position, scheme: m.schemeOf(l, row.Config), quantError: math.Inf(1)}
	if row.Status == sweep.StatusOK && finite(row.TimeUS) != nil {
		p.timeUS = max(*row.TimeUS, 0)
	}
	if finite(row.QuantError) != nil {
		p.quantError = *row.QuantError
	} else if row.QuantError == nil && !m.compresses(p.scheme) {
		p.quantError = 0
	}
	return p
}

// fetch gives the points their rows. It passes over nil.
func fetch(from source, points []*point) error {
	points = slices.DeleteFunc(points, func(p *point) bool { return p == nil })
	positions := make([]int, len(points))
	for i, p := range points {
		positions[i] = p.position
	}
	rows, err := from.rows(positions)
	for i := range rows {
		points[i].row = &rows[i]
	}
	return err
}

// config returns the parameters of a row that the user sets on its target.
func (l *layer) config(row *sweep.Row, on store.Binding) Config {
	ignored := l.Collapsed(on.Collapsed)
	return Config(slices.DeleteFunc(l.Config(row.Config), func(p sweep.Param) bool { return slices.Contains(ignored, p.Name) }))
}

func (m *model) isAllowed(p *point) bool { return m.maxError == nil || p.quantError <= *m.maxError }

// fastest prefers the more accurate of points that take the same time. It returns nil if none is wanted.
func fastest(points []*point, wanted func(*point) bool) (best *point) {
	for _, p := range points {
		if p.timed() && wanted(p) && (best == nil || cmp.Or(cmp.Compare(p.timeUS, best.timeUS), cmp.Compare(p.quantError, best.quantError)) < 0) {
			best = p
		}
	}
	return best
}

// leaders returns each scheme's fastest point, in the order that the schemes first have a time.
func leaders(points []*point) (leaders []*point) {
	for _, p := range points {
		if p.timed() && !slices.ContainsFunc(leaders, func(leader *point) bool { return leader.scheme == p.scheme }) {
			leaders = append(leaders, fastest(points, func(other *point) bool { return other.scheme == p.scheme }))
		}
	}
	return leaders
}
