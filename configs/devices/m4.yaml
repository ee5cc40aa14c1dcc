# From the M3 on, registers are allocated as they are used. Occupancy here follows the M2's rule, so it may be too low.
extends: m2
description: Apple M4, 10 GPU cores

clock_mhz: {value: 1578, assumed: reports range from 1470 to 1578}

memory:
  l2_gbs: {value: 505, assumed: 32 bytes a cycle for each core}
  l3_gbs: {value: 210, assumed: about twice DRAM}
  read_gbs: {value: 103, assumed: "86% of a peak of 120, as on m1"}
  copy_gbs: {value: 103, assumed: as for reads}
  dram_gib: {value: 16, published: "apple-specs, the smallest size"}
