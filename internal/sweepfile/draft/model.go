package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/base/suggest"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/sweepfile/network"
)

const (
	maxLayers = 1000
	maxTokens = 1 << 15
)

var (
	// A desktop card, a laptop and an embedded board.
	modelTargets = []string{"sim:rtx4090", "sim:m3-max", "sim:jetson-orin"}
	// Networks without a KV cache are seldom shipped in llama.cpp's schemes.
	decoderOptions = []string{"fp16", "q8_0", "q4_k_m", "q4_0"}
	otherOptions   = []string{"fp16", "int8", "q4_0"}
)

// A modelDraft is a model with its launches counted together.
type modelDraft struct {
	Request
	*network.Model
	layers, tensors []*tally
}

// A tally is equal launches, or equal tensors.
type tally struct {
	network.Op
	names []string
	// stored counts those that have weights of their own.
	count, stored int64
	// schemes counts them under each option.
	schemes map[string]map[quant.Scheme]int64
}

func forModel(r Request) (*Draft, error) {
	if err := r.checkModelFlags(); err != nil {
		return nil, err
	}
	model, err := network.Read(r.Path, network.Request{Context: r.Context, Tokens: slices.Max(r.Tokens)})
	if err != nil {
		return nil, err
	}
	r.Output = cmp.Or(r.Output, model.Name+".yaml")
	if len(r.Targets) == 0 {
		r.Targets = modelTargets
	}
	if len(r.Quant) == 0 {
		r.Quant = usualOptions(model)
	}
	d := &modelDraft{Request: r, Model: model}
	d.layers = d.count(model.Ops)
	var tensors []network.Op
	for _, w := range model.Tensors {
		tensors = append(tensors, network.Op{Name: w.Role, Size: []network.Extent{{Name: "rows", Value: w.Rows}, {Name: "cols", Value: w.Cols}}, Weights: &w})
	}
	d.tensors = d.count(tensors)
	if len(d.layers) > maxLayers || len(d.tensors) > maxLayers {
		return nil, fmt.Errorf("it has %d different layers and %d different tensors, and a sweep may have %d of each", len(d.layers), len(d.tensors), maxLayers)
	}
	return &Draft{File: r.Output, Layers: len(d.layers), Unmapped: model.Unmapped(), Guesses: model.Guesses, Text: d.write()}, nil
}

// checkModelFlags also puts them in their plain forms.
func (r *Request) checkModelFlags() error {
	if r.Entry != "" {
		return fmt.Errorf("--entry %s is for a kernel, and this is a model", r.Entry)
	}
	var options []string
	for _, name := range r.Quant {
		name = strings.ToLower(strings.TrimSpace(name))
		name = cmp.Or(map[string]string{"f16": "fp16", "f32": "fp32"}[name], name) // as llama.cpp spells them
		if !slices.Contains(network.Options(), name) {
			return fmt.Errorf("--quant: %w", suggest.Unknown("scheme or mix", name, network.Options()))
		}
		if !slices.Contains(options, name) {
			options = append(options, name)
		}
	}
	r.Quant, r.Tokens = options, slices.Compact(slices.Sorted(slices.Values(r.Tokens)))
	if len(r.Tokens) == 0 {
		r.Tokens = []int64{1}
	}
	switch {
	case r.Tokens[0] < 1 || slices.Max(r.Tokens) > maxTokens:
		return fmt.Errorf("--tokens must be from 1 to %d; engines take a longer prompt in several steps", maxTokens)
	case r.Context < 0 || r.Context > 1<<21:
		return fmt.Errorf("--context must be from 1 to %d", 1<<21)
	}
	return nil
}

// usualOptions include a packed file's own schemes, under a name that says what they are if there is one.
func usualOptions(m *network.Model) []string {
	options := decoderOptions
	if m.Context == 0 {
		options = otherOptions
	}
	if !m.IsPacked() {
		return options
	}
	all := slices.Concat(options, network.Options())
	own := all[slices.IndexFunc(all, func(option string) bool { return m.Agree(option, network.AsInFile) })]
	if slices.Contains(options, own) {
		return options
	}
	return append([]string{own}, options...)
}

// count keeps the first op of each kind, whose weights stand for the others'.
func (d *modelDraft) count(ops []network.Op) (all []*tally) {
	byKey := map[string]*tally{}
	for _, op := range ops {
		key := fmt.Sprint(op.Kernel, op.Size, op.Variant, op.Experts, op.BatchPerToken, op.LastToken)
		if w := op.Weights; w != nil {
			key += fmt.Sprint(w.Scheme, w.Fixed)
		}
		t := byKey[key]
		if t == nil {
			t = &tally{Op: op, schemes: map[string]map[quant.Scheme]int64{}}
			byKey[key], all = t, append(all, t)
		}
		t.add(op, d)
	}
	taken := map[string]bool{}
	for _, t := range all {
		const maxNamed = 3
		name := strings.Join(t.names[:min(len(t.names), maxNamed)], "_")
		t.Name = name
		for n := 2; taken[t.Name]; n++ {
			t.Name = fmt.Sprintf("%s_%d", name, n)
		}
		taken[t.Name] = true
	}
	return all
}

func (t *tally) add(op network.Op, d *modelDraft) {
	t.count++
	if !slices.Contains(t.names, op.Name) {
		t.names = append(t.names, op.Name)
	}
	if op.Weights == nil {
		return
	}
	if !op.Weights.Borrowed {
		t.stored++
	}
	if t.Weights.File == "" {
		t.Weights = op.Weights
	}
	for _, option := range d.Quant {
		if t.schemes[option] == nil {
			t.schemes[option] = map[quant.Scheme]int64{}
		}
		t.schemes[option][d.SchemeOf(*op.Weights, option)]++
	}
}

// usualScheme is that of most of the weights under an option.
func (d *modelDraft) usualScheme(option string) quant.Scheme {
	if scheme, err := quant.Parse(option); err == nil {
		return scheme
	}
	values := map[quant.Scheme]float64{}
	usual := quant.FP16
	for _, t := range d.layers {
		for _, name := range quant.Names() {
			scheme := quant.Scheme(name)
			if count := t.schemes[option][scheme]; count > 0 {
				values[scheme] += float64(count * t.Weights.Rows * t.Weights.Cols * max(t.Experts.Total, 1))
			}
			if values[scheme] > values[usual] {
				usual = scheme
			}
		}
	}
	return usual
}
