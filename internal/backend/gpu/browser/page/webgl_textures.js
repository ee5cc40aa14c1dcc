// WebGL's formats, and the textures that hold them.

/** By the end of a format's name: the type of its data, the array for that, and how a shader sees it. */
const ELEMENTS = /** @type {Record<string, [string, any, "float" | "int" | "uint"]>} */ ({
  "32F": ["FLOAT", Float32Array, "float"],
  "16F": ["HALF_FLOAT", Uint16Array, "float"],
  8: ["UNSIGNED_BYTE", Uint8Array, "float"],
  "8_SNORM": ["BYTE", Int8Array, "float"],
  "32UI": ["UNSIGNED_INT", Uint32Array, "uint"],
  "16UI": ["UNSIGNED_SHORT", Uint16Array, "uint"],
  "8UI": ["UNSIGNED_BYTE", Uint8Array, "uint"],
  "32I": ["INT", Int32Array, "int"],
  "16I": ["SHORT", Int16Array, "int"],
  "8I": ["BYTE", Int8Array, "int"],
});
/** The only element that every device lets a render target be read as. */
const READ_AS = { float: "32F", int: "32I", uint: "32UI" };
const WRAPS = /** @type {Record<string, string>} */ ({
  clamp: "CLAMP_TO_EDGE",
  repeat: "REPEAT",
  mirror: "MIRRORED_REPEAT",
});

/** Looks up one of WebGL's constants. @param {string} name @returns {number} */
export const constant = (name) => /** @type {any} */ (WebGL2RenderingContext)[name];

export class Texture {
  /** @param {WebGL2RenderingContext} gl @param {GLShape} shape */
  constructor(gl, shape) {
    this.gl = gl;
    this.shape = shape;
    this.seenAs = ELEMENTS[shape.suffix][2];
    this.kind = constant(`TEXTURE_${shape.kind}`);
    this.handle = gl.createTexture();
    const format = constant("RGBA".slice(0, shape.channels) + shape.suffix);
    gl.bindTexture(this.kind, this.handle);
    if (shape.kind === "2D") gl.texStorage2D(this.kind, 1, format, shape.width, shape.height);
    else gl.texStorage3D(this.kind, 1, format, shape.width, shape.height, shape.depth);
    /** @type {Texture | undefined} */
    this.onePixel = undefined;
  }

  /** @param {number} channels */
  #layout(channels) {
    return constant(["RED", "RG", "RGB", "RGBA"][channels - 1] + (this.seenAs === "float" ? "" : "_INTEGER"));
  }

  /** @param {GLStrip} strip @param {Uint8Array} bytes */
  upload({ layer, row, rows }, bytes) {
    const { gl, kind, shape } = this;
    const [typeName, Elements] = ELEMENTS[shape.suffix];
    const [layout, type] = [this.#layout(shape.channels), constant(typeName)];
    const data = new Elements(bytes.slice().buffer); // the copy is aligned
    gl.bindTexture(kind, this.handle);
    if (shape.kind === "2D") gl.texSubImage2D(kind, 0, 0, row, shape.width, rows, layout, type, data);
    else gl.texSubImage3D(kind, 0, 0, row, layer, shape.width, rows, 1, layout, type, data);
  }

  /** Reads from the framebuffer, which must have this texture. @param {number} row @param {number} width @param {number} rows */
  read(row, width, rows) {
    const { suffix, channels } = this.shape;
    const [typeName, Elements] = ELEMENTS[suffix === "8" ? suffix : READ_AS[this.seenAs]];
    const texels = new Elements(width * rows * 4);
    this.gl.readPixels(0, row, width, rows, this.#layout(4), constant(typeName), texels);
    // As integers, which keep the bits of a NaN.
    const values = suffix === "8" ? texels : new Uint32Array(texels.buffer);
    const count = width * rows * channels;
    for (let i = 0; channels < 4 && i < count; i++) values[i] = values[Math.floor(i / channels) * 4 + (i % channels)];
    return new Uint8Array(texels.buffer, 0, count * texels.BYTES_PER_ELEMENT);
  }

  /** @param {number} location @param {number} value */
  clear(location, value) {
    const { gl } = this;
    const values = [value, value, value, value];
    if (this.seenAs === "float") gl.clearBufferfv(gl.COLOR, location, values);
    else if (this.seenAs === "int") gl.clearBufferiv(gl.COLOR, location, values);
    else gl.clearBufferuiv(gl.COLOR, location, values);
  }

  /** @param {number} unit @param {string} filter @param {string} wrap */
  bind(unit, filter, wrap) {
    const { gl, kind } = this;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(kind, this.handle);
    for (const name of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
      gl.texParameteri(kind, name, constant(filter.toUpperCase()));
    for (const name of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R])
      gl.texParameteri(kind, name, constant(WRAPS[wrap]));
  }

  delete() {
    this.gl.deleteTexture(this.handle);
    this.onePixel?.delete();
  }
}
