# What holds for a GPU unless its family says otherwise. Every profile ends up extending this.

sources:
  gpu-benches: "RRZE-HPC/gpu-benches 1038c5d0, by Dominik Ernst and contributors"

limits:
  blocks_per_cluster: {value: 1, assumed: no clusters}
  shared_reserve_bytes: {value: 0, assumed: no reserve is known}
  shared_in_cache: {value: false, assumed: shared memory is storage of its own}
  warp_granule: {value: 1, assumed: warps are placed one by one}
  sms_per_pool: {value: 1, assumed: a block lives on one SM}

execution:
  issue_cycles: {value: 1, assumed: one instruction a cycle}
  issue_width: {value: 1, assumed: one warp at a time}
  scalar:
    lanes_per_sm: {value: 0, assumed: no limit of its own}
    latency_cycles: {value: 1, assumed: not used with no lanes}
  request_cycles: {value: 0, assumed: only the unit itself limits its requests}
  instruction_cache_bytes: {value: 0, assumed: all code fits}
  fetch_bytes_per_cycle: {value: 64, assumed: all code fits}
  branch_cycles: {value: 10, assumed: about the depth of the front end}
  barrier_cycles: {value: 20, assumed: about one trip to shared memory}
  tensor:
    sustained_mhz: {value: 0, assumed: the top clock holds}
    fp16: {value: 0, assumed: no matrix unit}
    bf16: {value: 0, assumed: no matrix unit}
    tf32: {value: 0, assumed: no matrix unit}
    fp32: {value: 0, assumed: no matrix unit}
    fp64: {value: 0, assumed: no matrix unit}
    fp8: {value: 0, assumed: no matrix unit}
    int8: {value: 0, assumed: no matrix unit}
    int4: {value: 0, assumed: no matrix unit}
    half_sum_speedup: {value: 1, assumed: the type of the sums makes no difference}
    single_warp_share: {value: 1, assumed: single warps can fill the unit}
    latency_cycles: {value: 24, assumed: as on Ampere}

memory:
  requests_per_cycle: {value: 64, assumed: only the banks and the tags limit the load/store unit}
  quads_per_cycle: {value: 0, assumed: any addresses within a line coalesce}
  overlap_turns: {value: 1, assumed: overlapping lanes cost nothing more}
  l1_holds_shared: {value: false, assumed: L1 and shared memory are apart}
  copy_queue_bytes: {value: 0, assumed: no asynchronous copies}
  bulk_request_cycles: {value: 0, assumed: no copy engine}
  bulk_latency_cycles: {value: 0, assumed: no copy engine}
  cluster_latency_cycles: {value: 0, assumed: no clusters}
  l2_dies: {value: 1, assumed: all SMs share one L2}
  l2_copies: {value: 1, assumed: a line has one place in L2}
  l2_read_merging: {value: 1, assumed: L2 serves each read}
  l3_bytes: {value: 0, assumed: no cache between L2 and DRAM}
  l3_latency_cycles: {value: 0, assumed: no L3}
  l3_gbs: {value: 0, assumed: no L3}
  queueing_cycles: {value: 300, fitted: "one for all GPUs, on the stream measurements of gpu-benches"}
  dram_gib: {value: 0, assumed: not known}
  usable_share: {value: 0.93, assumed: "ECC takes up to a sixteenth, and the driver a little more"}

launch:
  block_drift: {value: 0.5, assumed: "schedulers favour an SM's oldest block, so its blocks soon end one by one"}
  sm_skew: {value: 0.05, assumed: SMs with the same work differ only in their distance from memory}
  exit_waits_for_stores: {value: false, assumed: stores drain after the warp has gone}
