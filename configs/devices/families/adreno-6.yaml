# Qualcomm Adreno 600, in waves of 64. Waves are placed in pairs, and registers
# are handed out in vectors of four.
extends: gpu
vendor: qualcomm

sources:
  freedreno: "Mesa's Freedreno driver (freedreno_devices.py, ir3.c)"

lanes: {value: 64, published: freedreno}

limits:
  threads_per_block: {value: 1024, assumed: a full core}
  block: {value: [1024, 1024, 64], assumed: as on NVIDIA}
  grid: {value: [65535, 65535, 65535], assumed: the least that Vulkan allows}
  warps_per_sm: {value: 16, published: freedreno}
  blocks_per_sm: {value: 16, assumed: no limit is known but the warp slots}
  shared_bytes_per_block: {value: 32768, published: freedreno}
  shared_bytes_per_sm: {value: 32768, published: freedreno}
  shared_granule_bytes: {value: 1024, published: freedreno}
  warp_granule: {value: 2, published: freedreno}

registers:
  max: {value: 192, assumed: 48 vectors of four}
  lowest_cap: {value: 16, assumed: four vectors}
  reserved: {value: 2, assumed: as on Apple and Mali}
  files: {value: 2, published: freedreno}
  granule: {value: 4, published: freedreno}

execution:
  schedulers: {value: 4, assumed: one for each 64 lanes of fp32}
  fp32:
    lanes_per_sm: {value: 256, assumed: about 0.9 TFLOPS on an Adreno 650}
    latency_cycles: {value: 4, assumed: three delay slots}
  fp64:
    lanes_per_sm: {value: 0, assumed: there is no fp64}
    latency_cycles: {value: 1, assumed: there is no fp64}
  fp16:
    lanes_per_sm: {value: 256, assumed: "twice the rate of fp32, counted as pairs"}
    latency_cycles: {value: 4, assumed: as fp32}
  integer:
    lanes_per_sm: {value: 128, assumed: half rate}
    latency_cycles: {value: 4, assumed: as fp32}
  special:
    lanes_per_sm: {value: 32, assumed: an eighth of fp32}
    latency_cycles: {value: 12, assumed: three times fp32}
  convert:
    lanes_per_sm: {value: 128, assumed: half rate}
    latency_cycles: {value: 4, assumed: as fp32}
  shared_alu: {value: true, assumed: one ALU for every type}

memory:
  line_bytes: {value: 64, assumed: as on Mali}
  sector_bytes: {value: 64, assumed: a miss fetches the whole line}
  l1_bytes: {value: 1024, assumed: a small texture cache}
  l1_latency_cycles: {value: 50, assumed: through the texture unit}
  l1_bytes_per_cycle: {value: 64, assumed: one line a cycle}
  l1_tags_per_cycle: {value: 1, assumed: one line a cycle}
  shared_banks: {value: 32, assumed: as on NVIDIA and AMD}
  shared_bytes_per_cycle: {value: 128, assumed: 32 banks of 4 bytes}
  shared_latency_cycles: {value: 30, assumed: a little over NVIDIA's}
  constant_latency_cycles: {value: 8, assumed: a register file of constants}
  l2_latency_cycles: {value: 90, assumed: a small cache close to the cores}
  l2_port_bytes_per_cycle: {value: 64, assumed: one line a cycle}
  usable_share: {value: 0.5, assumed: a phone ends an app that takes much more}

launch:
  kernel_us: {value: 15, assumed: a phone's job queue}
  turnover_cycles: {value: 240, assumed: between NVIDIA and RDNA}
  blocks_per_cycle: {value: 0.25, assumed: a small dispatcher}
