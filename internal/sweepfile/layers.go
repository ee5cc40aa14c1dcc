package sweepfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/base/targetinfo"
	"github.com/warpsweep/warpsweep/internal/base/yamldoc"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/sweep"
)

const (
	layerExample = "{name: up, kernel: gemv, size: {rows: 4096, cols: 1024}, count: 12}"
	maxLayerName = 200
)

// readLayers stands in for the kernel and the axes. Each layer is read as a sweep
// of its own, from those parts of the file that concern it.
func (l *loader) readLayers(n *node) error {
	if n == nil {
		return nil
	}
	switch {
	case l.sections["kernel"] != nil:
		return n.Errorf("a sweep has a kernel or layers, not both; give each layer its kernel")
	case n.Kind != yamldoc.List || len(n.Items) == 0:
		return n.MustBe("layers", "a list of one or more, such as ["+layerExample+"]")
	case len(n.Items) > maxNames:
		return n.Errorf("a model may have %d layers; give those of one shape a count", maxNames)
	}
	shared, err := l.sections["space"].Entries("space", "{block_x: [32, 64]}")
	if err != nil {
		return err
	}
	l.spec.Axes, l.layerValues = []sweep.Axis{{Name: sweep.LayerAxis}}, map[string]map[any]bool{}
	for _, item := range n.Items {
		if err := l.readLayer(item); err != nil {
			return err
		}
	}
	for _, f := range shared {
		if f.Key == sweep.TokensAxis && l.axis(f.Key) != nil || slices.ContainsFunc(l.layers, func(layer *loader) bool { return layer.takesAxis(f.Key) }) {
			continue
		}
		names := sweep.AxisNames(l.spec.Axes[1:])
		if slices.ContainsFunc(l.spec.Layers, func(layer sweep.Layer) bool { return layer.Kernel.Source != nil }) {
			return yamldoc.ErrorAt(f.Line, "no built-in layer has the axis %s; if a kernel of your own does, move it to that layer's space", f.Key)
		}
		return yamldoc.ErrorAt(f.Line, "in every layer: %w", suggest.Unknown("axis", f.Key, names))
	}
	return nil
}

