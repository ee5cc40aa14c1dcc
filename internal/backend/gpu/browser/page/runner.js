// What the runners share.

/** The failure of a point. "lost" says that the GPU cannot be used again until the page has rejoined. */
export class Failure extends Error {
  /** @param {"invalid" | "compile_error" | "runtime_error" | "unsupported" | "lost"} status @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** The step of performance.now(), which browsers coarsen. */
export function clockStepNs() {
  let step = Infinity;
  for (let ticks = 0, last = performance.now(); ticks < 3;) {
    const now = performance.now();
    if (now === last) continue;
    step = Math.min(step, now - last);
    last = now;
    ticks++;
  }
  return step * 1e6;
}

/**
 * Names the GPU from WebGL's unmasked vendor and renderer, such as "Google Inc. (Apple)" and
 * "ANGLE (Apple, ANGLE Metal Renderer: Apple M1, Unspecified Version)".
 * @param {WebGL2RenderingContext} gl
 * @returns {Pick<About, "name" | "vendor" | "masked" | "software">}
 */
export function nameGPU(gl) {
  const debug = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = String(gl.getParameter(debug?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  const vendor = String(gl.getParameter(debug?.UNMASKED_VENDOR_WEBGL ?? gl.VENDOR));
  // A PCI id stays, but for SwiftShader's: on Windows it alone tells apart GPUs called "AMD Radeon(TM) Graphics".
  const name = renderer
    .replace(/^ANGLE \([^,]*, (.*?)(, [^,]*)?\)(, or similar)?$/, "$1")
    .replace(/^Vulkan [\d.]+ \((.*)\)$/, "$1")
    .replace(/^ANGLE Metal Renderer: | \(0x0000C0DE\)| Direct3D.*|, or similar$/gi, "");
  return {
    name,
    vendor: /\((.*)\)/.exec(vendor)?.[1] ?? vendor,
    // Safari has one name for all, and Firefox one for each family.
    masked: !debug || /^Apple GPU$|or similar$/.test(renderer) || navigator.userAgent.includes("Firefox/"),
    software: /swiftshader|llvmpipe|softpipe|basic render/i.test(renderer),
  };
}

/** What follows the # of the link, which a browser sends to no server: token, and optionally name and clock. */
export const settings = new URLSearchParams(location.hash.slice(1));

/**
 * A browser may offer another GPU at any time, as after a crash. Its rows must not pass for those of the one that joined.
 * Throwing from open ends the connection, and the page joins again with what it has now.
 * @param {unknown} found @param {unknown} joined
 */
export function requireSameGPU(found, joined) {
  if (JSON.stringify(found) !== JSON.stringify(joined)) throw new Error("the browser now offers another GPU or timer");
}
