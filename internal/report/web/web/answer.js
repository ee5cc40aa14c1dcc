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
  sourceOf,
  timeOf,
  timeText,
  tunables,
  wordOf,
} from "./data.js";
import { bar, el, note, table } from "./dom.js";
import { narrowed, shownRows, targetIsShown } from "./filters.js";
import { cellText, count, dotted, numberText, times } from "./format.js";
import { choices, choose, linkWith } from "./link.js";
import { leadOf } from "./ranking.js";
import { contrast, gain, leaders, reason, rivalOf } from "./reasons.js";

const GROUPS_AT_FIRST = 8;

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
  const { items, button } = firstFew(key, groups, GROUPS_AT_FIRST, "group");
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
export function noAnswer(target) {
  if (target.done === 0) return "No point has been evaluated yet.";
  if (!target.by_status.ok) {
    const why = el("a", { href: linkWith({ view: "failures" }) }, "See why");
    return [`All ${count(target.done, "point")} so far failed. `, why, "."];
  }
  if (groupsOn(target).length > 0)
    return narrowed().length > 0 ? "No point that passes the filters has a time." : "No point has a time.";
  return narrowed().length > 0 ? "No point passes the filters." : "No point meets the report’s --where.";
}

/** @param {Target} target */
export function cardHeader(target) {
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
  const body = lead && [leadAnswer(target, lead), groups.length > 1 && groupTable(target, groups, lead)];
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
  return [...leads, ...targets.flatMap((target) => groupsOn(target).slice(0, GROUPS_AT_FIRST))].map(({ best }) => best);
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

/** For a model, the same cards come after its totals. */
export const layersSection = () =>
  section(
    "layers",
    "Each layer",
    "The fastest point for one launch, whatever its error.",
    answeredTargets().map(answerCard),
  );

/** @param {Child} notices */
export function answerSection(notices) {
  const targets = answeredTargets();
  const glance = page.targets.length > 1 && el("ul", { class: "glance" }, targets.map(glanceLine));
  return section("answer", "The answer", null, glance, notices, targets.map(answerCard));
}
