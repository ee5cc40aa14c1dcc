extends: blackwell-gddr
description: NVIDIA GeForce RTX 5090

sms: {value: 170, published: nvidia-specs}
clock_mhz: {value: 2407, published: nvidia-specs}

execution:
  tensor:
    fp16: {value: 256, published: nvidia-specs}
    bf16: {value: 256, published: nvidia-specs}
    tf32: {value: 128, published: nvidia-specs}
    fp8: {value: 512, published: nvidia-specs}
    half_sum_speedup: {value: 2, published: nvidia-specs}

memory:
  l2_bytes: {value: 100663296, published: nvidia-specs}
  l2_gbs: {value: 3944, assumed: "80% of 64 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 1700, assumed: 95% of a peak of 1792}
  copy_gbs: {value: 1610, assumed: 90% of a peak of 1792}
  dram_gib: {value: 32, published: nvidia-specs}
