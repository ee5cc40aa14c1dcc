package onnxgraph

import (
	"slices"
	"strings"
)

const maxRank = 16

// A rule gives the first outputs of a node whose inputs are all known. It returns nil if it cannot.
type rule func(n *Node) []*Tensor

var rules = map[string]rule{}

func init() {
	for names, r := range map[string]rule{
		"Abs Acos Asin Atan BatchNormalization Ceil Celu Clip Cos CumSum Elu Erf Exp FastGelu Floor Gelu BiasGelu GroupNormalization HardSigmoid " +
			"HardSwish InstanceNormalization IsNaN LRN LayerNormalization LeakyRelu Log LogSoftmax LpNormalization Mish Neg Not PRelu QuickGelu " +
			"RMSNormalization Reciprocal Relu RotaryEmbedding Round ScatterElements ScatterND Selu Sigmoid Sign SimplifiedLayerNormalization Sin " +
			"Softmax Softplus Softsign Sqrt Swish Tan Tanh Trilu QuantizeLinear DequantizeLinear QLinearSigmoid QLinearLeakyRelu QLinearAdd QLinearMul": likeFirst,
		"Dropout SkipLayerNormalization SkipSimplifiedLayerNormalization":                                         allLikeFirst,
		"Add Sub Mul Div Pow Mod Min Max Sum Mean And Or Xor Equal Less Greater LessOrEqual GreaterOrEqual Where": arithmetic,
		"Identity Cast CastLike": func(n *Node) []*Tensor { return withValues(n.In[0].Shape, castValues(n)) },
		"DynamicQuantizeLinear":  func(n *Node) []*Tensor { return []*Tensor{{Shape: n.In[0].Shape}, {}, {}} },

		"Conv ConvInteger QLinearConv FusedConv":                   convolution,
		"ConvTranspose":                                            transposedConvolution,
		"MaxPool AveragePool LpPool":                               pool,
		"GlobalAveragePool GlobalMaxPool QLinearGlobalAveragePool": globalPool,
		"MatMul MatMulInteger QLinearMatMul":                       matMul,
		"Gemm QGemm":                                               gemm,
		"MatMulNBits":                                              matMulNBits,
		"GroupQueryAttention":                                      groupQueryAttention,
		"ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ArgMax ArgMin": reduce,

		"Constant": constant, "ConstantOfShape": constantOfShape, "Shape": shapeOf, "Range": count,
		"Reshape": reshape, "Flatten": flatten, "Squeeze": squeeze, "Unsqueeze": unsqueeze, "Transpose": transpose,
		"Concat": concat, "Split": split, "Slice": slice, "Gather": gather, "Expand": expand, "Tile": tile, "Pad": pad,
		"Resize Upsample": resize, "DepthToSpace SpaceToDepth": shufflePixels,
	} {
		for name := range strings.FieldsSeq(names) {
			rules[name] = r
		}
	}
}

// Infer gives each node its tensors. length is asked for each dynamic dimension of an input.
func (g *Graph) Infer(length func(input Port, axis int) int64) {
	known, named := map[string]*Tensor{}, map[string]int64{}
	for name, t := range g.Initializers {
		known[name] = t
	}
	for _, input := range g.Inputs {
		for axis, dim := range input.Dims {
			if _, seen := named[dim.Name]; dim.Size < 0 && dim.Name == "" {
				input.Dims[axis].Size = length(input, axis)
			} else if dim.Size < 0 && !seen {
				named[dim.Name] = length(input, axis)
			}
		}
		known[input.Name] = resolve(input, named)
	}
	for _, n := range g.Nodes {
		isKnown, isConstant := true, len(n.Inputs) > 0 || n.Op == "Constant"
		n.In, n.Out = make([]*Tensor, len(n.Inputs)), make([]*Tensor, len(n.Outputs))
		for i, name := range n.Inputs {
			if n.In[i] = known[name]; name != "" || i == 0 {
				isKnown, isConstant = isKnown && n.In[i] != nil, isConstant && n.In[i] != nil && n.In[i].IsConstant
			}
		}
		if r := rules[n.Op]; r != nil && isKnown && (len(n.In) > 0 || n.Op == "Constant") {
			copy(n.Out, r(n))
		}
		for i, name := range n.Outputs {
			if n.Out[i] == nil || !isShape(n.Out[i].Shape) {
				n.Out[i] = resolve(g.declared[name], named)
			}
			if t := n.Out[i]; t != nil && name != "" {
				t.IsConstant = t.IsConstant || isConstant
				if isConstant && len(n.In) > 0 && t.Stored == nil && Elements(t.Shape) == Elements(n.In[0].Shape) {
					t.Stored, t.Element = n.In[0].Stored, n.In[0].Element
				}
				known[name] = t
			}
		}
	}
}

// resolve returns nil unless a port has a shape whose every length is known.
func resolve(p Port, named map[string]int64) *Tensor {
	t := &Tensor{Shape: make([]int64, len(p.Dims))}
	for i, dim := range p.Dims {
		t.Shape[i] = dim.Size
		if length, found := named[dim.Name]; found && dim.Size < 0 {
			t.Shape[i] = length
		}
	}
	if p.Dims == nil || !isShape(t.Shape) {
		return nil
	}
	return t
}

func isShape(shape []int64) bool {
	return len(shape) <= maxRank && !slices.ContainsFunc(shape, func(length int64) bool { return length < 0 || length > 1<<40 })
}

// Input returns nil for one that is left out.
func (n *Node) Input(i int) *Tensor {
	if i < len(n.In) {
		return n.In[i]
	}
	return nil
}

// list returns an attribute that later opsets made an input. It reports false if that input is not a constant.
func (n *Node) list(attribute string, input int) (values []int64, isKnown bool) {
	if t := n.Input(input); t != nil && Elements(t.Shape) > 0 {
		return convert[int64](t.values), t.values != nil
	}
	return n.Ints(attribute), true
}

func withShape(shape []int64) []*Tensor { return []*Tensor{{Shape: shape}} }

// withValues keeps the values only if they are all there.
func withValues(shape []int64, values []float64) []*Tensor {
	if int64(len(values)) != Elements(shape) || len(values) > maxValues {
		values = nil
	}
	return []*Tensor{{Shape: shape, values: values}}
}

// axisIn counts a negative axis from the end.
func axisIn(axis int64, rank int) (int, bool) {
	if axis < 0 {
		axis += int64(rank)
	}
	return int(axis), axis >= 0 && axis < int64(rank)
}

// axesIn marks the axes of a list. It returns nil if one is out of range.
func axesIn(axes []int64, rank int) []bool {
	marked := make([]bool, rank)
	for _, axis := range axes {
		i, ok := axisIn(axis, rank)
		if !ok {
			return nil
		}
		marked[i] = true
	}
	return marked
}
