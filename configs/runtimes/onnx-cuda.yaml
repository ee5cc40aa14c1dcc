description: ONNX Runtime, CUDA provider
vendors: [nvidia]

sources:
  cuda-limits: "CUDA's limits on a launch"
  ort-elementwise: "microsoft/onnxruntime 0062535f, core/providers/cuda/cu_inc/unary_elementwise_impl.cuh"
  ort-matmul: "microsoft/onnxruntime 081739c9, contrib_ops/cuda/quantization/matmul_nbits.cu"

limits:
  threads_per_block: {value: 1024, published: cuda-limits}
  block: {value: [1024, 1024, 64], published: cuda-limits}
  grid: {value: [2147483647, 65535, 65535], published: cuda-limits}
  shared_bytes_per_block: {value: 49152, assumed: what a kernel has without opting in to more}

register_cap: {value: false, assumed: a model has no say in how kernels are compiled}
cooperation: {value: true, published: ort-matmul}
shuffles: {value: true, published: ort-matmul}
tensor_cores: {value: true, assumed: cuBLAS uses them}
fp64: {value: true, assumed: as under CUDA}
flushes_subnormals: {value: false, assumed: its kernels are taken to keep them}

geometry:
  elementwise:
    rule: blocks of 256 threads, each of which takes four elements, 256 apart
    block: [256, 1, 1]
    unroll: 4
    vector: 1
    published: ort-elementwise
  reduction:
    rule: a warp reduces a row in loads of 32 bits, unrolled 16 times, and a block holds eight
    block: [32, 8, 1]
    unroll: 16
    vector: 1
    assumed: so in ort-matmul for 4-bit weights, and taken to hold for other types
  tiled:
    rule: blocks of 16x16
    block: [16, 16, 1]
    assumed: cuBLAS and cuDNN choose, by unpublished rules
