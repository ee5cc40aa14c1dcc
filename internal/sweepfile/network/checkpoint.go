package network

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/safetensors"
)

// packing is what a configuration says of its quantised weights.
type packing struct {
	// scheme is empty if they are not quantised, or in no way that is known here.
	scheme quant.Scheme
	// unmapped is what the scheme's size and time lack of the file's.
	guess, unmapped string
}

func (c *config) packing() packing {
	q := c.either("quantization_config")
	if !q.IsObject() {
		return packing{}
	}
	method := strings.ToLower(cmp.Or(q.Get("quant_method").String(), "unnamed"))
	bits, group := cmp.Or(q.Get("bits").Int(), q.Get("w_bit").Int(), 4), cmp.Or(q.Get("group_size").Int(), q.Get("q_group_size").Int(), 128)
	format := strings.ToLower(q.Get("quant_algo").String() + q.Get("format").String() + q.Get("bnb_4bit_quant_type").String())
	switch {
	case method == "awq" || method == "gptq":
		return inGroups(quant.Scheme(method), bits, group)
	case strings.Contains(format, "nvfp4"):
		return packing{scheme: quant.NVFP4}
	case format == "nf4" && q.Get("load_in_4bit").Bool():
		return packing{scheme: quant.NF4}
	case method == "fp8" || format == "fp8" || format == "float-quantized":
		return packing{scheme: quant.FP8E4M3}
	}
	return unknownPacking(method)
}

func unknownPacking(name string) packing {
	return packing{guess: fmt.Sprintf("the file's quantisation (%.40s) is no scheme here, so it is not among the options", name)}
}

// inGroups takes a group of -1 for a whole row.
func inGroups(scheme quant.Scheme, bits, group int64) packing {
	const usualGroup, groupBits = 128, 20.0 // a scale and a zero point
	switch {
	case bits != 4:
		return unknownPacking(fmt.Sprintf("%s with %d bits", scheme, bits))
	case group == usualGroup:
		return packing{scheme: scheme}
	case group < 0 || group > usualGroup:
		return packing{scheme: scheme, guess: "the file's longer groups are timed and sized as groups of 128"}
	}
	growth := (4+groupBits/float64(group))/(4+groupBits/usualGroup) - 1
	return packing{scheme: scheme, unmapped: fmt.Sprintf(
		"the extra scales of the file's groups of %d, which make its %s matrices %.0f%% larger than is counted", group, scheme, 100*growth)}
}

// pack gives the scheme to the blocks' matrices. Those libraries leave the rest alone.
func (d *decoder) pack(p packing) {
	for _, b := range d.blocks[:len(d.blocks)-1] {
		for role, w := range b.tensors {
			if modules[role] != nil && !strings.HasPrefix(role, roleRouter) {
				w.Scheme = cmp.Or(p.scheme, w.Scheme)
				b.tensors[role] = w
			}
		}
	}
}

// modules has the names that transformers gives each matrix, within its block. Of experts, the first stands for all.
var modules = map[string][]string{
	roleEmbeddings: {"embed_tokens"}, roleHead: {"lm_head"},
	roleQueries: {"self_attn.q_proj"}, roleKeys: {"self_attn.k_proj"}, roleValues: {"self_attn.v_proj"}, roleOutput: {"self_attn.o_proj"},
	roleGate: {"mlp.gate_proj"}, roleUp: {"mlp.up_proj"}, roleDown: {"mlp.down_proj"},
	roleRouter:            {"mlp.gate", "block_sparse_moe.gate"},
	roleGate + ofExperts:  {"mlp.experts.0.gate_proj", "block_sparse_moe.experts.0.w1"},
	roleUp + ofExperts:    {"mlp.experts.0.up_proj", "block_sparse_moe.experts.0.w3"},
	roleDown + ofExperts:  {"mlp.experts.0.down_proj", "block_sparse_moe.experts.0.w2"},
	roleGate + ofShared:   {"mlp.shared_expert.gate_proj"},
	roleUp + ofShared:     {"mlp.shared_expert.up_proj"},
	roleDown + ofShared:   {"mlp.shared_expert.down_proj"},
	roleRouter + ofShared: {"mlp.shared_expert_gate"},
}

