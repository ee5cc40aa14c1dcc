extends: ampere-gddr
description: NVIDIA Jetson AGX Orin
architecture: sm_87

sms: {value: 16, published: nvidia-specs}
clock_mhz: {value: 1300, published: nvidia-specs}

limits:
  shared_bytes_per_block: {value: 166912, published: cuda-occupancy}
  shared_bytes_per_sm: {value: 167936, published: cuda-occupancy}

execution:
  fp16:
    lanes_per_sm: {value: 128, assumed: "twice the rate of fp32, in pairs"}
  tensor:
    fp16: {value: 1024, published: nvidia-specs}
    bf16: {value: 1024, published: nvidia-specs}
    tf32: {value: 512, published: nvidia-specs}
    int8: {value: 2048, published: nvidia-specs}
    int4: {value: 4096, assumed: twice the rate of int8}

memory:
  l1_bytes: {value: 196608, published: cuda-guide}
  l1_latency_cycles: {value: 33, assumed: as on a40}
  l2_bytes: {value: 4194304, published: nvidia-specs}
  l2_latency_cycles: {value: 250, assumed: as on a40}
  l2_gbs: {value: 533, assumed: "80% of 16 slices of 32 bytes a cycle, as on rtx2080ti"}
  dram_latency_cycles: {value: 780, assumed: 600 ns to LPDDR5 through the fabric of a system on a chip}
  read_gbs: {value: 174, assumed: 85% of a peak of 204.8}
  copy_gbs: {value: 164, assumed: 80% of a peak of 204.8}
  dram_gib: {value: 64, published: "nvidia-specs, the larger of two sizes"}
  usable_share: {value: 0.8, assumed: the CPU and its system share the memory}

launch:
  kernel_us: {value: 5, assumed: slower than a discrete card}
