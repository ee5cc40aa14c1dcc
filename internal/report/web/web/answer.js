// What the page opens on: each target's best point, what it gains, and why.
import { chip, errorTag, firstFew, pointLink, section, settings, targetTitle, uncheckedTag, who } from "./controls.js";
import {
  awaitsCheck,
  CHECK_ADVICE,
  columnOf,
  fastestOf,
  groupOf,
  groupsOn,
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
  wordOf,
} from "./data.js";
import { bar, el, note, table } from "./dom.js";
import { narrowed, shownRows, targetIsShown } from "./filters.js";
import { cellText, count, dotted, numberText, percent, spaced, times, titleOf } from "./format.js";
import { choices, choose } from "./link.js";
import { leadOf } from "./ranking.js";

const MOST_CAUSES = 5;
const MOST_TIES = 4;
const CONTRASTED = ["occupancy", "achieved_occupancy", "ilp", "registers", "spill_bytes"];

/** @param {Group} group */
const rivalOf = (group) => (group.max_occupancy_best === group.best ? -1 : group.max_occupancy_best);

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
function gain(group) {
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
function reason(group, target) {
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
function contrast(group) {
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
function leaders({ best, tied, ties }) {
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

/** @param {Group} group */
function gainCell(group) {
  if (group.max_occupancy_ties) return "tied";
  if (rivalOf(group) >= 0) return times(timeOf(group.max_occupancy_best) / timeOf(group.best));
  return el("span", { class: "note" }, group.max_occupancy_best < 0 ? "–" : "same point");
}

/**
 * Lists each group's best, with a button that makes it the lead.
 * @param {Target} target
 * @param {Group[]} groups
 * @param {Group} lead
 */
function groupTable(target, groups, lead) {
  const key = `answer ${target.target}`;
  const { items, button } = firstFew(key, groups, 8, "group");
  const slowest = groups.reduce((most, group) => (group.best < 0 ? most : Math.max(most, timeOf(group.best))), 0);
  const hasRivals = groups.some((group) => group.max_occupancy_best >= 0);
  const isLossy = groups.some((group) => numberOf("quant_error", group.best) > 0);
  const lines = items.map((group) => {
    const label = labelText(group.label);
    const values = group.label.map(([, value]) => value).join(" · ");
    if (group.best < 0) return [values, "", "no time", "", "", ""];
    return [
      chip(`${key} ${label}`, group === lead, label, values, () => choose(key, label)),
      bar(timeOf(group.best) / slowest, `${sourceOf(target)} accent`),
      [uncheckedTag(group.best), " ", pointLink("best", group.best, timeText(group.best))],
      isLossy && cellText(columnOf("quant_error"), group.best),
      hasRivals && gainCell(group),
      settings(group.best, tunables()),
    ];
  });
  const names = lead.label.map(([name]) => name).join(" · ");
  const headings = [
    names,
    "",
    `>${sourceOf(target)} best`,
    isLossy ? ">error" : "",
    hasRivals ? ">gain on highest occupancy" : "",
    "with",
  ];
  return [table(headings, lines), button];
}

/** @param {Target} target */
function noAnswer(target) {
  if (target.done === 0) return "No point has been evaluated yet.";
  if (!target.by_status.ok) {
    return [`All ${count(target.done, "point")} so far failed. `, el("a", { href: "#failures" }, "See why"), "."];
  }
  if (groupsOn(target).length > 0)
    return narrowed().length > 0 ? "No point that passes the filters has a time." : "No point has a time.";
  return narrowed().length > 0 ? "No point passes the filters." : "No point meets the report’s --where.";
}

/** @param {Target} target */
function cardHeader(target) {
  const total = target.done < target.points ? ` of ${numberText(target.points)}` : "";
  const scope = dotted(
    `${numberText(target.done)}${total} points`,
    Boolean(target.search) && "chosen by a search",
    target.prior && "the search’s prior, which only guides the others",
  );
  return el(
    "header",
    {},
    el("h3", {}, targetTitle(target)),
    el("span", { class: "note" }, el("code", {}, target.target), ` · ${scope}`),
  );
}

/**
 * Warns that a group's best may be wrong, and offers the best that is known to be right.
 * @param {Group} group
 */
function checkWarning(group) {
  const checked = fastestOf(shownRows().filter((row) => groupOf(row) === group && !awaitsCheck(row)));
  const other = checked >= 0 && [
    " The fastest checked point takes ",
    pointLink("checked", checked, timeText(checked)),
    ".",
  ];
  return el("p", { class: "notice" }, "Its output is not checked yet, so it may be wrong.", other, ` ${CHECK_ADVICE}`);
}

/**
 * @param {Target} target
 * @param {Group} lead
 */
function leadAnswer(target, lead) {
  let claim = ` ${sourceOf(target)}, best `;
  if (target.done < target.points) claim += "so far ";
  else if (target.search) claim += "found ";
  if (lead.label.length > 0) claim += `for ${labelText(lead.label)} `;
  if (narrowed().length > 0) claim += "under the filters";
  const words = [
    el(
      "p",
      { class: "headline" },
      pointLink("lead", lead.best, timeText(lead.best)),
      el("span", {}, claim),
      errorTag(lead.best),
      uncheckedTag(lead.best),
    ),
    el("p", {}, settings(lead.best, tunables())),
    el("p", { class: "gain" }, gain(lead)),
    el("p", {}, reason(lead, target)),
    awaitsCheck(lead.best) && checkWarning(lead),
    wordOf("note", lead.best) && note(wordOf("note", lead.best)),
  ];
  return el("div", { class: "answer" }, el("div", {}, words), el("div", {}, contrast(lead), leaders(lead)));
}

/**
 * Returns the group that the reader has chosen, or else the one that the answer opens on.
 * @param {Target} target
 */
function leadOn(target) {
  const chosen = choices.get(`answer ${target.target}`);
  const own = groupsOn(target);
  return own.find((group) => group.best >= 0 && labelText(group.label) === chosen) ?? leadOf(own);
}

/** @param {Target} target */
function answerCard(target) {
  const groups = groupsOn(target);
  const lead = leadOn(target);
  const body = lead && [
    leadAnswer(target, lead),
    groups.length > 1 && groupTable(target, groups, lead),
    page.layers.length > 0 &&
      note("Times are for one launch of a layer. “warpsweep recommend” totals a model, within a limit on its error."),
  ];
  const isMentioned = (/** @type {string} */ name) => target.notes.some((text) => text.includes(name));
  const ignored = tunables().filter(({ name }) => target.collapsed.includes(name) && !isMentioned(name));
  const notes = [...target.notes, ...ignored.map(({ name }) => `It ignores ${name}.`)];
  return el(
    "article",
    { class: `card ${sourceOf(target)}`, "data-place": `card ${target.target}` },
    cardHeader(target),
    body || el("p", {}, noAnswer(target)),
    notes.map((text) => note(text)),
  );
}

const answeredTargets = () => page.targets.filter(targetIsShown).sort((a, b) => Number(a.prior) - Number(b.prior));

/** The points that the answer puts forward, the most prominent first. */
export function leadingRows() {
  const targets = answeredTargets();
  const leads = targets.flatMap((target) => leadOn(target) ?? []);
  return [...leads, ...targets.flatMap(groupsOn)].map(({ best }) => best);
}

/** @param {Target} target */
function glanceLine(target) {
  const lead = leadOn(target);
  if (!lead) return el("li", {}, who(target), el("span", { class: "note none" }, noAnswer(target)));
  const label = lead.label.map(([name, value]) => (isNaN(Number(value)) ? value : `${name}=${value}`));
  const what = [...new Set([...label, wordOf("quant", lead.best)])].join(" ");
  return el(
    "li",
    {},
    who(target),
    el("b", {}, pointLink("glance", lead.best, timeText(lead.best))),
    el(
      "span",
      { class: "gist" },
      dotted(target.prior && "the search’s prior", what),
      " ",
      errorTag(lead.best),
      " ",
      uncheckedTag(lead.best),
    ),
    settings(
      lead.best,
      tunables().filter(({ name }) => name !== "quant"),
    ),
  );
}

/** @param {Child} notices */
export function answerSection(notices) {
  const targets = answeredTargets();
  const glance = page.targets.length > 1 && el("ul", { class: "glance" }, targets.map(glanceLine));
  return section("answer", "The answer", null, glance, notices, targets.map(answerCard));
}
