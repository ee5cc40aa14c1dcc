package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/results/column"
	"github.com/warpsweep/warpsweep/internal/store"
	"github.com/warpsweep/warpsweep/sweep"
)

// imported is the source of a time, and the name of a target, that the file does not give.
const imported = "imported"

func (s *sheet) build(options Options) (*Results, error) {
	if s.rows == 0 {
		return nil, fmt.Errorf("read as %s, the file has no whole rows", s.format)
	}
	s.dropAdded()
	if err := s.recogniseTool(); err != nil {
		return nil, err
	}
	s.findObjectives()
	if err := s.assignRoles(options); err != nil {
		return nil, err
	}
	if err := s.normaliseDecimals(options.Decimal); err != nil {
		return nil, err
	}
	if !s.fromTuner && len(options.Parameters)+len(options.Metrics) == 0 {
		s.hintAtMetrics()
	}
	r := &Results{Spec: &sweep.Spec{Search: sweep.Search{Strategy: sweep.StrategyGrid}}, Origin: store.Origin{Format: s.format}}
	m, err := s.rowMaker(options, r)
	if err != nil {
		return nil, err
	}
	groups, err := m.group()
	if err != nil {
		return nil, err
	}
	m.noteRowWithoutParameters()
	if m.times.averaged > 0 {
		s.notef("Rows with samples but no time have the samples' mean as their time: %d of them.", m.times.averaged)
	}
	if err := m.resolveDuplicates(groups, strings.ToLower(options.Duplicates)); err != nil {
		return nil, err
	}
	if err := r.splitTargets(m, groups.firsts); err != nil {
		return nil, err
	}
	r.Spec.Objectives = m.objectives(append(column.All(r.Spec.Axes), r.Origin.Metrics...), groups.firsts)
	if r.Spec.Workload, err = s.workload(options.Workload, r.Spec.Axes); err != nil {
		return nil, err
	}
	r.Notes = s.notes
	return r, nil
}

// workload returns the user's workload axes, or else those of the file's that are still parameters.
func (s *sheet) workload(given []string, axes []sweep.Axis) ([]string, error) {
	names := sweep.AxisNames(axes)
	if given == nil {
		for _, c := range s.workloads {
			s.metadata.Workload = append(s.metadata.Workload, c.name)
		}
		return slices.DeleteFunc(s.metadata.Workload, func(name string) bool { return !slices.Contains(names, name) }), nil
	}
	for _, name := range given {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--workload: %w", suggest.Unknown("parameter", name, names))
		}
	}
	return given, nil
}

// noteRowWithoutParameters points out what is probably a spreadsheet's total or mean. A lone parameter may well be none.
func (m *rowMaker) noteRowWithoutParameters() {
	if m.isExport || m.fromTuner || m.axes < 2 {
		return
	}
	for i := range m.rows {
		if !slices.ContainsFunc(m.typed[:m.axes], func(c typedColumn) bool { return c.values[i] != nil }) {
			m.notef("Every parameter is none at %s, which is imported as a point. If that is a total or a mean, delete it.", m.where(i))
			return
		}
	}
}

func (r *Results) splitTargets(m *rowMaker, kept []int) error {
	positions := map[string]int{}
	var rows [][]int
	for _, i := range kept {
		target, device := m.targetOf(i)
		position, seen := positions[target]
		if !seen {
			if len(r.Targets) == maxTargets {
				return fmt.Errorf("the rows have over %d targets or devices; if that column is a parameter, give it another name with --rename", maxTargets)
			}
			if err := cmp.Or(checkName("target", target), checkName("device", device)); err != nil {
				return err
			}
			position = len(r.Targets)
			positions[target], rows = position, append(rows, nil)
			r.Spec.Targets = append(r.Spec.Targets, target)
			r.Targets = append(r.Targets, store.ImportedTarget{Device: device})
		}
		rows[position] = append(rows[position], i)
	}
	for position := range r.Targets {
		r.Targets[position].Rows = m.rowsAt(rows[position])
	}
	for _, t := range m.metadata.Targets {
		if position, kept := positions[t.Target]; kept {
			r.Targets[position].Collapsed, r.Targets[position].Caveats = t.Collapsed, t.Caveats
		}
	}
	return nil
}
