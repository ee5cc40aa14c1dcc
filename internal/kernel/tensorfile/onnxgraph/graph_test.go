package onnxgraph

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/onnxgraph/onnxtest"
)

var shapeCases = []struct{ node, want string }{
	{"a = Conv x w strides=2,2 pads=1,1,1,1", "[1 8 5 5]"},
	{"b = MaxPool a kernel_shape=2,2 strides=2,2 ceil_mode=1", "[1 8 3 3]"},
	{"c = ConvTranspose a w strides=2,2", "[1 3 11 11]"},
	{"d = Concat a a axis=1", "[1 16 5 5]"},
	{"e f = Split d axis=1", "[1 8 5 5]"},
	{"g = Shape b", "[4]"},
	{"h = Slice g zero two", "[2]"},
	{"i = Concat h open axis=0", "[3]"},
	{"j = Reshape b i", "[1 8 9]"},
	{"k = Transpose j perm=0,2,1", "[1 9 8]"},
	{"l = MatMul k j", "[1 9 9]"},
	{"m = ReduceMean l axes=-1 keepdims=0", "[1 9]"},
	{"n = Unsqueeze m zero", "[1 1 9]"},
	{"o = Add n l", "[1 9 9]"},
	{"p = Flatten o", "[1 81]"},
	{"q = Gemm m m transA=1", "[9 9]"},
	{"r = Gather g two", "[1]"},
	{"s = Mul r two", "[1]"},
	{"t = ConstantOfShape s", "[6]"},
	{"u = MatMulNBits k w N=40 K=8", "[1 9 40]"},
	{"v = Slice a open zero two open", "[1 8 4 5]"},
}

func sample() []byte {
	fields := [][]byte{onnxtest.Input("x", "batch 3 9 9"), onnxtest.Weights("w", 8, 3, 3, 3), onnxtest.List("zero", 0), onnxtest.List("two", 2), onnxtest.List("open", -1)}
	for _, c := range shapeCases {
		fields = append(fields, onnxtest.Node(c.node))
	}
	return onnxtest.Model(fields...)
}

func infer(file []byte) (*Graph, error) {
	g, err := read(bytes.NewReader(file), int64(len(file)))
	if err == nil {
		g.Infer(func(Port, int) int64 { return 1 })
	}
	return g, err
}

func TestShapesFollowFromTheInputsThroughShapeArithmetic(t *testing.T) {
	g, err := infer(sample())
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range shapeCases {
		if out := g.Nodes[i].Out[0]; out == nil || fmt.Sprint(out.Shape) != c.want {
			t.Errorf("%s: got %+v, want %s", c.node, out, c.want)
		}
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	file := sample()
	for length := range file {
		if _, err := infer(file[:length]); err == nil {
			t.Fatalf("its first %d bytes are taken for a model", length)
		}
	}
}

func FuzzEveryInferredShapeIsOne(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, file []byte) {
		g, err := infer(file)
		if err != nil {
			return
		}
		for _, n := range g.Nodes {
			for _, out := range n.Out {
				if out != nil && !isShape(out.Shape) {
					t.Errorf("%s gives %v", n.Op, out.Shape)
				}
			}
		}
	})
}
