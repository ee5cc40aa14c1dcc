# RMSNorm of one token and of a prompt.
name: row_norm
kernel: {builtin: row_norm, size: {cols: 4096}}
targets: [sim:a100, sim:m2]
space:
  batch: [1, 128]
  block_x: [32, 128, 512]
  unroll: [1, 4]
objectives: [min:time_us]
