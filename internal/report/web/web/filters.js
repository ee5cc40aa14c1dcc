// Which rows the page shows.
import { chip, picker } from "./controls.js";
import { gather, ignores, labelText, levelsOf, page, parameters, targetOf } from "./data.js";
import { el, fill } from "./dom.js";
import { count, numberText } from "./format.js";
import { choices, record, redraw } from "./link.js";
import { isWithin, MOST_CHIPS, range, rangeControls } from "./range.js";

const MOST_OPTIONS = 2000;

export function filterable() {
  const targets = page.columns.filter(({ name, levels }) => name === "target" && (levels?.length ?? 0) > 1);
  return [...targets, ...parameters()];
}

/**
 * The values to which a column is narrowed. None means all.
 * @param {Column} column
 */
export function allowed(column) {
  const wanted = choices.getAll(`only ${column.name}`);
  return wanted.length > 0 ? levelsOf(column).filter((level) => wanted.includes(level)) : [];
}

/**
 * Says whether the filters allow a value of a column.
 * @param {string} name
 * @param {string} value
 */
export function allows(name, value) {
  const column = filterable().find((column) => column.name === name);
  const values = column ? allowed(column) : [];
  return values.length === 0 || values.includes(value);
}

/** @param {Target} target */
export const targetIsShown = (target) => allows("target", target.target);

/** The filters in the link that the page has no point for, as when the link is from another sweep. */
export function unknownFilters() {
  return [...choices].flatMap(([key, value]) => {
    const name = key.startsWith("only ") && key.slice("only ".length);
    const isKnown = page.columns.some((column) => column.name === name && levelsOf(column).includes(value));
    return name && !isKnown ? `${name}=${value}` : [];
  });
}

/** The names of the columns by which rows are being left out. */
export function narrowed() {
  const columns = filterable().filter((column) => allowed(column).length > 0);
  const bounds = range();
  if (bounds) columns.push(bounds.column);
  return columns.map(({ name }) => name);
}

/** Those of them that leave out part of a group, rather than whole groups. */
export const narrowedWithinGroups = () =>
  narrowed().filter((name) => name !== "target" && !page.groups[0]?.label.some(([label]) => label === name));

/** Says whether the page has all the points that could lead under the filters. */
export function hasEveryLeader() {
  const names = new Set(narrowedWithinGroups());
  if (!page.thinning || names.size === 0) return true;
  return names.size === 1 && page.thinning.fronts.some((name) => names.has(name));
}

export function shownRows() {
  let rows = page.ids.map((_, row) => row);
  for (const column of filterable()) {
    const { name, levels, values } = column;
    const words = new Set(allowed(column));
    if (words.size > 0) rows = rows.filter((row) => words.has(levels?.[values[row] ?? -1] ?? "") || ignores(row, name));
  }
  const bounds = range();
  return bounds ? rows.filter((row) => isWithin(bounds, row)) : rows;
}

/**
 * Splits rows by target and group, but not by the merged columns.
 * @param {Row[]} rows
 * @param {string[]} merged
 * @returns {Facet[]}
 */
export function facetsOf(rows, merged = []) {
  const labels = page.groups.map((group) => labelText(group.label.filter(([name]) => !merged.includes(name))));
  const keys = page.groups.map((group, i) => `${group.target} ${labels[i]}`);
  return [...gather(rows, (row) => keys[page.group_of[row]])]
    .sort(([a], [b]) => keys.indexOf(a) - keys.indexOf(b))
    .map(([, own]) => ({ target: targetOf(own[0]), label: labels[page.group_of[own[0]]], rows: own }));
}

/** @param {Column} column */
function chips(column) {
  const { name } = column;
  const key = `only ${name}`;
  const [levels, chosen] = [levelsOf(column), allowed(column)];
  if (levels.length > MOST_OPTIONS) return null;
  if (levels.length > MOST_CHIPS) return picker(key, name, ["", ...levels], chosen[0] ?? "");
  const buttons = levels.map((level) => {
    const click = () => {
      if (chosen.includes(level)) choices.delete(key, level);
      else choices.append(key, level);
      record();
      redraw();
    };
    return chip(`filter ${name}=${level}`, chosen.includes(level), level, level, click);
  });
  return el("fieldset", {}, el("legend", {}, name), buttons);
}

function clearFilters() {
  for (const key of [...choices.keys()]) if (/^(only|filter) /.test(key)) choices.delete(key);
  record();
  redraw();
}

/** Returns the panel of filters, and what brings it up to date. */
export function filterPanel() {
  const [values, tally, within] = [el("div", { class: "values" }), el("span"), rangeControls()];
  const clear = el("button", { class: "link", "data-key": "clear", click: clearFilters }, "Clear");
  const update = (/** @type {number} */ shown) => {
    fill(values, filterable().map(chips));
    within.update();
    fill(tally, [`${numberText(shown)} of ${count(page.ids.length, "point")} `]);
    clear.setAttribute("aria-disabled", String(narrowed().length + unknownFilters().length === 0));
  };
  const status = el("p", { class: "note", id: "shown" }, tally, clear);
  return { node: el("div", { class: "filters" }, status, values, within.node), update };
}
