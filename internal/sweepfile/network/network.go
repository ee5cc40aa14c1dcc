// Package network reads a model's file as the launches of built-in kernels that one step makes. It reads headers alone.
package network

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/gguf"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Model has an Op for each launch, in order.
type Model struct {
	Name string
	// Context is 0 if there is no KV cache.
	Context int64
	Ops     []Op
	// Tensors are the weights that no Op holds.
	Tensors []Matrix
	// Guesses says what the file left open.
	Guesses []string

	unmapped []string // with repeats
	tokens   int64    // in the longest step
	// The rules of llama.cpp's mixes read these.
	blocks, experts int64
	groupsQueries   bool
}

// An Op is one launch or, with experts, one for each that is reached.
type Op struct {
	Name, Kernel string
	Size         []Extent
	// Variant is the value of the kernel's axis op, if it has one.
	Variant       string
	Experts       sweep.Experts
	BatchPerToken int64
	LastToken     bool
	// Weights is nil unless the kernel is gemv.
	Weights *Matrix
}

// An Extent is one of a kernel's sizes.
type Extent struct {
	Name  string
	Value int64
}

// A Matrix is an array of weights.
type Matrix struct {
	// Role is llama.cpp's name for it, such as ffn_down, and Block the transformer's block that has it.
	Role       string
	Block      int64
	Rows, Cols int64
	// Scheme is as the file has it. If Fixed, no option changes that.
	Scheme quant.Scheme
	Fixed  bool
	// Borrowed says that it takes no memory of its own, being an activation or another op's weights.
	Borrowed bool
	// File and Tensor are empty if its values cannot be had.
	File, Tensor string
}

// A Request says how long a model's input is.
type Request struct {
	// Context is 0 for the usual one, which is no shorter than Tokens.
	Context, Tokens int64
}

const usualContext = 1024

func (r Request) context() int64 {
	if r.Context > 0 {
		return r.Context
	}
	return max(usualContext, r.Tokens)
}

// IsFile says whether a path names a model: a GGUF or ONNX file, a Hugging Face configuration, or a folder.
func IsFile(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return true
	}
	return slices.Contains([]string{".gguf", ".onnx", ".json", ".safetensors"}, strings.ToLower(filepath.Ext(path)))
}

// Read returns errors that do not name the path.
func Read(path string, r Request) (m *Model, err error) {
	name := filepath.Base(path)
	switch {
	case gguf.IsFile(path):
		m, err = readGGUF(path, r)
	case strings.EqualFold(filepath.Ext(path), ".onnx"):
		m, err = readONNX(path, r)
	default:
		path = configOf(path)
		m, err = readConfig(path, r)
		if name = filepath.Base(path); name == configName {
			absolute, _ := filepath.Abs(path) // without a working folder, the file could not have been read
			name = filepath.Base(filepath.Dir(absolute)) + ".json"
		}
	}
	if err != nil {
		return nil, err
	}
	if len(m.Ops) == 0 {
		return nil, errors.New("none of its operations can be mapped to a kernel: " + strings.Join(m.Unmapped(), "; "))
	}
	m.Name = strings.TrimSuffix(name, filepath.Ext(name))
	return m, nil
}

// Unmapped names what no Op times, each once with its count.
func (m *Model) Unmapped() (names []string) {
	counts := map[string]int{}
	for _, name := range m.unmapped {
		if counts[name]++; counts[name] == 1 {
			names = append(names, name)
		}
	}
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = fmt.Sprintf("%d x %s", counts[name], name)
		}
	}
	return names
}

// add takes an op, or names it as unmapped if its kernel cannot have that size. Its weights take memory either way.
func (m *Model) add(op Op) {
	err := m.check(op)
	if err == nil {
		m.Ops = append(m.Ops, op)
		return
	}
	m.unmapped = append(m.unmapped, fmt.Sprintf("%s (%s: %v)", op.Name, op.Kernel, err))
	if op.Weights != nil && !op.Weights.Borrowed {
		held := *op.Weights
		held.Rows *= max(op.Experts.Total, 1)
		m.Tensors = append(m.Tensors, held)
	}
}

func (m *Model) check(op Op) error {
	k, err := builtin.Lookup(op.Kernel)
	if err != nil {
		return err
	}
	size := map[string]int64{}
	for _, extent := range op.Size {
		size[extent.Name] = extent.Value
	}
	const tooMany = 1 << 40 // and still no overflow
	_, err = k.Params(sweep.Config{{Name: sweep.BatchAxis, Value: max(min(op.BatchPerToken, tooMany), 1) * max(m.tokens, 1)}}, nil)
	return cmp.Or(k.Check(size, nil), err)
}

func product(name string, weights Matrix) Op {
	return Op{Name: name, Kernel: "gemv", Size: []Extent{{"rows", weights.Rows}, {"cols", weights.Cols}}, Weights: &weights}
}

func elementwise(name, variant string, n, inputs int64) Op {
	return Op{Name: name, Kernel: "elementwise", Variant: variant, Size: []Extent{{"n", n}, {"inputs", inputs}}}
}

func rowNorm(name, variant string, rows, cols int64) Op {
	return Op{Name: name, Kernel: "row_norm", Variant: variant, Size: []Extent{{"rows", rows}, {"cols", cols}}}
}

// addAttention takes a window of 0 for none. In generation, blocks share out a long context, and a second launch merges their results.
func (m *Model) addAttention(heads, kvHeads, dim, window int64) {
	const splitPositions, maxSplits = 256, 64
	op := Op{Name: "attention", Kernel: "causal_attention", Size: []Extent{{"heads", heads}, {"kv_heads", kvHeads}, {"dim", dim}, {"context", m.Context}}}
	seen := m.Context
	if window > 0 && window < seen {
		seen, op.Name, op.Size = window, "sliding_attention", append(op.Size, Extent{"window", window})
	}
	splits := min(seen/splitPositions, maxSplits)
	if splits < 2 {
		m.add(op)
		return
	}
	op.Size = append(op.Size, Extent{"splits", splits})
	merge := elementwise(op.Name+"_merge", "add", heads*dim, splits)
	merge.LastToken = true
	m.add(op)
	m.add(merge)
}
