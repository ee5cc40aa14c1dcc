// Times a WebGPU pass, by timestamps or else by the page's clock.
import { clockStepNs, settings } from "./runner.js";

const TIMESTAMPS_BYTES = 16;

/** Cleared if the adapter's timestamps turn out to make no sense. */
let trustTimestamps = settings.get("clock") !== "page";

/** @param {bigint} a @param {bigint} b @returns {bigint} */
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** Launches a kernel that does nothing, to learn the step of the timestamps, or else the cost of waiting. @param {GPUDevice} device */
export async function testTimer(device) {
  const module = device.createShaderModule({ code: "@compute @workgroup_size(1) fn nothing() {}" });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
  const timer = timerOf(device);
  const readings = [];
  for (let i = 0; i < 5; i++) {
    const reading = await timer.time((pass) => {
      pass.setPipeline(pipeline);
      pass.dispatchWorkgroups(1);
    });
    readings.push(reading);
  }
  const stamps = readings.flatMap((reading) => reading.stamps);
  trustTimestamps = stamps.length > 0 && stamps[stamps.length - 1] > stamps[0];
  if (trustTimestamps) return { timestamps: true, errorNs: Number(stamps.reduce(gcd)) };
  return { timestamps: false, errorNs: clockStepNs() + Math.min(...readings.map((reading) => reading.waitedNs)) };
}

/** @param {GPUDevice} device */
export function timerOf(device) {
  const { QUERY_RESOLVE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const hasTimestamps = trustTimestamps && device.features.has("timestamp-query");
  const querySet = hasTimestamps ? device.createQuerySet({ type: "timestamp", count: 2 }) : undefined;
  const resolved = device.createBuffer({ size: TIMESTAMPS_BYTES, usage: QUERY_RESOLVE | COPY_SRC });
  const mapped = device.createBuffer({ size: TIMESTAMPS_BYTES, usage: MAP_READ | COPY_DST });
  return {
    /** Runs one pass, and waits for it. @param {(pass: GPUComputePassEncoder) => void} record */
    async time(record) {
      const encoder = device.createCommandEncoder();
      const timestampWrites = querySet && { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
      const pass = encoder.beginComputePass({ timestampWrites });
      record(pass);
      pass.end();
      if (querySet) {
        encoder.resolveQuerySet(querySet, 0, 2, resolved, 0);
        encoder.copyBufferToBuffer(resolved, 0, mapped, 0, TIMESTAMPS_BYTES);
      } else {
        await device.queue.onSubmittedWorkDone(); // so that the page's clock times no earlier work
      }
      const commands = encoder.finish();
      const began = performance.now();
      device.queue.submit([commands]);
      const bytes = await (querySet ? readMapped(mapped, TIMESTAMPS_BYTES) : device.queue.onSubmittedWorkDone());
      return { waitedNs: (performance.now() - began) * 1e6, stamps: bytes ? [...new BigUint64Array(bytes)] : [] };
    },
  };
}

/** @param {GPUBuffer} buffer @param {number} bytes */
export async function readMapped(buffer, bytes) {
  await buffer.mapAsync(GPUMapMode.READ, 0, bytes);
  const copy = buffer.getMappedRange(0, bytes).slice(0);
  buffer.unmap();
  return copy;
}
