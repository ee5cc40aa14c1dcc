package network

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/gguf"
)

// ggufArchitectures gives each the period of its blocks that see the whole context, or 0 if all do. Mistral and Mixtral are llama.
var ggufArchitectures = map[string]int64{
	"llama": 0, "mistral3": 0, "qwen2": 0, "qwen2moe": 0, "qwen2vl": 0, "qwen3": 0, "qwen3moe": 0, "qwen3vl": 0, "qwen3vlmoe": 0,
	"gemma": 0, "gemma2": 2, "gemma3": 6,
}

var ggufBlockTensor = regexp.MustCompile(`^blk\.(\d+)\.(.+)$`)

// ggufHeader reads the keys of one architecture, and keeps the first error.
type ggufHeader struct {
	*gguf.File
	architecture string
	err          error
}

// number returns a block's value of a key, or else the fallback. A fallback of 0 makes the key a required one.
func (h *ggufHeader) number(key string, block int, fallback int64) int64 {
	key = h.architecture + "." + key
	value, found := h.Int(key)
	if each := h.Ints(key); block < len(each) {
		value, found = each[block], true
	}
	switch {
	case !found && fallback > 0:
		return fallback
	case !found:
		h.err = cmp.Or(h.err, fmt.Errorf("its metadata lacks %s", key))
	case value < 1 || value > maxExtent:
		h.err = cmp.Or(h.err, fmt.Errorf("its %s is %d, and must be from 1 to %d", key, value, maxExtent))
	default:
		return value
	}
	return 1
}

func (h *ggufHeader) optional(key string) int64 {
	value, _ := h.Int(h.architecture + "." + key)
	return min(max(value, 0), maxExtent)
}

func readGGUF(path string, r Request) (*Model, error) {
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	architecture, named := file.String("general.architecture")
	period, known := ggufArchitectures[architecture]
	switch {
	case !named:
		return nil, errors.New("its metadata lacks general.architecture")
	case !known:
		return nil, unknownArchitecture(architecture, slices.Sorted(maps.Keys(ggufArchitectures)))
	}
	h := &ggufHeader{File: file, architecture: architecture}
	blocks, width := h.number("block_count", 0, 0), h.number("embedding_length", 0, 0)
	if blocks > maxBlocks {
		return nil, fmt.Errorf("it has %d blocks, and may have %d", blocks, maxBlocks)
	}
	d := &decoder{
		blocks:  make([]block, blocks+1),
		experts: h.optional("expert_count"), activeExperts: h.optional("expert_used_count"), capsLogits: h.optional("final_logit_softcapping") > 0,
	}
	for n := range d.blocks {
		d.blocks[n].tensors = map[string]Matrix{}
	}
	for _, t := range file.Tensors {
		if err := d.addGGUFTensor(t, path); err != nil {
			return nil, fmt.Errorf("tensor %s %w", t.Name, err)
		}
	}
	for n := range int(blocks) {
		b := &d.blocks[n]
		b.heads = h.number("attention.head_count", n, 0)
		b.kvHeads = h.number("attention.head_count_kv", n, b.heads)
		b.headDim = h.number("attention.key_length", n, max(cmp.Or(b.tensors[roleQueries].Rows, width)/b.heads, 1))
		if period > 0 && int64(n+1)%period != 0 {
			b.window = h.optional("attention.sliding_window")
		}
	}
	if h.err != nil {
		return nil, h.err
	}
	return d.model(r)
}

func unknownArchitecture(name string, known []string) error {
	return fmt.Errorf("its architecture %q is unknown; init reads %s. Export another to ONNX, or write its layers by hand", name, strings.Join(known, ", "))
}

// addGGUFTensor returns an error that follows the tensor's name.
func (d *decoder) addGGUFTensor(t gguf.Tensor, path string) error {
	if t.Scheme == "" {
		return fmt.Errorf("has the type %s, which warpsweep cannot unpack; use the model's config.json, or a file in F16, Q8_0 or Q4_K_M", t.Type)
	}
	if len(t.Shape) == 0 || slices.Min(t.Shape) < 1 {
		return errors.New("has no values")
	}
	last := int64(len(d.blocks) - 1)
	w := Matrix{Role: strings.TrimSuffix(t.Name, ".weight"), Block: last, Rows: 1, Cols: t.Shape[len(t.Shape)-1], Scheme: t.Scheme}
	if match := ggufBlockTensor.FindStringSubmatch(w.Role); match != nil {
		var err error
		if w.Block, err = strconv.ParseInt(match[1], 10, 64); err != nil || w.Block >= last {
			return fmt.Errorf("is beyond the model's %d blocks", last)
		}
		w.Role = match[2]
	}
	outer := t.Shape[:len(t.Shape)-1]
	if slices.Contains([]string{roleGate + ofExperts, roleUp + ofExperts, roleDown + ofExperts}, w.Role) {
		if len(outer) != 2 || outer[0] != d.experts {
			return fmt.Errorf("has the shape %v, and the model has %d experts", t.Shape, d.experts)
		}
		outer = outer[1:]
	}
	for _, length := range outer {
		w.Rows *= length
	}
	if len(outer) == 1 {
		w.File, w.Tensor = path, t.Name
	}
	d.blocks[w.Block].tensors[w.Role] = w
	return nil
}
