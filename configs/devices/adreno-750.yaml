# The 700 series is taken to place waves as the 600 does.
extends: adreno-6
description: Qualcomm Adreno 750

sms: {value: 6, published: freedreno}
clock_mhz: {value: 903, assumed: as in a Snapdragon 8 Gen 3}

registers:
  per_lane: {value: 384, published: "freedreno, 96 vectors of four"}

memory:
  l2_bytes: {value: 524288, assumed: typical of the generation}
  l2_gbs: {value: 347, assumed: 64 bytes a cycle for each core}
  dram_latency_cycles: {value: 316, assumed: about 350 ns to LPDDR}
  read_gbs: {value: 54, assumed: "70% of 77, the peak of its LPDDR5X"}
  copy_gbs: {value: 50, assumed: "65% of 77, the peak of its LPDDR5X"}
  dram_gib: {value: 12, assumed: typical of phones with this GPU}
