# A limit of 72 W keeps it well under this clock when it is busy.
extends: l40
description: NVIDIA L4

sms: {value: 58, published: nvidia-specs}
clock_mhz: {value: 2040, published: nvidia-specs}

execution:
  tensor:
    fp16: {value: 512, published: nvidia-specs}
    bf16: {value: 512, published: nvidia-specs}
    tf32: {value: 256, published: nvidia-specs}
    fp8: {value: 1024, published: nvidia-specs}
    int8: {value: 1024, published: nvidia-specs}
    int4: {value: 2048, published: nvidia-specs}

memory:
  l2_bytes: {value: 50331648, published: nvidia-specs}
  l2_gbs: {value: 1253, assumed: "80% of 24 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 294, assumed: "98% of a peak of 300, as on l40"}
  copy_gbs: {value: 279, assumed: "93% of a peak of 300, as on l40"}
  dram_gib: {value: 24, published: nvidia-specs}
