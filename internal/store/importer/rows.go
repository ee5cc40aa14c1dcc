package importer

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/sweep"
)

// A rowMaker makes a sheet's rows one at a time, since they take several times the memory of its cells.
type rowMaker struct {
	*sheet
	options Options
	typed   []typedColumn // the parameters, and then the metrics
	axes    int
	results []resultSeries
	times   *timeReader
	// sourced says that the file gives the sources of its times.
	sourced bool
	// targets and devices are the file's columns of those names, which may be empty.
	targets, devices cells
	severalDevices   bool
	// resolved holds the rows that stand for several.
	resolved map[int]sweep.Row
}

type typedColumn struct {
	column.Column
	values []any
}

type resultSeries struct {
	column.Column
	*cells
}

// rowMaker also gives r its axes and metrics.
func (s *sheet) rowMaker(options Options, r *Results) (m *rowMaker, err error) {
	m = &rowMaker{sheet: s, options: options, resolved: map[int]sweep.Row{}}
	for _, c := range s.withRole(column.RoleParameter) {
		values := s.typedValues(c)
		if c.name == "quant" && !s.isExport && !s.fromTuner {
			s.respellSchemes(values)
		}
		axis := sweep.Axis{Name: c.name, Values: distinct(values)}
		r.Spec.Axes = append(r.Spec.Axes, axis)
		m.typed, c.cells = append(m.typed, typedColumn{column.Parameter(c.name, axis.Values...), values}), cells{}
	}
	m.axes = len(m.typed)
	for _, c := range s.withRole(column.RoleMetric) {
		values := s.typedValues(c)
		metric := column.Metric(c.name, c.unit, values...)
		r.Origin.Metrics = append(r.Origin.Metrics, metric)
		m.typed, c.cells = append(m.typed, typedColumn{metric, values}), cells{}
	}
	for _, c := range s.withRole(column.RoleResult) {
		if c.len() > 0 {
			m.results = append(m.results, resultSeries{resultColumns[c.name], &c.cells})
		}
		switch c.name {
		case "time_source":
			m.sourced = true
		case "target":
			m.targets = c.cells
		case "device":
			m.devices = c.cells
		}
	}
	for i := 1; i < s.rows && !m.severalDevices; i++ {
		m.severalDevices = m.deviceOf(i) != m.deviceOf(0)
	}
	m.times, err = s.newTimeReader(options.Unit)
	return m, err
}

func (m *rowMaker) deviceOf(i int) string {
	return cmp.Or(m.options.Device, m.devices.at(i).text, m.device)
}

func (m *rowMaker) targetOf(i int) (target, device string) {
	target, device = cmp.Or(m.options.Target, m.targets.at(i).text), m.deviceOf(i)
	// A table of several devices' rows has a target for each.
	if target == "" && m.severalDevices && device != "" {
		return imported + ":" + device, device
	}
	return cmp.Or(target, imported), device
}

func (m *rowMaker) parse(i int) (sweep.Row, error) {
	row := sweep.Row{Config: make(sweep.Config, 0, m.axes)}
	for _, c := range m.typed {
		c.Set(&row, c.values[i])
	}
	for _, c := range m.results {
		value, err := resultValue(c.Column, c.at(i))
		if err != nil {
			return row, fmt.Errorf("%s: %s: %w; if the column means something else, use --metrics %[2]s or --rename", m.where(i), c.Name, err)
		}
		c.Set(&row, value)
	}
	m.applyCorrect(i, &row)
	if err := m.times.read(i, &row); err != nil {
		return row, fmt.Errorf("%s: %w", m.where(i), err)
	}
	if row.TimeSource == "" && (row.TimeUS != nil || !m.sourced) {
		row.TimeSource = imported
	}
	switch {
	case row.Reason != "":
	case row.Status != sweep.StatusOK:
		row.Reason = failureReason("no reason")
	case row.TimeUS == nil && m.times.time != nil && !m.isExport:
		row.Reason = failureReason("no time")
	}
	row.Target, row.Device = m.targetOf(i)
	return row, nil
}

// row is for after [rowMaker.group], which has parsed every row without an error.
func (m *rowMaker) row(i int) sweep.Row {
	row, resolved := m.resolved[i]
	if !resolved {
		row, _ = m.parse(i)
	}
	return row
}

func (m *rowMaker) rowsAt(positions []int) iter.Seq[sweep.Row] {
	return func(yield func(sweep.Row) bool) {
		for _, i := range positions {
			if !yield(m.row(i)) {
				return
			}
		}
	}
}
