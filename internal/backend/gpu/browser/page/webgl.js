// The WebGL runner. Its Go half, package webgl, explains what each method takes.
import { clockStepNs, Failure, nameGPU, requireSameGPU, settings } from "./runner.js";
import { Context } from "./webgl_context.js";
import { Flusher, prepareTrivialDraw } from "./webgl_shaders.js";
import { Timer, resultOf } from "./webgl_timer.js";

const LIMITS = /** @type {const} */ ([
  "MAX_TEXTURE_SIZE",
  "MAX_3D_TEXTURE_SIZE",
  "MAX_ARRAY_TEXTURE_LAYERS",
  "MAX_DRAW_BUFFERS",
]);
/** Assumed: WebGL does not tell the step of a timer query, and Chromium rounds to a microsecond. */
const QUERY_STEP_NS = 1000;
/** One small draw may be shorter than that. */
const TEST_LAUNCHES = 16;

/** It is decided once, since the timer is in the fingerprint. @type {boolean | undefined} */
let trustQueries = settings.get("clock") === "page" ? false : undefined;

/** @type {unknown} */
let joinedAs;

/** @param {Context} context */
const identify = ({ gl }) => [nameGPU(gl), Boolean(gl.getExtension("EXT_disjoint_timer_query_webgl2"))];

/** @type {Runner} */
export const webgl = {
  name: "webgl",
  title: "WebGL 2",
  async about() {
    const context = new Context();
    try {
      const { gl, features } = context;
      joinedAs = identify(context);
      const limits = Object.fromEntries(LIMITS.map((name) => [name, gl.getParameter(gl[name])]));
      return { ...nameGPU(gl), ...(await testTimer(context)), limits, features };
    } finally {
      context.close();
    }
  },
  async open() {
    const context = new Context();
    requireSameGPU(identify(context), joinedAs);
    return methodsOf(context);
  },
};

/** Some phones' drivers give only zeros, or call every query disturbed. @param {Context} context */
async function queriesWork(context) {
  const timer = new Timer(context, true);
  try {
    return timer.usesQueries && (await timer.time(TEST_LAUNCHES, false)) > 0;
  } catch (error) {
    if (error instanceof Failure) throw error;
    return false;
  }
}

/** Learns whether the GPU's timer works, or else the cost of waiting for a draw. @param {Context} context */
async function testTimer(context) {
  await prepareTrivialDraw(context);
  trustQueries ??= await queriesWork(context);
  if (new Timer(context, trustQueries).usesQueries) return { timestamps: true, errorNs: QUERY_STEP_NS };
  const clock = new Timer(context, false);
  let waitNs = Infinity;
  for (let i = 0; i < 5; i++) waitNs = Math.min(waitNs, await clock.time(1, true));
  return { timestamps: false, errorNs: clockStepNs() + waitNs };
}

/** @param {Context} context @returns {Device} */
function methodsOf(context) {
  const timer = new Timer(context, Boolean(trustQueries));
  /** @type {Flusher | undefined} */
  let flusher;
  return {
    close: () => context.close(),
    release: (ids) => context.release(ids),
    texture: (shape) => context.makeTexture(shape),
    upload: (strip, payload) => context.upload(strip, payload),
    read: (strip) => ({ bytes: context.read(strip) }),
    link: async (source) => ({ value: await context.link(source) }),
    async draw(draw, payload) {
      const program = context.prepare(draw, payload);
      const ns = await timer.time(draw.launches, program.hasEnded);
      program.hasEnded = true;
      return { value: ns };
    },
    async drawsAny(draw, payload) {
      const { gl } = context;
      context.prepare(draw, payload);
      const query = gl.createQuery();
      gl.beginQuery(gl.ANY_SAMPLES_PASSED, query);
      const ns = await timer.time(1, false).finally(() => gl.endQuery(gl.ANY_SAMPLES_PASSED));
      return { value: { ns, drawn: Boolean(await resultOf(context, query)) } };
    },
    async flush(bytes) {
      flusher ??= await Flusher.of(context, bytes);
      flusher.flush();
    },
  };
}
