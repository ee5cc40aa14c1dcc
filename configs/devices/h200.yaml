extends: h100
description: NVIDIA H200 SXM

memory:
  read_gbs: {value: 4300, assumed: "90% of a peak of 4800, as on h100"}
  copy_gbs: {value: 4300, assumed: as for reads}
  dram_gib: {value: 141, published: nvidia-specs}
