extends: apple
description: Apple M2, 10 GPU cores

sms: {value: 10, published: apple-specs}
clock_mhz: {value: 1398, published: the reported top clock}

memory:
  l2_bytes: {value: 1572864, assumed: twice that of m1}
  l2_gbs: {value: 447, assumed: 32 bytes a cycle for each core}
  l3_gbs: {value: 180, assumed: about twice DRAM}
  read_gbs: {value: 88, assumed: "86% of a peak of 102.4, as on m1"}
  copy_gbs: {value: 88, assumed: as for reads}
  dram_gib: {value: 8, published: "apple-specs, the smallest size"}
