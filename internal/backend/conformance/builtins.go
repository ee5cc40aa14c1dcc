package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/warpsweep/warpsweep/internal/backend"
	"github.com/warpsweep/warpsweep/internal/kernel/builtin"
	"github.com/warpsweep/warpsweep/sweep"
)

type (
	size  = map[string]int64
	point = map[string]any
)

// oddSizes gives kernels a size that no block divides, and points that differ in the data that they need.
// A kernel that is not listed runs with its defaults.
var oddSizes = map[string]struct {
	size   size
	points []point
}{
	"attention": {size{"heads": 2, "context": 75, "dim": 40}, []point{{"block_x": 30, "quant": "int8"}}},
	"causal_attention": {size{"heads": 6, "kv_heads": 2, "dim": 40, "context": 75, "window": 41}, []point{
		{"block_x": 30, "rows_per_thread": 2}, {"block_x": 64, "batch": 7, "tensor_cores": true},
	}},
	"conv_layer":  {size{"width": 7, "height": 3, "channels": 6, "out_channels": 9, "groups": 3, "stride": 2}, []point{{"block_x": 30, "tile_x": 2}}},
	"elementwise": {size{"n": 333}, []point{{"block_x": 30, "op": "silu"}}},
	"row_norm":    {size{"rows": 3, "cols": 301}, []point{{"block_x": 30, "block_y": 2}}},
	"conv2d":      {size{"width": 37, "height": 11, "filter": 3}, []point{{"block_x": 16, "block_y": 2, "tile_x": 3, "shared": 1}, {"block_x": 16, "tile_y": 2}}},
	"fma_chain":   {size{"n": 33, "fmas": 20, "rounds": 3}, []point{{"block_x": 30, "chains": 3}, {"block_x": 32, "quant": "fp64"}}},
	"gemm": {size{"m": 9, "n": 21, "k": 100}, []point{
		{"block_x": 4, "block_y": 5, "tile_x": 2, "tile_y": 2, "tile_k": 32, "quant": "q8_0"},
		{"tensor_cores": true, "tile_n": 32, "tile_k": 32, "quant": "q8_0"},
		{"tensor_cores": true, "tile_n": 16, "split_k": 2, "quant": "fp16"},
	}},
	"gemv": {size{"rows": 13, "cols": 200}, []point{{"block_x": 30, "block_y": 2, "unroll": 3}, {"block_x": 32, "quant": "nf4", "batch": 3}}},
	"nms":  {size{"boxes": 70}, []point{{"block_x": 30, "unroll": 4}}},
	"stream": {size{"n": 1001}, []point{
		{"block_x": 30, "unroll": 3, "loads": 2, "quant": "int8"}, {"block_x": 32, "stride": 3, "quant": "fp16"},
		{"block_x": 32, "unroll": 2, "stores": 0}, {"stores": 0, "quant": "fp64"},
	}},
	"threshold": {size{"n": 333}, []point{{"block_x": 30, "block_y": 2, "pattern": "alternating"}}},
}

func configOf(p point) (config sweep.Config) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		value := p[name]
		if n, isInt := value.(int); isInt {
			value = int64(n)
		}
		config = config.With(name, value)
	}
	return config
}

func (d device) builtinChecks() (checks []Check) {
	for _, k := range builtin.All() {
		odd, listed := oddSizes[k.Name]
		if !listed {
			odd.points = []point{{}}
		}
		open := d.opener(sweep.Spec{
			Kernel:  sweep.Kernel{Builtin: k.Name, Size: odd.size},
			Measure: sweep.Measure{WarmCache: true, MinSamples: 2, MaxSamples: 2, SamplingTime: time.Millisecond},
		})
		checks = append(checks, Check{Name: k.Name + " equals its reference", Run: on(open, func(ctx context.Context, b backend.Backend) error {
			return d.checkPoints(ctx, b, k.Name, odd.points)
		})})
	}
	return checks
}

// checkPoints is skipped only if all of them are.
func (d device) checkPoints(ctx context.Context, b backend.Backend, kernel string, points []point) error {
	var errs, skips []error
	for _, p := range points {
		if err := d.checkBuiltin(ctx, b, kernel, configOf(p)); errors.Is(err, ErrSkipped) {
			skips = append(skips, err)
		} else {
			errs = append(errs, err)
		}
	}
	if len(errs) == 0 {
		return skips[0]
	}
	return errors.Join(errs...)
}

func (d device) checkBuiltin(ctx context.Context, b backend.Backend, kernel string, config sweep.Config) error {
	o, err := evaluate(ctx, b, config)
	switch {
	case err != nil:
		return err
	case o.Status == sweep.StatusInvalid && strings.Contains(o.Reason, "has no fp64"):
		return nil
	case o.Status == sweep.StatusUnsupported && d.api.Language.Fragments:
		return fmt.Errorf("%w: %s", ErrSkipped, o.Reason)
	case o.Status == sweep.StatusOK && o.BandwidthGBs == nil:
		return fmt.Errorf("%v has no bandwidth_gbs", config)
	case o.Status == sweep.StatusOK && kernel == "gemv" && o.QuantError == nil:
		return fmt.Errorf("%v has no quant_error", config)
	}
	return wantOK(config, o)
}
