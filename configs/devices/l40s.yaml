extends: l40
description: NVIDIA L40S

clock_mhz: {value: 2520, published: nvidia-specs}

execution:
  tensor:
    fp16: {value: 512, published: nvidia-specs}
    bf16: {value: 512, published: nvidia-specs}
    tf32: {value: 256, published: nvidia-specs}
    fp8: {value: 1024, published: nvidia-specs}
    int8: {value: 1024, published: nvidia-specs}
    int4: {value: 2048, published: nvidia-specs}

memory:
  l2_gbs: {value: 3097, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 845, assumed: the same memory as l40}
  copy_gbs: {value: 800, assumed: the same memory as l40}
  dram_gib: {value: 48, published: nvidia-specs}
