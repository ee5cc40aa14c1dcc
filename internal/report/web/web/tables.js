// The views that are tables: importance, fronts and failures.
import { copyable, firstFew, picker, pointLink, section, targetTitle, uncheckedTag, who } from "./controls.js";
import {
  columnOf,
  groupOf,
  groups,
  groupsOn,
  ignores,
  labelText,
  page,
  parameters,
  provenance,
  sourceOf,
  timeOf,
  tunables,
} from "./data.js";
import { bar, el, note, table } from "./dom.js";
import { csvButton, saveButtons } from "./download.js";
import { hasEveryLeader, narrowedWithinGroups, targetIsShown } from "./filters.js";
import { cellText, count, dotted, isPercentage, numberText, percent, spaced, times, unitOf } from "./format.js";
import { choices } from "./link.js";
import { tieSetsOf } from "./ranking.js";
import { withFilters } from "./where.js";

/** The parameters that vary within groups, by how much of the time they decide. */
export function byImportance() {
  const effects = page.importance.filter(({ column }) => column === "time_us").flatMap((entry) => entry.parameters);
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { name, alone, total } of effects) weights.set(name, (weights.get(name) ?? 0) + (total ?? alone));
  return tunables().sort((a, b) => (weights.get(b.name) ?? 0) - (weights.get(a.name) ?? 0));
}

/**
 * @param {Target} target
 * @param {Effect[]} effects
 */
function importanceChart(target, effects) {
  const varying = parameters().map(({ name }) => name);
  const source = sourceOf(target);
  const lines = effects
    .filter(({ name }) => varying.includes(name))
    .map(({ name, alone, total }) => {
      const bars = [bar(alone, `${source} accent`), bar(total ?? 0, `${source} rival`)];
      return [name, bars, percent(alone), total === null ? "–" : percent(total)];
    });
  const headings = ["parameter", "share of the variance (%)", ">alone", ">total"];
  const name = `importance ${target.target}`;
  return el(
    "figure",
    { "data-place": name },
    el("figcaption", {}, who(target)),
    table(headings, lines),
    saveButtons(name),
  );
}

export function importanceSection() {
  const outcomes = [...new Set(page.importance.map(({ column }) => column))];
  const outcome = outcomes.find((name) => name === choices.get("importance")) ?? outcomes[0];
  const charts = page.targets.filter(targetIsShown).flatMap((target) => {
    const found = page.importance.find((entry) => entry.target === target.target && entry.column === outcome);
    return found ? importanceChart(target, found.parameters) : [];
  });
  if (charts.length === 0) return null;
  const searched = page.targets.some(({ search }) => search);
  return section(
    "importance",
    "Importance",
    "How much of the variation each parameter explains alone, and in total with its interactions. " +
      "It covers every point, whatever the filters.",
    el("div", { class: "toolbar" }, picker("importance", "of", outcomes, outcome)),
    el("div", { class: "charts" }, charts),
    searched &&
      note("A search favours fast points, so these shares describe where it looked, and not the whole space."),
  );
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function frontHeading(column, row) {
  const isBare = column.levels || isPercentage(column) || ["", "us"].includes(column.unit);
  return `>${provenance(column, row)} ${column.name}${isBare ? "" : ` (${unitOf(column)})`}`;
}

/**
 * @param {Row[]} ties the rows that tie, the fastest first
 * @param {Column[]} columns
 * @param {boolean} opensGroup
 */
function frontLine([row, ...tied], columns, opensGroup) {
  const group = groupOf(row);
  const marks = dotted(
    row === group.knee && "knee",
    row === group.best && "best",
    tied.length > 0 && `+${numberText(tied.length)} tied`,
  );
  return [
    opensGroup && el("b", { class: "opens" }, labelText(group.label)),
    pointLink("front", row),
    ...columns.map((column) => (ignores(row, column.name) ? "–" : cellText(column, row))),
    times(timeOf(row) / timeOf(group.best)),
    [el("span", { class: "note" }, marks), " ", uncheckedTag(row)],
  ];
}

/** @param {Target} target */
function frontTable(target) {
  const objectives = page.objectives.flatMap(({ column }) => columnOf(column) ?? []);
  const tieSets = groupsOn(target).flatMap((group) => tieSetsOf(group.front));
  if (tieSets.length === 0) {
    const isEmpty = groupsOn(target).length === 0;
    return note(isEmpty ? "No point passes the filters." : "No front, since no point here has every objective.");
  }
  const used = tunables().filter(({ name }) => !target.collapsed.includes(name));
  const time = page.columns.filter(({ name }) => name === "time_us");
  const columns = [...new Set([...used, ...objectives, ...time])];
  const { items, button } = firstFew(`front ${target.target}`, tieSets, 50, "line");
  const lines = items.map((ties, i) =>
    frontLine(ties, columns, i === 0 || groupOf(items[i - 1][0]) !== groupOf(ties[0])),
  );
  const headings = columns.map((column) => frontHeading(column, tieSets[0][0]));
  return [table(["", "point", ...headings, ">over best", ""], lines), button];
}

export function frontsSection() {
  if (!page.groups.some((group) => group.front.length > 0)) return null;
  const objectives = page.objectives.map(({ column, maximise }) => `${maximise ? "max" : "min"}:${column}`).join(", ");
  const lacksTies = page.thinning && (page.thinning.front_ties > 0 || narrowedWithinGroups().length > 0);
  const thinned = lacksTies ? ", and counts only the ties that this page kept" : "";
  const lead =
    `Of the points that pass the filters, those that no other in their group beats, by ${objectives}. ` +
    `A line is the fastest of those that tie${thinned}.`;
  const targets = page.targets.filter((target) => targetIsShown(target) && target.done > 0);
  const tables = targets.map((target) => [
    el("h3", { "data-place": `front ${target.target}` }, targetTitle(target)),
    frontTable(target),
  ]);
  const command = withFilters(page.pareto);
  return section(
    "fronts",
    "The fronts",
    lead,
    !hasEveryLeader() &&
      el(
        "p",
        { class: "notice" },
        "These are the fronts of the thinned points. The command below gives the whole sweep’s.",
      ),
    el("div", { class: "toolbar" }, csvButton(groups.flatMap(({ front }) => front))),
    tables,
    command && [el("h3", {}, "In a terminal"), copyable(command)],
  );
}

export function failuresSection() {
  const failed = page.done - (page.by_status.ok ?? 0);
  const listed = page.failures.reduce((sum, { points }) => sum + points, 0);
  const kinds = page.failures.flatMap((kind) => {
    const target = page.targets.find(({ target }) => target === kind.target);
    return target && targetIsShown(target) ? { ...kind, target } : [];
  });
  const { items, button } = firstFew("failures", kinds, 12, "reason");
  const lines = items.map(({ points, target, status, reason, example }) => [
    numberText(points),
    bar(points / kinds[0].points, `${sourceOf(target)} rival`),
    who(target),
    spaced(status),
    el("span", { class: "reason" }, reason),
    example >= 0 && pointLink("failure", example),
  ]);
  const tally = `${numberText(failed)} of the sweep’s ${count(page.done, "point")} failed.`;
  return section(
    "failures",
    "Failures",
    failed === 0 ? "No point failed." : `${tally} Reasons that differ only in their numbers count as one.`,
    lines.length > 0 && table([">points", "", "target", "status", "reason", "example"], lines),
    button,
    listed < failed && note(`${count(failed - listed, "more point")} failed for rarer reasons.`),
  );
}
