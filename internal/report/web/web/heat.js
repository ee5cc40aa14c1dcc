// The best time at each pair of values of two parameters.
import { columnPicker, picker, section } from "./controls.js";
import { makePointable } from "./cursor.js";
import {
  awaitsCheck,
  axisTitle,
  CHECK_ADVICE,
  columnOf,
  fastestOf,
  gather,
  nameOf,
  page,
  sourceOf,
  timeOf,
  tunables,
} from "./data.js";
import { el, note, shape } from "./dom.js";
import { facetsOf, narrowed } from "./filters.js";
import { numberText } from "./format.js";
import { choices } from "./link.js";
import { drawAxes, keyEntry, panels, slowdownColour, slowdownKey } from "./plot.js";
import { bandScale } from "./scale.js";

const MOST_FIGURES = 200;
// In pixels.
const TALLEST_CELL = 38;
const FIGURE_HEIGHT = 13;
const DIGIT_WIDTH = 6.2;
/** Where in the order of its points' times the one that a cell shows is. */
const QUANTILES = new Map([
  ["fastest", 0],
  ["median", 0.5],
  ["slowest", 1],
]);

/**
 * @param {Facet} facet
 * @param {Frame} frame
 * @param {Column} x
 * @param {Column} y
 * @param {number} quantile
 */
function drawHeat({ rows, target }, frame, x, y, quantile) {
  const scale = (/** @type {Column} */ column, /** @type {number} */ from, /** @type {number} */ to) =>
    bandScale(
      column.levels ?? [],
      rows.map((row) => column.values[row] ?? 0),
      from,
      to,
    );
  const xs = scale(x, frame.left, frame.right);
  const ys = scale(y, frame.bottom, frame.top);
  const best = fastestOf(rows);
  const cells = gather(rows, (row) => `${x.values[row]} ${y.values[row]}`);
  const marks = [...cells.values()].map((here) => {
    const timed = here.filter((row) => timeOf(row) < Infinity).sort((a, b) => timeOf(a) - timeOf(b));
    const row = timed[Math.round(quantile * (timed.length - 1))] ?? here[0];
    return { row, x: xs.at(x.values[row] ?? 0), y: ys.at(y.values[row] ?? 0), more: here.length - 1 };
  });
  const gap = Math.min(xs.band, ys.band) > 8 ? 2 : 0;
  const [width, height] = [xs.band - gap, ys.band - gap];
  const box = (/** @type {Mark} */ mark) =>
    `M${mark.x - width / 2} ${mark.y - height / 2}h${width}v${height}h${-width}z`;

  drawAxes(frame, xs, ys, axisTitle(x, rows[0]), axisTitle(y, rows[0]), false);
  for (const [colour, own] of gather(marks, ({ row }) => slowdownColour(timeOf(row) / timeOf(best)))) {
    frame.svg.append(shape("path", { class: `cells ${colour}`, d: own.map(box).join("") }));
    if (marks.length > MOST_FIGURES || !(height >= FIGURE_HEIGHT)) continue;
    for (const mark of own) {
      const text = timeOf(mark.row) < Infinity ? numberText(timeOf(mark.row)).replaceAll(",", "") : "×";
      if (DIGIT_WIDTH * text.length < width) {
        frame.svg.append(shape("text", { class: "value middle", x: mark.x, y: mark.y + 4 }, text));
      }
    }
  }
  const bestCell = marks.filter(({ row }) => row === best);
  frame.svg.append(shape("path", { class: "best", d: bestCell.map(box).join("") }));
  frame.svg.dataset.reach = String(Math.hypot(xs.band, ys.band) / 2);
  makePointable(frame, marks, [columnOf("time_us") ?? x]);
  const caption = `${sourceOf(target)} time (µs); best ${numberText(timeOf(best))}`;
  const warning = awaitsCheck(best) && `, whose output is not checked yet. ${CHECK_ADVICE}`;
  return best >= 0 && el("p", { class: "note under" }, caption, warning);
}

