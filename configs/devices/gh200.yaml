extends: hopper
description: NVIDIA GH200

sms: {value: 132, published: nvidia-specs}
clock_mhz: {value: 1980, measured: gpu-benches}

memory:
  l1_latency_cycles: {value: 32, measured: gpu-benches}
  l2_bytes: {value: 52428800, assumed: as on h100}
  l2_latency_cycles: {value: 380, measured: "gpu-benches, the mean of 280 near and 480 far"}
  l2_copies: {value: 2, assumed: each half of L2 caches what its own SMs use}
  l2_gbs: {value: 6083, assumed: "60% of 80 slices of 64 bytes a cycle, since half of the hits are far"}
  dram_latency_cycles: {value: 684, measured: gpu-benches}
  read_gbs: {value: 2775, measured: gpu-benches}
  copy_gbs: {value: 3174, measured: gpu-benches}
  dram_gib: {value: 96, published: "nvidia-specs, the smaller of two sizes"}
