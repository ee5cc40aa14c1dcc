description: ONNX Runtime, TensorRT provider
vendors: [nvidia]

sources:
  cuda-limits: "CUDA's limits on a launch"
  tensorrt-docs: "TensorRT 10.16 documentation, Optimizing Builder Performance"

limits:
  threads_per_block: {value: 1024, published: cuda-limits}
  block: {value: [1024, 1024, 64], published: cuda-limits}
  grid: {value: [2147483647, 65535, 65535], published: cuda-limits}
  shared_bytes_per_block: {value: 232448, assumed: a tactic may opt in to all that the device has}

register_cap: {value: false, assumed: a model has no say in how kernels are compiled}
cooperation: {value: true, assumed: as under CUDA}
shuffles: {value: true, assumed: as under CUDA}
tensor_cores: {value: true, assumed: as under CUDA}
fp64: {value: false, assumed: its tensors have no such type}
flushes_subnormals: {value: false, assumed: its kernels are taken to keep them}

# The builder times its tactics for each layer and keeps the fastest. These stand for a typical winner.
geometry:
  elementwise:
    rule: blocks of 128 threads, with accesses of four elements
    block: [128, 1, 1]
    vector: 4
    assumed: the fastest tactic wins (tensorrt-docs), and tactics are unpublished
  reduction:
    rule: a warp reduces a row, and a block holds four
    block: [32, 4, 1]
    assumed: the fastest tactic wins (tensorrt-docs), and tactics are unpublished
  tiled:
    rule: blocks of 16x16
    block: [16, 16, 1]
    assumed: the fastest tactic wins (tensorrt-docs), and tactics are unpublished
