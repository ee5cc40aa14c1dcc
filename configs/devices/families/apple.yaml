# Apple GPUs of the M1 and M2 generations. Two register files of 832 words a
# lane are 208 KiB, and give every step of the table in the Asahi driver.
extends: gpu
vendor: apple

sources:
  asahi: "Mesa's Asahi driver (agx_performance.c): the most threads in a group, by registers"
  metal-benchmarks: "philipturner/metal-benchmarks, by Philip Turner"
  apple-specs: "Apple's specification of the product"

lanes: {value: 32, published: metal-benchmarks}

limits:
  threads_per_block: {value: 1024, published: asahi}
  block: {value: [1024, 1024, 1024], assumed: any shape of a full block}
  grid: {value: [2147483647, 2147483647, 2147483647], assumed: no lower limit is known}
  warps_per_sm: {value: 96, published: metal-benchmarks}
  blocks_per_sm: {value: 96, assumed: no limit is known but the warp slots}
  shared_bytes_per_block: {value: 32768, published: Metal's limit on threadgroup memory}
  shared_bytes_per_sm: {value: 65536, published: metal-benchmarks}
  shared_granule_bytes: {value: 256, assumed: as on NVIDIA Volta}

registers:
  max: {value: 128, published: asahi}
  lowest_cap: {value: 16, assumed: what full occupancy allows}
  reserved: {value: 2, assumed: the execution mask's depth and a link register}
  files: {value: 2, assumed: fits every step of asahi}
  per_lane: {value: 832, assumed: fits every step of asahi}
  granule: {value: 4, assumed: fits every step of asahi}

execution:
  schedulers: {value: 4, published: metal-benchmarks}
  issue_cycles: {value: 2, assumed: a lone SIMD group a scheduler reaches about half the rate in metal-benchmarks}
  fp32:
    lanes_per_sm: {value: 128, published: metal-benchmarks}
    latency_cycles: {value: 6, assumed: near one dependent chain in metal-benchmarks}
  fp64:
    lanes_per_sm: {value: 0, published: metal-benchmarks}
    latency_cycles: {value: 1, assumed: there is no fp64}
  fp16:
    lanes_per_sm: {value: 64, published: "metal-benchmarks, 128 results a cycle counted as pairs"}
    latency_cycles: {value: 4, assumed: near one dependent chain in metal-benchmarks}
  integer:
    lanes_per_sm: {value: 128, published: metal-benchmarks}
    latency_cycles: {value: 6, assumed: near one dependent chain in metal-benchmarks}
  special:
    lanes_per_sm: {value: 32, assumed: quarter rate}
    latency_cycles: {value: 12, assumed: twice fp32}
  convert:
    lanes_per_sm: {value: 32, assumed: quarter rate}
    latency_cycles: {value: 8, assumed: a little longer than fp32}
  shared_alu: {value: true, published: metal-benchmarks}

memory:
  line_bytes: {value: 128, assumed: a word for each lane}
  sector_bytes: {value: 64, assumed: half a line}
  l1_bytes: {value: 8192, published: metal-benchmarks}
  l1_latency_cycles: {value: 55, assumed: between NVIDIA and AMD}
  l1_bytes_per_cycle: {value: 64, assumed: half a line a cycle}
  l1_tags_per_cycle: {value: 2, assumed: as on RDNA}
  shared_banks: {value: 32, assumed: one for each lane}
  shared_bytes_per_cycle: {value: 64, assumed: as wide as L1}
  shared_latency_cycles: {value: 45, assumed: a little under an L1 hit}
  constant_latency_cycles: {value: 30, assumed: as on NVIDIA}
  l2_latency_cycles: {value: 120, assumed: a small cache close to the cores}
  l2_port_bytes_per_cycle: {value: 32, assumed: half the width of L1}
  l3_bytes: {value: 8388608, assumed: the system cache}
  l3_latency_cycles: {value: 300, assumed: between L2 and DRAM}
  dram_latency_cycles: {value: 460, assumed: about 350 ns to LPDDR}
  usable_share: {value: 0.667, published: "Metal's recommendedMaxWorkingSetSize up to 32 GiB, as users report it"}

launch:
  kernel_us: {value: 5, assumed: slower than a discrete card}
  turnover_cycles: {value: 240, assumed: between NVIDIA and RDNA}
  blocks_per_cycle: {value: 0.25, assumed: a small dispatcher}
