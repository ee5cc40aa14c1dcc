// The filters as a command, which gives the same fronts from the store.
import { gather, ignores, layerOf, page, targetOf } from "./data.js";
import { allowed, filterable } from "./filters.js";
import { range } from "./range.js";

/**
 * Spells text as a string of an expression.
 * @param {string} text
 */
const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** @param {string} word */
const shellQuoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Says whether a level is text, rather than none, a number or a truth value.
 * @param {Column} column
 * @param {string} level
 */
export const isText = (column, level) => !column.bare_levels?.includes(level);

/**
 * Keeps the chosen values, and the targets and layers that have no use for the column.
 * @param {Column} column
 */
function valuesClause(column) {
  const values = allowed(column).map((level) => (isText(column, level) ? quoted(level) : level));
  const ignoring = page.ids.flatMap((_, row) => (ignores(row, column.name) ? row : []));
  const places = gather(ignoring, (row) => {
    const [target, layer] = [targetOf(row), layerOf(row)];
    const onTarget = `target == ${quoted(target.target)}`;
    if (!layer || target.collapsed.includes(column.name)) return onTarget;
    const inLayer = `layer == ${quoted(layer.name)}`;
    return layer.lacks.includes(column.name) ? inLayer : `${onTarget} and ${inLayer}`;
  });
  const clause = values.length > 1 ? `${column.name} in [${values.join(", ")}]` : `${column.name} == ${values[0]}`;
  return places.size > 0 ? `(${[clause, ...places.keys()].join(" or ")})` : clause;
}

/** @param {Bounds} bounds */
function boundsClauses({ column: { name, levels }, from, to }) {
  const clauses = [levels && `${name} != none`, !isNaN(from) && `${name} >= ${from}`, !isNaN(to) && `${name} <= ${to}`];
  return clauses.filter(Boolean);
}

/**
 * Adds the filters to a command, as --where. It gives nothing if an expression cannot name one of their columns.
 * @param {string} command
 */
export function withFilters(command) {
  const columns = filterable().filter((column) => allowed(column).length > 0);
  const bounds = range();
  if ([...columns, bounds?.column].some((column) => column && !column.nameable)) return "";
  const clauses = [...columns.map(valuesClause), ...(bounds ? boundsClauses(bounds) : [])];
  if (page.where) clauses.unshift(clauses.length > 0 ? `(${page.where})` : page.where);
  return clauses.length > 0 ? `${command} --where ${shellQuoted(clauses.join(" and "))}` : command;
}
