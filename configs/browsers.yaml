# One GEMV through WebGL and WebGPU in a browser, and simulated. It needs `serve --browsers`.
name: browsers
kernel:
  builtin: gemv
  size: {rows: 2048, cols: 1024}
targets: [browser:webgl, browser:webgpu, sim:m1/webgl, sim:m1/webgpu]
space:
  block_x: [32, 128]  # WebGL has no blocks, so there this collapses
  unroll: [1, 4]
  rows_per_thread: [1, 4]
  quant: [fp16, q4_0]
objectives: [min:time_us, min:quant_error]
