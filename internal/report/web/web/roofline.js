// Speed against arithmetic intensity, under the device's roofs.
import { section } from "./controls.js";
import { chosenIn, makePointable } from "./cursor.js";
import { columnOf, fastestOf, numberOf, page, ran, sourceOf, timeOf } from "./data.js";
import { el, note, shape } from "./dom.js";
import { facetsOf } from "./filters.js";
import { count } from "./format.js";
import { annotate, declutter, drawAxes, drawMarks, keyEntry, panels, slowdownColour, slowdownKey } from "./plot.js";
import { extent, logScale } from "./scale.js";

/** @param {Row} row */
const flopsPerByte = (row) => (1e6 * numberOf("tflops", row) * timeOf(row)) / numberOf("dram_bytes", row);

/**
 * Draws DRAM's slope, and a ceiling for each pipe from where it meets that.
 * @param {Frame} frame
 * @param {Roofs} roofs
 * @param {number} minIntensity
 * @param {Scale} xs
 * @param {Scale} ys
 */
function drawRoofs({ svg, right }, { dram_gbs, pipes }, minIntensity, xs, ys) {
  const onSlope = (/** @type {number} */ tflops) => `${xs.at((1e3 * tflops) / dram_gbs)} ${ys.at(tflops)}`;
  const [, highest] = extent(pipes.map(({ tflops }) => tflops));
  const slope = `M${onSlope((minIntensity * dram_gbs) / 1e3)}L${onSlope(highest)}`;
  const ceilings = pipes.map(({ tflops }) => `M${onSlope(tflops)}H${right}`);
  svg.append(shape("path", { class: "covered roofs", d: slope + ceilings.join("") }));
  for (const { name, tflops } of pipes) {
    svg.append(shape("text", { class: "tick end", x: right - 2, y: ys.at(tflops) - 3 }, name));
  }
}

/**
 * @param {Facet} facet
 * @param {Frame} frame
 */
function drawRoofline({ rows, target }, frame) {
  const { roofs } = target;
  if (!roofs) return null;
  const ceilings = roofs.pipes.map(({ tflops }) => tflops);
  const ridges = ceilings.map((tflops) => (1e3 * tflops) / roofs.dram_gbs);
  const [minIntensity, maxIntensity] = extent([...rows.map(flopsPerByte), ...ridges]);
  const [slowest, highest] = extent([...rows.map((row) => numberOf("tflops", row)), ...ceilings]);
  const slopeStart = minIntensity / 2;
  const xs = logScale(slopeStart, 3 * maxIntensity, false, frame.left, frame.right);
  const lowest = Math.min(slowest, (slopeStart * roofs.dram_gbs) / 1e3);
  const ys = logScale(lowest, 1.2 * highest, false, frame.bottom, frame.top);
  const best = fastestOf(rows);
  const markOf = (/** @type {Row} */ row) => ({
    row,
    x: xs.at(flopsPerByte(row)),
    y: ys.at(numberOf("tflops", row)),
    more: 0,
  });
  const marks = declutter(rows.map(markOf), [best, chosenIn(frame)]);
  drawAxes(frame, xs, ys, "intensity (FLOP per DRAM byte)", "simulated speed (TFLOP/s)");
  drawRoofs(frame, roofs, slopeStart, xs, ys);
  drawMarks(frame, marks, sourceOf(target), (row) => slowdownColour(timeOf(row) / timeOf(best)));
  annotate(frame, markOf(best), "best", marks);
  const inTip = ["time_us", "tflops", "binding_unit", "peak_share"].flatMap((name) => columnOf(name) ?? []);
  makePointable(frame, marks, inTip);
  return null;
}

/** @param {Row[]} shown */
export function rooflineSection(shown) {
  const computing = shown.filter((row) => ran(row) && numberOf("tflops", row) > 0 && numberOf("dram_bytes", row) >= 0);
  const rows = computing.filter((row) => numberOf("dram_bytes", row) > 0);
  const facets = facetsOf(rows).filter(({ target }) => target.roofs);
  const title = "Roofline";
  if (facets.length === 0) {
    const exists = page.targets.some(({ roofs }) => roofs) && columnOf("tflops") && shown.length < page.ids.length;
    return exists ? section("roofline", title, "No point that has a place on it passes the filters.") : null;
  }
  const roof = keyEntry(shape("path", { class: "covered", d: "M1 13L11 3H23" }), "peak");
  const cached = computing.length - rows.length;
  return section(
    "roofline",
    title,
    "A point on the slope is bound by DRAM, and one at a ceiling by that pipe. " +
      "One well below both waits for something else, which opening it shows.",
    el("div", { class: "key" }, slowdownKey(), roof),
    panels("roofline", facets, drawRoofline),
    cached > 0 && note(`Left out, since the caches hold all their data: ${count(cached, "point")}.`),
  );
}
