package network

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/onnxgraph"
)

// A nodeMapping adds the launches of a node whose shapes are known. It is nil for a node that launches nothing.
type nodeMapping func(m *graphReader, n *onnxgraph.Node) error

var nodeMappings = map[string]nodeMapping{}

func init() {
	for names, mapping := range map[string]nodeMapping{
		"Reshape Flatten Squeeze Unsqueeze Identity Dropout Shape Constant": nil,
		"Abs Add And BatchNormalization Cast CastLike Ceil Clip DepthToSpace DequantizeLinear Div Equal Expand Floor Greater GreaterOrEqual " +
			"HardSigmoid HardSwish LeakyRelu Less LessOrEqual Max Mean Min Mul Neg Not Or PRelu Pad QLinearAdd QLinearLeakyRelu QLinearMul " +
			"QuantizeLinear Relu Resize Round Sign Slice SpaceToDepth Sub Sum Tile Transpose Trilu Upsample Where Xor": eachElement("add"),
		"BiasGelu Celu Cos Elu Erf Exp FastGelu Gelu Log Mish Pow QLinearSigmoid QuickGelu Reciprocal Selu Sigmoid Sin Softplus Sqrt Swish Tanh": eachElement("silu"),
		"RotaryEmbedding":            eachElement("rope"),
		"Concat Split":               (*graphReader).addCopy,
		"Gather":                     (*graphReader).addGather,
		"MaxPool AveragePool LpPool": (*graphReader).addPool,
		"ArgMax ArgMin DynamicQuantizeLinear GlobalAveragePool GlobalMaxPool GroupNormalization InstanceNormalization LayerNormalization " +
			"LogSoftmax LpNormalization QLinearGlobalAveragePool RMSNormalization ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin ReduceSum " +
			"SimplifiedLayerNormalization SkipLayerNormalization SkipSimplifiedLayerNormalization Softmax": (*graphReader).addRowwise,
		"Gemm QGemm MatMul MatMulInteger QLinearMatMul": (*graphReader).addMatMul,
		"MatMulNBits":                            (*graphReader).addMatMulNBits,
		"Conv ConvInteger FusedConv QLinearConv": (*graphReader).addConv,
		"ConvTranspose":                          (*graphReader).addConvTranspose,
		"GroupQueryAttention":                    (*graphReader).addGroupQuery,
	} {
		for name := range strings.FieldsSeq(names) {
			nodeMappings[name] = mapping
		}
	}
}

func sizeOf(t *onnxgraph.Tensor) int64 { return onnxgraph.Elements(t.Shape) }

func nameOf(n *onnxgraph.Node) string {
	return strings.ToLower(strings.Replace(n.Op, "Normalization", "_norm", 1))
}

// eachElement counts only the inputs that are as large as the output. The others stay in a cache.
func eachElement(variant string) nodeMapping {
	return func(m *graphReader, n *onnxgraph.Node) error {
		var inputs int64
		for _, t := range n.In {
			if t != nil && sizeOf(t) == sizeOf(n.Out[0]) {
				inputs++
			}
		}
		m.add(elementwise(nameOf(n), variant, sizeOf(n.Out[0]), max(inputs, 1)))
		return nil
	}
}

func (m *graphReader) addCopy(n *onnxgraph.Node) error {
	m.add(elementwise(nameOf(n), "add", max(sizeOf(n.In[0]), sizeOf(n.Out[0])), 1))
	return nil
}

func (m *graphReader) addGather(n *onnxgraph.Node) error {
	if table := n.In[0]; len(table.Shape) == 2 && sizeOf(table) > 0 && !m.hold(table) {
		m.Tensors = append(m.Tensors, Matrix{Role: untiedEmbeddings, Rows: table.Shape[0], Cols: table.Shape[1], Scheme: schemeOf(table)})
	}
	m.add(elementwise(nameOf(n), "add", sizeOf(n.Out[0]), 1))
	return nil
}

