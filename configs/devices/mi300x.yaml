# Each of its eight dies has an L2 of 4 MiB. They are simulated as one, which overstates sharing between dies.
extends: cdna3
description: AMD Instinct MI300X

sms: {value: 304, published: amd-specs}
clock_mhz: {value: 2100, published: amd-specs}

memory:
  l2_bytes: {value: 33554432, published: amd-specs}
  l2_dies: {value: 8, published: "amd-specs, 4 MiB on each XCD"}
  l2_gbs: {value: 34406, published: "amd-specs, 128 channels of 128 bytes a cycle"}
  l3_bytes: {value: 268435456, published: amd-specs}
  l3_latency_cycles: {value: 460, assumed: about 220 ns across the package}
  l3_gbs: {value: 12000, assumed: 70% of a peak of 17200}
  dram_latency_cycles: {value: 790, assumed: the 378 ns of mi210}
  read_gbs: {value: 4240, assumed: 80% of a peak of 5300}
  copy_gbs: {value: 3980, assumed: 75% of a peak of 5300}
  dram_gib: {value: 192, published: amd-specs}
