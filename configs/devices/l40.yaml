extends: ada
description: NVIDIA L40

sms: {value: 142, published: nvidia-specs}
clock_mhz: {value: 2490, measured: gpu-benches}

execution:
  tensor:
    fp16: {value: 256, published: nvidia-specs}
    bf16: {value: 256, published: nvidia-specs}
    tf32: {value: 128, published: nvidia-specs}
    fp8: {value: 512, published: nvidia-specs}
    int8: {value: 512, published: nvidia-specs}
    int4: {value: 1024, published: nvidia-specs}

memory:
  l1_latency_cycles: {value: 34, measured: gpu-benches}
  l2_bytes: {value: 100663296, assumed: the full AD102}
  l2_latency_cycles: {value: 274, measured: gpu-benches}
  l2_gbs: {value: 3060, assumed: "80% of 48 slices of 32 bytes a cycle, as on rtx2080ti"}
  dram_latency_cycles: {value: 624, measured: gpu-benches}
  read_gbs: {value: 845, measured: gpu-benches}
  copy_gbs: {value: 800, measured: gpu-benches}
  dram_gib: {value: 48, published: nvidia-specs}
