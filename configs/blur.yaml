# Your own fragment shader, measured through WebGL in a browser. It needs `serve --browsers`.
name: blur
constants: {width: 512, height: 512}
kernel:
  source: blur.frag
  grid: [width, height]  # in fragments
  args:                  # by the shader's names
    - {name: blurred, type: f16, count: width * height * 4, output: true}
    - {name: image, type: u8, count: width * height * 4, fill: random, texture: {filter: linear}}
    - {name: radius, type: i32, value: 8}
  reference: {paired: false, TAPS_PER_TRIP: 1}
  tolerance: 0.01        # a filter's weights have about 8 bits
targets: [browser:webgl]
space:
  paired: [false, true]
  TAPS_PER_TRIP: [1, 3, 9]
objectives: [min:time_us]
