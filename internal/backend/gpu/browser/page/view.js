// What the page shows. All that comes from elsewhere is set as text.
import { settings } from "./runner.js";

/** After this long with no point, the sweep has ended or is waiting. */
const IDLE_MS = 10_000;
const RECENT_POINTS = 8;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {string} text */
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

let points = 0;
let idleTimer = 0;

/** @param {string} text */
export function showState(text) {
  clearTimeout(idleTimer);
  byId("state").textContent = text;
}

/** Safari lets a user accept a certificate for a page, but not for its WebSocket. @param {boolean} shown */
export function showCertificateHint(shown) {
  byId("certificate").hidden = !shown;
}

/** @param {{text: string, result?: string}} point has a result once it has been run */
export function showPoint({ text, result }) {
  showState(result ? "Working." : `Running ${text}`);
  if (!result) return;
  idleTimer = setTimeout(() => showState("Joined. Waiting for a sweep."), IDLE_MS);
  byId("progress").hidden = false;
  byId("count").textContent = `${++points} ${points === 1 ? "point" : "points"} run here`;
  const line = element("li", "");
  line.append(element("span", text), element("b", result));
  byId("recent").prepend(line);
  byId("recent").children[RECENT_POINTS]?.remove();
}

/** @param {Runner[]} runners @param {Record<string, About | {problem: string}>} apis @param {string} browser */
export function showDevices(runners, apis, browser) {
  const cards = runners.map(({ name, title }) => {
    const about = apis[name];
    const card = element("section", "", "problem" in about ? "device absent" : "device");
    card.append(element("h2", title));
    if ("problem" in about) {
      card.append(element("p", `Not available: ${about.problem}.`));
      return card;
    }
    const timer = about.timestamps ? "GPU timestamps" : "the page's clock";
    card.append(element("p", about.name + (about.software ? ", which runs on the CPU" : ""), "gpu"));
    card.append(element("p", `Runs the target browser:${name} in ${browser}, timed by ${timer}.`));
    return card;
  });
  byId("devices").replaceChildren(...cards);
}

/** The browser takes the lock away whenever the page is hidden, and some give it only after a touch. */
function keepAwake() {
  let held = false;
  async function request() {
    if (held || document.hidden) return;
    held = true;
    const lock = await navigator.wakeLock?.request("screen").catch(() => undefined);
    held = Boolean(lock);
    lock?.addEventListener("release", () => (held = false));
    byId("awake").textContent = lock
      ? "The screen will stay on."
      : "The screen may turn off: touch the page, or turn off auto-lock.";
  }
  document.addEventListener("visibilitychange", request);
  document.addEventListener("click", request);
  request();
}

export function startView() {
  const name = /** @type {HTMLInputElement} */ (byId("name"));
  name.value = settings.get("name") ?? "";
  name.addEventListener("change", () => {
    settings.set("name", name.value.trim());
    location.hash = settings.toString();
  });
  keepAwake();
}
