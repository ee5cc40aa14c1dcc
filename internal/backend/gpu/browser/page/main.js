// Joins the worker that served this page, and joins again whenever the connection ends.
import { obey } from "./connection.js";
import { settings } from "./runner.js";
import { showCertificateHint, showDevices, showPoint, showState, startView } from "./view.js";
import { webgl } from "./webgl.js";
import { webgpu } from "./webgpu.js";

const runners = [webgpu, webgl];

// The server's codes for closing a connection.
const WRONG_TOKEN = 4001;
const OTHER_VERSION = 4002;
const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 3000;
const PROBE_NOTICE_MS = 5000;

/** The first that matches names the browser, or the system. */
const BROWSERS = {
  Edge: /Edg\w*\/(\d+)/,
  Samsung: /SamsungBrowser\/(\d+)/,
  Firefox: /(?:Firefox|FxiOS)\/(\d+)/,
  Chrome: /(?:Chrome|CriOS)\/(\d+)/,
  Safari: /Version\/(\d+)/,
};
const SYSTEMS = {
  Android: /Android/,
  iOS: /iPhone|iPad/,
  macOS: /Macintosh/,
  Windows: /Windows/,
  ChromeOS: /CrOS/,
  Linux: /Linux/,
};

/** @param {Record<string, RegExp>} patterns */
function recognise(patterns) {
  for (const [name, pattern] of Object.entries(patterns)) {
    const found = pattern.exec(navigator.userAgent);
    if (found) return `${name} ${found[1] ?? ""}`.trim();
  }
  return "unknown";
}

function instance() {
  const fresh = crypto.getRandomValues(new Uint32Array(1))[0].toString(16);
  try {
    return (localStorage.instance ??= fresh);
  } catch {
    return fresh; // the user has blocked storage
  }
}

const identity = {
  token: settings.get("token") ?? "",
  version: document.body.dataset.version,
  browser: recognise(BROWSERS),
  system: recognise(SYSTEMS),
  label: settings.get("name") ?? "",
  instance: instance(),
};

/** @type {Record<string, About | {problem: string}>} */
const apis = {};
/** The runners that have ever found a GPU. */
const worked = new Set();

async function probe() {
  const slow = setTimeout(
    () => showState("The GPU is not answering. If that lasts, restart the browser."),
    PROBE_NOTICE_MS,
  );
  for (const runner of runners) {
    apis[runner.name] = await runner.about().catch((error) => ({ problem: String(error?.message ?? error) }));
    if (!("problem" in apis[runner.name])) worked.add(runner);
  }
  clearTimeout(slow);
  showDevices(runners, apis, identity.browser);
}

/** A GPU that has been reset may take a while to come back. */
const lacksAGPU = () => [...worked].some((runner) => "problem" in apis[runner.name]);

/** @param {number} ms */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

async function work() {
  let pauseMs = MIN_PAUSE_MS;
  let mustProbe = true;
  let everJoined = false;
  for (;;) {
    // A hidden page runs nothing, so what was found before will do.
    if (mustProbe && !(document.hidden && worked.size > 0)) {
      await probe();
      for (let tries = 0; tries < 10 && lacksAGPU(); tries++) await pause(MAX_PAUSE_MS / 3).then(probe);
      mustProbe = false;
    }
    const hidden = document.hidden;
    const { code, greeted } = await obey(
      runners,
      { ...identity, hidden, apis },
      {
        welcome() {
          showCertificateHint(false);
          if (hidden) showState("Paused while this page is hidden.");
          else if (lacksAGPU())
            showState("The browser has taken a GPU away from this page. Reload it, or restart the browser.");
          else
            showState(
              worked.size > 0 ? "Joined. Waiting for a sweep." : "This browser offers no GPU, so it can run nothing.",
            );
        },
        show: showPoint,
      },
    );
    if (code === OTHER_VERSION) return location.reload();
    showState(
      code === WRONG_TOKEN
        ? "This link is incomplete or out of date. Open the one that warpsweep printed."
        : "Not connected. This page joins again as soon as warpsweep is running.",
    );
    everJoined ||= greeted;
    showCertificateHint(!everJoined && code !== WRONG_TOKEN && location.protocol === "https:");
    mustProbe ||= greeted;
    pauseMs = greeted ? MIN_PAUSE_MS : Math.min(2 * pauseMs, MAX_PAUSE_MS);
    await pause(pauseMs);
  }
}

addEventListener("hashchange", () => location.reload());
startView();
work();
