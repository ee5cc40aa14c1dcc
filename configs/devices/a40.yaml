extends: ampere-gddr
description: NVIDIA A40

sms: {value: 84, published: nvidia-specs}
clock_mhz: {value: 1740, measured: gpu-benches}

memory:
  l1_latency_cycles: {value: 33, measured: gpu-benches}
  l2_bytes: {value: 6291456, assumed: the same chip as rtx3090}
  l2_latency_cycles: {value: 250, measured: gpu-benches}
  l2_gbs: {value: 2138, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  dram_latency_cycles: {value: 556, measured: gpu-benches}
  read_gbs: {value: 680, measured: gpu-benches}
  copy_gbs: {value: 659, measured: gpu-benches}
  dram_gib: {value: 48, published: nvidia-specs}
