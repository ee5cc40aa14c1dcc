extends: l40
description: NVIDIA GeForce RTX 4090

sms: {value: 128, published: nvidia-specs}
clock_mhz: {value: 2520, published: nvidia-specs}

execution:
  tensor:
    int8: {value: 1024, published: nvidia-specs}
    int4: {value: 2048, published: nvidia-specs}
    half_sum_speedup: {value: 2, published: nvidia-specs}

memory:
  l2_bytes: {value: 75497472, published: nvidia-specs}
  l2_gbs: {value: 3097, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 988, assumed: "98% of a peak of 1008, as on l40"}
  copy_gbs: {value: 937, assumed: "93% of a peak of 1008, as on l40"}
  dram_gib: {value: 24, published: nvidia-specs}
