extends: cdna2
description: AMD Instinct MI210

sms: {value: 104, published: amd-specs}
clock_mhz: {value: 1700, measured: gpu-benches}

memory:
  l1_latency_cycles: {value: 125, measured: gpu-benches}
  l2_bytes: {value: 8388608, published: amd-specs}
  l2_latency_cycles: {value: 253, measured: gpu-benches}
  l2_gbs: {value: 3482, assumed: 32 slices of 64 bytes a cycle}
  dram_latency_cycles: {value: 642, measured: "gpu-benches, the middle of 585 to 700"}
  read_gbs: {value: 1397, measured: gpu-benches}
  copy_gbs: {value: 1412, measured: gpu-benches}
  dram_gib: {value: 64, published: amd-specs}
