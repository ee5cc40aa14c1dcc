# Grouped-query attention over an fp16 cache, for one token and for a prompt.
name: causal_attention
kernel: {builtin: causal_attention, size: {heads: 16, kv_heads: 4, dim: 64, context: 512}}
targets: [sim:a100, sim:m2]
space:
  batch: [1, 64]
  block_x: [128, 256]
  rows_per_thread: [1, 4]
  unroll: [1, 4]
  tensor_cores: [false, true]
objectives: [min:time_us]
