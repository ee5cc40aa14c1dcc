# Outside its Super modes it has 625 MHz and a peak of 68 GB/s.
extends: jetson-orin
description: NVIDIA Jetson Orin Nano 8 GB, in Super mode

sms: {value: 8, published: nvidia-specs}
clock_mhz: {value: 1020, published: nvidia-specs}

memory:
  l2_bytes: {value: 2097152, assumed: half the memory channels of jetson-orin}
  l2_gbs: {value: 209, assumed: "80% of 8 slices of 32 bytes a cycle, as on rtx2080ti"}
  dram_latency_cycles: {value: 612, assumed: "600 ns, as on jetson-orin"}
  read_gbs: {value: 87, assumed: 85% of a peak of 102.4}
  copy_gbs: {value: 82, assumed: 80% of a peak of 102.4}
  dram_gib: {value: 8, published: nvidia-specs}
