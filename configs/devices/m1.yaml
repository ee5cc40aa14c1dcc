extends: apple
description: Apple M1, 8 GPU cores

sms: {value: 8, published: apple-specs}
clock_mhz: {value: 1278, published: the reported top clock}

memory:
  l2_bytes: {value: 786432, assumed: 96 KiB a core}
  l2_gbs: {value: 327, assumed: 32 bytes a cycle for each core}
  l3_gbs: {value: 120, assumed: about twice DRAM}
  read_gbs: {value: 58.6, published: a reported measurement}
  copy_gbs: {value: 58.6, assumed: as for reads}
  dram_gib: {value: 8, published: "apple-specs, the smallest size"}
