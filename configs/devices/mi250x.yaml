extends: mi210
description: AMD Instinct MI250X, one of its two dies

sms: {value: 110, published: amd-specs}

memory:
  l2_bytes: {value: 8388608, published: amd-specs}
  dram_gib: {value: 64, published: amd-specs}
