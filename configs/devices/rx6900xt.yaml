# Counted as 80 CUs of 1,024 threads. HIP reports 40 pairs of 2,048.
extends: rdna2
description: AMD Radeon RX 6900 XT

sms: {value: 80, published: amd-specs}
clock_mhz: {value: 2560, measured: gpu-benches}

memory:
  l1_latency_cycles: {value: 73, measured: gpu-benches}
  l2_bytes: {value: 4194304, published: amd-specs}
  l2_latency_cycles: {value: 223, measured: gpu-benches}
  l2_gbs: {value: 5243, assumed: 16 slices of 128 bytes a cycle}
  l3_bytes: {value: 134217728, published: amd-specs}
  l3_latency_cycles: {value: 424, measured: gpu-benches}
  l3_gbs: {value: 1987, assumed: 16 channels of 64 bytes at 1940 MHz}
  dram_latency_cycles: {value: 480, assumed: not known; a little beyond L3}
  read_gbs: {value: 508, measured: gpu-benches}
  copy_gbs: {value: 463, measured: gpu-benches}
  dram_gib: {value: 16, published: amd-specs}
