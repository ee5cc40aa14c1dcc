// Pointing at a plot's marks, by mouse or by keyboard.
import { settings, showPoint, targetTitle } from "./controls.js";
import { groupOf, onFront, page, provenance, ran, targetOf, timeOf, wordOf } from "./data.js";
import { el, fill, nodeWithKey, shape } from "./dom.js";
import { cellWithUnit, count, dotted, spaced, times, titleOf } from "./format.js";

// In pixels: how near a mark the pointer must be, and how far from it the tip is.
const REACH = 24;
const TIP_GAP = 16;
const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/**
 * @param {Mark[]} marks
 * @param {(mark: Mark) => number} distance
 * @param {number} within
 */
function nearest(marks, distance, within = Infinity) {
  let found;
  for (const mark of marks) {
    if (distance(mark) < within) {
      found = mark;
      within = distance(mark);
    }
  }
  return found;
}

/**
 * Returns the next mark in a direction, preferring one straight ahead.
 * @param {Mark[]} marks
 * @param {Mark} from
 * @param {number[]} direction
 */
function nextMark(marks, from, [dx, dy]) {
  const distance = (/** @type {Mark} */ { x, y }) => {
    const along = (x - from.x) * dx + (y - from.y) * dy;
    const aside = Math.abs((x - from.x) * dy + (y - from.y) * dx);
    return along > 0.1 ? along + 2 * aside : Infinity;
  };
  return nearest(marks, distance) ?? from;
}

/**
 * @param {Mark} mark
 * @param {Column[]} columns
 */
function describeMark({ row, more, remark }, columns) {
  const line = (/** @type {Column} */ column) =>
    el("div", {}, `${provenance(column, row)} ${titleOf(column)} `, el("b", {}, cellWithUnit(column, row)));
  const overBest = timeOf(row) / timeOf(groupOf(row).best);
  const standing = dotted(
    !ran(row) && spaced(wordOf("status", row)),
    row === groupOf(row).best
      ? "the best of its group"
      : overBest < Infinity && `${times(overBest)} its group’s best time`,
    onFront.has(row) && "on the front",
    more > 0 && `${count(more, "other point")} here`,
    remark,
  );
  return [
    el("div", {}, targetTitle(targetOf(row))),
    settings(row),
    [...new Set(columns)].filter(({ role }) => role !== "parameter").map(line),
    el("div", { class: "note" }, standing),
  ];
}

export const hideTip = () => document.getElementById("tip")?.replaceChildren();

/**
 * @param {Child[]} content
 * @param {number} x
 * @param {number} y in the window
 */
function showTip(content, x, y) {
  const tip = document.getElementById("tip");
  if (!tip) return;
  const { offsetWidth: width, offsetHeight: height } = fill(tip, content);
  const left = x + TIP_GAP + width < innerWidth ? x + TIP_GAP : x - TIP_GAP - width;
  const top = y + TIP_GAP + height < innerHeight ? y + TIP_GAP : y - TIP_GAP - height;
  tip.style.left = `${Math.max(4, left) + scrollX}px`;
  tip.style.top = `${top + scrollY}px`;
}

/**
 * The point that was last pointed at in each plot, by the plot's key. Rows change as a live page grows, and ids do not.
 * @type {Map<string | undefined, string>}
 */
const pointedAt = new Map();

/**
 * Calls change, and then points again at what was pointed at.
 * @param {() => void} change
 */
export function keepingCursor(change) {
  const key = document.querySelector("svg.pointing")?.getAttribute("data-key");
  hideTip();
  change();
  nodeWithKey(key)?.dispatchEvent(new Event("repoint"));
}

/**
 * Returns the point that a plot must not hide under another, since the reader has chosen it.
 * @param {Frame} frame
 */
export const chosenIn = ({ svg }) => page.ids.indexOf(pointedAt.get(svg.dataset.key) ?? "");

/**
 * @param {Frame} frame
 * @param {Mark[]} marks
 * @param {Column[]} columns those that a tip gives
 */
export function makePointable(frame, marks, columns) {
  const { svg } = frame;
  const ring = shape("circle", { class: "cursor", r: 9, visibility: "hidden" });
  const chosen = chosenIn(frame);
  let current = marks.find(({ row }) => row === chosen);
  const point = (/** @type {Mark | undefined} */ mark) => {
    ring.setAttribute("visibility", mark ? "visible" : "hidden");
    svg.classList.toggle("pointing", Boolean(mark));
    if (!mark) return hideTip();
    const box = svg.getBoundingClientRect();
    current = mark;
    pointedAt.set(svg.dataset.key, page.ids[mark.row]);
    ring.setAttribute("transform", `translate(${mark.x} ${mark.y})`);
    showTip(describeMark(mark, columns), box.left + mark.x, box.top + mark.y);
  };
  const under = (/** @type {MouseEvent} */ { clientX, clientY }) => {
    const box = svg.getBoundingClientRect();
    const distance = (/** @type {Mark} */ { x, y }) => Math.hypot(box.left + x - clientX, box.top + y - clientY);
    return nearest(marks, distance, Number(svg.dataset.reach ?? REACH));
  };
  const fastest = () => nearest(marks, ({ row }) => timeOf(row)) ?? marks[0];

  svg.append(ring);
  svg.setAttribute("tabindex", "0");
  svg.setAttribute("role", "application");
  svg.setAttribute("aria-describedby", "keys");
  svg.addEventListener("pointermove", (event) => point(under(event)));
  svg.addEventListener("repoint", () => point(current));
  svg.addEventListener("pointerleave", () => point(undefined));
  svg.addEventListener("blur", () => point(undefined));
  // Listening for focus itself would come before the browser has scrolled to the plot.
  svg.addEventListener("keyup", ({ key }) => key === "Tab" && point(current ?? fastest()));
  svg.addEventListener("click", (event) => {
    const mark = under(event);
    if (mark) showPoint(mark.row);
  });
  svg.addEventListener("keydown", (event) => {
    const from = current ?? fastest();
    const arrow = ARROWS.get(event.key);
    if (!from) return;
    if (arrow) point(nextMark(marks, from, arrow));
    else if (event.key === "Home") point(fastest());
    else if (event.key === "Enter" || event.key === " ") showPoint(from.row);
    else return;
    event.preventDefault();
  });
}
