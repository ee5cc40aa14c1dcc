// The sweep that is shown, and questions about its rows.
import { cellText, numberText, titleOf, unitOf } from "./format.js";

/** @type {Page} */
export let page;
/** @type {Map<string, Column>} */
let columnsByName;
/**
 * The page's groups, as the filters leave them.
 * @type {Group[]}
 */
export let groups;
/**
 * The rows on their fronts.
 * @type {Set<Row>}
 */
export let onFront;
/** @type {number[]} */
let timesByRow;
/** @type {Map<Column, string[]>} */
let levelsInUse;

/** @param {Page} next */
export function setPage(next) {
  page = next;
  columnsByName = new Map(page.columns.map((column) => [column.name, column]));
  timesByRow = page.ids.map((_, row) => (ran(row) ? (columnOf("time_us")?.values[row] ?? Infinity) : Infinity));
  levelsInUse = new Map();
  for (const column of page.columns.filter(({ role }) => role === "parameter")) {
    const used = new Set(column.values.filter((_, row) => !ignores(row, column.name)));
    levelsInUse.set(column, column.levels?.filter((_, code) => used.has(code)) ?? []);
  }
}

/** @param {Group[]} next */
export function setGroups(next) {
  groups = next;
  onFront = new Set(groups.flatMap((group) => group.front));
}

/**
 * Leaves out the none of a parameter that is only ignored.
 * @param {Column} column
 */
export const levelsOf = (column) => levelsInUse.get(column) ?? column.levels ?? [];

/** @param {string | undefined} name */
export const columnOf = (name) => columnsByName.get(name ?? "");

/**
 * Gives NaN for unknown.
 * @param {string} name
 * @param {Row} row
 */
export const numberOf = (name, row) => columnOf(name)?.values[row] ?? NaN;

/**
 * Gives a parameter's value too as a number, and NaN for unknown.
 * @param {Column | undefined} column
 * @param {Row} row
 */
export function sizeOf(column, row) {
  const value = column?.values[row] ?? NaN;
  return column?.levels ? Number(column.levels[value]) : value;
}

/**
 * Gives nothing for unknown.
 * @param {string} name
 * @param {Row} row
 */
export const wordOf = (name, row) => columnOf(name)?.levels?.[numberOf(name, row)] ?? "";

/** @param {Row} row */
export const ran = (row) => wordOf("status", row) === "ok";

/**
 * Says whether a simulated point's output is still to be compared. A run checks only the points that it shows.
 * @param {Row} row
 */
export const awaitsCheck = (row) =>
  wordOf("checked", row) === "none" &&
  targetOf(row).source === "simulated" &&
  ran(row) &&
  !wordOf("note", row).includes("output not checked");

export const CHECK_ADVICE = "“warpsweep explain” checks a point, and “warpsweep pareto --where” any front.";

/**
 * Makes a point that failed or has no time the slowest.
 * @param {Row} row
 */
export const timeOf = (row) => timesByRow[row] ?? Infinity;

/** @param {Row} row */
export const timeText = (row) => (timeOf(row) < Infinity ? `${numberText(timeOf(row))} µs` : "no time");

/** @param {Row} row */
export const groupOf = (row) => groups[page.group_of[row]];

/** @param {Row} row */
export const targetOf = (row) => page.targets[page.groups[page.group_of[row]].target];

/** @param {Target} target */
export const groupsOn = (target) => groups.filter((group) => group.points > 0 && page.targets[group.target] === target);

/** @param {[string, string][]} label */
export const labelText = (label) => label.map(([name, value]) => `${name}=${value}`).join(" ");

/**
 * @param {Target} target
 * @returns {Source}
 */
export function sourceOf(target) {
  if (target.source === "simulated" || target.source === "measured") return target.source;
  if (target.source) return "imported";
  // It has no times yet.
  return target.rerun ? "measured" : "imported";
}

/**
 * The device's name, unless that does not tell the target from another.
 * @param {Target} target
 */
export function nameOf(target) {
  const isShared = page.targets.some((other) => other !== target && other.device === target.device);
  return !target.device || isShared ? target.target : target.device;
}

/** The parameters that take several values. */
export const parameters = () =>
  page.columns.filter((column) => column.role === "parameter" && levelsOf(column).length > 1);

/** Those of them that vary within a group. */
export const tunables = () =>
  parameters().filter((column) => !page.groups[0]?.label.some(([name]) => name === column.name));

/** @param {Row} row */
export const layerOf = (row) => page.layers.find(({ name }) => name === wordOf("layer", row));

/**
 * Says whether a row's target or layer has no use for a parameter.
 * @param {Row} row
 * @param {string} name
 */
export function ignores(row, name) {
  const { collapsed } = targetOf(row);
  if (collapsed.includes(name)) return true;
  const layer = layerOf(row);
  return layer !== undefined && (layer.lacks.includes(name) || collapsed.includes(`${name} in ${layer.name}`));
}

/**
 * A row's values of those that its target uses.
 * @param {Row} row
 * @param {Column[]} columns
 * @returns {[string, string][]}
 */
export const settingsOf = (row, columns = parameters()) =>
  columns.filter((column) => !ignores(row, column.name)).map((column) => [column.name, cellText(column, row)]);

// These come from the simulator even beside a measured time.
const MODELLED = ["ilp", "loads_in_flight", "bytes_in_flight"];

/**
 * Says how a row's value was obtained, if that is recorded.
 * @param {Column} column
 * @param {Row} row
 */
export function provenance(column, row) {
  if (["time_us", "bandwidth_gbs", "tflops"].includes(column.name)) return sourceOf(targetOf(row));
  const source = wordOf(MODELLED.includes(column.name) ? "ilp_source" : `${column.name}_source`, row);
  return source === "estimated" && sourceOf(targetOf(row)) !== "simulated" ? source : "";
}

/**
 * Gives the form "simulated time (µs)".
 * @param {Column} column
 * @param {Row} row
 */
export function axisTitle(column, row) {
  const unit = unitOf(column) || (column.levels ? "" : "no unit given");
  return `${provenance(column, row)} ${titleOf(column)}${unit && ` (${unit})`}`.trim();
}

const MORE_IS_BETTER = [...MODELLED, "occupancy", "achieved_occupancy", "bandwidth_gbs", "tflops"];
const LESS_IS_BETTER = [
  "time_us",
  "quant_error",
  "weight_error",
  "energy_uj",
  "registers",
  "spill_bytes",
  "shared_bytes",
];

/**
 * Gives 1 if more is better, -1 if less is, and 0 if neither.
 * @param {Column} column
 */
export function preference({ name, levels }) {
  const objective = page.objectives.find(({ column }) => column === name);
  if (objective) return objective.maximise ? 1 : -1;
  if (levels) return 0;
  if (MORE_IS_BETTER.includes(name)) return 1;
  return LESS_IS_BETTER.includes(name) ? -1 : 0;
}

/**
 * Gives -1 if none has a time.
 * @param {Row[]} rows
 */
export const fastestOf = (rows) => rows.reduce((best, row) => (timeOf(row) < timeOf(best) ? row : best), -1);

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * Groups items by a key, in the order that the keys first appear.
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
export function gather(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const gathered = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const alike = gathered.get(key);
    if (alike) alike.push(item);
    else gathered.set(key, [item]);
  }
  return gathered;
}
