package sweep

import (
	"maps"
	"slices"
	"strings"
)

// LayerAxis is the parameter that names a row's layer.
const LayerAxis = "layer"

// A Layer is one kernel of a model, with a space of its own.
type Layer struct {
	Name string `json:"name"`
	// Count is how many times the model launches it. With Experts, see [Layer.Launches].
	Count  int64  `json:"count"`
	Kernel Kernel `json:"kernel"`
	Axes   []Axis `json:"axes"`
	// Constants is nil if the layer has the model's.
	Constants Constants `json:"constants,omitempty"`
	// Exempt holds the positions of the model's constraints that read a name which the layer lacks.
	Exempt []int `json:"exempt,omitempty"`

	Mixes   Mixes    `json:"mixes,omitempty"`
	Experts *Experts `json:"experts,omitempty"`
	// BatchPerToken is the rows of input that each token brings, where that is not 1.
	BatchPerToken int64 `json:"batch_per_token,omitempty"`
	// LastToken says that a step runs the layer for its last token alone. It has no [TokensAxis].
	LastToken bool `json:"last_token,omitempty"`
	// Stored is how many of Count have weights of their own, where not all do.
	Stored *int64 `json:"stored,omitempty"`
}

// OfLayer returns the sweep of a model's nth layer alone.
func (s *Spec) OfLayer(n int) *Spec {
	layer, alone := s.Layers[n], *s
	alone.Layers, alone.Kernel, alone.Axes = nil, layer.Kernel, layer.Axes
	if layer.Constants != nil {
		alone.Constants = layer.Constants
	}
	constants := Constants{LayerAxis: layer.Name}
	maps.Copy(constants, alone.Constants)
	alone.Constants, alone.Constraints = constants, slices.Clone(s.Constraints)
	for _, exempt := range layer.Exempt {
		alone.Constraints[exempt] = "True" // so that the rest keep their positions
	}
	return &alone
}

// LayerOf returns the position of a configuration's layer, or -1 if it has none.
func (s *Spec) LayerOf(config Config) int {
	name, _ := config.Lookup(LayerAxis)
	return slices.IndexFunc(s.Layers, func(layer Layer) bool { return layer.Name == name })
}

// Budget returns the most evaluations that a search makes on one target. Each layer has the budget to itself.
func (s *Spec) Budget() int { return s.Search.Budget * max(len(s.Layers), 1) }

// Has says whether an axis of the model is one of the layer's. Any other is nil in its rows.
func (l Layer) Has(axis string) bool { return l.position(axis) >= 0 }

func (l Layer) position(axis string) int {
	return slices.IndexFunc(l.Axes, func(own Axis) bool { return own.Name == axis })
}

// Config returns the layer's own parameters, of those of a configuration of the model.
func (l Layer) Config(config Config) Config {
	own := make(Config, 0, len(l.Axes))
	for _, axis := range l.Axes {
		if value, given := config.Lookup(axis.Name); given {
			own = append(own, Param{axis.Name, value})
		}
	}
	return own
}

const inLayer = " in "

// Qualify returns the name by which a target collapses an axis in this layer alone.
func (l Layer) Qualify(axis string) string { return axis + inLayer + l.Name }

// Collapsed takes what a target collapses in the model, and returns what it does in this layer.
func (l Layer) Collapsed(inModel []string) (axes []string) {
	for _, name := range inModel {
		if axis, layer, qualified := strings.Cut(name, inLayer); !qualified || layer == l.Name {
			axes = append(axes, axis)
		}
	}
	return axes
}

// HasLayers says whether rows are to be grouped by [LayerAxis]. They are in a model, and in any
// other sweep that has an axis of that name with text for values, such as a model's export.
func (s *Spec) HasLayers() bool {
	return slices.ContainsFunc(s.Axes, func(axis Axis) bool {
		return axis.Name == LayerAxis && slices.ContainsFunc(axis.Values, func(value any) bool { _, isText := value.(string); return isText })
	})
}
