# The gated activation of a transformer, for one token and for a prompt.
name: elementwise
kernel: {builtin: elementwise, size: {n: 4096, inputs: 2}}
targets: [sim:a100, sim:m2]
space:
  op: silu
  batch: [1, 128]
  block_x: [64, 128, 256]
  unroll: [1, 4]
objectives: [min:time_us]
