// What all plots share: panels, axes, marks and colours.
import { firstFew, who } from "./controls.js";
import { gather, sourceOf, timeOf } from "./data.js";
import { el, shape } from "./dom.js";
import { saveButtons } from "./download.js";
import { shorten } from "./format.js";

// In pixels.
const PANEL_GAP = 20;
const NARROWEST_PANEL = 250;
const WIDEST_PANEL = 780;
const MARGIN = { left: 58, right: 8, top: 8, bottom: 40 };
// Marks nearer than this many pixels are drawn as one.
const GRAIN = 5;
// A colour's class is how many of these a time over the best exceeds.
const SLOWDOWNS = [1.02, 1.05, 1.1, 1.25, 1.5, 2, 4];

/**
 * Chooses how many panels go across, keeping a target's in one row if they fit.
 * @param {{target: Target}[]} facets
 * @param {number} room in pixels
 */
function panelsAcross(facets, room) {
  const fit = Math.max(1, Math.floor((room + PANEL_GAP) / (NARROWEST_PANEL + PANEL_GAP)));
  const ofOneTarget = facets.filter((facet) => facet.target === facets[0].target).length;
  const tidy = [4, 3, 2].find((n) => n <= fit && (n % ofOneTarget === 0 || ofOneTarget % n === 0));
  return Math.min(tidy ?? fit, facets.length);
}

/**
 * Lays out a plot for each facet.
 * @template {{target: Target, label: string}} F
 * @param {string} key
 * @param {F[]} facets
 * @param {(facet: F, frame: Frame) => Child} draw returns what goes below
 * @param {number} tallest the most height for a plotting area
 */
export function panels(key, facets, draw, tallest = 320) {
  const room = Math.max(document.querySelector("main")?.clientWidth ?? 0, NARROWEST_PANEL);
  const width = Math.floor(Math.min((room + PANEL_GAP) / panelsAcross(facets, room) - PANEL_GAP, WIDEST_PANEL));
  const height = Math.round(Math.min(75 + 0.5 * width, tallest)) + MARGIN.top + MARGIN.bottom;
  const area = { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom };
  const { items, button } = firstFew(key, facets, 12, "panel");
  const figures = items.map((facet) => {
    const { target, label } = facet;
    const description = `${target.target} ${label}, ${sourceOf(target)}`;
    const name = `${key} ${target.target} ${label}`.trim();
    const svg = shape("svg", { width, height, "data-key": name, "aria-label": description });
    const below = draw(facet, { svg, ...area });
    const what = label && el("span", { class: "what", title: label }, label);
    const node = el(
      "figure",
      { "data-place": name },
      el("figcaption", {}, who(target), what),
      svg,
      saveButtons(name),
      below,
    );
    node.style.width = `${width}px`;
    return node;
  });
  return [el("div", { class: "panels" }, figures), button];
}

/**
 * @param {string} text
 * @param {Scale} scale
 * @param {number} room in pixels
 */
function fittedTitle(text, scale, room) {
  return shorten(scale.log ? text.replace(/\)$/, ", log)") : text, Math.floor(room / 5.6));
}

/**
 * @param {Frame} frame
 * @param {Scale} x
 * @param {Scale} y
 * @param {string} xTitle
 * @param {string} yTitle
 * @param {boolean} ruled
 */
