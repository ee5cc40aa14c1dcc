// What a group's best point gains on the others, and why.
import { pointLink } from "./controls.js";
import {
  columnOf,
  labelText,
  numberOf,
  page,
  parameters,
  provenance,
  settingsOf,
  sourceOf,
  timeOf,
  timeText,
  tunables,
} from "./data.js";
import { bar, el, note, table } from "./dom.js";
import { cellText, count, numberText, percent, spaced, times, titleOf } from "./format.js";

const MOST_CAUSES = 5;
const MOST_TIES = 4;
const CONTRASTED = ["occupancy", "achieved_occupancy", "ilp", "registers", "spill_bytes"];

/** @param {Group} group */
export const rivalOf = (group) => (group.max_occupancy_best === group.best ? -1 : group.max_occupancy_best);

/**
 * Gives the settings in which one row differs from another.
 * @param {Row} from
 * @param {Row} to
 */
function changes(from, to) {
  return labelText(settingsOf(to).filter(([name, value]) => value !== cellText(columnOf(name), from)));
}

/**
 * Says what the best gains on the highest occupancy, or else on the median.
 * @param {Group} group
 */
export function gain(group) {
  const { best, max_occupancy_best: atMax } = group;
  const occupancy = (/** @type {Row} */ row) => percent(numberOf("occupancy", row));
  const asFastAs = (/** @type {number} */ time) => el("b", {}, `${times(time / timeOf(best))} as fast`);
  const overMedian = group.points > 1 && group.median_us > 0 && [asFastAs(group.median_us), " as the median point"];
  if (atMax < 0) return [overMedian, overMedian && ". ", "This target reports no occupancy."];
  if (atMax === best) {
    return [`It also has the highest occupancy, ${occupancy(best)}`, overMedian && [", and is ", overMedian], "."];
  }
  const own = `At ${occupancy(best)} occupancy, it is `;
  const rival = [pointLink("rival", atMax, "the highest occupancy’s best"), ` (${occupancy(atMax)})`];
  if (group.max_occupancy_ties) return [own, el("b", {}, "tied"), " with ", rival, ": their intervals overlap."];
  return [own, asFastAs(timeOf(atMax)), " as ", rival, "."];
}

/**
 * Says why the rival loses or, if there is none, what decides the best's time.
 * @param {Group} group
 * @param {Target} target
 */
export function reason(group, target) {
  const { best, why } = group;
  const rival = rivalOf(group);
  if (rival >= 0) {
    const differs = changes(best, rival);
    if (why) return `That one, with ${differs}, ${why.loss.replace(" us ", " µs ") || "takes about the same time"}.`;
    const causes =
      sourceOf(target) === "simulated" ? "Open either point for its causes." : "A measurement gives no causes.";
    return `That one has ${differs}. ${causes}`;
  }
  const largest = why?.causes.reduce((most, cause) => (cause.b > most.b ? cause : most));
  return [largest && `The largest share of its time goes to ${spaced(largest.name)}. `, whatMatters(target)];
}

/**
 * Gives the start of the target's Importance, as far as the first parameter that varies within a group.
 * @param {Target} target
 */
function whatMatters(target) {
  const ofTime = page.importance.find((entry) => entry.target === target.target && entry.column === "time_us");
  const among = (/** @type {Column[]} */ columns, /** @type {string} */ name) => columns.some((c) => c.name === name);
  const names = (ofTime?.parameters ?? []).map(({ name }) => name).filter((name) => among(parameters(), name));
  const [first, ...next] = names.slice(0, Math.max(1, 1 + names.findIndex((name) => among(tunables(), name))));
  const then = next.map((name) => `, then ${name}`).join("");
  return first && `Over all of this target’s points, ${first} matters most to the time${then}.`;
}

/**
 * Gives a line for each large cause of time. A cause has the rival's time as a, and the best's as b.
 * @param {Group} group
 */
function causeLines(group) {
  const larger = (/** @type {{a: number, b: number}} */ { a, b }) => Math.max(a, b);
  const timeCell = (/** @type {number} */ time) => `${time < 10 ? time.toFixed(2) : numberText(time)} µs`;
  const causes = (group.why?.causes ?? []).toSorted((p, q) => larger(q) - larger(p)).slice(0, MOST_CAUSES);
  const longest = Math.max(...causes.map(larger));
  const visible = causes.filter((cause) => larger(cause) > 0.02 * longest);
  return visible.map(({ name, a, b }) => {
    const spent = rivalOf(group) >= 0 ? [b, a] : [b];
    const bars = spent.map((time, i) => bar(time / longest, `simulated ${i ? "rival" : "accent"}`));
    return [spaced(name), bars, ...spent.map(timeCell)];
  });
}

/**
 * Sets the best beside its rival: their time by cause, and then their numbers.
 * @param {Group} group
 */
export function contrast(group) {
  const rows = [group.best, rivalOf(group)].filter((row) => row >= 0);
  const columns = CONTRASTED.flatMap((name) => columnOf(name) ?? []);
  const numbers = columns
    .filter((column) => rows.some((row) => column.values[row]))
    .map((column) => {
      const title = `${provenance(column, group.best)} ${titleOf(column)}`;
      return [title, "", ...rows.map((row) => cellText(column, row))];
    });
  const causes = causeLines(group);
  const headings = [">best", ">highest occupancy"].slice(0, rows.length);
  const headingsBelow = causes.length > 0 ? headings.map(() => ">") : headings;
  return el(
    "div",
    { class: "contrast" },
    causes.length > 0 && table(["simulated time by cause", "", ...headings], causes),
    numbers.length > 0 && table(["", "", ...headingsBelow], numbers),
  );
}

/**
 * Lists a measured best with the points that cannot be told from it.
 * @param {Group} group
 */
export function leaders({ best, tied, ties }) {
  if (!(numberOf("time_lo_us", best) > 0)) return null;
  const end = (/** @type {string} */ name, /** @type {Row} */ row) => cellText(columnOf(name), row);
  const lines = [best, ...tied.slice(0, MOST_TIES)].map((row) => [
    row === best ? "best" : el("span", { class: "reason" }, changes(best, row)),
    pointLink("tie", row, timeText(row)),
    `${end("time_lo_us", row)} to ${end("time_hi_us", row)} µs`,
  ]);
  return [
    table([ties > 0 ? `tied with ${count(ties, "other point")}` : "no other point ties", ">time", ">interval"], lines),
    ties > 0 && note("Their intervals reach the best’s, so the order among them may be noise."),
  ];
}
