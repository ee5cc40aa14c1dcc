extends: turing
description: NVIDIA GeForce RTX 2080 Ti

sources:
  techpowerup: "TechPowerUp's review of the Turing architecture"

sms: {value: 68, published: techpowerup}
clock_mhz: {value: 1545, published: "techpowerup, the reference boost clock"}

execution:
  tensor:
    fp16: {value: 256, published: nvidia-specs}
    half_sum_speedup: {value: 2, published: nvidia-specs}

memory:
  l2_bytes: {value: 5767168, assumed: 512 KiB for each of 11 memory channels}
  l2_gbs: {value: 1740, fitted: "80% of 44 slices of 32 bytes a cycle, about the most that its counters show"}
  read_gbs: {value: 548, assumed: "89% of a peak of 616, between t4 and a40"}
  copy_gbs: {value: 536, assumed: "87% of a peak of 616, between t4 and a40"}
  dram_gib: {value: 11, published: nvidia-specs}
