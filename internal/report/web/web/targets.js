// Targets set against each other.
import { firstFew, pointLink, section, settings, who } from "./controls.js";
import { chosenIn, makePointable } from "./cursor.js";
import {
  columnOf,
  gather,
  groupOf,
  groups,
  ignores,
  labelText,
  nameOf,
  page,
  parameters,
  targetOf,
  ran,
  sourceOf,
  timeOf,
  timeText,
  tunables,
  wordOf,
} from "./data.js";
import { bar, el, note, shape, table } from "./dom.js";
import { targetIsShown } from "./filters.js";
import { count, percent, shorten, spaced, times } from "./format.js";
import { declutter, drawAxes, drawMarks, keyEntry, panels } from "./plot.js";
import { extent, scaleOf } from "./scale.js";

/**
 * Finds a row's configuration on another target, as Go does for the sweep's own best points.
 * Where only this one ignores a parameter, it takes the point that leaves it at none, or else the fastest.
 * @param {Row} row
 * @param {Target} target
 */
function counterpart(row, target) {
  const columns = parameters();
  const isAlike = (/** @type {Row} */ other) =>
    columns.every(({ name, values }) => values[other] === values[row] || ignores(row, name) || ignores(other, name));
  const alike = page.ids.flatMap((_, other) => (targetOf(other) === target && isAlike(other) ? other : []));
  const set = (/** @type {Row} */ other) =>
    columns.filter(({ name }) => ignores(row, name) && wordOf(name, other) !== "none").length;
  return alike.sort((a, b) => set(a) - set(b) || timeOf(a) - timeOf(b))[0] ?? -1;
}

/**
 * What a group's best configuration loses on a target, against the best there.
 * @param {Group} group
 * @param {Target} target
 */
function carried(group, target) {
  const known = group.elsewhere[page.targets.indexOf(target)];
  const row = known ?? counterpart(group.best, target);
  const absent = known === undefined && page.thinning ? "not on this page" : "not run";
  if (row < 0 || row === group.best) return el("span", { class: "note" }, row < 0 ? absent : "–");
  const cost = ran(row) ? times(timeOf(row) / timeOf(groupOf(row).best)) : spaced(wordOf("status", row));
  return pointLink(`carried ${group.best}`, row, cost);
}

/**
 * @param {string} label
 * @param {Group[]} rivals the groups with that label, one on each target
 * @param {Target[]} targets
 */
function rivalLines(label, rivals, targets) {
  const [, slowest] = extent(rivals.map(({ best }) => timeOf(best)));
  return rivals.map((group, i) => {
    const target = page.targets[group.target];
    return [
      i === 0 && el("b", { class: "opens" }, label),
      who(target),
      bar(timeOf(group.best) / slowest, `${sourceOf(target)} accent`),
      pointLink("side", group.best, timeText(group.best)),
      ...targets.map((other) => carried(group, other)),
      settings(group.best, tunables()),
    ];
  });
}

export function targetsSection() {
  const timed = groups.filter((group) => group.best >= 0);
  const targets = [...new Set(timed.map((group) => page.targets[group.target]))];
  if (targets.length < 2) return null;
  const { items, button } = firstFew("targets", [...gather(timed, (group) => labelText(group.label))], 8, "group");
  const lines = items.flatMap(([label, rivals]) => rivalLines(label, rivals, targets));
  const headings = targets.map((target) => `>on ${shorten(nameOf(target), 18)}`);
  return section(
    "targets",
    "Targets side by side",
    "Each target’s best, and what that same configuration costs on the others: its time there, over their own best.",
    table(["", "tuned for", "", ">best", ...headings, "with"], lines),
    button,
  );
}

/**
 * @param {Agreement} agreement
 * @param {Frame} frame
 * @param {Column} time
 * @param {Set<Row>} shown
 */
function drawAgreement(agreement, frame, time, shown) {
  const simulated = page.targets[agreement.simulated];
  const measured = page.targets[agreement.measured];
  const sameDevice = simulated.device === measured.device;
  const pairs = agreement.pairs.flatMap((row, i) => (i % 2 ? { predicted: agreement.pairs[i - 1], row } : []));
  const xTimes = pairs.map(({ predicted }) => timeOf(predicted));
  const yTimes = pairs.map(({ row }) => timeOf(row));
  const [xLeast, xMost] = extent(xTimes);
  const [yLeast, yMost] = extent(yTimes);
  // Where the times overlap, the axes are alike and equality is the diagonal.
  const alike = sameDevice || Math.max(xLeast, yLeast) <= Math.min(xMost, yMost);
  const both = [...xTimes, ...yTimes];
  const xs = scaleOf(time, alike ? both : xTimes, frame.left, frame.right);
  const ys = scaleOf(time, alike ? both : yTimes, frame.bottom, frame.top);
  const visible = pairs.filter(({ row }) => shown.has(row));
  const marks = declutter(
    visible.map(({ predicted, row }) => ({
      row,
      x: xs.at(timeOf(predicted)),
      y: ys.at(timeOf(row)),
      more: 0,
      remark: `simulated on ${nameOf(simulated)}: ${timeText(predicted)}`,
    })),
    [chosenIn(frame)],
  );
  drawAxes(
    frame,
    xs,
    ys,
    `simulated time on ${shorten(nameOf(simulated), 20)} (µs)`,
    `${sourceOf(measured)} time (µs)`,
  );
  const diagonal = `M${frame.left} ${frame.bottom}L${frame.right} ${frame.top}`;
  if (alike) frame.svg.append(shape("path", { class: "covered", d: diagonal }));
  drawMarks(frame, marks, sourceOf(measured), () => "kind0");
  makePointable(frame, marks, [time]);
  return [
    el("div", { class: "key" }, alike && keyEntry(shape("path", { class: "covered", d: "M4 13L20 1" }), "equal times")),
    table(
      [`over ${count(agreement.matched, "configuration")}`, ">"],
      [
        ["rank correlation (1 is the same order)", agreement.spearman?.toFixed(2) ?? "–"],
        ["mean absolute error", percent(agreement.mape)],
        ["best of the 10 predicted fastest, over the best", times(agreement.best_of_top_10)],
      ],
    ),
    !sameDevice &&
      note(
        `Unless the profile ${nameOf(simulated)} describes this device, ` +
          "the error means nothing, and only the order can agree.",
      ),
    pairs.length < agreement.matched &&
      note(`The plot is a random ${count(pairs.length, "pair")}; the scores cover all.`),
  ];
}

/** @param {Row[]} shown */
export function agreementSection(shown) {
  const time = columnOf("time_us");
  const rows = new Set(shown);
  const facets = page.agreements
    .map((agreement) => ({
      agreement,
      target: page.targets[agreement.measured],
      label: `against ${page.targets[agreement.simulated].target}`,
    }))
    .filter(({ target }) => targetIsShown(target));
  if (!time || facets.length === 0) return null;
  return section(
    "agreement",
    "Simulated against measured",
    "Each mark is a configuration that has both times. The scores cover every point, whatever the filters.",
    panels("agreement", facets, ({ agreement }, frame) => drawAgreement(agreement, frame, time, rows)),
  );
}
