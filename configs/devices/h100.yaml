extends: gh200
description: NVIDIA H100 SXM

sms: {value: 132, published: nvidia-specs}
clock_mhz: {value: 1980, published: nvidia-specs}

execution:
  tensor:
    sustained_mhz: {value: 1530, fitted: "the products of pranjalssh/fast.cu at 8192"}

memory:
  l2_bytes: {value: 52428800, published: nvidia-specs}
  read_gbs: {value: 3000, assumed: as for a copy}
  copy_gbs: {value: 3000, published: "a reported measurement, rounded"}
  dram_gib: {value: 80, published: nvidia-specs}
