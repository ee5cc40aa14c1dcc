// A WebGL context, with the programs and textures that Go has numbered.
import { Failure } from "./runner.js";
import { Program } from "./webgl_program.js";
import { Texture } from "./webgl_textures.js";
import { poll } from "./webgl_timer.js";

const EXTENSIONS = ["EXT_color_buffer_float", "EXT_color_buffer_half_float", "OES_texture_float_linear"];
/** One triangle covers the viewport, where two would shade the fragments along their seam twice. */
const CORNERS = new Float32Array([-1, -1, 3, -1, -1, 3]);

export class Context {
  /** @type {Record<number, Program>} */
  #programs = {};
  /** @type {Record<number, Texture>} */
  #textures = {};
  /** @type {WebGLBuffer[]} */
  #blocks = [];
  /** The first render target of the draw that is ready. @type {Texture} */
  #target = /** @type {any} */ (undefined);
  #framebuffers;

  constructor() {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = 1;
    const gl = canvas.getContext("webgl2", { antialias: false, depth: false, powerPreference: "high-performance" });
    if (!gl) throw new Error("this browser offers no WebGL 2");
    this.gl = gl;
    this.features = EXTENSIONS.filter((name) => gl.getExtension(name));
    this.#framebuffers = { drawn: gl.createFramebuffer(), other: gl.createFramebuffer() };
    gl.disable(gl.DITHER);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, CORNERS, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
  }

  close() {
    this.gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  checkLost() {
    if (this.gl.isContextLost()) throw new Failure("lost", "the browser took the WebGL context away");
  }

  /** Throws if a call since the last check has failed. @param {string} what */
  check(what) {
    const { gl } = this;
    const error = gl.getError();
    this.checkLost();
    if (error === gl.NO_ERROR) return;
    while (gl.getError() !== gl.NO_ERROR);
    if (error === gl.OUT_OF_MEMORY) throw new Failure("runtime_error", `the device has no memory for the ${what}`);
    throw new Failure(
      "runtime_error",
      `WebGL refused the ${what}, with error 0x${error.toString(16)}; the page's console says why`,
    );
  }

  /** @param {number[]} ids */
  release(ids) {
    for (const id of ids) {
      (this.#programs[id] ?? this.#textures[id])?.delete();
      delete this.#programs[id];
      delete this.#textures[id];
    }
  }

  /** @param {GLShape} shape */
  makeTexture(shape) {
    this.checkLost();
    this.#textures[shape.id] = new Texture(this.gl, shape);
    this.check("texture");
  }

  /** @param {GLStrip} strip @param {Uint8Array} bytes */
  upload(strip, bytes) {
    this.#textures[strip.texture].upload(strip, bytes);
  }

  /** @param {GLStrip} strip */
  read({ texture: id, row, rows }) {
    const { gl } = this;
    const texture = this.#textures[id];
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffers.other);
    this.#attach(0, texture);
    const bytes = texture.read(row, texture.shape.width, rows);
    this.#attach(0, undefined);
    this.check("reading of the output");
    return bytes;
  }

  /** @param {number} location @param {Texture | undefined} texture */
  #attach(location, texture) {
    const { gl } = this;
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + location, gl.TEXTURE_2D, texture?.handle ?? null, 0);
  }

  /** @param {GLSource} source @returns {Promise<{log?: string}>} */
  async link(source) {
    const { gl } = this;
    const parallel = gl.getExtension("KHR_parallel_shader_compile");
    this.checkLost();
    const program = new Program(gl, source);
    if (parallel) await poll(this, () => gl.getProgramParameter(program.handle, parallel.COMPLETION_STATUS_KHR));
    const log = program.log();
    this.check("shader"); // a lost context fails every link, and that is no compile error
    if (log) {
      program.delete();
      return { log };
    }
    this.#programs[source.id] = program;
    return { log, ...program.describe(source.outputs) };
  }

  /** Makes a draw ready. @param {GLDraw} draw */
  prepare(draw, payload = new Uint8Array(0)) {
    const { gl } = this;
    const program = this.#programs[draw.program];
    this.checkLost();
    this.#prepareTargets(draw);
    gl.useProgram(program.handle);
    for (const { name, type, words } of draw.uniforms ?? []) program.set(name, type, words);
    draw.samplers?.forEach(({ name, texture, filter, wrap }, unit) => {
      this.#textures[texture].bind(unit, filter, wrap);
      program.set(name, "INT", [unit]);
    });
    draw.blocks?.forEach(({ name, bytes }, binding) => {
      gl.bindBufferBase(gl.UNIFORM_BUFFER, binding, (this.#blocks[binding] ??= gl.createBuffer()));
      gl.bufferData(gl.UNIFORM_BUFFER, payload.subarray(0, bytes), gl.STATIC_DRAW);
      gl.uniformBlockBinding(program.handle, gl.getUniformBlockIndex(program.handle, name), binding);
      payload = payload.subarray(bytes);
    });
    return program;
  }

  /** @param {GLDraw} draw */
  #prepareTargets({ targets, clears, clear }) {
    const { gl } = this;
    const first = targets.findIndex(Boolean);
    const target = (this.#target = this.#textures[targets[first]]);
    target.onePixel ??= new Texture(gl, { ...target.shape, width: 1, height: 1 });
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#framebuffers.other);
    this.#attach(0, target.onePixel);

    // A new one, so that no attachment of the last draw is left.
    gl.deleteFramebuffer(this.#framebuffers.drawn);
    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.#framebuffers.drawn = gl.createFramebuffer()));
    targets.forEach((id, location) => this.#attach(location, this.#textures[id]));
    gl.drawBuffers(targets.map((id, location) => (id ? gl.COLOR_ATTACHMENT0 + location : gl.NONE)));
    gl.readBuffer(gl.COLOR_ATTACHMENT0 + first);
    if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) {
      this.check("render targets");
      const formats = targets.filter(Boolean).map((id) => this.#textures[id].shape);
      const names = formats.map(({ channels, suffix }) => "RGBA".slice(0, channels) + suffix);
      throw new Failure("unsupported", `this device cannot draw to these targets at once: ${names.join(", ")}`);
    }
    gl.viewport(0, 0, target.shape.width, target.shape.height);
    for (const id of clears ?? []) this.#textures[id].clear(targets.indexOf(id), clear);
  }

  /**
   * A tile-based GPU shades only the last of the draws that cover a pixel in one pass. Copying a pixel out ends the pass.
   * @param {number} launches
   */
  draw(launches) {
    const { gl } = this;
    for (let i = 0; i < launches; i++) {
      if (i > 0) {
        gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.#framebuffers.other);
        gl.blitFramebuffer(0, 0, 1, 1, 0, 0, 1, 1, gl.COLOR_BUFFER_BIT, gl.NEAREST);
        gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, this.#framebuffers.drawn);
      }
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  }

  /** Blocks until the draws are done, which gl.finish need not. */
  waitForPixel() {
    this.#target.read(0, 1, 1);
  }
}
