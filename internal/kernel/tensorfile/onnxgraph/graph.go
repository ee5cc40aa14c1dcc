// Package onnxgraph reads an ONNX model's nodes without its weights, and infers the shapes of their tensors.
package onnxgraph

import (
	"bufio"
	"io"
	"math"
	"slices"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
)

// The element types that matter here, by their numbers in onnx.proto.
const (
	Float     = 1
	Uint8     = 2
	Int8      = 3
	int32Type = 6
	int64Type = 7
	boolType  = 9
	Float16   = 10
	BFloat16  = 16
	Uint4     = 21
	Int4      = 22
)

// maxValues is the most values of a constant that are kept. Shapes are computed from no larger ones.
const maxValues = 64

// A Graph has its nodes in an order in which they can run.
type Graph struct {
	Nodes  []*Node
	Inputs []Port
	// Initializers are by name.
	Initializers map[string]*Tensor
	// declared has the shapes that the file gives for outputs and inner values.
	declared map[string]Port
}

// A Port is a tensor as it is declared. Its Dims are nil if it has no shape.
type Port struct {
	Name string
	Dims []Dim
}

// A Dim is dynamic, and may have a Name, if its Size is negative.
type Dim struct {
	Size int64
	Name string
}

// A Tensor is a known shape.
type Tensor struct {
	Shape []int64
	// IsConstant says that it does not depend on the values of the inputs, so no step computes it.
	IsConstant bool
	// Stored is the initializer that it is a form of, if any, and Element that one's type.
	Stored  *Tensor
	Element int64
	// values is nil unless they are few and known.
	values []float64
}

// A Node is an operation. [Graph.Infer] sets In and Out, with nil for a tensor that is left out or has no known shape.
type Node struct {
	Op              string
	Inputs, Outputs []string
	In, Out         []*Tensor
	attributes      map[string]attribute
}

type attribute struct {
	integers []int64
	floats   []float64
	text     string
	tensor   *Tensor
}

// Ints returns a list attribute, or nil.
func (n *Node) Ints(name string) []int64 { return n.attributes[name].integers }

// Int returns an attribute, or its default.
func (n *Node) Int(name string, fallback int64) int64 { return at(n.Ints(name), 0, fallback) }

func at(values []int64, i int, fallback int64) int64 {
	if i < len(values) {
		return values[i]
	}
	return fallback
}

// Elements is the size of a tensor, or of some of its dimensions. Past 2**53 it stops growing.
func Elements(shape []int64) int64 {
	count := 1.0
	for _, length := range shape {
		count = min(count*float64(length), 1<<53)
	}
	return int64(count)
}

// ReadFile reads no external data, and skips the weights that the file itself has.
func ReadFile(path string) (*Graph, error) {
	file, err := textfile.Open(path, math.MaxInt64)
	if err != nil {
		return nil, textfile.WithoutPath(err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return read(file, info.Size())
}

// The numbers of fields below are those of onnx.proto.
func read(file io.ReadSeeker, size int64) (*Graph, error) {
	g := &Graph{Initializers: map[string]*Tensor{}, declared: map[string]Port{}}
	w := &wire{file: file, buffered: bufio.NewReader(file)}
	field{wire: w, end: size}.in(7, func(graph field) {
		graph.each(func(f field) {
			switch f.number {
			case 1:
				g.Nodes = append(g.Nodes, readNode(f))
			case 5:
				name, tensor := readTensor(f)
				g.Initializers[name] = tensor
			case 11:
				g.Inputs = append(g.Inputs, readPort(f))
			case 12, 13:
				port := readPort(f)
				g.declared[port.Name] = port
			}
		})
	})
	// Older models list their weights among the inputs.
	g.Inputs = slices.DeleteFunc(g.Inputs, func(p Port) bool { return g.Initializers[p.Name] != nil })
	if len(g.Nodes) == 0 || len(g.Inputs) == 0 {
		w.fail(errDamaged)
	}
	return g, w.err
}

func readNode(node field) *Node {
	node.keep(256)
	n := &Node{attributes: map[string]attribute{}}
	node.each(func(f field) {
		switch f.number {
		case 1:
			n.Inputs = append(n.Inputs, f.text())
		case 2:
			n.Outputs = append(n.Outputs, f.text())
		case 4:
			n.Op = f.text()
		case 5:
			name, value := readAttribute(f)
			n.attributes[name] = value
		}
	})
	return n
}

func readAttribute(from field) (name string, a attribute) {
	from.each(func(f field) {
		switch f.number {
		case 1:
			name = f.text()
		case 2, 7:
			a.floats = append(a.floats, f.floats()...)
		case 3, 8:
			a.integers = append(a.integers, f.integers()...)
		case 4:
			a.text = f.text()
		case 5:
			_, a.tensor = readTensor(f)
		}
	})
	return name, a
}

func readTensor(tensor field) (name string, t *Tensor) {
	tensor.keep(128)
	t = &Tensor{IsConstant: true}
	t.Stored = t
	var raw []byte
	tensor.each(func(f field) {
		isSmall := f.length() <= 10*maxValues && len(t.values) <= maxValues
		switch {
		case f.number == 1:
			t.Shape = append(t.Shape, f.integers()...)
		case f.number == 2:
			t.Element = int64(f.value)
		case f.number == 8:
			name = f.text()
		case f.number == 4 && isSmall:
			t.values = append(t.values, f.floats()...)
		case (f.number == 5 || f.number == 7) && isSmall:
			t.values = append(t.values, convert[float64](f.integers())...)
		case f.number == 9 && isSmall:
			raw = f.read(f.length())
		}
	})
	if raw != nil {
		t.values = decode(raw, t.Element)
	}
	if !isShape(t.Shape) {
		tensor.fail(errDamaged)
	}
	if int64(len(t.values)) != Elements(t.Shape) || len(t.values) > maxValues {
		t.values = nil
	}
	return name, t
}

func readPort(port field) (p Port) {
	readShape := func(shape field) {
		p.Dims = []Dim{}
		shape.in(1, func(dim field) {
			d := Dim{Size: -1}
			dim.each(func(f field) {
				switch f.number {
				case 1:
					d.Size = int64(f.value)
				case 2:
					d.Name = f.text()
				}
			})
			p.Dims = append(p.Dims, d)
		})
	}
	port.each(func(f field) {
		switch f.number {
		case 1:
			p.Name = f.text()
		case 2:
			f.in(1, func(tensorType field) { tensorType.in(2, readShape) })
		}
	})
	return p
}

// convert saturates, since Slice is given the largest integer for an open end.
func convert[To, From int64 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(min(max(value, -1<<53), 1<<53))
	}
	return converted
}
