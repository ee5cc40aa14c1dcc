package network

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/warpsweep/warpsweep/internal/base/textfile"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/internal/kernel/tensorfile/safetensors"
)

const (
	configName     = "config.json"
	maxConfigBytes = 8 << 20
)

// notFinite matches what Python writes, and JSON lacks.
var notFinite = regexp.MustCompile(`\b(Infinity|NaN)\b`)

// configOf returns the configuration that a folder holds, or that is beside a checkpoint.
func configOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, configName)
	}
	if safetensors.IsCheckpoint(path) {
		return filepath.Join(filepath.Dir(path), configName)
	}
	return path
}

// A config is the text model's part of a Hugging Face configuration. It keeps the first error.
type config struct {
	gjson.Result
	family
	whole gjson.Result
	err   error
}

// optional returns 0 for a key that is null, or is absent and has no default.
func (c *config) optional(key string) int64 {
	value := c.Get(key)
	switch {
	case !value.Exists():
		return int64(cmp.Or(c.defaults[key], usualDefaults[key]))
	case value.Type == gjson.Null:
		return 0
	case value.Type != gjson.Number || value.Num < 0 || value.Num > maxExtent || value.Num != float64(value.Int()):
		c.err = cmp.Or(c.err, fmt.Errorf("its %s is %.40s, and must be a whole number up to %d", key, value.Raw, maxExtent))
		return 0
	}
	return value.Int()
}

func (c *config) number(key string) int64 {
	value := c.optional(key)
	// Only a nested configuration is saved without its defaults.
	isLacking := !c.Get(key).Exists() && c.Raw == c.whole.Raw && slices.Contains([]string{keyVocabulary, keyWidth, keyHidden, keyBlocks, keyHeads}, key)
	if value == 0 || isLacking {
		c.err = cmp.Or(c.err, fmt.Errorf("it needs a positive %s", key))
	}
	return max(value, 1)
}

// either returns a key of the text model, or else of the whole.
func (c *config) either(key string) gjson.Result {
	if own := c.Get(key); own.Exists() {
		return own
	}
	return c.whole.Get(key)
}

func readConfig(path string, r Request) (*Model, error) {
	c, err := parseConfig(path)
	if err != nil {
		return nil, err
	}
	d, packing := c.decoder(), c.packing()
	if c.err != nil {
		return nil, c.err
	}
	d.pack(packing)
	unused, guesses, err := d.findWeights(filepath.Dir(path), packing)
	if err != nil {
		return nil, err
	}
	m, err := d.model(r)
	if err != nil {
		return nil, err
	}
	for _, part := range []string{"vision", "audio"} {
		if c.whole.Get(part + "_config").IsObject() {
			m.unmapped = append(m.unmapped, "the "+part+" encoder, whose memory is not counted either")
		}
	}
	if packing.unmapped != "" {
		m.unmapped = append(m.unmapped, packing.unmapped)
	}
	m.unmapped, m.Guesses = append(m.unmapped, unused...), guesses
	return m, nil
}

func parseConfig(path string) (*config, error) {
	text, err := textfile.Read(path, maxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) && filepath.Base(path) == configName {
		return nil, errors.New("there is no " + configName + " there")
	}
	if err != nil {
		return nil, textfile.WithoutPath(err)
	}
	if err := json.Unmarshal(notFinite.ReplaceAll(text, []byte("0")), &struct{}{}); err != nil {
		return nil, fmt.Errorf("it is not a JSON object, or is cut short: %w", err)
	}
	c := &config{whole: gjson.ParseBytes(text)}
	c.Result = c.whole
	if nested := c.whole.Get("text_config"); nested.IsObject() {
		c.Result = nested
	}
	name := strings.TrimSuffix(c.either("model_type").String(), "_text")
	class := c.either("architectures").Get("0").String()
	if name == "" {
		name = strings.Replace(strings.ToLower(strings.TrimSuffix(class, "ForCausalLM")), "moe", "_moe", 1)
	}
	var known bool
	switch c.family, known = families[name]; {
	case name == "":
		return nil, errors.New("it has no model_type, so it is not a Hugging Face config.json")
	case !known:
		err := unknownArchitecture(name, slices.Sorted(maps.Keys(families)))
		if class != "" {
			err = fmt.Errorf("%.80s: %w", class, err)
		}
		return nil, err
	}
	return c, nil
}