/** @param {Row[]} shown */
function heatKey(shown) {
  const best = shape("path", { class: "best", d: "M5 2h16v10H5z" });
  const cross = shape("text", { class: "value middle", x: 14, y: 11 }, "×");
  const anyFailed = shown.some((row) => timeOf(row) === Infinity);
  return el("div", { class: "key" }, slowdownKey(), keyEntry(best, "best"), anyFailed && keyEntry(cross, "none ran"));
}

/**
 * Says whether a thinned page has kept the fastest point of each cell, under the filters.
 * @param {Column} x
 * @param {Column} y
 */
function hasEveryFastest(x, y) {
  if (!page.thinning?.exact.some((pair) => pair.includes(x.name) && pair.includes(y.name))) return false;
  const harmless = ["target", x.name, y.name, ...page.groups[0].label.map(([name]) => name)];
  return narrowed().every((name) => harmless.includes(name));
}

/**
 * @param {Row[]} shown
 * @param {HeatView} view
 */
function heatSection(shown, { id, title, x: usualX, y: usualY }) {
  const options = [...new Set([...tunables(), usualX, usualY])];
  const { column: x, control: across } = columnPicker(`${id} x`, "across", options, usualX);
  const { column: y, control: up } = columnPicker(`${id} y`, "up", options, usualY);
  const pick = [...QUANTILES.keys()].find((name) => name === choices.get(`${id} cell`)) ?? "fastest";
  const toolbar = el(
    "div",
    { class: "toolbar" },
    across,
    up,
    picker(`${id} cell`, "cell", [...QUANTILES.keys()], pick),
  );

  const facets = facetsOf(shown);
  const tallest = TALLEST_CELL * Math.max(y.levels?.length ?? 0, 4);
  const draw = (/** @type {Facet} */ facet, /** @type {Frame} */ frame) =>
    drawHeat(facet, frame, x, y, QUANTILES.get(pick) ?? 0);
  const maps = facets.length > 0 && el("div", { class: "heat" }, heatKey(shown), panels(id, facets, draw, tallest));

  const ignoring = page.targets.flatMap((target) => {
    const ignored = [x, y].filter(({ name }) => target.collapsed.includes(name));
    return ignored.map(({ name }) => `${nameOf(target)} ignores ${name}.`);
  });
  const coverage =
    pick === "fastest" && hasEveryFastest(x, y)
      ? "The cells’ times are those of the whole sweep."
      : "These cells come from the thinned points, so those of the whole sweep may differ.";
  return section(
    id,
    title,
    `Each cell is the ${pick} of the points with that ${x.name} and ${y.name}, whatever their other parameters.`,
    toolbar,
    maps || note("No point passes the filters."),
    ignoring.length > 0 && note(ignoring.join(" ")),
    page.thinning && note(coverage),
  );
}

/**
 * The usual two maps or, for other parameters, one of the two that matter most.
 * @param {Row[]} shown
 * @param {Column[]} mostImportant
 */
export function heatSections(shown, mostImportant) {
  const blockSide = (/** @type {string} */ side) => columnOf(`block_${side}`) ?? columnOf(`block_size_${side}`);
  const usual = [
    { id: "unroll", title: "Unroll by register cap", x: columnOf("unroll"), y: columnOf("reg_cap") },
    { id: "block", title: "Block shape", x: blockSide("x"), y: blockSide("y") },
  ];
  /** @type {HeatView[]} */
  const views = [];
  for (const { id, title, x, y } of usual) {
    if (x?.levels && y?.levels && x.levels.length * y.levels.length > 1) views.push({ id, title, x, y });
  }
  if (views.length === 0 && mostImportant.length > 1) {
    views.push({ id: "heat", title: "Heat map", x: mostImportant[0], y: mostImportant[1] });
  }
  return views.map((view) => heatSection(shown, view));
}
