// A linked program, and its uniforms.
import { Failure } from "./runner.js";
import { constant } from "./webgl_textures.js";

// These keep a reply within what Go accepts.
const MAX_LOG_LENGTH = 4000;
const MAX_UNIFORMS_LENGTH = 50000;
const TYPE_NAME = /^((UNSIGNED_)?INT|FLOAT|BOOL)(_VEC\d|_MAT\d(x\d)?)?$|SAMPLER_(2D|3D|CUBE)/;

/** @param {number} type */
const typeName = (type) =>
  Object.keys(WebGL2RenderingContext).find((name) => TYPE_NAME.test(name) && constant(name) === type);

export class Program {
  /** Starts to compile. @param {WebGL2RenderingContext} gl @param {GLSource} source */
  constructor(gl, { vertex, fragment, corner }) {
    this.gl = gl;
    this.handle = gl.createProgram();
    /** Whether a draw of it has ever ended. */
    this.hasEnded = false;
    this.shaders = [this.#attach(gl.FRAGMENT_SHADER, fragment), this.#attach(gl.VERTEX_SHADER, vertex)];
    gl.bindAttribLocation(this.handle, 0, corner);
    gl.linkProgram(this.handle);
  }

  /** @param {number} stage @param {string} text */
  #attach(stage, text) {
    const { gl } = this;
    const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    gl.attachShader(this.handle, shader);
    return shader;
  }

  /** Says why it did not link, if it did not. */
  log() {
    const { gl, handle } = this;
    if (gl.getProgramParameter(handle, gl.LINK_STATUS)) return "";
    const failed = this.shaders.find((shader) => !gl.getShaderParameter(shader, gl.COMPILE_STATUS));
    const log = failed ? gl.getShaderInfoLog(failed) : gl.getProgramInfoLog(handle);
    return log?.slice(0, MAX_LOG_LENGTH) || "the browser rejects it, and gives no reason";
  }

  /** @param {string[]} outputs */
  describe(outputs) {
    const { gl, handle } = this;
    const indices = (/** @type {number} */ count) => [...Array(gl.getProgramParameter(handle, count)).keys()];
    const uniforms = indices(gl.ACTIVE_UNIFORMS)
      .map((i) => /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(handle, i)))
      .filter(({ name }) => gl.getUniformLocation(handle, name)) // a member of a block has none
      .map(({ name, size, type }) => ({ name, size, type: typeName(type) }));
    if (JSON.stringify(uniforms).length > MAX_UNIFORMS_LENGTH) {
      throw new Failure("unsupported", `${uniforms.length} uniforms are too many to pass; put them in a uniform block`);
    }
    const blocks = indices(gl.ACTIVE_UNIFORM_BLOCKS).map((i) => ({
      name: gl.getActiveUniformBlockName(handle, i),
      bytes: gl.getActiveUniformBlockParameter(handle, i, gl.UNIFORM_BLOCK_DATA_SIZE),
    }));
    const locations = Object.fromEntries(outputs.map((name) => [name, gl.getFragDataLocation(handle, name)]));
    return { uniforms, blocks, locations };
  }

  /** The program must be in use. @param {string} name @param {string} type @param {number[]} words */
  set(name, type, words) {
    const gl = /** @type {any} */ (this.gl);
    const location = gl.getUniformLocation(this.handle, name);
    const [, element, shape, size = 1] = /** @type {string[]} */ (/^(.*?)(?:_(VEC|MAT)(.*))?$/.exec(type));
    const { buffer } = new Uint32Array(words);
    if (shape === "MAT") gl[`uniformMatrix${size}fv`](location, false, new Float32Array(buffer));
    else if (element === "FLOAT") gl[`uniform${size}fv`](location, new Float32Array(buffer));
    else if (element === "UNSIGNED_INT") gl[`uniform${size}uiv`](location, new Uint32Array(buffer));
    else gl[`uniform${size}iv`](location, new Int32Array(buffer));
  }

  delete() {
    this.gl.deleteProgram(this.handle);
    for (const shader of this.shaders) this.gl.deleteShader(shader);
  }
}
