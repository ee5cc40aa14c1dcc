extends: a40
description: NVIDIA RTX A6000

clock_mhz: {value: 1800, published: nvidia-specs}

memory:
  l2_bytes: {value: 6291456, published: nvidia-specs}
  l2_gbs: {value: 2212, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  read_gbs: {value: 753, assumed: "98% of a peak of 768, as on a40"}
  copy_gbs: {value: 730, assumed: "95% of a peak of 768, as on a40"}
  dram_gib: {value: 48, published: nvidia-specs}
