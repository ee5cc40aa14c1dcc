package footprint_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/footprint"
	"github.com/warpsweep/warpsweep/internal/sweepfile"
	"github.com/warpsweep/warpsweep/sweep"
)

const mixed = `
model:
  mixes: {mostly4: q4_0}
  tensors: [{name: embeddings, rows: 100, cols: 64}, {name: norms, cols: 64, count: 9, quant: fp32}]
layers:
  - {name: down, kernel: gemv, size: {rows: 64, cols: 128}, count: 4, mixes: {mostly4: {q4_0: 3, q8_0: 1}}}
  - {name: experts, kernel: gemv, size: {rows: 128, cols: 64}, count: 4, experts: {total: 8, active: 2}}
  - {name: attention, kernel: attention, size: {heads: 2, context: 16, dim: 32}, count: 4, space: {quant: fp16}}
  - {name: head, kernel: gemv, size: {rows: 100, cols: 64}, last_token: true, mixes: {mostly4: q8_0}}
space: {tokens: [1, 512], quant: [fp16, Mostly4]}
`

func load(text string) (*sweep.Spec, error) {
	var known catalog.Catalog
	for _, k := range builtin.All() {
		known.Kernels = append(known.Kernels, k.KernelInfo)
	}
	return sweepfile.LoadFiles("m.yaml", map[string][]byte{"m.yaml": []byte(text)}, known)
}

func TestAMixDividesLayersAndMemory(t *testing.T) {
	spec, err := load(mixed)
	if err != nil {
		t.Fatal(err)
	}
	equal := func(what string, got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	equal("options", footprint.Options(spec), []string{"fp16", "mostly4"})
	equal("workload", spec.WorkloadAxes(), []string{"tokens"})
	equal("shares", footprint.Shares(spec.Layers[0], "mostly4"), []footprint.Share{{"q4_0", 3}, {"q8_0", 1}})
	equal("attention", footprint.Shares(spec.Layers[2], "mostly4"), []footprint.Share{{"fp16", 4}})
	experts := spec.Layers[1]
	equal("experts", []int64{experts.Launches(1), experts.Batch(1), experts.Launches(512), experts.Batch(512)}, []int64{8, 1, 32, 128})
	equal("memory", footprint.Of(spec, "mostly4", 1), footprint.Memory{
		WeightBytes: 64*4*(3*18+34) + 4*8*128*2*18 + 100*2*34, TensorBytes: 100*2*18 + 9*64*4,
		CacheBytes: 4 * 2 * 2 * 16 * 32 * 2, ActivationBytes: 8 * 2 * 192,
	})
	points, err := spec.Points(nil)
	equal("points", len(points), 2*3+2*2+1+2)
	equal("error", err, nil)
}

func TestMistakesInAModelAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"q4_0: 3", "q4_0: 2", "add up to 3"},
		{"Mostly4", "mostly5", "mostly4"},
		{"active: 2", "active: 9", "no more than that active"},
		{"tokens: [1, 512]", "tokens: [0]", "axis tokens"},
		{"tokens: [1, 512]", "tokens: [1], batch: 2", "batch follows from tokens"},
		{"space: {quant: fp16}", "last_token: true", "has the axis batch"},
	} {
		if _, err := load(strings.Replace(mixed, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}
