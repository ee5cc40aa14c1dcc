description: Metal compute
vendors: [apple]

sources:
  metal-limits: "Metal's limits on Apple GPUs"

# A threadgroup also shrinks as registers grow, which the device's own rule covers.
limits:
  threads_per_block: {value: 1024, published: metal-limits}
  block: {value: [1024, 1024, 1024], assumed: any shape of a full block}
  grid: {value: [2147483647, 2147483647, 2147483647], assumed: no lower limit is known}
  shared_bytes_per_block: {value: 32768, published: metal-limits}

register_cap: {value: false, assumed: the compiler takes a thread count and no register count}
cooperation: {value: true, published: threadgroup memory and barriers}
shuffles: {value: true, published: SIMD-group functions}
tensor_cores: {value: false, assumed: Apple's GPUs have none}
fp64: {value: false, published: the shading language has no double}
flushes_subnormals: {value: false, assumed: its kernels are taken to keep them}
