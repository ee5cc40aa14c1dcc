package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/intmath"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/onnxgraph"
)

// These stand in for the dynamic lengths of an input.
const usualImage, usualSequence = 224, 128

// A graphReader maps the nodes of an ONNX graph, for one image or sequence. With a KV cache, that is one token.
type graphReader struct {
	*Model
	request Request
	// cached holds the inputs that are a KV cache.
	cached []string
	// held has the weights whose memory is counted, and loose the values of those that no layer holds.
	held  map[*onnxgraph.Tensor]bool
	loose map[quant.Scheme]int64
}

func readONNX(path string, r Request) (*Model, error) {
	g, err := onnxgraph.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &graphReader{Model: &Model{tokens: r.Tokens}, request: r, held: map[*onnxgraph.Tensor]bool{}, loose: map[quant.Scheme]int64{}}
	for _, input := range g.Inputs {
		if strings.HasPrefix(input.Name, "past") {
			m.cached, m.Context = append(m.cached, input.Name), r.context()
		}
	}
	isFused := slices.ContainsFunc(g.Nodes, func(n *onnxgraph.Node) bool { return n.Op == "GroupQueryAttention" })
	switch {
	case m.Context > 0 && r.Tokens > 1 && !isFused:
		return nil, errors.New("its attention is spelt out, and so is read for one token at a time; for prompts, use the model's config.json")
	case r.Tokens > r.context():
		return nil, fmt.Errorf("a step of %d tokens does not fit a context of %d; raise --context", r.Tokens, r.context())
	}
	g.Infer(m.length)
	for _, n := range g.Nodes {
		m.addNode(n, isFused)
	}
	for _, scheme := range []quant.Scheme{quant.FP32, quant.FP16, quant.BF16, quant.Int8, quant.Q4_0} {
		if values := m.loose[scheme]; values > 0 {
			rows := intmath.CeilDiv(values, 1<<30)
			m.Tensors = append(m.Tensors, Matrix{Role: "other", Rows: rows, Cols: values / rows, Scheme: scheme, Fixed: true})
		}
	}
	return m.Model, nil
}

func (m *graphReader) guess(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(m.Guesses, text) {
		m.Guesses = append(m.Guesses, text)
	}
}

// length chooses a dynamic dimension of an input.
func (m *graphReader) length(input onnxgraph.Port, axis int) int64 {
	name := input.Dims[axis].Name
	switch {
	case axis == 0 || strings.Contains(name, "batch"):
		return 1
	case slices.Contains(m.cached, input.Name):
		return m.Context - 1
	case m.Context > 0 && strings.Contains(input.Name, "mask"):
		return m.Context
	case m.Context > 0:
		return 1
	case len(input.Dims) == 4 && (strings.Contains(name, "channel") || axis == 1 && input.Dims[3].Size != 3):
		return 3
	case m.request.Context > 0:
		return m.request.Context
	}
	length := int64(usualSequence)
	if len(input.Dims) == 4 {
		length = usualImage
	}
	m.guess("the dynamic lengths of the input %.80s are %d; init's --context changes that", input.Name, length)
	return length
}

func (m *graphReader) addNode(n *onnxgraph.Node, isFused bool) {
	mapping, known := nodeMappings[n.Op]
	isShaped := len(n.In) > 0 && n.In[0] != nil && len(n.Out) > 0 && n.Out[0] != nil
	for i, name := range n.Inputs {
		isShaped = isShaped && (name == "" || n.In[i] != nil || n.Op == "GroupQueryAttention")
	}
	switch {
	case len(n.Out) > 0 && n.Out[0] != nil && n.Out[0].IsConstant:
		return // an engine computes it once
	case !known:
		m.unmapped = append(m.unmapped, fmt.Sprintf("%.80s", n.Op))
	case mapping == nil:
	case !isShaped:
		m.unmapped = append(m.unmapped, n.Op+" of unknown shape")
	case onnxgraph.Elements(n.Out[0].Shape) == 0:
	default:
		if err := mapping(m, n); err != nil {
			m.unmapped = append(m.unmapped, fmt.Sprintf("%s (%v)", n.Op, err))
		}
	}
	for i, t := range n.In {
		switch {
		case t == nil:
		case t.Stored != nil && !m.hold(t):
			m.loose[schemeOf(t)] += onnxgraph.Elements(t.Shape)
		case !isFused && n.Op == "Concat" && slices.Contains(m.cached, n.Inputs[i]):
			m.loose[quant.FP16] += onnxgraph.Elements(t.Shape)
		}
	}
}

// hold marks a tensor's memory as counted, and says whether it was already. An activation has none to count.
func (m *graphReader) hold(t *onnxgraph.Tensor) (wasHeld bool) {
	wasHeld = t.Stored == nil || m.held[t.Stored]
	m.held[t.Stored] = true
	return wasHeld
}

func schemeOf(t *onnxgraph.Tensor) quant.Scheme {
	return cmp.Or(map[int64]quant.Scheme{
		onnxgraph.Float16: quant.FP16, onnxgraph.BFloat16: quant.BF16,
		onnxgraph.Int8: quant.Int8, onnxgraph.Uint8: quant.Int8, onnxgraph.Int4: quant.Q4_0, onnxgraph.Uint4: quant.Q4_0,
	}[t.Element], quant.FP32)
}
