extends: volta
description: NVIDIA V100

sms: {value: 80, published: nvidia-specs}
clock_mhz: {value: 1380, measured: gpu-benches}

execution:
  fp64:
    latency_cycles: {value: 8, measured: "gpu-benches, one dependent chain less the loop"}

memory:
  l1_latency_cycles: {value: 28, measured: gpu-benches}
  l2_bytes: {value: 6291456, assumed: the full GV100}
  l2_latency_cycles: {value: 212, measured: gpu-benches}
  l2_gbs: {value: 2261, assumed: "80% of 64 slices of 32 bytes a cycle, as on rtx2080ti"}
  dram_latency_cycles: {value: 433, measured: gpu-benches}
  read_gbs: {value: 867, measured: gpu-benches}
  copy_gbs: {value: 809, measured: gpu-benches}
  dram_gib: {value: 32, published: "nvidia-specs, the larger of two sizes"}
