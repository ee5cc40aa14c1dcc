extends: ampere
description: NVIDIA A100, 80 GB

sms: {value: 108, published: nvidia-specs}
clock_mhz: {value: 1410, measured: gpu-benches}

memory:
  l1_latency_cycles: {value: 33, measured: gpu-benches}
  l2_bytes: {value: 41943040, published: nvidia-specs}
  l2_latency_cycles: {value: 306, measured: "gpu-benches, the mean of 206 near and 406 far"}
  l2_copies: {value: 2, assumed: each half of L2 caches what its own SMs use}
  l2_gbs: {value: 4332, assumed: "60% of 80 slices of 64 bytes a cycle, since half of the hits are far"}
  dram_latency_cycles: {value: 552, measured: gpu-benches}
  read_gbs: {value: 1776, measured: gpu-benches}
  copy_gbs: {value: 1737, measured: gpu-benches}
  dram_gib: {value: 80, published: nvidia-specs}