// addPool reads each input once, since the windows that overlap are cached.
func (m *graphReader) addPool(n *onnxgraph.Node) error {
	outputs := sizeOf(n.Out[0])
	if ratio := sizeOf(n.In[0]) / outputs; ratio <= 16 {
		m.add(elementwise(nameOf(n), "add", outputs, max(ratio, 1)))
	} else {
		m.add(rowNorm(nameOf(n), "rms", outputs, ratio))
	}
	return nil
}

// addRowwise maps whatever sums over a part of its input, even if it writes only the sums.
func (m *graphReader) addRowwise(n *onnxgraph.Node) error {
	shape, variant := n.In[0].Shape, "rms"
	total := sizeOf(n.In[0])
	rows := sizeOf(n.Out[0])
	axis := n.Int("axis", -1)
	if axis < 0 {
		axis += int64(len(shape))
	}
	switch axis = max(min(axis, int64(len(shape)-1)), 0); {
	case rows < total || len(shape) == 0:
	case strings.HasSuffix(n.Op, "Softmax"):
		rows, variant = total/max(shape[axis], 1), "softmax"
		if shape[axis] == 1 { // before opset 13 the default was all but the batch
			rows = shape[0]
		}
	case n.Op == "InstanceNormalization" && len(shape) > 1:
		rows = shape[0] * shape[1]
	case n.Op == "GroupNormalization":
		rows = shape[0] * n.Int("num_groups", 1)
	default:
		rows = onnxgraph.Elements(shape[:axis])
	}
	m.add(rowNorm(nameOf(n), variant, rows, total/max(rows, 1)))
	return nil
}

// addProduct multiplies so many rows of input by a tensor, which is taken as a matrix.
func (m *graphReader) addProduct(name string, inputRows int64, weights *onnxgraph.Tensor, w Matrix) {
	isActivation := !weights.IsConstant
	w.Borrowed, w.Fixed = m.hold(weights), isActivation
	if isActivation {
		w.Scheme = quant.FP16
	} else if w.Scheme == "" {
		w.Scheme = schemeOf(weights)
	}
	op := product(name, w)
	op.BatchPerToken = inputRows
	m.add(op)
}

var errShapes = errors.New("its shapes do not fit together")

// addMatMul takes a batch of products as one launch with their matrices stacked, which has the same arithmetic and reads them all.
func (m *graphReader) addMatMul(n *onnxgraph.Node) error {
	x, w := n.Factors()
	if w == nil || len(x.Shape) == 0 || len(w.Shape) == 0 || sizeOf(w) == 0 {
		return errShapes
	}
	last := len(w.Shape) - 1
	rows, cols := w.Shape[last], w.Shape[max(last-1, 0)]
	if last == 0 {
		rows = 1
	} else if n.Int("transB", 0) == 1 {
		rows, cols = cols, rows
	}
	rows *= onnxgraph.Elements(w.Shape[:max(last-1, 0)])
	m.addProduct(fmt.Sprintf("matmul_%dx%d", rows, cols), sizeOf(n.Out[0])/rows, w, Matrix{Rows: rows, Cols: cols})
	return nil
}

func (m *graphReader) addMatMulNBits(n *onnxgraph.Node) error {
	w, bits, block := Matrix{Rows: n.Int("N", 0), Cols: n.Int("K", 0)}, n.Int("bits", 4), n.Int("block_size", 0)
	switch {
	case n.Input(1) == nil || w.Rows < 1:
		return errShapes
	case bits == 8:
		w.Scheme = quant.Q8_0
	case bits != 4:
		return fmt.Errorf("no scheme has %d bits", bits)
	case block >= 128:
		w.Scheme = quant.AWQ
	default:
		w.Scheme = quant.Q4_0
	}
	m.guess("MatMulNBits with %d bits in blocks of %d is timed and sized as %s", bits, block, w.Scheme)
	m.addProduct(fmt.Sprintf("matmul_%dx%d", w.Rows, w.Cols), sizeOf(n.Out[0])/w.Rows, n.In[1], w)
	for _, part := range n.In[2:min(len(n.In), 4)] { // the scales and zero points
		if part != nil {
			m.hold(part)
		}
	}
	return nil
}

