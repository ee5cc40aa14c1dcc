// Package footprint says what a model's layers amount to under each scheme or mix: which schemes they
// have, and how much memory they take. It needs only a frozen sweep.
package footprint

import (
	"maps"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/expr"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// Options lists the schemes and mixes that a model's sweep compares.
func Options(spec *sweep.Spec) []string {
	if spec.Model != nil && spec.Model.Options != nil {
		return spec.Model.Options
	}
	// A layer with one scheme keeps it under every option, so that is an option only if no layer has a choice.
	var chosen, fixed []string
	for _, layer := range spec.Layers {
		schemes, into := schemesOf(layer), &chosen
		if len(schemes) == 1 {
			if weightRows, _ := matrixOf(layer.Kernel); weightRows == 0 {
				continue
			}
			into = &fixed
		}
		for _, scheme := range schemes {
			if !slices.Contains(*into, scheme) {
				*into = append(*into, scheme)
			}
		}
	}
	if chosen == nil {
		return fixed[:min(len(fixed), 1)]
	}
	return chosen
}

func schemesOf(layer sweep.Layer) (schemes []string) {
	for _, axis := range layer.Axes {
		for _, value := range axis.Values {
			if axis.Name == "quant" {
				schemes = append(schemes, expr.Format(value))
			}
		}
	}
	return schemes
}

// A Share is the part of a layer that has one scheme.
type Share struct {
	// Scheme is empty for a layer that has no axis quant.
	Scheme string
	// Count is its part of the layer's.
	Count int64
}

// Shares divides a layer among its schemes under an option. One that was not swept with the option keeps its first scheme.
func Shares(layer sweep.Layer, option string) []Share {
	schemes := schemesOf(layer)
	switch {
	case layer.Mixes[option] != nil:
		return sharesOf(layer.Mixes[option])
	case slices.Contains(schemes, option):
		return []Share{{option, layer.Count}}
	case schemes == nil:
		return []Share{{"", layer.Count}}
	}
	return []Share{{schemes[0], layer.Count}}
}

func sharesOf(mix map[string]int64) (shares []Share) {
	for _, scheme := range slices.Sorted(maps.Keys(mix)) {
		shares = append(shares, Share{scheme, mix[scheme]})
	}
	return shares
}

// Launches is how many of a step's launches of the layer are the share's.
func (s Share) Launches(layer sweep.Layer, tokens int64) int64 {
	return layer.Launches(tokens) / layer.Count * s.Count
}

// WeightBytes is the size of the share's weights, with all their experts. It is 0 if the layer has none, or is a user's source.
func (s Share) WeightBytes(layer sweep.Layer) int64 {
	rows, cols := matrixOf(layer.Kernel)
	bytes := s.Count * matrixBytes(s.Scheme, rows, cols)
	if layer.Experts != nil {
		bytes *= layer.Experts.Total
	}
	if layer.Stored != nil {
		return int64(float64(bytes) * float64(*layer.Stored) / float64(layer.Count))
	}
	return bytes
}

// CacheBytes is the size of the share's keys and values. It is 0 unless the layer is attention.
func (s Share) CacheBytes(layer sweep.Layer) int64 {
	size := layer.Kernel.Size
	switch layer.Kernel.Builtin {
	case "attention":
		return 2 * s.Count * matrixBytes(s.Scheme, size["heads"]*size["context"], size["dim"])
	case "causal_attention":
		return 2 * s.Count * matrixBytes(string(quant.FP16), size["kv_heads"]*min(size["context"], size["window"]), size["dim"])
	}
	return 0
}

// matrixOf gives the shape of a kernel's weights, or zeros.
func matrixOf(k sweep.Kernel) (rows, cols int64) {
	switch k.Builtin {
	case "gemv":
		return k.Size["rows"], k.Size["cols"]
	case "gemm":
		return k.Size["n"], k.Size["k"]
	case "conv_layer":
		return k.Size["out_channels"], k.Size["channels"] / k.Size["groups"] * k.Size["filter_width"] * k.Size["filter_height"]
	}
	return 0, 0
}

// matrixBytes takes fp32 for a name that is no scheme.
func matrixBytes(name string, rows, cols int64) int64 {
	scheme, err := quant.Parse(name)
	if err != nil {
		return 4 * rows * cols
	}
	return scheme.MatrixBytes(rows, cols)
}
