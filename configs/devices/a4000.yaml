extends: a40
description: NVIDIA RTX A4000

sms: {value: 48, published: nvidia-specs}
clock_mhz: {value: 1560, published: nvidia-specs}

memory:
  l2_bytes: {value: 4194304, assumed: two thirds of the memory channels of a40}
  l2_gbs: {value: 1278, assumed: "80% of 32 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 439, assumed: "98% of a peak of 448, as on a40"}
  copy_gbs: {value: 426, assumed: "95% of a peak of 448, as on a40"}
  dram_gib: {value: 16, published: nvidia-specs}