// addConv takes a convolution without groups as ggml does: a copy of each pixel's window, and a product. Any other is direct.
func (m *graphReader) addConv(n *onnxgraph.Node) error {
	_, w := n.Factors()
	out, groups := n.Out[0].Shape, n.Int("group", 1)
	if w == nil || len(out) < 3 || len(w.Shape) != len(out) || groups < 1 || sizeOf(w) == 0 {
		return errShapes
	}
	pixels, filter := sizeOf(n.Out[0])/out[1], w.Shape[2:]
	stride := slices.Max(append([]int64{1}, n.Ints("strides")...))
	name := "conv" + strings.ReplaceAll(strings.Trim(fmt.Sprint(filter), "[]"), " ", "x")
	matrix := Matrix{Rows: w.Shape[0], Cols: sizeOf(w) / w.Shape[0]}
	asProduct, windows := product(name, matrix), elementwise("im2col", "add", pixels*matrix.Cols, 1)
	asProduct.BatchPerToken = pixels
	if groups == 1 && m.check(asProduct) == nil && m.check(windows) == nil {
		if onnxgraph.Elements(filter) > 1 {
			m.add(windows)
		}
		m.addProduct(fmt.Sprintf("%s_%dto%d", name, w.Shape[1], w.Shape[0]), pixels, w, matrix)
		return nil
	}
	if len(filter) > 2 {
		return errors.New("it has more than two dimensions")
	}
	width, filterWidth, before := out[len(out)-1], filter[len(filter)-1], len(m.Ops)
	m.add(Op{Name: fmt.Sprintf("%s_%d_groups", name, groups), Kernel: "conv_layer", Size: []Extent{
		{"width", width}, {"height", pixels / width}, {"channels", w.Shape[1] * groups}, {"out_channels", out[1]}, {"groups", groups},
		{"filter_width", filterWidth}, {"filter_height", onnxgraph.Elements(filter) / filterWidth}, {"stride", stride},
	}})
	if len(m.Ops) > before {
		m.hold(w)
	}
	return nil
}

// addConvTranspose multiplies each pixel into its window, and then adds up the windows.
func (m *graphReader) addConvTranspose(n *onnxgraph.Node) error {
	x, w := n.Factors()
	switch {
	case w == nil || len(w.Shape) < 3 || sizeOf(w) == 0:
		return errShapes
	case n.Int("group", 1) != 1:
		return errors.New("it has groups")
	}
	matrix, pixels := Matrix{Rows: sizeOf(w) / w.Shape[0], Cols: w.Shape[0]}, sizeOf(x)/w.Shape[0]
	m.addProduct(fmt.Sprintf("deconv_%dto%d", w.Shape[0], w.Shape[1]), pixels, w, matrix)
	m.add(elementwise("col2im", "add", sizeOf(n.Out[0]), max(pixels*matrix.Rows/sizeOf(n.Out[0]), 1)))
	return nil
}

func (m *graphReader) addGroupQuery(n *onnxgraph.Node) error {
	heads, kvHeads, shape := n.Int("num_heads", 0), n.Int("kv_num_heads", 0), n.Out[0].Shape
	if len(shape) != 3 || heads < 1 || shape[0]*shape[1] != 1 {
		return errors.New("its input is not one token")
	}
	m.Context = m.request.context()
	dim := shape[2] / heads
	if n.Int("do_rotary", 0) == 1 {
		m.add(elementwise("rope", "rope", (heads+kvHeads)*dim, 2))
	}
	m.add(elementwise("cache_write", "add", 2*kvHeads*dim, 1))
	m.addAttention(heads, kvHeads, dim, n.Int("local_window_size", -1))
	return nil
}
