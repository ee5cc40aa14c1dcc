extends: adreno-6
description: Qualcomm Adreno 650

sms: {value: 3, published: freedreno}
clock_mhz: {value: 587, assumed: as in a Snapdragon 865}

registers:
  per_lane: {value: 256, published: "freedreno, 64 vectors of four"}

memory:
  l2_bytes: {value: 131072, assumed: typical of the generation}
  l2_gbs: {value: 113, assumed: 64 bytes a cycle for each core}
  dram_latency_cycles: {value: 205, assumed: about 350 ns to LPDDR}
  read_gbs: {value: 31, assumed: "70% of 44, the peak of its LPDDR5"}
  copy_gbs: {value: 29, assumed: "65% of 44, the peak of its LPDDR5"}
  dram_gib: {value: 8, assumed: typical of phones with this GPU}