func (l *loader) readLayer(n *node) error {
	keys, err := n.Section("a layer", layerExample, "name", "kernel", "size", "weights", "count", "space", "constants",
		"mixes", "experts", "batch_per_token", "last_token", "stored")
	if err != nil {
		return err
	}
	if keys["name"] == nil || keys["kernel"] == nil {
		return n.Errorf("a layer needs a name and a kernel, as in %s", layerExample)
	}
	name, err := keys["name"].Word("a layer's name")
	switch {
	case err != nil:
		return err
	case len(name) > maxLayerName || strings.EqualFold(name, "none") || strings.ContainsFunc(name, isUnprintable):
		return keys["name"].MustBe("a layer's name", fmt.Sprintf("printable, of up to %d bytes, and not none", maxLayerName))
	case slices.Contains(l.spec.Axes[0].Values, any(name)):
		return keys["name"].Errorf("layer %s is repeated; rename it, or give the first a count", name)
	}
	alone := l.subLoader(sweep.Spec{Files: l.spec.Files})
	alone.options = l.options
	layer := sweep.Layer{Name: name, Count: 1}
	if err := alone.readAsLayer(&layer, keys, l.sections); err != nil {
		return inLayerNamed(name, err)
	}
	l.spec.Files = alone.spec.Files
	l.spec.Axes[0].Values = append(l.spec.Axes[0].Values, name)
	l.spec.Layers, l.layers = append(l.spec.Layers, layer), append(l.layers, alone)
	for _, axis := range layer.Axes {
		if err := l.addLayerAxis(axis); err != nil {
			return n.Errorf("layer %s: %w", name, err)
		}
	}
	return nil
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

// readAsLayer takes the layer's keys, and the model's sections.
func (l *loader) readAsLayer(layer *sweep.Layer, keys, model map[string]*node) error {
	kernel, err := layerKernel(keys)
	if err != nil {
		return err
	}
	constants, err := overlay(model["constants"], keys["constants"], "constants", func(string) bool { return true })
	if err != nil {
		return err
	}
	l.sections = map[string]*node{"kernel": kernel, "constants": constants}
	if err := l.readConstants(constants); err != nil {
		return err
	}
	if _, taken := l.spec.Constants[sweep.LayerAxis]; taken {
		return constants.Get(sweep.LayerAxis).Errorf("%s is the layer's name; rename the constant", sweep.LayerAxis)
	}
	if keys["count"] != nil {
		if layer.Count, err = l.readInteger(keys["count"], "count", 1, math.MaxInt32); err != nil {
			return err
		}
	}
	if err := l.readKernel(kernel); err != nil {
		return err
	}
	if inputOf(l.spec.Kernel) != targetinfo.KernelInput {
		return kernel.Errorf("a layer's kernel is built in or has a source; to sweep a program over layers, give its space an axis named layer")
	}
	if l.sections["space"], err = overlay(model["space"], keys["space"], "space", l.takesAxis); err != nil {
		return err
	}
	if err := l.expandMixes(layer, keys); err != nil {
		return err
	}
	if err := l.readRepeats(layer, keys); err != nil {
		return err
	}
	if err := l.readLayerAxes(layer, keys, model["space"]); err != nil {
		return suggestOwnSpace(err, model["space"])
	}
	if err := l.readSource(kernel); err != nil {
		return err
	}
	layer.Kernel, layer.Axes = l.spec.Kernel, l.spec.Axes
	if keys["constants"] != nil {
		layer.Constants = l.spec.Constants
	}
	return l.readMeasure(model["measure"]) // which may give a source its tolerance
}

// layerKernel spells out the short form, in which the kernel is a name and its size and weights stand beside it.
func layerKernel(keys map[string]*node) (*node, error) {
	written := keys["kernel"]
	kernel := written.NewMapping()
	if written.Kind == yamldoc.Mapping {
		kernel.Fields = slices.Clone(written.Fields)
	} else {
		kernel.Set("builtin", written)
	}
	for _, key := range []string{"size", "weights"} {
		if keys[key] != nil && kernel.Get(key) != nil {
			return nil, keys[key].Errorf("its kernel has %s too; keep one of them", key)
		}
		kernel.Set(key, keys[key])
	}
	return kernel, nil
}

// takesAxis says whether an axis of the model's space is for this layer. A source would take
// any name as a macro, and so be multiplied by them all: it gets only the common axes.
func (l *loader) takesAxis(name string) bool {
	axes := l.catalog.CommonAxes
	if l.kernel != nil {
		axes = l.kernel.Axes
	}
	return slices.ContainsFunc(axes, func(axis catalog.AxisInfo) bool { return axis.Name == name })
}

// overlay returns the wanted entries of a model's section, replaced and added to by the layer's own.
func overlay(shared, own *node, subject string, wanted func(key string) bool) (*node, error) {
	fields, err := own.Entries(subject, "{NAME: VALUE}")
	if err != nil || shared == nil {
		return own, err
	}
	merged := shared.NewMapping()
	for _, f := range shared.Fields {
		if wanted(f.Key) {
			merged.Set(f.Key, cmp.Or(own.Get(f.Key), f.Value))
		}
	}
	for _, f := range fields {
		if merged.Get(f.Key) == nil {
			merged.Fields = append(merged.Fields, f)
		}
	}
	return merged, nil
}

// suggestOwnSpace adds a hint to an error in one of the model's axes.
func suggestOwnSpace(err error, shared *node) error {
	if fileErr, placed := errors.AsType[*Error](err); placed && shared != nil {
		for _, f := range shared.Fields {
			if fileErr.Line == f.Line && strings.HasPrefix(fileErr.Err.Error(), "axis "+f.Key+":") {
				return yamldoc.ErrorAt(fileErr.Line, "%w (a layer can have values of its own, as in `space: {%s: [...]}`)", fileErr.Err, f.Key)
			}
		}
	}
	return err
}

// addLayerAxis gives the model's axis of that name, which is a column of every row, the layer's values too.
func (l *loader) addLayerAxis(axis sweep.Axis) error {
	if axis.Name == sweep.LayerAxis {
		return fmt.Errorf("%s is the column of the layer's name; rename the axis", sweep.LayerAxis)
	}
	if l.axis(axis.Name) == nil {
		if len(l.spec.Axes) > maxNames {
			return fmt.Errorf("the layers may have %d different axes", maxNames)
		}
		if err := l.checkAxisName(axis.Name); err != nil {
			return err
		}
		l.spec.Axes = append(l.spec.Axes, sweep.Axis{Name: axis.Name})
		l.layerValues[axis.Name] = map[any]bool{}
	}
	all, seen := l.axis(axis.Name), l.layerValues[axis.Name]
	if old, added := typeOf(all.Values), typeOf(axis.Values); old != nil && added != nil && old != added {
		return fmt.Errorf("axis %s has values of another type in an earlier layer, and a column has one", axis.Name)
	}
	for _, value := range axis.Values {
		if !seen[value] {
			all.Values, seen[value] = append(all.Values, value), true
		}
	}
	return nil
}

// typeOf returns the type of an axis's values, or nil if its only one is none.
func typeOf(values []any) reflect.Type {
	return reflect.TypeOf(cmp.Or(values[:min(len(values), 2)]...)) // none comes at most once
}

// LackedAxes says, of each axis that a model varies, which layers lack it. A whole model has too many such to list.
func LackedAxes(s *sweep.Spec) (remarks []string) {
	for _, axis := range s.Axes {
		var lacking []string
		for _, layer := range s.Layers {
			if !layer.Has(axis.Name) {
				lacking = append(lacking, layer.Name)
			}
		}
		if lacking != nil && len(axis.Values) > 1 && axis.Name != sweep.LayerAxis && s.Model == nil {
			remarks = append(remarks, axis.Name+" is no axis of "+strings.Join(lacking, ", ")+", where it adds no points and is none")
		}
	}
	return remarks
}
