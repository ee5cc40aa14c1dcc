package sweep

import (
	"fmt"
	"maps"
)

// A Spec is a validated sweep file with its defaults filled in and its axes
// expanded. It survives JSON with the types of its values intact, so that with
// Files it is all that is needed to resume a sweep.
type Spec struct {
	Name   string `json:"name"`
	Kernel Kernel `json:"kernel"`
	// Layers is set instead of Kernel for a model.
	Layers []Layer `json:"layers,omitempty"`
	// Model is nil unless the sweep file describes the model that its layers make.
	Model   *ModelInfo `json:"model,omitempty"`
	Targets []string   `json:"targets"`
	// Axes holds the axes as written, then those left to their defaults. For a
	// model it holds [LayerAxis], and then all the axes and values of its layers.
	Axes        []Axis    `json:"axes"`
	Constants   Constants `json:"constants,omitempty"`
	Constraints []string  `json:"constraints,omitempty"`
	// Workload is nil unless the sweep file names the axes that [Spec.WorkloadAxes] would infer. It may be empty.
	Workload   []string    `json:"workload,omitzero"`
	Objectives []Objective `json:"objectives"`
	Search     Search      `json:"search"`
	Measure    Measure     `json:"measure"`
	// Files holds the sources, data and profiles, as they were when the sweep file was
	// loaded, by the paths that name them.
	Files map[string][]byte `json:"-"`
}

// An Axis is a parameter with the values that it takes, each of a type that
// [Param] allows. Those that are not nil are all of one type.
type Axis struct {
	Name   string
	Values []any
}

// AxisNames returns the names of the axes, in order.
func AxisNames(axes []Axis) (names []string) {
	for _, axis := range axes {
		names = append(names, axis.Name)
	}
	return names
}

// Constants holds named values for expressions: those that [Param] allows, and
// lists ([]any) of them.
type Constants map[string]any

// AllConstants returns all that an expression may name besides the axes: the
// constants, a built-in kernel's sizes, and a source's defaults.
func (s *Spec) AllConstants() Constants {
	all := Constants{}
	if s.Kernel.Source != nil {
		maps.Copy(all, s.Kernel.Source.Defaults)
	}
	maps.Copy(all, s.Constants)
	for name, size := range s.Kernel.Size {
		all[name] = size
	}
	return all
}

// File returns one of the Files.
func (s *Spec) File(path string) ([]byte, error) {
	data, held := s.Files[path]
	if !held {
		return nil, fmt.Errorf("the sweep holds no file %s", path)
	}
	return data, nil
}
