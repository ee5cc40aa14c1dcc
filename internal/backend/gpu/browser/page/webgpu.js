// The WebGPU runner. Its Go half is in package webgpu.
import { Failure, nameGPU, requireSameGPU } from "./runner.js";
import { readMapped, testTimer, timerOf } from "./webgpu_timer.js";

const LIMITS = [
  "maxBindGroups",
  "maxBufferSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupSizeZ",
  "maxComputeWorkgroupStorageSize",
  "maxComputeWorkgroupsPerDimension",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxUniformBufferBindingSize",
  "maxUniformBuffersPerShaderStage",
];
const FEATURES = ["timestamp-query", "shader-f16", "subgroups"];
/** No browser coarsens its clock more. */
const MAX_CLOCK_STEP_NS = 100e6;
const READ_BYTES = 16 << 20;

/** @type {unknown} */
let joinedAs;

/** @param {GPUAdapter} adapter */
const identify = ({ info, features }) => [
  info.vendor,
  info.architecture,
  info.description,
  info.isFallbackAdapter,
  features.has("timestamp-query"),
];

/** @type {Runner} */
export const webgpu = {
  name: "webgpu",
  title: "WebGPU",
  async about() {
    const { adapter, device } = await request();
    joinedAs = identify(adapter);
    try {
      const timer = await testTimer(device);
      return { ...nameAdapter(adapter), ...timer, limits: limitsOf(device), features: [...device.features] };
    } finally {
      device.destroy();
    }
  },
  async open() {
    const { adapter, device } = await request();
    requireSameGPU(identify(adapter), joinedAs);
    return methodsOf(device);
  },
};

/** @param {{limits: Record<string, number>}} holder */
const limitsOf = (holder) => Object.fromEntries(LIMITS.map((name) => [name, holder.limits[name]]));

async function request() {
  if (!isSecureContext) throw new Error("WebGPU needs HTTPS or localhost");
  if (!navigator.gpu) throw new Error("this browser has no WebGPU");
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("this browser offers WebGPU no GPU");
  const requiredFeatures = FEATURES.filter((feature) => adapter.features.has(feature));
  return { adapter, device: await adapter.requestDevice({ requiredFeatures, requiredLimits: limitsOf(adapter) }) };
}

/**
 * WebGPU mostly tells only a GPU's vendor and family. WebGL may have its name, if that is the same GPU.
 * @param {GPUAdapter} adapter
 */
function nameAdapter({ info }) {
  const family = `${info.vendor} ${info.architecture}`.trim();
  const software = Boolean(info.isFallbackAdapter) || /swiftshader|llvmpipe/i.test(family + info.description);
  if (info.description)
    return { name: info.description, vendor: info.vendor, masked: /^apple( gpu)?$/i.test(info.description), software };
  const gl = document.createElement("canvas").getContext("webgl2", { powerPreference: "high-performance" });
  const named = gl && nameGPU(gl);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  if (named && info.vendor && named.vendor.toLowerCase().includes(info.vendor)) return { ...named, software };
  if (named && !family && named.software === software) return { ...named, masked: true };
  return { name: family, vendor: info.vendor, masked: true, software };
}

/**
 * @typedef {{module: GPUShaderModule, layouts: unknown[], pipeline?: unknown}} Kernel
 * @typedef {{binding: number, buffer: number, offset: number, size: number}} Entry
 * @typedef {{kernel: number, groups: (Entry[] | null)[], grid: number[], launches: number}} Launch
 */

