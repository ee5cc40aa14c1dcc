package validate

// An entry is a space to measure: a sweep file, with changes to it in YAML. A change replaces a list or a value, and ~ removes a key.
type entry struct {
	name string
	// from names a shipped example, or a sweep file in the folder probes.
	from string
	with string
	// small has further changes, for a device that is too slow for the real size.
	small string
}

// table lists the spaces in the order in which they are measured. One in a language that the device does not take is left out.
//
// The examples get all the common axes that their kernels allow. Some are made smaller, since their data and reference outputs are made on one core.
var table = []entry{
	{"gemv", "gemv", ``, `{kernel: {size: {rows: 32, cols: 1024}}}`},
	{"gemm", "gemm", `{kernel: {size: {m: 1024, n: 2048, k: 512}}}`, `{kernel: {size: {m: 64, n: 64, k: 64}}}`},
	{"tensor_gemm", "tensor_gemm", `{kernel: {size: {m: 512, n: 4096, k: 1024}}, space: {split_k: [1, 2], reg_cap: [none, 128]}}`, `{kernel: {size: {m: 40, n: 64, k: 128}}}`},
	{"stream", "stream", `{kernel: {size: {n: 16777216}}, space: {block_x: [64, 128, 256], blocks_per_sm: ~, unroll: [1, 4, 16], reg_cap: [none, 32], stores: 1, quant: [fp32, fp16, int8]}}`, `{kernel: {size: {n: 32768}}}`},
	{"causal_attention", "causal_attention", ``, `{kernel: {size: {heads: 4, kv_heads: 2, dim: 32, context: 64}}, space: {batch: [1, 8]}}`},
	{"conv_layer", "conv_layer", ``, `{kernel: {size: {width: 8, height: 8, channels: 32, out_channels: 32, groups: 32}}}`},
	{"elementwise", "elementwise", ``, `{space: {batch: [1, 2]}}`},
	{"row_norm", "row_norm", ``, `{space: {batch: [1, 2]}}`},
	{"conv2d", "conv2d", `{kernel: {size: {width: 2048, height: 1024}}, space: {block_x: [16, 32], unroll: [1, 3, 15], reg_cap: [none, 32, 64]}}`, `{kernel: {size: {width: 64, height: 32, filter: 5}}}`},
	{"attention", "attention", `{kernel: {size: {context: 256}}, space: {block_x: [64, 128, 256]}}`, `{kernel: {size: {heads: 4, context: 64, dim: 64}}}`},
	{"tradeoff", "tradeoff", `{space: {quant: [q4_0, int8]}}`, `{kernel: {size: {rows: 32, cols: 1024}}}`},
	{"nms", "nms", `{space: {reg_cap: [none, 24]}}`, `{kernel: {size: {boxes: 128}}}`},
	{"matvec", "matvec", `{space: {block_y: [1, 4, 8]}}`, `{constants: {rows: 16, cols: 4096}}`},
	{"stencil", "stencil", ``, `{constants: {width: 256, height: 256}}`},
	{"rmsnorm", "rmsnorm", ``, `{constants: {rows: 16}}`},
	{"blur", "blur", ``, `{constants: {width: 64, height: 64}}`},

	// Probes, each of which is bound by one thing.
	{"divergence", "threshold", `{kernel: {size: {n: 1048576}}}`, `{kernel: {size: {n: 1024}}}`},
	{"spills", "fma_chain", `{kernel: {size: {n: 262144}}, space: {blocks_per_sm: ~, chains: [16, 32, 64, 128], unroll: [1, 4], reg_cap: [none, 24, 32, 64]}}`, smallChains},
	{"fp32", "fma_chain", `{kernel: {size: {n: 262144}}, space: {block_x: [32, 64, 256], blocks_per_sm: ~}}`, smallChains},
	{"fp64", "fma_chain", `{kernel: {size: {n: 262144}}, space: {block_x: [32, 64, 256], blocks_per_sm: ~, quant: fp64}}`, smallChains},
	{"dram", "stream", `{kernel: {size: {n: 8388608}}, space: {blocks_per_sm: ~, unroll: [1, 4], vector: [1, 4], stride: [1, 2], stores: [0, 1], quant: fp32}}`, `{kernel: {size: {n: 32768}}}`},
	{"l2", "stream", `{kernel: {size: {n: 1048576}}, space: {blocks_per_sm: ~, unroll: [1, 4], vector: [1, 4], stride: [1, 2], loads: [1, 2, 4], quant: fp32}, measure: {cache: warm}}`, `{kernel: {size: {n: 8192}}}`},
	{"tensor", "tensor", ``, `{constants: {steps: 4, blocks: 1}}`},
	{"fp16", "units", `{kernel: {entry: fp16}}`, smallUnits},
	{"integer", "units", `{kernel: {entry: integer}}`, smallUnits},
	{"special", "units", `{kernel: {entry: special}}`, smallUnits},
	{"convert", "units", `{kernel: {entry: convert}}`, smallUnits},
	{"shuffle", "units", `{kernel: {entry: shuffle}}`, smallUnits},
	{"barrier", "units", `{kernel: {entry: barrier}}`, smallUnits},
	{"shared", "units", `{kernel: {entry: shared_loads}, space: {block_x: 128, stride: [1, 2, 8, 32]}}`, smallUnits},
	{"l1", "units", `{kernel: {entry: cached_loads}, space: {block_x: 128, stride: [1, 2, 8, 32]}}`, smallUnits},
	{"constant", "units", `{kernel: {entry: constant_loads}, space: {block_x: 128, stride: [0, 1]}}`, smallUnits},
	{"atomic", "units", `{kernel: {entry: atomics}, constants: {steps: 8}, space: {block_x: 128, stride: [0, 1, 8, 32]}}`, smallUnits},
}

// onTensorCores names the spaces that are left out where kernels can use none.
var onTensorCores = []string{"tensor_gemm", "tensor"}

const (
	smallChains = `{kernel: {size: {n: 1024, fmas: 512}}}`
	smallUnits  = `{constants: {steps: 4}, space: {threads: 256}}`
)

// These changes apply to every space. The short sampling trades the precision of a point for more points.
const (
	common      = `{measure: {samples: [10, 100], sampling_time: 50ms, timeout: 20s, energy: false, control: none, leaders: 0}}`
	commonSmall = `{measure: {samples: [3, 10], cache: warm}}`
	// samplePoints bounds the sample of a space.
	samplePoints = 150
)
