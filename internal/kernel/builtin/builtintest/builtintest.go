// Package builtintest draws small configurations of every built-in kernel, for
// the tests of the kernels and of all that they are written out as.
package builtintest

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/internal/kernel/catalog"
	"github.com/warpsweep/warpsweep/internal/kernel/quant"
	"github.com/warpsweep/warpsweep/sweep"
)

// A Size is a kernel's size by the names of its parts.
type Size = map[string]int64

// A Case says what to try of one kernel.
type Case struct {
	// The first of Sizes is ragged, so that it takes tails and guards.
	Sizes []Size
	// Axes has values for each but quant and reg_cap, as in "unroll=1,2 shared=true".
	Axes string
}

const tensorAxes = "tensor_cores=false,false,true tile_m=32,64 tile_n=32,64 warp_m=16,32 warp_n=16,32 stages=1,2,3 split_k=1,1,2"

// Cases has an entry for every kernel.
var Cases = map[string]Case{
	"attention": {
		[]Size{{"heads": 2, "context": 75, "dim": 40}, {"heads": 1, "context": 64, "dim": 192}},
		"block_x=1,30,32,96,128 block_y=1,2 unroll=1,1,3,3,20 vector=1,2,4",
	},
	"causal_attention": {
		[]Size{
			{"heads": 6, "kv_heads": 2, "dim": 40, "context": 75, "window": 41, "splits": 3}, {"heads": 1, "kv_heads": 1, "dim": 32, "context": 70},
			{"heads": 4, "kv_heads": 1, "dim": 32, "context": 70, "splits": 2},
		},
		"block_x=7,30,32,64 unroll=1,3 rows_per_thread=1,2,4 batch=1,1,3 tensor_cores=false,false,true",
	},
	"conv_layer": {
		[]Size{
			{"width": 7, "height": 3, "channels": 6, "out_channels": 9, "groups": 3, "filter_width": 3, "filter_height": 2, "stride": 2},
			{"width": 4, "height": 2, "channels": 5, "out_channels": 5, "groups": 5},
		},
		"block_x=30,64 unroll=1,3 tile_x=1,2,4 batch=1,2",
	},
	"elementwise": {
		[]Size{{"n": 333, "inputs": 3}, {"n": 1, "inputs": 1}},
		"block_x=30,64 unroll=1,3 batch=1,3 op=add,silu,rope",
	},
	"row_norm": {
		[]Size{{"rows": 3, "cols": 301}, {"rows": 1, "cols": 512}},
		"block_x=1,30,32,64 block_y=1,2 unroll=1,3 batch=1,2 op=rms,softmax",
	},
	"conv2d": {
		[]Size{{"width": 37, "height": 11, "filter": 5}, {"width": 32, "height": 8, "filter": 1}},
		"block_x=1,3,16,32 block_y=1,2,8 unroll=1,2,5 tile_x=1,3 tile_y=1,4 shared=false,true padding=false,true",
	},
	"fma_chain": {
		[]Size{{"n": 70, "fmas": 100, "rounds": 2}, {"n": 33, "fmas": 20}},
		"block_x=30,64 block_y=1,2 block_z=1,2 unroll=1,7,200 chains=1,3,30 blocks_per_sm=1,2",
	},
	"gemm": {
		[]Size{{"m": 9, "n": 21, "k": 100}, {"m": 32, "n": 32, "k": 64}},
		"block_x=1,3,4,8 block_y=1,4,5 unroll=1,1,3,3,32 tile_x=1,4,6 tile_y=1,2,8 tile_k=8,32,64 " + tensorAxes,
	},
	"gemv": {
		[]Size{{"rows": 7, "cols": 1500}, {"rows": 13, "cols": 200}, {"rows": 1, "cols": 1}, {"rows": 24, "cols": 1024}},
		"block_x=1,3,8,30,32,64,96,128 block_y=1,2,3 unroll=1,2,3,8 rows_per_thread=1,2,5 vector=1,2,4 batch=1,1,3 " +
			"activations=fp32,fp16,int8 access=coalesced,strided tile_k=64,128 " + tensorAxes,
	},
	"nms": {
		[]Size{{"boxes": 150}, {"boxes": 1}},
		"block_x=30,64 block_y=1,2 block_z=1,2 unroll=1,4,5 early_exit=false,true",
	},
	"stream": {
		[]Size{{"n": 1001}, {"n": 1}, {"n": 2048}},
		"block_x=1,30,32,64 block_y=1,2 block_z=1,3 unroll=1,3,8 loads=0,1,2,4 stores=0,1,1 vector=1,2,4,16 stride=1,3 blocks_per_sm=1,2",
	},
	"threshold": {
		[]Size{{"n": 333}},
		"block_x=30,64 block_y=1,2 block_z=1,2 unroll=1,3 pattern=uniform,alternating",
	},
}

