// Any column against any other, with the front between them.
import { columnPicker, section } from "./controls.js";
import { chosenIn, makePointable } from "./cursor.js";
import {
  awaitsCheck,
  axisTitle,
  CHECK_ADVICE,
  columnOf,
  fastestOf,
  groupOf,
  median,
  nameOf,
  numberOf,
  page,
  preference,
  ran,
  sourceOf,
  timeOf,
  wordOf,
} from "./data.js";
import { el, note, shape } from "./dom.js";
import { facetsOf } from "./filters.js";
import { titleOf } from "./format.js";
import {
  annotate,
  declutter,
  drawAxes,
  drawMarks,
  keyEntry,
  panels,
  slowdownColour,
  slowdownKey,
  sourceKey,
} from "./plot.js";
import { frontOf } from "./ranking.js";
import { scaleOf } from "./scale.js";

const MOST_WHISKERS = 300;
const MOST_LABELS = 12;
const SCHEME_COLOURS = 7;
const WARPS = ["occupancy", "achieved_occupancy"];
const WORK = ["ilp", "loads_in_flight", "bytes_in_flight"];

/**
 * Returns the rows that no other beats in both columns, ties included, from the best in x.
 * @param {Row[]} rows
 * @param {Column} x
 * @param {Column} y
 */
function frontBetween(rows, x, y) {
  if (!preference(x) || !preference(y) || x === y) return [];
  return frontOf(
    rows,
    [x, y].map((column) => ({ column: column.name, maximise: preference(column) > 0 })),
  );
}

/**
 * Coverage goes with resident warps times each one's work in flight, so it is 1 where x times y is the constant that
 * this returns. It comes from the third of the points nearest to that curve.
 * @param {Row[]} rows
 * @param {Column} x
 * @param {Column} y
 */
function coveringProduct(rows, x, y) {
  const [warps, work] = WARPS.includes(x.name) ? [x, y] : [y, x];
  if (!WARPS.includes(warps.name) || !WORK.includes(work.name)) return undefined;
  const coverage = (/** @type {Row} */ row) => numberOf("latency_coverage", row);
  const distance = (/** @type {Row} */ row) => Math.abs(Math.log(coverage(row)));
  const known = rows.filter((row) => distance(row) < Infinity).sort((a, b) => distance(a) - distance(b));
  const nearestThird = known.slice(0, Math.ceil(known.length / 3));
  return median(nearestThird.map((row) => (numberOf(warps.name, row) * numberOf(work.name, row)) / coverage(row)));
}

/**
 * Shades the side on which latency is not covered.
 * @param {Frame} frame
 * @param {number} product
 * @param {boolean} warpsAcross
 * @param {Scale} xs
 * @param {Scale} ys
 */
