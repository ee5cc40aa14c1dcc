// A run checks the outputs of the points on its own fronts. Filters and a live page put others first, which are checked here.
import { awaitsCheck, page, setPage } from "./data.js";
import { redraw } from "./link.js";

const MENU_WAIT_MS = 300;

/**
 * What a server has found, by the point's id. It outlives each version of a live page.
 * @type {Map<string, Verdict>}
 */
const verdicts = new Map();
/** @type {Set<string>} */
const asked = new Set();
/**
 * The rows that the store has as good, and that have failed a check since.
 * @type {Set<Row>}
 */
export let disproved = new Set();
/** The id of the point that the server is checking, if any. */
let beingChecked = "";

/**
 * @param {Page} next
 * @param {string} name
 * @param {Row} row
 * @param {string} word
 */
function setWord(next, name, row, word) {
  let column = next.columns.find((column) => column.name === name);
  if (!column && !word) return;
  if (!column) {
    column = { name, unit: "", role: "result", levels: [], values: next.ids.map(() => null), nameable: true };
    next.columns.push(column);
  }
  const levels = column.levels ?? [];
  if (word && !levels.includes(word)) levels.push(word);
  column.values[row] = word ? levels.indexOf(word) : null;
}

/**
 * Shows a page, with the verdicts written into its rows.
 * @param {Page} next
 */
export function setCheckedPage(next) {
  disproved = new Set();
  next.ids.forEach((id, row) => {
    const verdict = next.verdicts[row] ?? verdicts.get(id);
    if (!verdict) return;
    for (const [name, word] of Object.entries(verdict)) setWord(next, name, row, word);
    if (verdict.status !== "ok") disproved.add(row);
  });
  setPage(next);
}

/**
 * Has the server check the first of these rows that needs it. The redraw that follows comes back for the next.
 * @param {Row[]} rows
 * @param {string} pageURL
 */
export async function checkFirst(rows, pageURL) {
  const row = rows.find((row) => row >= 0 && awaitsCheck(row) && !asked.has(page.ids[row]));
  if (beingChecked || row === undefined) return;
  const id = (beingChecked = page.ids[row]);
  asked.add(id);
  try {
    const response = await fetch(`${pageURL}/${encodeURIComponent(id)}/check`);
    if (response.ok) verdicts.set(id, await response.json());
  } catch {
    // The point stays marked as unchecked, and is tried again with the next update.
    asked.delete(id);
    return;
  } finally {
    beingChecked = "";
  }
  // A redraw would close a menu. A browser that lacks :open passes over it inside :is.
  while (document.querySelector(":is(select:open)")) await new Promise((wake) => setTimeout(wake, MENU_WAIT_MS));
  setCheckedPage(page);
  redraw();
}