// ParseAxes reads the form of Case.Axes.
func ParseAxes(text string) []sweep.Axis {
	var axes []sweep.Axis
	for term := range strings.FieldsSeq(text) {
		name, list, _ := strings.Cut(term, "=")
		axis := sweep.Axis{Name: name}
		for word := range strings.SplitSeq(list, ",") {
			var value any = word
			if number, err := strconv.ParseInt(word, 10, 64); err == nil {
				value = number
			} else if truth, err := strconv.ParseBool(word); err == nil {
				value = truth
			}
			axis.Values = append(axis.Values, value)
		}
		axes = append(axes, axis)
	}
	return axes
}

// Schemes returns the values that a kernel takes for quant.
func Schemes(k *builtin.Kernel) []string {
	if !slices.ContainsFunc(k.Axes, func(axis catalog.AxisInfo) bool { return axis.Name == "quant" }) {
		return []string{string(quant.FP32)} // which it ignores
	}
	return slices.DeleteFunc(append(quant.Names(), "fp64"), func(scheme string) bool {
		_, err := k.Params(sweep.Config{{Name: "quant", Value: scheme}}, nil)
		return err != nil
	})
}

// Draw returns configurations that take the kernel's schemes in turn: at least
// count, and at least one in each. No other kernel or case changes them.
func Draw(k *builtin.Kernel, count int) []sweep.Config {
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(k.Name)) // a hash cannot fail
	random, schemes := rand.New(rand.NewPCG(seed.Sum64(), 0)), Schemes(k)
	c := Cases[k.Name]
	if len(c.Sizes) == 0 {
		panic("builtintest.Cases has no entry for " + k.Name)
	}
	var configs []sweep.Config
	for tries := 0; len(configs) < max(count, len(schemes)); tries++ {
		config := sweep.Config{{Name: "quant", Value: schemes[len(configs)%len(schemes)]}}
		for _, axis := range ParseAxes(c.Axes) {
			config = config.With(axis.Name, axis.Values[random.IntN(len(axis.Values))])
		}
		// Some values make no sense together.
		if _, err := Build(k, c.Sizes[0], config, builtin.Env{Lanes: 32, Cooperation: true}); err == nil {
			configs = append(configs, config)
		} else if tries > 2*len(configs)+20 {
			panic(fmt.Sprintf("most configurations of %s cannot be built, such as %v: %v", k.Name, config, err))
		}
	}
	return configs
}

// Build makes an instance with seeded data.
func Build(k *builtin.Kernel, size Size, config sweep.Config, env builtin.Env) (*builtin.Instance, error) {
	problem, err := k.Prepare(size, nil)
	if err != nil {
		return nil, err
	}
	params, err := k.Params(config, nil)
	if err != nil {
		return nil, err
	}
	return problem.Build(params, env)
}

// CheckOutput returns an error unless the bytes are the instance's reference, to within the rounding of fp32 sums.
func CheckOutput(instance *builtin.Instance, output []byte) error {
	want, t := instance.Reference(context.Background()), instance.OutputType
	if len(output) != len(want)*t.Bytes() {
		return fmt.Errorf("%d bytes of output for %d values", len(output), len(want))
	}
	largest := max(slices.Max(want), -slices.Min(want))
	if largest == 0 {
		return fmt.Errorf("the reference is %d zeros, which proves nothing", len(want))
	}
	for i := range want {
		if got := t.Decode(t.Load(output, i)); !(math.Abs(got-want[i]) <= max(2e-5, instance.MinTolerance)*largest) {
			return fmt.Errorf("element %d is %v, want %v", i, got, want[i])
		}
	}
	return nil
}
