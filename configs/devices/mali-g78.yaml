extends: valhall
description: Arm Mali-G78, as a phone with 20 cores has it

sms: {value: 20, assumed: licensees choose up to 24}
clock_mhz: {value: 850, assumed: typical of a phone}

memory:
  l2_bytes: {value: 2097152, assumed: four slices of 512 KiB}
  l2_gbs: {value: 218, assumed: four slices of 64 bytes a cycle}
  dram_latency_cycles: {value: 300, assumed: about 350 ns to LPDDR}
  read_gbs: {value: 36, assumed: "70% of 51.2, the peak of 64-bit LPDDR5"}
  copy_gbs: {value: 33, assumed: "65% of 51.2, the peak of 64-bit LPDDR5"}
  dram_gib: {value: 8, assumed: typical of phones with this GPU}
