package draft_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/backend/registry"
	"github.com/warpsweep/warpsweep/internal/host/testenv"
	"github.com/warpsweep/warpsweep/internal/kernel/footprint"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	onnx "github.com/warpsweep/warpsweep/internal/kernel/tensorfile/onnxgraph/onnxtest"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/internal/sweepfile/draft"
	"github.com/warpsweep/warpsweep/sweep"
)

func config(family string, width, hidden, blocks, heads, kvHeads, vocabulary int, rest string) string {
	return fmt.Sprintf(`{"model_type": %q, "hidden_size": %d, "intermediate_size": %d, "num_hidden_layers": %d,
		"num_attention_heads": %d, "num_key_value_heads": %d, "vocab_size": %d%s}`, family, width, hidden, blocks, heads, kvHeads, vocabulary, rest)
}

var (
	llama8B = config("llama", 4096, 14336, 32, 32, 8, 128256, "")
	tiny    = config("llama", 256, 512, 2, 4, 2, 300, "")
	mixtral = config("mixtral", 4096, 14336, 32, 32, 8, 32000, `, "num_local_experts": 8, "num_experts_per_tok": 2, "sliding_window": null`)
	gemma3  = `{"model_type": "gemma3", "vision_config": {}, "text_config":
		{"model_type": "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240, "num_hidden_layers": 34, "sliding_window": 1024}}`
)

func loadModel(t *testing.T, all files, r draft.Request) *sweep.Spec {
	t.Helper()
	d := write(t, all, r)
	spec, err := sweepfile.LoadToRun(d.File, registry.Catalog(), sweepfile.Overrides{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, d.Text)
	}
	return spec
}

func layerOf(t *testing.T, spec *sweep.Spec, name string) sweep.Layer {
	t.Helper()
	at := slices.IndexFunc(spec.Layers, func(l sweep.Layer) bool { return l.Name == name })
	if at < 0 {
		t.Fatalf("no layer is named %s, of %v", name, spec.Axes[0].Values)
	}
	return spec.Layers[at]
}

