// A point that takes too much memory ends the whole tab, which the worker cannot tell from a lost network. It would
// send the point again for ever. So the tab notes what it is running where that survives a crash, but not a reload.
import { Failure } from "./runner.js";

const MAX_CRASHES = 3;

/** @type {Record<string, string | undefined>} */
let notes = {};
try {
  notes = sessionStorage;
} catch {
  // The user has blocked storage.
}

if (notes.running) {
  notes.crashes = String(notes.running === notes.suspect ? Number(notes.crashes) + 1 : 1);
  notes.suspect = notes.running;
}

/** Returns the failure of a point that must not run again. @param {string} point is empty between points */
export function noteRunning(point) {
  notes.running = point;
  if (point !== notes.suspect || Number(notes.crashes) < MAX_CRASHES) return undefined;
  return new Failure(
    "lost",
    `the tab crashed ${MAX_CRASHES} times while running this point, perhaps for want of memory`,
  );
}

noteRunning("");
addEventListener("pagehide", () => noteRunning(""));
