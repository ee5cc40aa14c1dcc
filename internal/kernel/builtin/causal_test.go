package builtin_test

import (
	"slices"
	"testing"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
)

func TestCausalAttentionOnTensorCoresEqualsTheReference(t *testing.T) {
	for device, hasForm := range map[string]bool{"a100": true, "t4": true, "mi210": false} {
		for _, size := range builtintest.Cases["causal_attention"].Sizes {
			for _, batch := range []string{"1", "37", "70"} {
				profile := simtest.Profile(t, device)
				instance, err := builtintest.Build(lookup(t, "causal_attention"), size, simtest.Config("tensor_cores=1 rows_per_thread=8 batch="+batch), envOf(profile))
				if err == nil {
					err = runAndCheck(t, instance, profile, 0)
				}
				if err != nil || hasMatrixInstructions(instance) != hasForm {
					t.Errorf("%s, %v, batch %s: %v", device, size, batch, err)
				}
			}
		}
	}
}

// The first token of a prompt sees only itself, and so does any token through a window of 1: the output is its own value.
func TestAMaskedTokenGetsItsOwnValue(t *testing.T) {
	outputOf := func(window int64) []float64 {
		size := size{"heads": 1, "kv_heads": 1, "dim": 32, "context": 2, "window": window}
		instance, err := builtintest.Build(lookup(t, "causal_attention"), size, simtest.Config("batch=2"), ofWarps)
		if err != nil {
			t.Fatal(err)
		}
		return instance.Reference(t.Context())
	}
	narrow, wide := outputOf(1), outputOf(2)
	if !slices.Equal(narrow[:32], wide[:32]) || slices.Equal(narrow[32:], wide[32:]) {
		t.Errorf("a wider window must change the second token alone: %v, %v", narrow, wide)
	}
}
