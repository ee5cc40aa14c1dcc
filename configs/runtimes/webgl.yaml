description: WebGL, computing in a fragment shader

sources:
  tfjs: "TensorFlow.js, tfjs-backend-webgl/src/mulmat_packed_gpu.ts"

# A shader has no workgroup. A block stands for the fragments that the rasteriser sends to a core together.
limits:
  threads_per_block: {value: 64, assumed: a tile of 8x8 fragments}
  block: {value: [64, 64, 1], assumed: a tile of 8x8 fragments}
  grid: {value: [4194304, 4194304, 4194304], assumed: the tiles of a texture of 16384x16384}
  shared_bytes_per_block: {value: 0, published: fragments share no memory}

register_cap: {value: false, published: GLSL ES has no such qualifier}
cooperation: {value: false, published: fragments have no barrier}
shuffles: {value: false, published: GLSL ES has none}
tensor_cores: {value: false, published: GLSL ES has none}
fp64: {value: false, published: GLSL ES has no such type}
flushes_subnormals: {value: true, published: GLSL ES allows it}

geometry:
  elementwise:
    rule: a fragment computes one texel of four values
    block: [64, 1, 1]
    unroll: 1
    vector: 4
    assumed: the texels are as in tfjs; the driver groups fragments as it likes
  reduction:
    rule: a fragment reduces a whole row alone, reading a texel of four values at a time
    block: [1, 64, 1]
    vector: 4
    assumed: the loop is as in tfjs; the driver groups fragments as it likes
  tiled:
    rule: fragments are drawn in tiles of 8x8, and each loops over its own inputs
    block: [8, 8, 1]
    assumed: the loop is as in tfjs; the driver groups fragments as it likes
