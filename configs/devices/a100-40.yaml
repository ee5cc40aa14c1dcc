extends: a100
description: NVIDIA A100, 40 GB

sms: {value: 108, published: nvidia-specs}
clock_mhz: {value: 1410, published: nvidia-specs}

memory:
  l2_bytes: {value: 41943040, published: nvidia-specs}
  l2_gbs: {value: 4332, assumed: "60% of 80 slices of 64 bytes a cycle, since half of the hits are far"}
  read_gbs: {value: 1431, assumed: "92% of a peak of 1555, as on a100"}
  copy_gbs: {value: 1400, assumed: "90% of a peak of 1555, as on a100"}
  dram_gib: {value: 40, published: nvidia-specs}
