# From the M3 on, registers are allocated as they are used. Occupancy here follows the M2's rule, so it may be too low.
extends: apple
description: Apple M3 Max, 40 GPU cores

sms: {value: 40, published: apple-specs}
clock_mhz: {value: 1380, published: the reported top clock}

memory:
  l2_bytes: {value: 2097152, assumed: a little over that of m2}
  l2_gbs: {value: 1766, assumed: 32 bytes a cycle for each core}
  l3_bytes: {value: 50331648, assumed: the system cache of the M1 Max}
  l3_gbs: {value: 720, assumed: about twice DRAM}
  read_gbs: {value: 352, assumed: "86% of a peak of 409.6, as on m1"}
  copy_gbs: {value: 352, assumed: as for reads}
  dram_gib: {value: 64, published: "apple-specs, the middle of three sizes"}
  usable_share: {value: 0.75, published: "Metal's recommendedMaxWorkingSetSize above 32 GiB, as users report it"}