// floatScheme is that of the weights that are not quantised.
func (c *config) floatScheme() quant.Scheme {
	name := cmp.Or(c.either("dtype").String(), c.either("torch_dtype").String())
	return cmp.Or(map[string]quant.Scheme{"bfloat16": quant.BF16, "float32": quant.FP32}[name], quant.FP16)
}

// decoder makes up the tensors that llama.cpp would convert the model to.
func (c *config) decoder() *decoder {
	blocks, width, scheme := c.number(keyBlocks), c.number(keyWidth), c.floatScheme()
	if blocks > maxBlocks {
		c.err = cmp.Or(c.err, fmt.Errorf("it has %d blocks, and may have %d", blocks, maxBlocks))
		return nil
	}
	d := &decoder{
		blocks:  make([]block, blocks+1),
		experts: cmp.Or(c.optional("num_local_experts"), c.optional("num_experts")), activeExperts: c.optional("num_experts_per_tok"),
	}
	if limit := c.Get("final_logit_softcapping"); limit.Exists() {
		d.capsLogits = limit.Float() > 0
	} else {
		d.capsLogits = c.defaults["final_logit_softcapping"] > 0
	}
	for n := range blocks + 1 {
		b := &d.blocks[n]
		b.tensors = map[string]Matrix{}
		add := func(role string, rows, cols int64) {
			b.tensors[role] = Matrix{Role: role, Block: n, Rows: rows, Cols: cols, Scheme: scheme}
		}
		if n < blocks {
			c.addAttention(b, n, add)
			c.addFeedForward(d, n, add)
			continue
		}
		add(roleEmbeddings, c.number(keyVocabulary), width)
		add(roleLastNorm, 1, width)
		if tied := c.either("tie_word_embeddings"); !tied.Bool() && (tied.Exists() || !c.tied) {
			add(roleHead, c.number(keyVocabulary), width)
		}
	}
	return d
}

type tensorAdder func(role string, rows, cols int64)

func (c *config) addAttention(b *block, n int64, add tensorAdder) {
	width := c.number(keyWidth)
	b.heads = c.number(keyHeads)
	b.kvHeads, b.headDim = cmp.Or(c.optional(keyKVHeads), b.heads), cmp.Or(c.optional(keyHeadDim), max(width/b.heads, 1))
	slides := c.slides(c, n)
	if kind := c.Get(fmt.Sprint("layer_types.", n)); kind.Exists() {
		slides = kind.String() == "sliding_attention"
	}
	if slides {
		b.window = c.optional(keyWindow)
	}
	allBiased := c.Get("attention_bias").Bool()
	for role, heads := range map[string]int64{roleQueries: b.heads, roleKeys: b.kvHeads, roleValues: b.kvHeads} {
		add(role, heads*b.headDim, width)
		if allBiased || c.biased && c.Get("qkv_bias").Type != gjson.False {
			add(role+biasSuffix, 1, heads*b.headDim)
		}
		if c.headNorms && role != roleValues {
			add(role+"_norm", 1, b.headDim)
		}
	}
	add(roleOutput, width, b.heads*b.headDim)
	if allBiased {
		add(roleOutput+biasSuffix, 1, width)
	}
	add("attn_norm", 1, width)
	if c.postNorms {
		add("post_attention_norm", 1, width)
	}
}

func (c *config) addFeedForward(d *decoder, n int64, add tensorAdder) {
	width := c.number(keyWidth)
	addGated := func(suffix string, hidden int64) {
		for role, shape := range map[string][2]int64{roleGate: {hidden, width}, roleUp: {hidden, width}, roleDown: {width, hidden}} {
			add(role+suffix, shape[0], shape[1])
			if c.Get("mlp_bias").Bool() {
				add(role+suffix+biasSuffix, 1, shape[0])
			}
		}
	}
	add("ffn_norm", 1, width)
	if c.postNorms {
		add("post_ffw_norm", 1, width)
	}
	isDense := slices.ContainsFunc(c.Get("mlp_only_layers").Array(), func(listed gjson.Result) bool { return listed.Int() == n })
	if d.experts == 0 || isDense || (n+1)%c.number("decoder_sparse_step") != 0 {
		addGated("", c.number(keyHidden))
		return
	}
	add(roleRouter, d.experts, width)
	if hidden := c.optional("moe_intermediate_size"); hidden > 0 {
		addGated(ofExperts, hidden)
	} else {
		addGated(ofExperts, c.number(keyHidden))
	}
	if shared := c.optional("shared_expert_intermediate_size"); shared > 0 {
		addGated(ofShared, shared)
		add(roleRouter+ofShared, 1, width)
	}
}
