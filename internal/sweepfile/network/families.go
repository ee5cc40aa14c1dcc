package network

// A family is a model_type of transformers.
type family struct {
	// defaults are what its configuration class fills in, beyond usualDefaults.
	defaults map[string]float64
	// slides says whether a block's attention has the sliding window, unless layer_types does.
	slides func(c *config, block int64) bool
	// headNorms are of each head's query and key, and postNorms of each half of a block.
	tied, biased, headNorms, postNorms bool
}

// The keys that every family has. A text_config may leave out those that are at their defaults.
const (
	keyVocabulary = "vocab_size"
	keyWidth      = "hidden_size"
	keyHidden     = "intermediate_size"
	keyBlocks     = "num_hidden_layers"
	keyHeads      = "num_attention_heads"
	keyKVHeads    = "num_key_value_heads"
	keyHeadDim    = "head_dim"
	keyWindow     = "sliding_window"
)

var usualDefaults = map[string]float64{
	keyVocabulary: 32000, keyWidth: 4096, keyHidden: 11008, keyBlocks: 32, keyHeads: 32,
	"max_window_layers": 28, "decoder_sparse_step": 1, "sliding_window_pattern": 6,
}

func always(*config, int64) bool { return true }

func never(*config, int64) bool { return false }

func inLaterBlocks(c *config, block int64) bool {
	return c.Get("use_sliding_window").Bool() && block >= c.optional("max_window_layers")
}

var (
	mistral = family{defaults: map[string]float64{keyHidden: 14336, keyKVHeads: 8, keyWindow: 4096}, slides: always}
	qwen2   = family{defaults: map[string]float64{keyVocabulary: 151936, keyHidden: 22016, keyWindow: 4096}, slides: inLaterBlocks, biased: true}
	qwen3   = family{
		defaults: map[string]float64{keyVocabulary: 151936, keyHidden: 22016, keyHeadDim: 128, keyWindow: 4096}, slides: inLaterBlocks, headNorms: true,
	}
	qwen3MoE = family{
		defaults: map[string]float64{
			keyVocabulary: 151936, keyWidth: 2048, keyHidden: 6144, keyBlocks: 24, keyKVHeads: 4, keyWindow: 4096,
			"moe_intermediate_size": 768, "num_experts": 128, "num_experts_per_tok": 8,
		},
		slides:    func(c *config, _ int64) bool { return c.Get("use_sliding_window").Bool() },
		headNorms: true,
	}
	gemma3 = family{
		defaults: map[string]float64{
			keyVocabulary: 262208, keyWidth: 2304, keyHidden: 9216, keyBlocks: 26, keyHeads: 8, keyKVHeads: 4, keyHeadDim: 256, keyWindow: 4096,
		},
		slides: func(c *config, block int64) bool { return (block+1)%c.number("sliding_window_pattern") != 0 },
		tied:   true, headNorms: true, postNorms: true,
	}
)

var families = map[string]family{
	"llama":   {slides: never},
	"mistral": mistral, "ministral": mistral, "ministral3": mistral,
	"mixtral": {defaults: map[string]float64{keyHidden: 14336, keyKVHeads: 8, "num_local_experts": 8, "num_experts_per_tok": 2}, slides: always},
	"qwen2":   qwen2, "qwen2_vl": qwen2, "qwen2_5_vl": qwen2,
	"qwen2_moe": {
		defaults: map[string]float64{
			keyVocabulary: 151936, keyWidth: 2048, keyHidden: 5632, keyBlocks: 24, keyHeads: 16, keyWindow: 4096,
			"moe_intermediate_size": 1408, "shared_expert_intermediate_size": 5632, "num_experts": 60, "num_experts_per_tok": 4,
		},
		slides: func(c *config, block int64) bool {
			return c.Get("use_sliding_window").Bool() && block%2 == 0 && block < c.optional("max_window_layers")
		},
		biased: true,
	},
	"qwen3": qwen3, "qwen3_vl": qwen3, "qwen3_moe": qwen3MoE, "qwen3_vl_moe": qwen3MoE,
	"gemma": {
		defaults: map[string]float64{keyVocabulary: 256000, keyWidth: 3072, keyHidden: 24576, keyBlocks: 28, keyHeads: 16, keyHeadDim: 256},
		slides:   never, tied: true,
	},
	"gemma2": {
		defaults: map[string]float64{
			keyVocabulary: 256000, keyWidth: 2304, keyHidden: 9216, keyBlocks: 26, keyHeads: 8, keyKVHeads: 4, keyHeadDim: 256, keyWindow: 4096,
			"final_logit_softcapping": 30,
		},
		slides: func(_ *config, block int64) bool { return block%2 == 0 },
		tied:   true, postNorms: true,
	},
	"gemma3": gemma3,
}
