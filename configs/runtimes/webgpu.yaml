description: WebGPU, with the default limits and no optional feature

sources:
  webgpu-limits: "The default limits of WebGPU, which every adapter offers"

limits:
  threads_per_block: {value: 256, published: webgpu-limits}
  block: {value: [256, 256, 64], published: webgpu-limits}
  grid: {value: [65535, 65535, 65535], published: webgpu-limits}
  shared_bytes_per_block: {value: 16384, published: webgpu-limits}

register_cap: {value: false, published: WGSL has no such attribute}
cooperation: {value: true, published: workgroup storage and barriers}
shuffles: {value: false, assumed: subgroups are an optional feature}
tensor_cores: {value: false, assumed: subgroup matrices are not in the standard}
fp64: {value: false, published: WGSL has no such type}
flushes_subnormals: {value: true, published: WGSL allows it}
