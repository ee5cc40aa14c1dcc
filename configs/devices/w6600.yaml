extends: rx6900xt
description: AMD Radeon PRO W6600
architecture: gfx1032

sms: {value: 28, published: amd-specs}

memory:
  l2_bytes: {value: 2097152, published: amd-specs}
  l2_gbs: {value: 2621, assumed: 8 slices of 128 bytes a cycle}
  l3_bytes: {value: 33554432, published: amd-specs}
  l3_gbs: {value: 993, assumed: 8 channels of 64 bytes at 1940 MHz}
  read_gbs: {value: 222, assumed: "99% of a peak of 224, as on rx6900xt"}
  copy_gbs: {value: 202, assumed: "90% of a peak of 224, as on rx6900xt"}
  dram_gib: {value: 8, published: amd-specs}
