// The WebGL runner's own shaders. Their ids are negative, and Go's are positive.

const VERTEX = "#version 300 es\nin vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0.0, 1.0); }";
const HEAD = "#version 300 es\nprecision highp float;\nprecision highp int;\nout uvec4 words;\n";
/** Not zeros, which a GPU may compress to nothing. */
const NOISE = `${HEAD}void main() {
  uvec2 at = uvec2(gl_FragCoord.xy);
  words = (uvec4(at.y << 16u | at.x) + uvec4(1u, 2u, 3u, 4u)) * uvec4(0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u, 0x27d4eb2fu);
  words ^= words >> 15u;
}`;
/** Each fragment reads a square of texels, so that little is written. */
const SQUARE = 16;
const EVICT = `${HEAD}uniform highp usampler2D noise;
void main() {
  words = uvec4(0u);
  for (int i = 0; i < ${SQUARE * SQUARE}; i++) {
    words ^= texelFetch(noise, ivec2(gl_FragCoord.xy) + ivec2(i % ${SQUARE}, i / ${SQUARE}) * textureSize(noise, 0) / ${SQUARE}, 0);
  }
}`;
const TEXEL_BYTES = 16;

/** @typedef {import("./webgl_context.js").Context} Context */

/**
 * Returns a draw of a shader to a new texture, which have the ids id and id - 1.
 * @param {Context} context @param {number} id @param {string} fragment @param {number} width @param {number} height
 * @returns {Promise<GLDraw>}
 */
async function drawOf(context, id, fragment, width, height) {
  const { log } = await context.link({ id, vertex: VERTEX, fragment, corner: "corner", outputs: [] });
  if (log) throw new Error(log);
  context.makeTexture({ id: id - 1, kind: "2D", width, height, depth: 1, channels: 4, suffix: "32UI" });
  return { program: id, targets: [id - 1], clear: 0, launches: 1 };
}

/** @param {Context} context */
export async function prepareTrivialDraw(context) {
  context.prepare(await drawOf(context, -1, NOISE, 64, 64));
}

/** Evicts what the last draw left in the caches, by reading a texture that is larger. */
export class Flusher {
  /** @param {Context} context @param {GLDraw} eviction */
  constructor(context, eviction) {
    this.context = context;
    this.eviction = eviction;
  }

  /** @param {Context} context @param {number} bytes */
  static async of(context, bytes) {
    const maxSide = context.gl.getParameter(context.gl.MAX_TEXTURE_SIZE);
    const width = Math.min(4096, maxSide);
    const height = Math.min(bytes / TEXEL_BYTES / width, maxSide);
    const fill = await drawOf(context, -3, NOISE, width, height);
    context.prepare(fill);
    context.draw(1);
    const eviction = await drawOf(context, -5, EVICT, width / SQUARE, height / SQUARE);
    eviction.samplers = [{ name: "noise", texture: fill.targets[0], filter: "nearest", wrap: "clamp" }];
    return new Flusher(context, eviction);
  }

  flush() {
    this.context.prepare(this.eviction);
    this.context.draw(1);
    this.context.waitForPixel();
    this.context.check("flush of the cache");
  }
}
