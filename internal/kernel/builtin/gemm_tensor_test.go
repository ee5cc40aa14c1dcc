package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/warpsweep/warpsweep/internal/device"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin/builtintest"
	"github.com/warpsweep/warpsweep/internal/kernel/ir"
	"github.com/warpsweep/warpsweep/internal/sim/simtest"
)

func envOf(profile *device.Profile) builtin.Env {
	return builtin.Env{Lanes: profile.Lanes, Shuffles: true, Cooperation: true, MatrixUnit: builtin.MatrixUnitOf(profile.Architecture)}
}

func hasMatrixInstructions(instance *builtin.Instance) bool {
	return slices.ContainsFunc(instance.Program.Blocks, func(block ir.Block) bool {
		return slices.ContainsFunc(block.Instrs, func(in ir.Instr) bool { return in.Op == ir.MatrixMad })
	})
}

func TestEverySchemeOnEveryMatrixUnitEqualsTheReference(t *testing.T) {
	for _, name := range []string{"a100", "t4", "mi210", "w7800"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			profile, random := simtest.Profile(t, name), rand.New(rand.NewPCG(5, 6))
			for _, scheme := range slices.Repeat(builtintest.Schemes(lookup(t, "gemm"))[1:], 3) {
				size := size{"m": pick[int64](random, 1, 7, 32, 45), "n": pick[int64](random, 1, 21, 64, 100), "k": pick[int64](random, 33, 256, 450)}
				tileM, tileN := pick(random, 16, 32, 64), pick(random, 16, 32, 64)
				config := fmt.Sprintf("tensor_cores=1 quant=%s tile_m=%d tile_n=%d tile_k=%s warp_m=%d warp_n=%d stages=%d split_k=%d",
					scheme, tileM, tileN, pick(random, "64", "128", "none"), min(tileM, pick(random, 16, 32)), min(tileN, pick(random, 16, 32)),
					1+random.IntN(4), pick(random, 1, 1, 2, 3))
				instance, err := builtintest.Build(lookup(t, "gemm"), size, simtest.Config(config), envOf(profile))
				if err != nil {
					t.Fatal(err)
				}
				if want := name != "t4" || scheme != "bf16"; hasMatrixInstructions(instance) != want {
					t.Errorf("%s: matrix instructions are wanted: %v", config, want)
				}
				if err := runAndCheck(t, instance, profile, pick(random, 0, 0, 40)); err != nil {
					t.Errorf("%v, %s: %v", size, config, err)
				}
			}
		})
	}
}

func TestAnyBatchRunsWithOrWithoutTensorCores(t *testing.T) {
	for _, c := range []struct {
		device, config, note string
		tensor               bool
	}{
		{"a100", "batch=1 quant=q4_0 tile_m=8", "", true},
		{"a100", "batch=200 quant=q4_0", "", true},
		{"a100", "batch=7 quant=fp16 block_x=64 unroll=2", "no effect on tensor cores: block_x, unroll", true},
		{"a100", "batch=7 quant=fp32", "takes no fp32", false},
		{"a100", "batch=7 quant=fp32 activations=fp16", "takes no fp32", false},
		{"a100", "batch=40 quant=q8_0 activations=int8", "takes no int8", false},
		{"v100", "batch=7 quant=bf16", "does not run on this target", false},
		{"m1", "batch=40 quant=q4_0", "does not run on this target", false},
		{"m1", "batch=70 quant=q4_k thread_tile=8", "does not run on this target", false},
		{"m1", "batch=70 quant=fp16 thread_tile=8", "does not run on this target", false},
		{"m1", "batch=70 quant=q8_0 thread_tile=2", "does not run on this target", false},
	} {
		profile := simtest.Profile(t, c.device)
		instance, err := builtintest.Build(lookup(t, "gemv"), size{"rows": 40, "cols": 256}, simtest.Config("tensor_cores=1 "+c.config), envOf(profile))
		if err == nil {
			err = runAndCheck(t, instance, profile, 0)
		}
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		if hasMatrixInstructions(instance) != c.tensor || !strings.Contains(instance.Note, c.note) || (instance.Note == "") != (c.note == "") {
			t.Errorf("%+v: the note is %q, and matrix instructions: %v", c, instance.Note, !c.tensor)
		}
	}
}

func TestATilingThatMakesNoSenseSaysWhy(t *testing.T) {
	for _, c := range []struct{ kernel, device, config, want string }{
		{"gemm", "a100", "tensor_cores=1 quant=fp16 tile_m=32 warp_m=64", "does not fit in the block's"},
		{"gemm", "a100", "tensor_cores=1 quant=nf4 tile_k=32", "64 columns of nf4"},
		{"gemm", "mi210", "tensor_cores=1 quant=fp16 tile_m=8", "warp_m cannot be 8"},
		{"gemm", "a100", "tile_k=128", "at most 64"},
		{"gemv", "a100", "batch=17", "set tensor_cores"},
	} {
		_, err := builtintest.Build(lookup(t, c.kernel), nil, simtest.Config(c.config), envOf(simtest.Profile(t, c.device)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
