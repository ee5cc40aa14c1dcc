description: Core ML on the GPU, which launches Metal kernels of its own
vendors: [apple]

sources:
  metal-limits: "Metal's limits on Apple GPUs"

limits:
  threads_per_block: {value: 1024, published: metal-limits}
  block: {value: [1024, 1024, 1024], assumed: any shape of a full block}
  grid: {value: [2147483647, 2147483647, 2147483647], assumed: no lower limit is known}
  shared_bytes_per_block: {value: 32768, published: metal-limits}

register_cap: {value: false, assumed: a model has no say in how kernels are compiled}
cooperation: {value: true, assumed: as under Metal}
shuffles: {value: true, assumed: as under Metal}
tensor_cores: {value: false, assumed: Apple's GPUs have none}
fp64: {value: false, assumed: as under Metal}
flushes_subnormals: {value: false, assumed: its kernels are taken to keep them}

# No block exceeds 384 threads, so each launches at any register count.
geometry:
  elementwise:
    rule: threadgroups of 256
    block: [256, 1, 1]
    assumed: Core ML's rule is unpublished
  reduction:
    rule: a SIMD group reduces a row, and a threadgroup holds four
    block: [32, 4, 1]
    assumed: Core ML's rule is unpublished
  tiled:
    rule: threadgroups one SIMD group wide and eight high
    block: [32, 8, 1]
    assumed: Core ML's rule is unpublished
