package workload

import (
	"fmt"
	"slices"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/sweep"
)

// Imposed holds the values of the axes that a runtime decides, whatever a sweep says.
type Imposed sweep.Config

// GeometryUnder returns what a runtime chooses of a workload's launch, and a sentence that says so. Both are empty if the user chooses.
func GeometryUnder(runtime *device.Runtime, w Workload) (imposed Imposed, caveat string) {
	geometry, picks := runtime.Geometry(w.Class())
	if !picks {
		return nil, ""
	}
	for axis, name := range []string{"block_x", "block_y", "block_z"} {
		imposed = imposed.With(w, name, int64(geometry.Block[axis]))
	}
	if geometry.Unroll > 0 {
		imposed = imposed.With(w, "unroll", int64(geometry.Unroll))
	}
	if geometry.Vector > 0 {
		imposed = imposed.With(w, "vector", int64(geometry.Vector))
	}
	return imposed, fmt.Sprintf("Under %s the launch is the runtime's choice: %s.", runtime.Name, geometry.Rule)
}

// With adds an axis, if the workload has it.
func (imposed Imposed) With(w Workload, name string, value any) Imposed {
	if !slices.ContainsFunc(w.Axes(), func(axis catalog.AxisInfo) bool { return axis.Name == name }) {
		return imposed
	}
	return append(slices.Clip(imposed), sweep.Param{Name: name, Value: value})
}

// Names returns the axes, which collapse.
func (imposed Imposed) Names() (names []string) {
	for _, p := range imposed {
		names = append(names, p.Name)
	}
	return names
}

// Complete returns the configuration that really runs.
func (imposed Imposed) Complete(w Workload, config sweep.Config) (sweep.Config, error) {
	complete, err := w.Complete(config, imposed.Names())
	if err != nil {
		return config, err
	}
	for i := range complete {
		if value, decided := sweep.Config(imposed).Lookup(complete[i].Name); decided {
			complete[i].Value = value
		}
	}
	return complete, nil
}
