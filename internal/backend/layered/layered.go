// Package layered is the back end of a model: it hands each point to its layer's.
// A point's id is the layer's own, so it is shared with any sweep of that kernel.
package layered

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/targetinfo"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/sweep"
)

type byLayer struct {
	spec        sweep.Spec
	backends    []backend.Backend // for each layer
	description targetinfo.Description
}

// Open calls open for each layer's back end. The result is a [backend.Remeasurer] if they are.
func Open(spec sweep.Spec, open func(sweep.Spec) (backend.Backend, error)) (backend.Backend, error) {
	m := &byLayer{spec: sweep.Spec{Layers: spec.Layers, Axes: spec.Axes}}
	for n, layer := range spec.Layers {
		opened, err := open(*spec.OfLayer(n))
		if err != nil {
			return nil, fmt.Errorf("layer %s: %w", layer.Name, err)
		}
		m.backends = append(m.backends, opened)
	}
	m.describe()
	if _, noisy := m.backends[0].(backend.Remeasurer); noisy {
		return measured{m}, nil
	}
	return m, nil
}

func (m *byLayer) describe() {
	d := m.backends[0].Describe()
	m.description = targetinfo.Description{Device: d.Device, Architecture: d.Architecture, MemoryBytes: d.MemoryBytes, Slots: d.Slots}
	var fingerprints, caveats []string
	for _, b := range m.backends {
		fingerprints = append(fingerprints, b.Describe().Fingerprint)
		for _, caveat := range b.Describe().Caveats {
			if !slices.Contains(caveats, caveat) {
				caveats = append(caveats, caveat)
			}
		}
	}
	m.description.Fingerprint = targetinfo.JoinFingerprints(fingerprints)
	for _, caveat := range caveats {
		concerned := m.names(func(n int) bool { return slices.Contains(m.backends[n].Describe().Caveats, caveat) })
		if len(concerned) < len(m.backends) {
			caveat = fmt.Sprintf("For %s: %s", strings.Join(concerned, ", "), caveat)
		}
		m.description.Caveats = append(m.description.Caveats, caveat)
	}
	for _, axis := range m.spec.Axes {
		m.collapse(axis.Name)
	}
}

// collapse names the layers only where they disagree, as under a runtime that picks the block of one class of kernel.
func (m *byLayer) collapse(axis string) {
	var qualified []string
	for n, layer := range m.spec.Layers {
		if layer.Has(axis) && slices.Contains(m.backends[n].Describe().Collapsed, axis) {
			qualified = append(qualified, layer.Qualify(axis))
		}
	}
	if len(qualified) > 0 && len(qualified) == len(m.names(func(n int) bool { return m.spec.Layers[n].Has(axis) })) {
		qualified = []string{axis}
	}
	m.description.Collapsed = append(m.description.Collapsed, qualified...)
}

func (m *byLayer) names(wanted func(layer int) bool) (names []string) {
	for n, layer := range m.spec.Layers {
		if wanted(n) {
			names = append(names, layer.Name)
		}
	}
	return names
}

func (m *byLayer) Describe() targetinfo.Description { return m.description }

func (m *byLayer) PointID(config sweep.Config) string {
	n := m.spec.LayerOf(config)
	if n < 0 {
		return ""
	}
	return m.backends[n].PointID(m.spec.Layers[n].Config(config))
}

func (m *byLayer) Evaluate(ctx context.Context, config sweep.Config) (sweep.Outcome, error) {
	n := m.spec.LayerOf(config)
	if n < 0 {
		return sweep.Outcome{Status: sweep.StatusInvalid, Reason: "the configuration names no layer of the model"}, nil
	}
	return m.backends[n].Evaluate(ctx, m.spec.Layers[n].Config(config))
}

// Check implements [backend.Checker].
func (m *byLayer) Check(ctx context.Context, config sweep.Config, outcome sweep.Outcome, thorough bool) (sweep.Outcome, error) {
	n := m.spec.LayerOf(config)
	return backend.Check(ctx, m.backends[n], m.spec.Layers[n].Config(config), outcome, thorough)
}

type measured struct{ *byLayer }

// Remeasure takes the configurations of one layer, since only those compete.
func (m measured) Remeasure(ctx context.Context, configs []sweep.Config) ([]sweep.Outcome, error) {
	if len(configs) == 0 {
		return nil, nil
	}
	n, own := m.spec.LayerOf(configs[0]), make([]sweep.Config, len(configs))
	for i, config := range configs {
		if n < 0 || m.spec.LayerOf(config) != n {
			return nil, errors.New("the points to measure together are not of one layer")
		}
		own[i] = m.spec.Layers[n].Config(config)
	}
	return m.backends[n].(backend.Remeasurer).Remeasure(ctx, own)
}