/** @param {GPUDevice} device @returns {Device} */
function methodsOf(device) {
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  /** @type {Record<number, GPUBuffer>} */
  const buffers = {};
  /** @type {Record<number, Kernel>} */
  const kernels = {};
  const timer = timerOf(device);
  const staging = device.createBuffer({ size: READ_BYTES, usage: MAP_READ | COPY_DST });
  /** @type {string | undefined} */
  let lost;
  /** The first error of a call that nobody waited for. @type {string | undefined} */
  let uncaptured;
  device.lost.then((info) => (lost = info.message || "the browser gave no reason"));
  device.addEventListener("uncapturederror", (event) => (uncaptured ??= event.error.message));

  /**
   * Turns what goes wrong in the calls into a Failure. A validation error gets the status.
   * @template T @param {"invalid" | "compile_error"} status @param {() => T | Promise<T>} calls
   */
  async function scoped(status, calls) {
    device.pushErrorScope("out-of-memory");
    device.pushErrorScope("validation");
    const work = (async () => calls())();
    const [done, rejected, exhausted] = await Promise.allSettled([
      work,
      device.popErrorScope(),
      device.popErrorScope(),
    ]);
    if (lost) throw new Failure("lost", lost);
    if (rejected.status === "rejected") throw new Failure("lost", rejected.reason.message);
    if (exhausted.status === "fulfilled" && exhausted.value) {
      throw new Failure("runtime_error", `the device is out of memory: ${exhausted.value.message}`);
    }
    if (rejected.value) throw new Failure(status, rejected.value.message);
    if (uncaptured) throw new Error(uncaptured);
    if (done.status === "fulfilled") return done.value;
    // A wait is aborted only if the device is lost, which may be announced later.
    throw new Failure(done.reason.name === "GPUPipelineError" ? status : "lost", done.reason.message);
  }

  /** @param {Launch} launch @returns {(pass: GPUComputePassEncoder) => void} */
  function recorderOf({ kernel, groups, grid, launches }) {
    const { layouts, pipeline } = kernels[kernel];
    const bound = groups.map((group, i) => {
      const entries = (group ?? []).map((e) => ({ binding: e.binding, resource: { ...e, buffer: buffers[e.buffer] } }));
      return device.createBindGroup({ layout: layouts[i], entries });
    });
    return (pass) => {
      pass.setPipeline(pipeline);
      bound.forEach((group, i) => pass.setBindGroup(i, group));
      for (let i = 0; i < launches; i++) pass.dispatchWorkgroups(grid[0], grid[1], grid[2]);
    };
  }

  /** @param {(encoder: GPUCommandEncoder) => void} record */
  function submit(record) {
    const encoder = device.createCommandEncoder();
    record(encoder);
    device.queue.submit([encoder.finish()]);
  }

  return {
    close: () => device.destroy(),
    async compile({ id, name, code }) {
      const module = await scoped("compile_error", () => device.createShaderModule({ code, label: name })).catch(
        (failure) => explain(failure, device, name, code),
      );
      kernels[id] = { module, layouts: [] };
    },
    async link({ id, entry, groups }) {
      const kernel = kernels[id];
      kernel.pipeline = await scoped("compile_error", () => {
        for (const group of /** @type {({binding: number, type: string}[] | null)[]} */ (groups)) {
          const visibility = GPUShaderStage.COMPUTE;
          const entries = (group ?? []).map(({ binding, type }) => ({ binding, visibility, buffer: { type } }));
          kernel.layouts.push(device.createBindGroupLayout({ entries }));
        }
        const layout = device.createPipelineLayout({ bindGroupLayouts: kernel.layouts });
        return device.createComputePipelineAsync({ layout, compute: { module: kernel.module, entryPoint: entry } });
      });
    },
    async allocate({ id, bytes }) {
      const usage = STORAGE | UNIFORM | COPY_SRC | COPY_DST;
      buffers[id] = await scoped("invalid", () => device.createBuffer({ size: bytes, usage }));
    },
    release({ id }) {
      buffers[id]?.destroy();
      delete buffers[id];
      delete kernels[id];
    },
    write: ({ id, offset }, payload) => device.queue.writeBuffer(buffers[id], offset, payload),
    fill({ id, offset, bytes, word }) {
      if (word === 0) submit((encoder) => encoder.clearBuffer(buffers[id], offset, bytes));
      else device.queue.writeBuffer(buffers[id], offset, new Uint32Array(bytes / 4).fill(word));
    },
    copy({ from, id, offset, bytes }) {
      submit((encoder) => encoder.copyBufferToBuffer(buffers[from], 0, buffers[id], offset, bytes));
    },
    async read({ id, offset, bytes }) {
      const copy = await scoped("invalid", () => {
        submit((encoder) => encoder.copyBufferToBuffer(buffers[id], offset, staging, 0, bytes));
        return readMapped(staging, bytes);
      });
      return { bytes: new Uint8Array(copy) };
    },
    queue(launch) {
      submit((encoder) => {
        const pass = encoder.beginComputePass({});
        recorderOf(launch)(pass);
        pass.end();
      });
    },
    async time(launch) {
      const { stamps, waitedNs } = await scoped("invalid", () => timer.time(recorderOf(launch)));
      const ns = stamps[0] ? Number(stamps[1] - stamps[0]) : NaN;
      // The counter may reset, or miss a write. The wait is then the honest bound, and a median ignores a rare one.
      return { value: ns >= 0 && ns <= waitedNs + MAX_CLOCK_STEP_NS ? ns : waitedNs };
    },
  };
}

/**
 * Gives a compile error the form file:line:column: message.
 * @param {Failure} failure @param {GPUDevice} device @param {string} name @param {string} code @returns {Promise<never>}
 */
async function explain(failure, device, name, code) {
  if (failure.status !== "compile_error") throw failure;
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  const [{ messages }] = await Promise.all([module.getCompilationInfo(), device.popErrorScope()]);
  const lines = messages
    .filter((m) => m.type === "error")
    .map((m) => `${name}:${m.lineNum}:${m.linePos}: ${m.message}`);
  throw new Failure("compile_error", lines.join("\n") || failure.message);
}
