package onnxgraph

import (
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
)

func constant(n *Node) []*Tensor {
	for _, name := range []string{"value_int", "value_ints", "value_float", "value_floats"} {
		if a, given := n.attributes[name]; given {
			values := append(convert[float64](a.integers), a.floats...)
			if name[len(name)-1] == 's' {
				return withValues([]int64{int64(len(values))}, values)
			}
			return withValues(nil, values)
		}
	}
	return []*Tensor{n.attributes["value"].tensor}
}

// constantOfShape stands for the weights in some files that are published without them.
func constantOfShape(n *Node) []*Tensor {
	shape, isKnown := n.list("", 0)
	if !isKnown || !isShape(shape) {
		return nil
	}
	values := []float64{0}
	if fill := n.attributes["value"].tensor; fill != nil {
		values = fill.values
	}
	out := withValues(shape, slices.Repeat(values, int(min(Elements(shape), maxValues+1))))
	if n.In[0].Stored != nil {
		out[0].Stored, out[0].Element = out[0], Float
	}
	return out
}

// clamp counts a negative index from the end, and keeps it in a range.
func clamp(index, length, low, high int64) int64 {
	if index < 0 {
		index += length
	}
	return max(min(index, high), low)
}

func shapeOf(n *Node) []*Tensor {
	shape := n.In[0].Shape
	rank := int64(len(shape))
	start := clamp(n.Int("start", 0), rank, 0, rank)
	shape = shape[start:clamp(n.Int("end", rank), rank, start, rank)]
	return []*Tensor{{Shape: []int64{int64(len(shape))}, values: convert[float64](shape), IsConstant: true}}
}

func count(n *Node) []*Tensor {
	if len(n.In) != 3 || slices.ContainsFunc(n.In, func(t *Tensor) bool { return t == nil || len(t.values) != 1 }) {
		return nil
	}
	steps := math.Ceil((n.In[1].values[0] - n.In[0].values[0]) / n.In[2].values[0])
	return withShape(convert[int64]([]float64{max(steps, 0)}))
}

func reshape(n *Node) []*Tensor {
	x := n.In[0]
	shape, isKnown := n.list("shape", 1)
	if !isKnown {
		return nil
	}
	shape = slices.Clone(shape)
	for i, length := range shape {
		if length == 0 && n.Int("allowzero", 0) == 0 {
			shape[i] = at(x.Shape, i, 1)
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = 1
		shape[open] = Elements(x.Shape) / max(Elements(shape), 1)
	}
	return withValues(shape, x.values)
}

func flatten(n *Node) []*Tensor {
	shape := n.In[0].Shape
	axis := clamp(n.Int("axis", 1), int64(len(shape)), 0, int64(len(shape)))
	return withShape([]int64{Elements(shape[:axis]), Elements(shape[axis:])})
}

func squeeze(n *Node) []*Tensor {
	axes, isKnown := n.list("axes", 1)
	marked := axesIn(axes, len(n.In[0].Shape))
	if !isKnown || marked == nil {
		return nil
	}
	var shape []int64
	for i, length := range n.In[0].Shape {
		if !marked[i] && (len(axes) > 0 || length != 1) {
			shape = append(shape, length)
		}
	}
	return withValues(shape, n.In[0].values)
}

func unsqueeze(n *Node) []*Tensor {
	axes, isKnown := n.list("axes", 1)
	shape := slices.Clone(n.In[0].Shape)
	marked := axesIn(axes, len(shape)+len(axes))
	if !isKnown || marked == nil || len(marked) > maxRank {
		return nil
	}
	for i, isNew := range marked {
		if isNew {
			shape = slices.Insert(shape, min(i, len(shape)), 1)
		}
	}
	return withValues(shape, n.In[0].values)
}

func transpose(n *Node) []*Tensor {
	from := n.In[0].Shape
	shape := make([]int64, len(from))
	for i := range shape {
		axis, ok := axisIn(at(n.Ints("perm"), i, int64(len(from)-1-i)), len(from))
		if !ok {
			return nil
		}
		shape[i] = from[axis]
	}
	return withShape(shape)
}

func concat(n *Node) []*Tensor {
	shape := slices.Clone(n.In[0].Shape)
	axis, ok := axisIn(n.Int("axis", 1), len(shape))
	if !ok || slices.Contains(n.In, nil) {
		return nil
	}
	var values []float64
	shape[axis] = 0
	for _, t := range n.In {
		shape[axis] += at(t.Shape, axis, 0)
		if axis == 0 {
			values = append(values, t.values...)
		}
	}
	return withValues(shape, values)
}

func split(n *Node) (parts []*Tensor) {
	lengths, isKnown := n.list("split", 1)
	axis, ok := axisIn(n.Int("axis", 0), len(n.In[0].Shape))
	if !isKnown || !ok || len(n.Outputs) == 0 {
		return nil
	}
	left := n.In[0].Shape[axis]
	even := intmath.CeilDiv(left, int64(len(n.Outputs)))
	for i := range n.Outputs {
		shape := slices.Clone(n.In[0].Shape)
		shape[axis] = at(lengths, i, min(even, left))
		left -= shape[axis]
		parts = append(parts, &Tensor{Shape: shape})
	}
	return parts
}

func slice(n *Node) []*Tensor {
	var lists [4][]int64
	for i, name := range []string{"starts", "ends", "axes", "steps"} {
		var isKnown bool
		if lists[i], isKnown = n.list(name, i+1); !isKnown {
			return nil
		}
	}
	x := n.In[0]
	shape, values := slices.Clone(x.Shape), []float64(nil)
	for i, start := range lists[0] {
		axis, ok := axisIn(at(lists[2], i, int64(i)), len(shape))
		step := at(lists[3], i, 1)
		if !ok || step == 0 {
			return nil
		}
		length, end := x.Shape[axis], at(lists[1], i, 0)
		if step > 0 {
			start = clamp(start, length, 0, length)
			shape[axis] = intmath.CeilDiv(clamp(end, length, start, length)-start, step)
		} else {
			start = clamp(start, length, min(length-1, 0), length-1)
			shape[axis] = intmath.CeilDiv(start-clamp(end, length, -1, start), -step)
		}
		for j := int64(0); len(shape) == 1 && x.values != nil && j < shape[0]; j++ {
			values = append(values, x.values[start+j*step])
		}
	}
	return withValues(shape, values)
}

func gather(n *Node) []*Tensor {
	x, indices := n.In[0], n.Input(1)
	axis, ok := axisIn(n.Int("axis", 0), len(x.Shape))
	if !ok || indices == nil {
		return nil
	}
	var values []float64
	for _, index := range convert[int64](indices.values) {
		if i, exists := axisIn(index, len(x.values)); exists && len(x.Shape) == 1 {
			values = append(values, x.values[i])
		}
	}
	return withValues(slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:]), values)
}

