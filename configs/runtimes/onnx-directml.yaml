description: ONNX Runtime, DirectML provider, on Direct3D 12
vendors: [nvidia, amd, qualcomm, other]

sources:
  direct3d-docs: "Microsoft's Direct3D reference: numthreads, dcl_thread_group and D3D12_DISPATCH_ARGUMENTS"
  ort-dml: "microsoft/onnxruntime 09dcadcb, DmlExecutionProvider/src/Operators/Shaders/stockham.hlsl"

limits:
  threads_per_block: {value: 1024, published: direct3d-docs}
  block: {value: [1024, 1024, 64], published: direct3d-docs}
  grid: {value: [65535, 65535, 65535], published: direct3d-docs}
  shared_bytes_per_block: {value: 32768, assumed: the usual limit on groupshared memory}

register_cap: {value: false, assumed: a model has no say in how kernels are compiled}
cooperation: {value: true, assumed: groupshared memory and barriers}
shuffles: {value: true, assumed: the wave intrinsics of shader model 6}
tensor_cores: {value: false, assumed: only a vendor's own metacommands reach them}
fp64: {value: false, assumed: doubles are an optional feature}
flushes_subnormals: {value: false, assumed: its kernels are taken to keep them}

geometry:
  elementwise:
    rule: groups of 64 threads, each of which takes one element
    block: [64, 1, 1]
    unroll: 1
    vector: 1
    assumed: as in the provider's own shader (ort-dml); DirectML's are unpublished
  reduction:
    rule: a group of 64 threads reduces a row
    block: [64, 1, 1]
    assumed: DirectML's shaders are unpublished
  tiled:
    rule: groups of 8x8
    block: [8, 8, 1]
    assumed: DirectML's shaders are unpublished