func wantText(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func weightBytes(spec *sweep.Spec, option string) int64 {
	m := footprint.Of(spec, option, 1)
	return m.WeightBytes + m.TensorBytes
}

func TestEachFamilyHasItsKnownCountOfParameters(t *testing.T) {
	for _, c := range []struct {
		config string
		want   int64
	}{
		{llama8B, 8_030_261_248},
		{config("mistral", 4096, 14336, 32, 32, 8, 32000, ""), 7_241_732_096},
		{mixtral, 46_702_792_704},
		{config("qwen2", 896, 4864, 24, 14, 2, 151936, `, "tie_word_embeddings": true`), 494_032_768},
		{config("qwen2_moe", 2048, 5632, 24, 16, 16, 151936, ""), 14_315_784_192},
		{config("qwen3", 1024, 3072, 28, 16, 8, 151936, `, "head_dim": 128, "tie_word_embeddings": true`), 596_049_920},
		{config("qwen3_moe", 2048, 6144, 48, 32, 4, 151936, `, "head_dim": 128`), 30_532_122_624},
		{config("gemma", 2048, 16384, 18, 8, 1, 256000, ""), 2_506_172_416},
		{config("gemma2", 2304, 9216, 26, 8, 4, 256000, ""), 2_614_341_888},
		{gemma3, 3_880_263_168},
	} {
		spec := loadModel(t, files{"m/config.json": c.config}, draft.Request{Path: "m", Quant: []string{"F16"}})
		if got := weightBytes(spec, "fp16") / 2; got != c.want {
			t.Errorf("%.40s has %d parameters, want %d", c.config, got, c.want)
		}
	}
}

func TestQ4KMFollowsLlamaCpp(t *testing.T) {
	for _, c := range []struct {
		config, layer, shares string
		fileGB                float64
	}{
		{llama8B, "down", "[{q4_k 16} {q6_k 16}]", 4.92},
		{config("llama", 8192, 28672, 80, 64, 8, 128256, ""), "k_v", "[{q4_k 80} {q5_k 40} {q6_k 40}]", 42.52},
		{mixtral, "k_v", "[{q8_0 64}]", 28.45},
		{config("qwen2", 896, 4864, 24, 14, 2, 151936, `, "tie_word_embeddings": true`), "k_v", "[{q5_0 36} {q8_0 12}]", 0.398},
	} {
		spec := loadModel(t, files{"config.json": c.config}, draft.Request{Path: "config.json"})
		wantText(t, c.layer, footprint.Shares(layerOf(t, spec, c.layer), "q4_k_m"), c.shares)
		// A file also holds its vocabulary, which is under 10 MB.
		if got := float64(weightBytes(spec, "q4_k_m")) / 1e9; math.Abs(got-c.fileGB) > 0.012 {
			t.Errorf("%.40s takes %.3f GB, want %.3f", c.config, got, c.fileGB)
		}
	}
}

func TestASlidingWindowBoundsTheCacheAndAnEncoderIsNamed(t *testing.T) {
	spec := loadModel(t, files{"config.json": gemma3}, draft.Request{Path: "config.json", Context: 8192, Tokens: []int64{512, 1}})
	wantText(t, "cache", footprint.Of(spec, "q4_0", 1).CacheBytes, fmt.Sprint((29*1024+5*8192)*2*4*256*2))
	wantText(t, "unmapped", spec.Model.Unmapped, "[the vision encoder, whose memory is not counted either]")
	wantText(t, "the head's batch", layerOf(t, spec, "head").Batch(512), "1")
}

// tinyGGUF has two blocks of four experts.
func tinyGGUF(architecture string, down quant.Scheme) string {
	tensors := []tensor{{"token_embd.weight", quant.Q6_K, []int64{300, 256}}, {"output_norm.weight", quant.FP32, []int64{256}}}
	for n, down := range []quant.Scheme{quant.Q4_K, down} {
		for _, t := range []tensor{
			{"attn_norm", quant.FP32, []int64{256}}, {"ffn_norm", quant.FP32, []int64{256}}, {"attn_sinks", quant.FP32, []int64{4}},
			{"attn_q", quant.Q4_K, []int64{256, 256}}, {"attn_output", quant.Q4_K, []int64{256, 256}},
			{"attn_k", quant.Q4_K, []int64{128, 256}}, {"attn_v", quant.Q8_0, []int64{128, 256}},
			{"ffn_gate_inp", quant.FP32, []int64{4, 256}}, {"ffn_down_exps", down, []int64{4, 256, 512}},
			{"ffn_gate_exps", quant.Q4_K, []int64{4, 512, 256}}, {"ffn_up_exps", quant.Q4_K, []int64{4, 512, 256}},
		} {
			t.name = fmt.Sprintf("blk.%d.%s.weight", n, t.name)
			tensors = append(tensors, t)
		}
	}
	return ggufFile(architecture, map[string]uint32{
		"block_count": 2, "embedding_length": 256, "attention.head_count": 4, "attention.head_count_kv": 2, "expert_count": 4, "expert_used_count": 2,
	}, tensors)
}

// checkRuns evaluates and checks each layer's first point of each scheme and count of tokens.
func checkRuns(t *testing.T, spec *sweep.Spec) {
	t.Helper()
	set := registry.NewSet()
	defer set.Close()
	b, err := set.Open(spec.Targets[0], *spec)
	testenv.Must(t, err)
	space, err := spec.Space()
	testenv.Must(t, err)
	points, err := spec.Points(nil)
	testenv.Must(t, err)
	seen := map[string]bool{}
	for _, point := range points {
		config, key := space.Config(point), ""
		for _, axis := range []string{sweep.LayerAxis, sweep.TokensAxis, "quant"} {
			key += fmt.Sprint(config.Lookup(axis))
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		outcome, err := b.Evaluate(t.Context(), config)
		if err == nil && outcome.Status == sweep.StatusOK {
			outcome, err = backend.Check(t.Context(), b, config, outcome, false)
		}
		if err != nil || outcome.Status != sweep.StatusOK || outcome.Checked == sweep.CheckedNone {
			t.Errorf("%v: %s %s %v", config, outcome.Status, outcome.Reason, err)
		}
	}
}

func TestAGGUFIsTakenAsItIsPacked(t *testing.T) {
	file := tinyGGUF("llama", quant.Q6_K)
	spec := loadModel(t, files{"m.gguf": file}, draft.Request{Path: "m.gguf"})
	wantText(t, "options", footprint.Options(spec), "[file fp16 q8_0 q4_k_m q4_0]")
	wantText(t, "unmapped", spec.Model.Unmapped, "[2 x whatever uses the tensor attn_sinks]")
	wantText(t, "values", footprint.Shares(layerOf(t, spec, "v"), "file"), "[{q8_0 2}]")
	wantText(t, "launches", layerOf(t, spec, "expert_gate_expert_up").Launches(1), "8")
	if header := len(file) - int(weightBytes(spec, "file")); header < 0 || header > 2048 {
		t.Errorf("the file has %d bytes beside the weights that are counted", header)
	}
	if frozen := len(spec.Files[layerOf(t, spec, "head").Kernel.Weights]); frozen == 0 || frozen >= 300*quant.Q6_K.RowBytes(256) {
		t.Errorf("%d bytes of the head are frozen", frozen)
	}
	checkRuns(t, loadModel(t, files{"m.gguf": file}, draft.Request{Path: "m.gguf", Quant: []string{"file"}, Tokens: []int64{1, 40}, Context: 64}))
}

func TestAShardedAWQCheckpointIsTakenAsItIsPacked(t *testing.T) {
	const q = "model.layers.0.self_attn.q_proj."
	shards := map[string][]tensor{
		"a.safetensors": {{q + "qweight", quant.FP32, []int64{256, 32}}, {q + "qzeros", quant.FP32, []int64{2, 32}}, {q + "scales", quant.FP16, []int64{2, 256}}},
		"b.safetensors": {{"lm_head.weight", quant.FP16, []int64{300, 256}}, {"model.layers.1.adapter.weight", quant.FP16, []int64{4, 4}}},
	}
	all, index := files{"m/config.json": config("llama", 256, 512, 2, 4, 2, 300, `, "quantization_config": {"quant_method": "awq", "bits": 4, "group_size": 128}`)}, []string{}
	for shard, tensors := range shards {
		all["m/"+shard] = safetensorsFile(tensors)
		for _, t := range tensors {
			index = append(index, fmt.Sprintf("%q: %q", t.name, shard))
		}
	}
	all["m/model.safetensors.index.json"] = `{"weight_map": {` + strings.Join(index, ", ") + "}}"
	spec := loadModel(t, all, draft.Request{Path: "m/config.json"})
	wantText(t, "queries", footprint.Shares(layerOf(t, spec, "q_out"), "awq"), "[{awq 4}]")
	wantText(t, "head", footprint.Shares(layerOf(t, spec, "head"), "awq"), "[{fp16 1}]")
	wantText(t, "tensors read", len(spec.Files), "2")
	wantText(t, "unmapped", spec.Model.Unmapped, "[whatever uses layers.N.adapter, whose memory is not counted either]")
}

func TestAWQLeavesTheHeadAndTheEmbeddingsAlone(t *testing.T) {
	spec := loadModel(t, files{"config.json": llama8B}, draft.Request{Path: "config.json", Quant: []string{"awq"}})
	wantText(t, "the size in GB", fmt.Sprintf("%.2f", float64(weightBytes(spec, "awq"))/1e9), "5.73")
}

func TestAPackingThatNoSchemeMatchesIsNamed(t *testing.T) {
	for keys, want := range map[string]string{
		`"bits": 8`: "(gptq with 8 bits) is no scheme", `"group_size": 32`: "gptq matrices 11% larger", `"group_size": -1`: "longer groups",
	} {
		packed := config("llama", 256, 512, 2, 4, 2, 300, `, "quantization_config": {"quant_method": "gptq", `+keys+"}")
		d := write(t, files{"config.json": packed}, draft.Request{Path: "config.json"})
		if got := fmt.Sprint(d.Guesses, d.Unmapped); !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestAVisionNetworkIsCountedByShape(t *testing.T) {
	file := onnx.Model(
		onnx.Input("x", "batch 3 16 16"), onnx.Weights("stem", 8, 3, 3, 3), onnx.Weights("deep", 8, 1, 3, 3), onnx.Weights("point", 8, 8, 1, 1), onnx.Weights("fc", 10, 8),
		onnx.Node("a = Conv x stem strides=2,2 pads=1,1,1,1"), onnx.Node("b = Relu a"), onnx.Node("c = Conv b deep group=8 pads=1,1,1,1"),
		onnx.Node("d = Conv c point"), onnx.Node("e = Relu d"), onnx.Node("f = Conv e point"), onnx.Node("g = GlobalAveragePool f"),
		onnx.Node("h = Flatten g"), onnx.Node("i = Gemm h fc transB=1"), onnx.Node("j = TopK i"), onnx.Node("k = Relu j"))
	spec := loadModel(t, files{"net.onnx": string(file)}, draft.Request{Path: "net.onnx", Quant: []string{"fp32"}, Tokens: []int64{1, 3}})
	wantText(t, "layers", spec.Axes[0].Values, "[im2col conv3x3_3to8 relu conv3x3_8_groups conv1x1_8to8 globalaveragepool matmul_10x8]")
	wantText(t, "unmapped", spec.Model.Unmapped, "[TopK Relu of unknown shape]")
	wantText(t, "weights, with the shared ones once", weightBytes(spec, "fp32"), fmt.Sprint(4*(8*27+8*9+8*8+10*8)))
	point := layerOf(t, spec, "conv1x1_8to8")
	wantText(t, "launches and pixels", []int64{point.Launches(3), point.Batch(3)}, "[2 192]")
	checkRuns(t, spec)
}

func TestADecoderInONNXHasItsPackedWeightsAndItsCache(t *testing.T) {
	file := onnx.Model(
		onnx.Input("x", "batch sequence 256"), onnx.Input("past_key", "batch 2 past 64"), onnx.Weights("w", 512, 8, 16), onnx.Weights("scales", 4096),
		onnx.Node("a = MatMulNBits x w scales K=256 N=512 bits=4 block_size=32"), onnx.Node("b = GroupQueryAttention a _ _ past_key num_heads=4 kv_num_heads=2"))
	spec := loadModel(t, files{"net.onnx": string(file)}, draft.Request{Path: "net.onnx", Tokens: []int64{1, 8}})
	m := footprint.Of(spec, "q4_0", 1)
	wantText(t, "memory", []int64{m.WeightBytes, m.TensorBytes, m.CacheBytes}, fmt.Sprint([]int{512 * 8 * 18, 0, 2 * 2 * 1024 * 64 * 2}))
}

func TestABadModelOrFlagIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := tinyGGUF("llama", quant.Q4_K)
	for _, c := range []struct {
		text string
		r    draft.Request
		want string
	}{
		{whole[:len(whole)/2], draft.Request{Path: "m.gguf"}, "cut short"},
		{tinyGGUF("mamba", quant.Q4_K), draft.Request{Path: "m.gguf"}, `architecture "mamba" is unknown`},
		{tinyGGUF("llama", quant.Int8), draft.Request{Path: "m.gguf"}, "blk.1.ffn_down_exps.weight has the type Q3_K"},
		{strings.Replace(whole, "blk.1.attn_k", "blk.1.attn_z", 1), draft.Request{Path: "m.gguf"}, "block 1: it has no tensor attn_k"},
		{tiny[:40], draft.Request{Path: "config.json"}, "cut short"},
		{`{"model_type": "bert"}`, draft.Request{Path: "config.json"}, `architecture "bert" is unknown`},
		{`{"model_type": "llama"}`, draft.Request{Path: "config.json"}, "needs a positive num_hidden_layers"},
		{`{"name": "left-pad"}`, draft.Request{Path: "package.json"}, "no model_type"},
		{strings.Replace(tiny, "256", "-1", 1), draft.Request{Path: "config.json"}, "hidden_size is -1"},
		{config("llama", 256, 512, 2, 4, 3, 300, ""), draft.Request{Path: "config.json"}, "3 KV heads do not divide"},
		{"version https://git-lfs", draft.Request{Path: "m.onnx"}, "not an ONNX model"},
		{tiny, draft.Request{Path: "config.json", Quant: []string{"q4_km"}}, `unknown scheme or mix "q4_km"`},
		{tiny, draft.Request{Path: "config.json", Tokens: []int64{0}}, "--tokens must be"},
		{tiny, draft.Request{Path: "config.json", Tokens: []int64{512}, Context: 100}, "raise --context"},
		{"", draft.Request{Path: "k.cu", Context: 100}, "are for a model"},
	} {
		testenv.Must(t, os.WriteFile(c.r.Path, []byte(c.text), 0o600))
		if _, err := draft.For(c.r); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzAModelGivesASweepThatLoadsOrAnError(f *testing.F) {
	f.Add(gemma3, false)
	f.Add(mixtral, false)
	f.Add(string(onnx.Model(onnx.Input("x", "1 4 8 8"), onnx.Weights("w", 4, 2, 3, 3), onnx.Node("a = Conv x w group=2"), onnx.Node("b = MatMul a a"))), true)
	f.Fuzz(func(t *testing.T, text string, isONNX bool) {
		folder := t.TempDir() + "/"
		r := draft.Request{Path: folder + map[bool]string{false: "config.json", true: "m.onnx"}[isONNX], Output: folder + "m.yaml"}
		testenv.Must(t, os.WriteFile(r.Path, []byte(text), 0o600))
		if d, err := draft.For(r); err == nil {
			testenv.Must(t, os.WriteFile(d.File, []byte(d.Text), 0o600))
			_, err = sweepfile.Load(d.File, registry.Catalog())
			testenv.Must(t, err)
		}
	})
}
