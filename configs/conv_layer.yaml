# A depthwise convolution of a mobile network.
name: conv_layer
kernel: {builtin: conv_layer, size: {width: 56, height: 56, channels: 144, out_channels: 144, groups: 144}}
targets: [sim:jetson-orin, sim:m2]
space:
  block_x: [64, 128, 256]
  tile_x: [1, 2, 4]
  unroll: [1, 3]
objectives: [min:time_us]
