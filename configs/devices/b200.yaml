extends: blackwell
description: NVIDIA B200

sms: {value: 148, published: what the driver reports}
clock_mhz: {value: 1965, published: the reported top clock}

memory:
  l2_bytes: {value: 132120576, published: nvidia-specs}
  l2_gbs: {value: 12074, assumed: twice the slices of gh200}
  read_gbs: {value: 6900, assumed: "90% of a peak of 7672, as on h100"}
  copy_gbs: {value: 6900, assumed: as for reads}
  dram_gib: {value: 180, published: nvidia-specs}
