// Times the draw that a context has ready.

/** @typedef {import("./webgl_context.js").Context} Context */

/** A query is void if the GPU changed its clock or was interrupted meanwhile. */
const MAX_DISJOINT = 10;
/** So many polls come at once, and later ones leave the CPU alone. */
const EAGER_POLLS = 20;

const channel = new MessageChannel();
/** @type {(() => void)[]} */
const waiting = [];
channel.port1.onmessage = () => waiting.shift()?.();

/** Unlike a timeout, it takes no 4 ms. @returns {Promise<void>} */
function nextTask() {
  return new Promise((resolve) => {
    waiting.push(resolve);
    channel.port2.postMessage(0);
  });
}

/**
 * WebGL reports progress only between tasks.
 * @param {Context} context @param {() => boolean} isDone
 */
export async function poll(context, isDone) {
  for (let polls = 0; !isDone(); polls++) {
    context.checkLost();
    await (polls < EAGER_POLLS ? nextTask() : new Promise((resolve) => setTimeout(resolve, 1)));
  }
}

/** Uses up a query. @param {Context} context @param {WebGLQuery} query @returns {Promise<number>} */
export async function resultOf(context, query) {
  const { gl } = context;
  gl.flush();
  await poll(context, () => !gl.isContextLost() && gl.getQueryParameter(query, gl.QUERY_RESULT_AVAILABLE));
  const result = gl.getQueryParameter(query, gl.QUERY_RESULT);
  gl.deleteQuery(query);
  return result;
}

export class Timer {
  /** @param {Context} context @param {boolean} mayQuery */
  constructor(context, mayQuery) {
    this.context = context;
    this.extension = mayQuery ? context.gl.getExtension("EXT_disjoint_timer_query_webgl2") : null;
    this.usesQueries = Boolean(this.extension);
  }

  /**
   * Returns nanoseconds. Only a shader that is known to end is waited for exactly, since that blocks the page.
   * @param {number} launches @param {boolean} ends
   */
  async time(launches, ends) {
    for (let tries = 0; tries < MAX_DISJOINT; tries++) {
      this.context.waitForPixel(); // so that no upload or clear is timed
      const ns = await (this.extension ? this.#byQuery(launches, ends) : this.#byClock(launches, ends));
      await nextTask(); // in which the page learns that it was hidden meanwhile
      this.context.check("draw");
      if (ns !== undefined) return ns;
    }
    throw new Error("the GPU's timer is interrupted in every sample; add &clock=page to the link");
  }

  /** @param {number} launches @param {boolean} ends */
  async #byClock(launches, ends) {
    const began = performance.now();
    this.context.draw(launches);
    if (ends) this.context.waitForPixel();
    else await this.#pollFence();
    return (performance.now() - began) * 1e6;
  }

  async #pollFence() {
    const { gl } = this.context;
    const fence = /** @type {WebGLSync} */ (gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0));
    gl.flush();
    await poll(this.context, () => !gl.isContextLost() && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED);
    gl.deleteSync(fence);
  }

  /** @param {number} launches @param {boolean} ends @returns {Promise<number | undefined>} */
  async #byQuery(launches, ends) {
    const { gl } = this.context;
    const { TIME_ELAPSED_EXT, GPU_DISJOINT_EXT } = this.extension;
    const query = gl.createQuery();
    gl.getParameter(GPU_DISJOINT_EXT); // which clears it
    gl.beginQuery(TIME_ELAPSED_EXT, query);
    this.context.draw(launches);
    gl.endQuery(TIME_ELAPSED_EXT);
    if (ends) this.context.waitForPixel();
    else await this.#pollFence();
    const ns = await resultOf(this.context, query);
    return gl.getParameter(GPU_DISJOINT_EXT) ? undefined : ns;
  }
}
