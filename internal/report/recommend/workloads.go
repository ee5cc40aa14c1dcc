package recommend

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/sweep"
)

// maxWorkloads bounds the combinations that layers with different workload axes can make.
const maxWorkloads = 50_000

// A layerPart is a layer's points for one value of each workload axis that it varies.
type layerPart struct {
	workload sweep.Config
	points   [][]*point // for each target
}

// byWorkload returns a model for each workload, in the order of the axes' values.
// A layer that does not vary a workload axis takes part in all of its values.
func (m *model) byWorkload(spec *sweep.Spec) ([]*model, error) {
	names := spec.WorkloadAxes()
	workloads, parts := []sweep.Config{nil}, make([][]layerPart, len(m.layers))
	for n, l := range m.layers {
		parts[n] = m.partsOf(l, names)
		workloads = join(workloads, parts[n])
		if len(workloads) > maxWorkloads {
			return nil, fmt.Errorf("%s has over %d workloads; choose some with --where", spec.Name, maxWorkloads)
		}
	}
	sortWorkloads(workloads, spec.Axes)
	models := make([]*model, len(workloads))
	for i, workload := range workloads {
		own := *m
		own.workload, own.layers = workload, nil
		for n, l := range m.layers {
			points := make([][]*point, len(m.targets))
			if at := slices.IndexFunc(parts[n], func(s layerPart) bool { return contains(workload, s.workload) }); at >= 0 {
				points = parts[n][at].points
			}
			own.layers = append(own.layers, newLayer(l.Layer, points))
		}
		models[i] = &own
	}
	return models, nil
}

func (m *model) partsOf(l *layer, workloadAxes []string) (parts []layerPart) {
	varied := slices.DeleteFunc(slices.Clone(l.Axes), func(a sweep.Axis) bool {
		return len(a.Values) < 2 || !slices.Contains(workloadAxes, a.Name)
	})
	positions := map[string]int{}
	var key []byte
	for t, points := range l.points {
		for _, p := range points {
			key = key[:0]
			for _, a := range varied {
				key = binary.AppendUvarint(key, uint64(m.axes[a.Name].codes[p.position]))
			}
			at, seen := positions[string(key)]
			if !seen {
				s := layerPart{points: make([][]*point, len(m.targets))}
				for _, a := range varied {
					s.workload = append(s.workload, sweep.Param{Name: a.Name, Value: m.axes[a.Name].at(p)})
				}
				at = len(parts)
				positions[string(key)], parts = at, append(parts, s)
			}
			parts[at].points[t] = append(parts[at].points[t], p)
		}
	}
	return parts
}

// join is an outer join, so that a value which only one layer has still gets that layer's choice.
func join(workloads []sweep.Config, parts []layerPart) (joined []sweep.Config) {
	used := make([]bool, len(parts))
	for _, workload := range workloads {
		before := len(joined)
		for i, s := range parts {
			if agree(workload, s.workload) {
				joined, used[i] = append(joined, merge(workload, s.workload)), true
			}
		}
		if len(joined) == before {
			joined = append(joined, workload)
		}
		if len(joined) > maxWorkloads {
			break
		}
	}
	for i, s := range parts {
		if !used[i] {
			joined = append(joined, s.workload)
		}
	}
	return joined
}

// agree says whether two workloads are equal in the axes that both have.
func agree(a, b sweep.Config) bool {
	return !slices.ContainsFunc(a, func(p sweep.Param) bool {
		value, has := b.Lookup(p.Name)
		return has && value != p.Value
	})
}

func merge(a, b sweep.Config) sweep.Config {
	for _, p := range b {
		a = a.With(p.Name, p.Value)
	}
	return a
}

func contains(whole, part sweep.Config) bool {
	return !slices.ContainsFunc(part, func(p sweep.Param) bool { return !slices.Contains(whole, p) })
}

// sortWorkloads follows the sweep file, both within a workload and among them.
func sortWorkloads(workloads []sweep.Config, axes []sweep.Axis) {
	axisAt, valueAt := map[string]int{}, map[sweep.Param]int{}
	for i, a := range axes {
		axisAt[a.Name] = i
		for j, value := range a.Values {
			valueAt[sweep.Param{Name: a.Name, Value: value}] = j
		}
	}
	for _, workload := range workloads {
		slices.SortFunc(workload, func(p, q sweep.Param) int { return axisAt[p.Name] - axisAt[q.Name] })
	}
	slices.SortStableFunc(workloads, func(a, b sweep.Config) int {
		return slices.CompareFunc(a, b, func(p, q sweep.Param) int { return valueAt[p] - valueAt[q] })
	})
}

// forWorkload gives the form " for batch=8", or nothing for a sweep with one workload.
func forWorkload(workload Config) string {
	if len(workload) == 0 {
		return ""
	}
	return " for " + sweep.Config(workload).String()
}
