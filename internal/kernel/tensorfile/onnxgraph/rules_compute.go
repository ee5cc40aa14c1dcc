package onnxgraph

import (
	"math"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
)

func likeFirst(n *Node) []*Tensor { return withShape(n.In[0].Shape) }

func allLikeFirst(n *Node) (all []*Tensor) {
	for range n.Outputs {
		all = append(all, likeFirst(n)...)
	}
	return all
}

func broadcast(a, b []int64) []int64 {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape := slices.Clone(a)
	for i, length := range b {
		if own := &shape[len(a)-len(b)+i]; *own == 1 {
			*own = length
		}
	}
	return shape
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// folds has the arithmetic that exporters do on shapes.
var folds = map[string]func(x []float64) float64{
	"Add":   func(x []float64) float64 { return x[0] + x[1] },
	"Sub":   func(x []float64) float64 { return x[0] - x[1] },
	"Mul":   func(x []float64) float64 { return x[0] * x[1] },
	"Div":   func(x []float64) float64 { return math.Trunc(x[0] / x[1]) },
	"Mod":   func(x []float64) float64 { return math.Mod(x[0], x[1]) },
	"Min":   slices.Min[[]float64],
	"Max":   slices.Max[[]float64],
	"Equal": func(x []float64) float64 { return truth(x[0] == x[1]) },
	"Where": func(x []float64) float64 { return x[len(x)-1-int(truth(x[0] != 0))] },
}

func arithmetic(n *Node) []*Tensor {
	var shape []int64
	if slices.Contains(n.In, nil) {
		return nil
	}
	for _, t := range n.In {
		shape = broadcast(shape, t.Shape)
	}
	fold := folds[n.Op]
	if fold == nil || len(n.In) < 2 || len(shape) > 1 || slices.ContainsFunc(n.In, func(t *Tensor) bool { return len(t.values) == 0 }) {
		return withShape(shape)
	}
	values, operands := make([]float64, Elements(shape)), make([]float64, len(n.In))
	for i := range values {
		for j, t := range n.In {
			operands[j] = t.values[i%len(t.values)]
		}
		values[i] = fold(operands)
	}
	return withValues(shape, values)
}

func castValues(n *Node) []float64 {
	if to := n.Int("to", Float); to == int32Type || to == int64Type {
		return convert[float64](convert[int64](n.In[0].values))
	}
	return n.In[0].values
}

// Factors returns the input and the weights of a product or a convolution. Either may be nil.
func (n *Node) Factors() (input, weights *Tensor) {
	if strings.HasPrefix(n.Op, "Q") {
		return n.Input(0), n.Input(3) // each has its scale and zero point after it
	}
	return n.Input(0), n.Input(1)
}

// slide gives the shape of an image after a window has gone over it.
func slide(n *Node, channels int64, window []int64) []*Tensor {
	image, padding := n.In[0].Shape, n.attributes["auto_pad"].text
	if len(image) != len(window)+2 {
		return nil
	}
	shape := []int64{image[0], channels}
	for i, length := range image[2:] {
		stride, before := max(at(n.Ints("strides"), i, 1), 1), at(n.Ints("pads"), i, 0)
		room := length + before + at(n.Ints("pads"), i+len(window), 0) - (window[i]-1)*at(n.Ints("dilations"), i, 1) - 1
		steps := room / stride
		switch {
		case strings.HasPrefix(padding, "SAME"):
			steps = intmath.CeilDiv(length, stride) - 1
		case n.Int("ceil_mode", 0) == 1 && room%stride != 0 && (steps+1)*stride < length+before:
			steps++
		}
		shape = append(shape, steps+1)
	}
	return withShape(shape)
}

func convolution(n *Node) []*Tensor {
	if _, w := n.Factors(); w != nil && len(w.Shape) > 2 {
		return slide(n, w.Shape[0], w.Shape[2:])
	}
	return nil
}

func transposedConvolution(n *Node) []*Tensor {
	x, w := n.Factors()
	if w == nil || len(w.Shape) < 3 || len(x.Shape) != len(w.Shape) {
		return nil
	}
	shape := []int64{x.Shape[0], w.Shape[1] * n.Int("group", 1)}
	for i, length := range x.Shape[2:] {
		stride, pads := at(n.Ints("strides"), i, 1), at(n.Ints("pads"), i, 0)+at(n.Ints("pads"), i+len(x.Shape)-2, 0)
		grown := stride*(length-1) + at(n.Ints("output_padding"), i, 0) + (w.Shape[2+i]-1)*at(n.Ints("dilations"), i, 1) + 1 - pads
		if strings.HasPrefix(n.attributes["auto_pad"].text, "SAME") {
			grown = length * stride
		}
		shape = append(shape, at(n.Ints("output_shape"), i, grown))
	}
	return withShape(shape)
}

func pool(n *Node) []*Tensor { return slide(n, at(n.In[0].Shape, 1, 1), n.Ints("kernel_shape")) }

func globalPool(n *Node) []*Tensor {
	shape := slices.Clone(n.In[0].Shape)
	for i := 2; i < len(shape); i++ {
		shape[i] = 1
	}
	return withShape(shape)
}

func matMul(n *Node) []*Tensor {
	x, w := n.Factors()
	if w == nil || len(x.Shape) == 0 || len(w.Shape) == 0 {
		return nil
	}
	a, b := x.Shape, w.Shape
	shape := broadcast(a[:max(len(a)-2, 0)], b[:max(len(b)-2, 0)])
	if len(a) > 1 {
		shape = append(shape, a[len(a)-2])
	}
	if len(b) > 1 {
		shape = append(shape, b[len(b)-1])
	}
	return withShape(shape)
}

func gemm(n *Node) []*Tensor {
	x, w := n.Factors()
	if w == nil || len(x.Shape) != 2 || len(w.Shape) != 2 {
		return nil
	}
	return withShape([]int64{x.Shape[n.Int("transA", 0)&1], w.Shape[1-n.Int("transB", 0)&1]})
}

func matMulNBits(n *Node) []*Tensor {
	shape := n.In[0].Shape
	return withShape(append(slices.Clone(shape[:max(len(shape)-1, 0)]), n.Int("N", -1)))
}

// groupQueryAttention may have its queries, keys and values in the first input together.
func groupQueryAttention(n *Node) []*Tensor {
	shape, heads, kvHeads := slices.Clone(n.In[0].Shape), n.Int("num_heads", 0), n.Int("kv_num_heads", 0)
	if len(shape) != 3 || min(heads, kvHeads) < 1 || max(heads, kvHeads) > 1<<20 {
		return nil
	}
	if n.Input(1) == nil {
		shape[2] = shape[2] / (heads + 2*kvHeads) * heads
	}
	return withShape(shape)
}

func reduce(n *Node) []*Tensor {
	axes, isKnown := n.list("axes", 1)
	if strings.HasPrefix(n.Op, "Arg") {
		axes = []int64{n.Int("axis", 0)}
	}
	marked := axesIn(axes, len(n.In[0].Shape))
	if !isKnown || marked == nil {
		return nil
	}
	var shape []int64
	for i, length := range n.In[0].Shape {
		isReduced := marked[i] || len(axes) == 0 && n.Int("noop_with_empty_axes", 0) == 0
		if !isReduced {
			shape = append(shape, length)
		} else if n.Int("keepdims", 1) == 1 {
			shape = append(shape, 1)
		}
	}
	return withShape(shape)
}
