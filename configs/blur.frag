#version 300 es
// A Gaussian blur along x. With paired, the texture unit's filter weighs two taps in one fetch.
precision highp float;

uniform highp sampler2D image;
uniform int radius;
in vec2 uv;
out vec4 blurred;

const bool paired = false;
#define TAPS_PER_TRIP 1

float weightOf(int tap) {
  float x = 2.0 * float(tap) / float(radius);
  return tap > radius ? 0.0 : exp(-0.5 * x * x);
}

void main() {
  float texel = 1.0 / float(textureSize(image, 0).x);
  const int span = paired ? 2 : 1;
  vec4 sum = vec4(0.0);
  float total = 0.0;
  for (int first = -radius; first <= radius; first += span * TAPS_PER_TRIP) {
    for (int i = 0; i < TAPS_PER_TRIP; i++) {
      int tap = first + span * i;
      float next = paired ? weightOf(tap + 1) : 0.0;
      float weight = weightOf(tap) + next;
      float offset = float(tap) + next / max(weight, 1e-9);
      sum += weight * textureLod(image, uv + vec2(offset * texel, 0.0), 0.0);
      total += weight;
    }
  }
  blurred = sum / total;
}
