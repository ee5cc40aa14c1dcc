extends: rdna3
description: AMD Radeon PRO W7800, 32 GB

sms: {value: 70, published: amd-specs}
clock_mhz: {value: 2525, published: amd-specs}

memory:
  l2_bytes: {value: 6291456, published: amd-specs}
  l2_gbs: {value: 5171, assumed: 16 slices of 128 bytes a cycle}
  l3_bytes: {value: 67108864, published: amd-specs}
  l3_gbs: {value: 1987, assumed: as on rx6900xt}
  read_gbs: {value: 570, assumed: "99% of a peak of 576, as on rx6900xt"}
  copy_gbs: {value: 518, assumed: "90% of a peak of 576, as on rx6900xt"}
  dram_gib: {value: 32, published: amd-specs}