function drawCoverage({ svg, left, right, top, bottom }, product, warpsAcross, xs, ys) {
  const places = Array.from({ length: 120 }, (_, i) => {
    const warps = 1.1 * 0.95 ** i;
    const work = product / warps;
    return warpsAcross ? [xs.at(warps), ys.at(work)] : [xs.at(work), ys.at(warps)];
  });
  const curve = `M${places.join("L")}`;
  // The shade closes far outside the plot, and an inner SVG clips what it holds.
  const closing = warpsAcross ? `H-1e4V1e4H${places[0][0]}z` : `V1e4H-1e4V${places[0][1]}z`;
  const [width, height] = [right - left, bottom - top];
  const clip = { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` };
  const shade = shape("path", { class: "exposed", d: curve + closing });
  svg.append(shape("svg", clip, shade, shape("path", { class: "covered", d: curve })));
}

/**
 * @param {Frame} frame
 * @param {Mark[]} marks
 * @param {boolean} across
 * @param {Scale} scale
 */
function drawIntervals({ svg }, marks, across, scale) {
  const wanted = marks.length <= MOST_WHISKERS ? marks : marks.filter(({ front }) => front);
  const whiskers = wanted.flatMap(({ row, x, y }) => {
    const [low, high] = [numberOf("time_lo_us", row), numberOf("time_hi_us", row)];
    if (!(low < high)) return [];
    return across ? `M${scale.at(low)} ${y}H${scale.at(high)}` : `M${x} ${scale.at(low)}V${scale.at(high)}`;
  });
  if (whiskers.length > 0) svg.append(shape("path", { class: "interval", d: whiskers.join("") }));
}

/**
 * Joins the corners of a front by steps, since nothing exists between two points.
 * @param {Frame} frame
 * @param {Mark[]} corners
 * @param {Source} source
 */
function drawStairs({ svg }, corners, source) {
  const steps = corners.map(({ x, y }, i) => (i === 0 ? `M${x} ${y}` : `H${x}V${y}`));
  if (steps.length > 1) svg.append(shape("path", { class: `stairs ${source}`, d: steps.join("") }));
}

/**
 * @param {Column} column
 * @param {Row[]} own
 * @param {Row[]} all
 */
function valuesToSpan(column, own, all) {
  // Times get an axis for each panel, so that none holds both simulated and measured ones.
  if (column.name === "time_us") {
    const withIntervals = ["time_us", "time_lo_us", "time_hi_us"].flatMap((name) =>
      own.map((row) => numberOf(name, row)),
    );
    return withIntervals.filter(Number.isFinite);
  }
  const rows = ["us", "GB/s", "TFLOP/s"].includes(column.unit) ? own : all;
  return rows.map((row) => column.values[row] ?? 0);
}

/**
 * @param {Facet} facet
 * @param {Frame} frame
 * @param {Column} x
 * @param {Column} y
 * @param {Row[]} all
 * @param {Column | undefined} scheme
 */
function drawScatter({ rows, target }, frame, x, y, all, scheme) {
  const xs = scaleOf(x, valuesToSpan(x, rows, all), frame.left, frame.right);
  const ys = scaleOf(y, valuesToSpan(y, rows, all), frame.bottom, frame.top);
  const front = new Set(frontBetween(rows, x, y));
  // Of equally fast points, the answer prefers one on the front.
  const best = fastestOf([...rows.filter((row) => groupOf(row).best === row), ...rows]);
  const source = sourceOf(target);
  const product = coveringProduct(rows, x, y);
  // Points with one value of a parameter are spread over its band, by the golden ratio, to show how many they are.
  const spreadWidth = y.levels ? 0 : Math.min(0.6 * (xs.band ?? 0), 2 * Math.sqrt(rows.length));
  const markOf = (/** @type {Row} */ row) => ({
    row,
    x: xs.at(x.values[row] ?? 0) + spreadWidth * (((row * 0.618034) % 1) - 0.5),
    y: ys.at(y.values[row] ?? 0),
    more: 0,
    front: front.has(row),
  });
  const marks = declutter(rows.map(markOf), [best, chosenIn(frame)]);
  const corners = declutter([...front].map(markOf));
  const colourOf = (/** @type {Row} */ row) =>
    scheme ? `kind${numberOf(scheme.name, row) % SCHEME_COLOURS}` : slowdownColour(timeOf(row) / timeOf(best));

  if (product) drawCoverage(frame, product, WARPS.includes(x.name), xs, ys);
  drawAxes(frame, xs, ys, axisTitle(x, rows[0]), axisTitle(y, rows[0]));
  drawStairs(frame, corners, source);
  if (x.name === "time_us") drawIntervals(frame, marks, true, xs);
  else if (y.name === "time_us") drawIntervals(frame, marks, false, ys);
  drawMarks(frame, marks, source, colourOf);
  if (scheme) {
    const named = new Map(corners.map((mark) => [wordOf(scheme.name, mark.row), mark]));
    if (named.size <= MOST_LABELS) named.forEach((mark, name) => annotate(frame, mark, name, marks));
  } else if (best >= 0) {
    frame.svg.append(shape("circle", { class: "best", cx: markOf(best).x, cy: markOf(best).y, r: 8 }));
    annotate(frame, markOf(best), awaitsCheck(best) ? "best, unchecked" : "best", marks);
  }
  makePointable(frame, marks, [columnOf("time_us") ?? x, x, y, (product && columnOf("latency_coverage")) || x]);
  const unchecked = [...new Set([best, ...front])].filter(awaitsCheck).length;
  const warning = `Output not checked yet for ${unchecked} of the best points here. ${CHECK_ADVICE}`;
  return unchecked > 0 && el("p", { class: "note under" }, warning);
}

/** @param {Column} scheme */
function schemeKey(scheme) {
  return scheme.levels?.slice(0, 2 * SCHEME_COLOURS).map((level, i) => {
    const swatch = shape("rect", { class: `cells kind${i % SCHEME_COLOURS}`, x: 6, y: 4, width: 14, height: 6 });
    return keyEntry(swatch, level);
  });
}

/**
 * @param {Facet[]} facets
 * @param {Column} x
 * @param {Column} y
 * @param {Column | undefined} scheme
 * @param {boolean} covers
 */
function scatterKey(facets, x, y, scheme, covers) {
  const path = (/** @type {string} */ classes, /** @type {string} */ d) => shape("path", { class: classes, d });
  const hasFront = preference(x) * preference(y) !== 0 && x !== y;
  const plotsTime = [x.name, y.name].includes("time_us");
  const hasIntervals = plotsTime && facets.some(({ rows }) => numberOf("time_lo_us", rows[0]) > 0);
  const coverage = [path("exposed", "M2 0Q4 12 22 12V14H0V0z"), path("covered", "M2 0Q4 12 22 12")];
  return el(
    "div",
    { class: "key" },
    scheme ? schemeKey(scheme) : slowdownKey(),
    sourceKey(facets),
    hasFront && keyEntry(path(`stairs ${sourceOf(facets[0].target)}`, "M1 3H12V11H23"), "front"),
    hasIntervals && keyEntry(path("interval", "M14 0V14"), "interval"),
    covers && keyEntry(coverage, "latency just covered"),
  );
}

/**
 * Numbers can be plotted, and words that vary and describe the point.
 * @param {Column} column
 */
function isPlottable({ name, role, levels }) {
  if (!levels) return true;
  const isBookkeeping = role === "identity" || ["reason", "note", "status"].includes(name) || name.endsWith("_source");
  return levels.length > 1 && !isBookkeeping;
}

const COVERAGE_NOTE =
  "In the shade, too few loads are in flight to hide memory latency. " +
  "The curve is fitted to each panel’s simulated latency coverage. " +
  "Points that achieve more or less of their occupancy than the rest can lie on the wrong side; " +
  "hovering gives each one’s own.";

/**
 * @param {Row[]} shown
 * @param {ScatterView} view
 */
export function scatterSection(shown, { id, title, lead, x: usualX, y: usualY, scheme }) {
  if (!usualX || !usualY) return null;
  const options = page.columns.filter(isPlottable);
  const { column: x, control: across } = columnPicker(`${id} x`, "across", options, usualX);
  const { column: y, control: up } = columnPicker(`${id} y`, "up", options, usualY);
  const changed = x !== usualX || y !== usualY;

  const working = shown.filter(ran);
  const rows = working.filter((row) => x.values[row] !== null && y.values[row] !== null);
  const facets = facetsOf(rows, scheme ? [scheme.name] : []);
  const covers = facets.some((facet) => coveringProduct(facet.rows, x, y));
  const targets = new Set(facetsOf(working).map(({ target }) => target));
  const absent = [...targets].filter((target) => !facets.some((facet) => facet.target === target));
  const draw = (/** @type {Facet} */ facet, /** @type {Frame} */ frame) =>
    drawScatter(facet, frame, x, y, rows, scheme);
  return section(
    id,
    title,
    changed ? `Now showing ${titleOf(y)} against ${titleOf(x)}.` : lead,
    el("div", { class: "toolbar" }, across, up),
    facets.length > 0 && [scatterKey(facets, x, y, scheme, covers), panels(id, facets, draw)],
    working.length === 0 && note("No point that ran passes the filters."),
    covers && note(COVERAGE_NOTE),
    absent.length > 0 && note(`Left out for lack of ${titleOf(x)} or ${titleOf(y)}: ${absent.map(nameOf).join(", ")}.`),
  );
}