func expand(n *Node) []*Tensor {
	if shape, isKnown := n.list("", 1); isKnown {
		return withShape(broadcast(n.In[0].Shape, shape))
	}
	return nil
}

// eachAxis changes every length of the first input, if that is known to be possible.
func eachAxis(n *Node, isKnown bool, change func(axis int, length int64) int64) []*Tensor {
	if !isKnown {
		return nil
	}
	shape := slices.Clone(n.In[0].Shape)
	for i, length := range shape {
		shape[i] = change(i, length)
	}
	return withShape(shape)
}

func tile(n *Node) []*Tensor {
	repeats, isKnown := n.list("", 1)
	return eachAxis(n, isKnown, func(axis int, length int64) int64 { return length * at(repeats, axis, 1) })
}

func pad(n *Node) []*Tensor {
	pads, isKnown := n.list("pads", 1)
	rank := len(n.In[0].Shape)
	return eachAxis(n, isKnown && len(pads) == 2*rank && n.Input(3) == nil, func(axis int, length int64) int64 { return length + pads[axis] + pads[rank+axis] })
}

func resize(n *Node) []*Tensor {
	rank, scales := len(n.In[0].Shape), n.attributes["scales"].floats
	if sizes, _ := n.list("", 3); len(sizes) == rank && n.Ints("axes") == nil {
		return withShape(sizes)
	}
	// They are the last input before the sizes, wherever the opset puts them.
	if t := n.Input(min(len(n.In)-1, 2)); len(n.In) > 1 && t != nil {
		scales = t.values
	}
	return eachAxis(n, len(scales) == rank && n.Ints("axes") == nil, func(axis int, length int64) int64 { return int64(float64(length) * scales[axis]) })
}

func shufflePixels(n *Node) []*Tensor {
	s, size := n.In[0].Shape, n.Int("blocksize", 0)
	switch {
	case len(s) != 4 || size < 1 || size > 1<<10:
		return nil
	case n.Op == "DepthToSpace":
		return withShape([]int64{s[0], s[1] / size / size, s[2] * size, s[3] * size})
	}
	return withShape([]int64{s[0], s[1] * size * size, s[2] / size, s[3] / size})
}
