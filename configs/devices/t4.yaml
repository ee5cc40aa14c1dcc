extends: turing
description: NVIDIA T4

sms: {value: 40, published: nvidia-specs}
clock_mhz: {value: 1590, published: nvidia-specs}

memory:
  l2_bytes: {value: 4194304, published: nvidia-specs}
  l2_gbs: {value: 1302, assumed: "80% of 32 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 253, published: "a reported measurement, against a peak of 320"}
  copy_gbs: {value: 253, assumed: as for reads}
  dram_gib: {value: 16, published: nvidia-specs}
