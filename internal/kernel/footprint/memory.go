package footprint

import (
	"cmp"

	"github.com/warpsweep/warpsweep/sweep"
)

// Memory is what a model needs on a device.
type Memory struct {
	// WeightBytes are in layers, and TensorBytes in none.
	WeightBytes, TensorBytes, CacheBytes, ActivationBytes int64
}

// Bytes is the total.
func (m Memory) Bytes() int64 {
	return m.WeightBytes + m.TensorBytes + m.CacheBytes + m.ActivationBytes
}

// Of adds up a model's memory under an option, for steps of so many tokens.
func Of(spec *sweep.Spec, option string, tokens int64) Memory {
	m := Memory{TensorBytes: TensorBytes(spec, option), ActivationBytes: ActivationBytes(spec, tokens)}
	for _, layer := range spec.Layers {
		for _, share := range Shares(layer, option) {
			m.WeightBytes += share.WeightBytes(layer)
			m.CacheBytes += share.CacheBytes(layer)
		}
	}
	return m
}

// TensorBytes is the size of the weights that no layer holds, such as embeddings and norms.
func TensorBytes(spec *sweep.Spec, option string) (bytes int64) {
	if spec.Model == nil {
		return 0
	}
	for _, t := range spec.Model.Tensors {
		shares := []Share{{cmp.Or(t.Quant, option), t.Count}}
		if mix := t.Mixes[option]; mix != nil {
			shares = sharesOf(mix)
		}
		for _, share := range shares {
			bytes += share.Count * matrixBytes(share.Scheme, t.Rows, t.Cols)
		}
	}
	return bytes
}

// ActivationBytes estimates a step's working memory as twice the largest input and output of any layer, in fp32.
// The second copy stands for what is alive beside them, such as the residual and the other half of a gate.
func ActivationBytes(spec *sweep.Spec, tokens int64) int64 {
	var largest int64
	for _, layer := range spec.Layers {
		rows := layer.Batch(tokens) * layer.Launches(tokens) / layer.Count
		largest = max(largest, rows*valuesPerRow(layer.Kernel))
	}
	return 2 * 4 * largest
}

// valuesPerRow counts a kernel's input and output, for one row of its batch.
func valuesPerRow(k sweep.Kernel) int64 {
	size := k.Size
	switch k.Builtin {
	case "gemv":
		return size["rows"] + size["cols"]
	case "gemm":
		return size["m"] * (size["n"] + size["k"])
	case "conv_layer":
		return size["width"] * size["height"] * (size["channels"]*size["stride"]*size["stride"] + size["out_channels"])
	case "elementwise":
		return (size["inputs"] + 1) * size["n"]
	}
	return 0
}