var (
	textPrefix = regexp.MustCompile(`^(model\.|language_model\.)+`)
	numbered   = regexp.MustCompile(`\.\d+\b`)
	// isImplied matches what has its launch without a matrix of its own, or belongs to an encoder that is named already.
	isImplied = regexp.MustCompile(`norm|rotary_emb|\.experts\b|^(vision|visual|audio|multi_modal)`)
)

// A checkpoint has its tensors' full names by their names within the text model.
type checkpoint struct {
	*safetensors.Checkpoint
	path    string
	packing packing
	names   map[string]string
}

// findWeights names each matrix's tensor, if there is a checkpoint in the folder. It returns the checkpoint's modules that the model lacks.
func (d *decoder) findWeights(folder string, p packing) (unused, guesses []string, err error) {
	if p.guess != "" {
		guesses = append(guesses, p.guess)
	}
	path := checkpointIn(folder)
	if path == "" {
		return nil, guesses, nil
	}
	c := checkpoint{path: path, packing: p, names: map[string]string{}}
	if c.Checkpoint, err = safetensors.Open(path); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range c.Names {
		c.names[textPrefix.ReplaceAllString(name, "")] = name
	}
	for n, b := range d.blocks {
		prefix := fmt.Sprintf("layers.%d.", n)
		if n == len(d.blocks)-1 {
			prefix = ""
		}
		for _, role := range slices.Sorted(maps.Keys(b.tensors)) {
			b.tensors[role], err = c.locate(b.tensors[role], prefix)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, nil, fmt.Errorf("%s: %w; fetch it, or move the index away to do without weights", path, err)
			} else if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return c.unused(), guesses, nil
}

// checkpointIn returns "" if a folder has no weights. An index alone is none.
func checkpointIn(folder string) string {
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has none to offer
	var files, indices []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".safetensors") {
			files = append(files, entry.Name())
		} else if safetensors.IsCheckpoint(entry.Name()) {
			indices = append(indices, entry.Name())
		}
	}
	switch {
	case files == nil:
		return ""
	case slices.Contains(files, "model.safetensors"):
		return filepath.Join(folder, "model.safetensors")
	case slices.Contains(indices, "model.safetensors.index.json"):
		return filepath.Join(folder, "model.safetensors.index.json")
	}
	return filepath.Join(folder, append(indices, files...)[0])
}

// locate gives a matrix its tensor and the scheme of that, where the checkpoint has one that can be read.
func (c checkpoint) locate(w Matrix, prefix string) (Matrix, error) {
	for _, module := range modules[w.Role] {
		for _, part := range []string{"qweight", "weight_packed", "weight"} {
			name, found := c.names[prefix+module+"."+part]
			if !found {
				continue
			}
			t, err := c.Tensor(name)
			switch isFloat := slices.Contains([]string{"F32", "F16", "BF16"}, t.Type); {
			case err != nil:
				return w, err
			case isFloat && !slices.Equal(t.Shape, []int64{w.Rows, w.Cols}):
				return w, fmt.Errorf("tensor %s has the shape %v, and the configuration makes it [%d %d]", name, t.Shape, w.Rows, w.Cols)
			case isFloat:
				w.Scheme = t.Scheme
			case c.packing == (packing{}):
				return w, fmt.Errorf("tensor %s has the type %s, and no quantization_config says how it is packed", name, t.Type)
			case !slices.Contains([]quant.Scheme{quant.AWQ, quant.GPTQ, quant.NVFP4}, w.Scheme):
				return w, nil
			}
			w.File, w.Tensor = c.path, name
			return w, nil
		}
	}
	return w, nil
}

func (c checkpoint) unused() []string {
	known, unused := map[string]bool{}, map[string]bool{}
	for _, names := range modules {
		for _, name := range names {
			known[name], known["layers.N."+name] = true, true
		}
	}
	for name := range c.names {
		module := numbered.ReplaceAllString(name[:max(strings.LastIndex(name, "."), 0)], ".N")
		if !known[module] && !isImplied.MatchString(name) {
			unused[fmt.Sprintf("whatever uses %.80s, whose memory is not counted either", cmp.Or(module, name))] = true
		}
	}
	return slices.Sorted(maps.Keys(unused))
}
