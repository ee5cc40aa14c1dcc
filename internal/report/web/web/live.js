// Following a server, and saying how the sweep and the connection are.
import { el, fill } from "./dom.js";
import { percent } from "./format.js";
import { stateTag, timeLeft } from "./sweeps.js";

const POLL_MS = 2000;
const MOST_SKIPPED_POLLS = 10;
// A connection that drops in silence gives no error.
export const STATUS_PATIENCE_MS = 15_000;
// A large sweep's page is slow to build.
export const PAGE_PATIENCE_MS = 300_000;

/**
 * What is wrong with each URL that is followed.
 * @type {Map<string, string>}
 */
const faults = new Map();
/** @type {SweepStatus | undefined} */
let latest;

/** Gives the sweep's state, its time left, and any fault. */
function pulseParts() {
  const [fault] = faults.values();
  if (fault) return [el("span", { class: "fault", role: "alert", title: fault }, fault)];
  if (!latest) return [];
  const { state, done, points, seconds_left, targets } = latest;
  const waiting = targets.find(({ waiting }) => waiting)?.waiting;
  const left = seconds_left ? timeLeft(seconds_left) : waiting && "waiting for a worker";
  const share = done < points && percent(Math.floor((100 * done) / points) / 100);
  return [stateTag(state), share && el("span", {}, share), left && el("span", { title: waiting }, left)];
}

/** Returns an element that keeps saying that. */
export const pulse = () => el("span", { class: "pulse" }, pulseParts());

function showPulse() {
  const text = pulse().textContent;
  // A screen reader would repeat an alert that is written again.
  for (const node of document.querySelectorAll(".pulse")) if (node.textContent !== text) fill(node, pulseParts());
}

/** @param {SweepStatus} status */
export function setStatus(status) {
  latest = status;
  showPulse();
}

/**
 * Calls show with what is at a URL, and again whenever that changes.
 * @template T
 * @param {string} url
 * @param {number} patience in milliseconds
 * @param {(value: T) => void} show
 * @param {() => boolean} wouldDisturb puts off an update, for a while
 */
export async function follow(url, patience, show, wouldDisturb = () => false) {
  /** @type {string | null | undefined} */
  let shownTag;
  let skipped = 0;
  /** @returns {Promise<T | undefined>} */
  const read = async () => {
    const response = await fetch(url, { signal: AbortSignal.timeout(patience) });
    if (!response.ok) return void faults.set(url, `Not up to date: ${await response.text()}`);
    const tag = response.headers.get("ETag");
    const value = tag === shownTag ? undefined : await response.json();
    shownTag = tag;
    faults.delete(url);
    return value;
  };
  for (;;) {
    const isPutOff = shownTag && (document.hidden || (wouldDisturb() && ++skipped <= MOST_SKIPPED_POLLS));
    if (!isPutOff) {
      skipped = 0;
      const value = await read().catch(() => void faults.set(url, "Connection lost. Trying again…"));
      showPulse();
      if (value) show(value);
    }
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}
