package draft

import (
	"slices"
	"strconv"
)

// ownAxes are those in which a kernel needs other values than the products do.
func ownAxes(t *tally) mapping {
	return map[string]mapping{
		"causal_attention": {"block_x: [128, 256]", "unroll: 8"},
		"conv_layer":       {"block_x: 128", "tile_x: [1, 4]"},
		"elementwise":      {"block_x: 128"},
		"row_norm":         {"block_x: [32, 256]"},
	}[t.Kernel]
}

// writeSpace keeps to the few points that are near the best on most devices.
func (d *modelDraft) writeSpace(p *page) {
	hasProducts := slices.ContainsFunc(d.layers, func(t *tally) bool { return t.Weights != nil })
	p.line("space:", "a layer takes the axes that its kernel has")
	if hasProducts {
		p.line("  quant: "+list(d.Quant, word), "")
	}
	if slices.ContainsFunc(d.layers, func(t *tally) bool { return !t.LastToken }) {
		unit := "in one step"
		if d.Model.Context == 0 {
			unit = "the images or sequences in one step"
		}
		p.line("  tokens: "+list(d.Tokens, func(n int64) string { return strconv.FormatInt(n, 10) }), unit)
	}
	p.line("  unroll: [1, 4]", "")
	if !hasProducts {
		return
	}
	p.WriteString(`  block_x: [32, 128]
  rows_per_thread: [1, 4]
  vector: [1, 4]
  activations: [fp16, int8]
  tensor_cores: [false, true]
  tile_n: [none, 64]
  thread_tile: [none, 8]
constraints:
  - activations == "fp16" or not tensor_cores and quant not in ("fp32", "fp16", "bf16")
  - tensor_cores or batch <= 16 and vector == 4 and tile_n is None  # the plain kernel's points
  - (thread_tile is not None) == (tile_n is not None and batch > 16)  # a device uses only one of the two
  - not tensor_cores or block_x == 128 and rows_per_thread == unroll == vector == 1  # the tensor cores'
`)
}
