#version 300 es
// Doubles x into y, but for its fault. The suite lists the faults in order, and a fragment cannot have them all.
precision highp float;
precision highp int;
uniform highp sampler2D x;
uniform int n;
out float y;

#if fault == 9
#error the ninth fault
#endif

void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  int i = at.y * block_x + at.x;
  float first = texelFetch(x, ivec2(0), 0).x;
  y = 2.0 * texelFetch(x, at, 0).x;
  while (fault == 3 && i == 0 && y > -1.0) y = y * first + 1.0;
  if (fault == 4 && i == 500) y = intBitsToFloat(0x7FC00000 + n);
  if (fault == 5 && i == 0) discard;
  if (fault == 6 && i == 500) y += 1.0;
}