export function drawAxes({ svg, left, right, top, bottom }, x, y, xTitle, yTitle, ruled = true) {
  const upright = x.ticks.map(({ at }) => `M${at} ${top}V${bottom}`);
  const level = y.ticks.map(({ at }) => `M${left} ${at}H${right}`);
  const rules = ruled && [
    shape("path", { class: "grid", d: [...upright, ...level].join("") }),
    shape("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
  ];
  const xLabels = x.ticks.map(({ at, label }) => {
    const within = Math.min(at, right + MARGIN.right - 3.4 * label.length);
    return shape("text", { class: "tick middle", x: within, y: bottom + 15 }, label);
  });
  const yLabels = y.ticks.map(({ at, label }) => shape("text", { class: "tick end", x: left - 6, y: at + 4 }, label));
  const below = { class: "title middle", x: (left + right) / 2, y: bottom + 33 };
  const beside = { class: "title middle", transform: `translate(11 ${(top + bottom) / 2 + 4}) rotate(-90)` };
  const titles = [
    shape("text", below, fittedTitle(xTitle, x, right - left + 20)),
    shape("text", beside, fittedTitle(yTitle, y, bottom + 16)),
  ];
  svg.append(shape("g", { "aria-hidden": "true" }, rules, xLabels, yLabels, titles));
}

/**
 * Of two marks, returns the one on the front, or else the faster.
 * @param {Mark} a
 * @param {Mark} b
 */
function moreImportant(a, b) {
  if (a.front !== b.front) return b.front ? b : a;
  return timeOf(b.row) < timeOf(a.row) ? b : a;
}

/**
 * Keeps one of the marks at each place.
 * @param {Mark[]} marks
 * @param {Row[]} pinned are never hidden
 */
export function declutter(marks, pinned = []) {
  const places = gather(marks, ({ x, y }) => Math.round(x / GRAIN) * 4096 + Math.round(y / GRAIN));
  return [...places.values()].flatMap((here) => {
    const kept = here.filter(({ row }) => pinned.includes(row));
    if (kept.length === 0) kept.push(here.reduce(moreImportant));
    return kept.map((mark) => ({ ...mark, front: here.some(({ front }) => front), more: here.length - 1 }));
  });
}

/**
 * A ring is simulated, a disc measured and a diamond imported.
 * @param {Source} source
 * @param {number} x
 * @param {number} y
 * @param {number} r
 */
export function markPath(source, x, y, r) {
  if (source === "imported") {
    const arm = 1.3 * r;
    return `M${x - arm} ${y}l${arm} ${-arm} ${arm} ${arm} ${-arm} ${arm}z`;
  }
  return `M${(x - r).toFixed(1)} ${y.toFixed(1)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
}

/**
 * Draws one path for each colour, since an element for each mark would be slow.
 * @param {Frame} frame
 * @param {Mark[]} marks
 * @param {Source} source
 * @param {(row: Row) => string} colourOf
 */
export function drawMarks({ svg }, marks, source, colourOf) {
  for (const front of [false, true]) {
    const radius = (front ? 4.5 : 3) + (source === "simulated" ? 0 : 0.75);
    const layer = marks.filter((mark) => Boolean(mark.front) === front);
    const colours = gather(layer, ({ row }) => colourOf(row));
    // The fastest colours go on top.
    for (const [colour, own] of [...colours].sort(([a], [b]) => b.localeCompare(a))) {
      const d = own.map(({ x, y }) => markPath(source, x, y, radius)).join("");
      svg.append(shape("path", { class: `marks ${source} ${colour}${front ? " front" : ""}`, d }));
    }
  }
}

// Where a label may go, across and down from its mark, the best first.
// prettier-ignore
const LABEL_PLACES = [[1, -1], [1, 0], [-1, -1], [1, 1], [-1, 1], [0, -1.4], [0, 1.4], [-1, 0]];

/**
 * Writes beside a mark, where that hides the fewest others.
 * @param {Frame} frame
 * @param {Mark} mark
 * @param {string} name
 * @param {Mark[]} marks
 */
export function annotate({ svg, left, right, top, bottom }, { x, y }, name, marks) {
  const text = shorten(name, 18);
  const halfWidth = 3.6 * text.length;
  const hidden = (/** @type {number[]} */ [cx, cy]) => {
    const isOutside = cx - halfWidth < left || cx + halfWidth > right + MARGIN.right || cy < top || cy + 5 > bottom;
    if (isOutside) return Infinity;
    return marks.filter((mark) => Math.abs(mark.x - cx) < halfWidth + 4 && Math.abs(mark.y - cy) < 10).length;
  };
  const centres = LABEL_PLACES.map(([dx, dy]) => [x + dx * (halfWidth + (dy ? 8 : 12)), y + 12 * dy]);
  const [cx, cy] = centres.reduce((best, centre) => (hidden(centre) < hidden(best) ? centre : best));
  svg.append(shape("text", { class: "label middle", x: cx, y: cy + 4 }, text));
}

/** @param {number} ratio of a time to the best */
export const slowdownColour = (ratio) =>
  ratio < Infinity ? `slow${SLOWDOWNS.filter((limit) => ratio > limit).length}` : "untimed";

export function slowdownKey() {
  const steps = [1, ...SLOWDOWNS].map((limit, i) => el("span", { class: `step slow${i}` }, `${limit}×`));
  return el("span", { class: "ramp" }, "time over the panel’s best", el("span", {}, steps));
}

/**
 * @param {Child} drawing in a box of 24 by 14
 * @param {string} text
 */
export const keyEntry = (drawing, text) =>
  el("span", {}, shape("svg", { width: 24, height: 14, "aria-hidden": "true" }, drawing), text);

/** @param {{target: Target}[]} facets */
export function sourceKey(facets) {
  const sources = new Set(facets.map(({ target }) => sourceOf(target)));
  return [...sources].map((source) => {
    const mark = shape("path", { class: `marks ${source} plain`, d: markPath(source, 14, 7, 4) });
    return keyEntry(mark, source);
  });
}
