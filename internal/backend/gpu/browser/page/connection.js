// One connection to the worker, and the devices that it has opened. protocol.go describes the messages.
import { noteRunning } from "./crashes.js";
import { Failure } from "./runner.js";

const LENGTH_BYTES = 4;
const MAX_REASON_LENGTH = 4000;
/** Only sending shows that the other end has gone without a word, as when its machine slept. */
const KEEP_ALIVE_MS = 5000;
const NO_BYTES = new Uint8Array(0);

/** @param {unknown} header */
function encode(header, payload = NO_BYTES) {
  const text = new TextEncoder().encode(JSON.stringify(header));
  const message = new Uint8Array(LENGTH_BYTES + text.length + payload.length);
  new DataView(message.buffer).setUint32(0, text.length, true);
  message.set(text, LENGTH_BYTES);
  message.set(payload, LENGTH_BYTES + text.length);
  return message;
}

/** @param {ArrayBuffer} message @returns {[Call, Uint8Array<ArrayBuffer>]} */
function decode(message) {
  const length = new DataView(message).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(message, LENGTH_BYTES, length));
  return [JSON.parse(text), new Uint8Array(message, LENGTH_BYTES + length)];
}

/** @param {unknown} error */
function describe(error) {
  const reason = error instanceof Failure ? error.message : String(error);
  return { status: error instanceof Failure ? error.status : "fault", reason: reason.slice(0, MAX_REASON_LENGTH) };
}

/**
 * Obeys the worker until the connection ends, or the page is hidden or shown. Returns the code that it was closed with.
 * @param {Runner[]} runners
 * @param {{hidden: boolean} & Record<string, unknown>} hello
 * @param {Record<string, (args: any) => void>} notices the methods that are the page's own
 * @returns {Promise<{code: number, greeted: boolean}>}
 */
export async function obey(runners, hello, notices) {
  const socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  const ending = new AbortController();
  const { signal } = ending;
  /** @type {Map<string, Device>} */
  const devices = new Map();
  /** By device, what a call threw that nobody has yet been told of. @type {Map<string, unknown>} */
  const thrown = new Map();
  let greeted = false;
  /** @type {Failure | undefined} */
  let refusal;
  let queue = Promise.resolve();

  /** @param {Call} call @param {Uint8Array<ArrayBuffer>} payload */
  async function perform({ device, method, args }, payload) {
    if (method === "show") refusal = noteRunning(args.result ? "" : args.text);
    if (!device) return notices[method](args);
    if (method === "open") {
      const opened = await runners.filter((runner) => runner.name === args)[0].open();
      return signal.aborted ? opened.close() : void devices.set(device, opened);
    }
    const opened = /** @type {Device} */ (devices.get(device));
    if (method === "close") devices.delete(device);
    else if (refusal) throw refusal;
    else if (thrown.has(device)) return;
    return opened[method](args, payload);
  }

  /** @param {Call} call @param {Uint8Array<ArrayBuffer>} payload */
  async function answer(call, payload) {
    if (signal.aborted) return;
    const returned = await perform(call, payload).catch((error) => void thrown.set(call.device, error));
    // The event that announces a hidden page may come after this.
    if (!call.reply || signal.aborted || document.hidden) return;
    const error = thrown.get(call.device);
    const failed = thrown.delete(call.device);
    socket.send(failed ? encode(describe(error)) : encode({ value: returned?.value }, returned?.bytes));
  }

  const keepAlive = setInterval(
    () => greeted && socket.readyState === WebSocket.OPEN && socket.send(NO_BYTES),
    KEEP_ALIVE_MS,
  );
  /** @type {number} */
  const code = await new Promise((resolve) => {
    document.addEventListener("visibilitychange", () => resolve(0), { signal });
    socket.onopen = () => socket.send(encode(hello));
    socket.onclose = (event) => resolve(event.code);
    socket.onmessage = (event) => {
      greeted = true;
      queue = queue.then(() => answer(...decode(event.data)));
    };
  });
  ending.abort();
  clearInterval(keepAlive);
  socket.close();
  noteRunning("");
  for (const device of devices.values()) device.close();
  return { code, greeted };
}
