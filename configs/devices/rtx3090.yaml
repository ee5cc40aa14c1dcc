extends: a40
description: NVIDIA GeForce RTX 3090

sms: {value: 82, published: nvidia-specs}
clock_mhz: {value: 1695, published: nvidia-specs}

execution:
  tensor:
    fp16: {value: 256, published: nvidia-specs}
    bf16: {value: 256, published: nvidia-specs}
    tf32: {value: 128, published: nvidia-specs}
    half_sum_speedup: {value: 2, published: nvidia-specs}

memory:
  l2_bytes: {value: 6291456, published: nvidia-specs}
  l2_gbs: {value: 2083, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 917, assumed: "98% of a peak of 936, as on a40"}
  copy_gbs: {value: 889, assumed: "95% of a peak of 936, as on a40"}
  dram_gib: {value: 24, published: nvidia-specs}
