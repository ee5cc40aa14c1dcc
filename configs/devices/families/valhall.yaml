# Arm Mali Valhall. A thread takes 32 or 64 registers, and 64 halve the threads.
# Shared memory is ordinary memory behind the load and store cache.
extends: gpu
vendor: arm

sources:
  arm-datasheet: "The Arm Mali GPU Datasheet of 2021"
  arm-specs: "Arm's description of Valhall"

lanes: {value: 16, published: arm-datasheet}

limits:
  threads_per_block: {value: 1024, assumed: a full core}
  block: {value: [1024, 1024, 1024], assumed: any shape of a full block}
  grid: {value: [2147483647, 2147483647, 2147483647], assumed: no lower limit is known}
  warps_per_sm: {value: 64, published: "arm-datasheet, 1,024 threads"}
  blocks_per_sm: {value: 64, assumed: no limit is known but the warp slots}
  shared_bytes_per_block: {value: 32768, assumed: the least that OpenCL allows}
  shared_bytes_per_sm: {value: 32768, assumed: "one block's worth, which limits nothing"}
  shared_granule_bytes: {value: 128, assumed: two lines}
  shared_in_cache: {value: true, assumed: Mali has no storage set aside for it}

registers:
  max: {value: 64, published: arm-specs}
  lowest_cap: {value: 32, published: arm-specs}
  reserved: {value: 2, assumed: a link register and a spill pointer}
  files: {value: 2, assumed: one for each processing unit}
  per_lane: {value: 1024, assumed: every thread resident at 32 registers}
  granule: {value: 32, published: arm-specs}

execution:
  schedulers: {value: 2, assumed: two processing units of 16 lanes}
  fp32:
    lanes_per_sm: {value: 32, published: arm-datasheet}
    latency_cycles: {value: 8, assumed: twice NVIDIA's}
  fp64:
    lanes_per_sm: {value: 0, assumed: there is no fp64}
    latency_cycles: {value: 1, assumed: there is no fp64}
  fp16:
    lanes_per_sm: {value: 32, published: "arm-datasheet, in pairs"}
    latency_cycles: {value: 8, assumed: as fp32}
  integer:
    lanes_per_sm: {value: 32, assumed: a pipe as wide as fp32}
    latency_cycles: {value: 8, assumed: as fp32}
  special:
    lanes_per_sm: {value: 8, assumed: quarter rate}
    latency_cycles: {value: 16, assumed: twice fp32}
  convert:
    lanes_per_sm: {value: 32, assumed: a pipe as wide as fp32}
    latency_cycles: {value: 8, assumed: as fp32}
  shared_alu: {value: false, assumed: integers have their own pipe}

memory:
  line_bytes: {value: 64, assumed: a word for each lane}
  sector_bytes: {value: 64, assumed: a miss fetches the whole line}
  l1_bytes: {value: 16384, published: arm-datasheet}
  l1_latency_cycles: {value: 40, assumed: a little over NVIDIA's}
  l1_bytes_per_cycle: {value: 64, assumed: one line a cycle}
  l1_tags_per_cycle: {value: 1, assumed: one line a cycle}
  shared_banks: {value: 16, assumed: the words of a line}
  shared_bytes_per_cycle: {value: 64, assumed: it is the L1}
  shared_latency_cycles: {value: 40, assumed: it is the L1}
  constant_latency_cycles: {value: 20, assumed: half of an L1 hit}
  l2_latency_cycles: {value: 110, assumed: a small cache close to the cores}
  l2_port_bytes_per_cycle: {value: 32, assumed: half a line a cycle}
  usable_share: {value: 0.5, assumed: a phone ends an app that takes much more}

launch:
  kernel_us: {value: 15, assumed: a phone's job queue}
  turnover_cycles: {value: 240, assumed: between NVIDIA and RDNA}
  blocks_per_cycle: {value: 0.25, assumed: a small dispatcher}
