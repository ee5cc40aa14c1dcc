// Numbers and names as people read them.

const UNITS = new Map([
  ["us", "µs"],
  ["uJ", "µJ"],
  ["C", "°C"],
  ["share", "%"],
]);
const TITLES = new Map([
  ["time_us", "time"],
  ["ilp", "ILP"],
  ["quant_error", "quantisation error"],
  ["bandwidth_gbs", "bandwidth"],
  ["tflops", "speed"],
  ["binding_unit", "busiest unit"],
  ["peak_share", "share of its peak"],
  ["achieved_occupancy", "achieved occupancy"],
  ["latency_coverage", "latency coverage"],
]);
const PARAMETER_UNITS = new Map([
  ["block_x", "threads"],
  ["block_y", "threads"],
  ["block_z", "threads"],
  ["block_size_x", "threads"],
  ["block_size_y", "threads"],
  ["reg_cap", "registers/thread"],
  ["unroll", "iterations"],
]);
const UNWRITTEN_UNITS = ["share", "", "ratio", "ordinal", "s since 1970"];
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/**
 * Gives three significant digits, or all that come before the point.
 * @param {number} value
 */
export function numberText(value) {
  const size = Math.abs(value);
  if (size >= 100 && size < 1e12) return grouped.format(value);
  const rounded = Number(value.toPrecision(3));
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) return rounded.toExponential();
  return rounded === value ? String(rounded) : value.toPrecision(3);
}

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/**
 * Keeps the digits of a small share, such as an error.
 * @param {number} share
 */
export const finePercent = (share) => `${numberText(Number((100 * share).toPrecision(12)))}%`;

/** @param {Column} column */
const isError = ({ role, name }) => role === "result" && ["quant_error", "weight_error"].includes(name);

/** @param {Column} column */
export const isPercentage = (column) => column.unit === "share" || isError(column);

/**
 * Says how far a number may be from a value, on one side, and still be shown as that. It is 0 if none is shown so.
 * @param {Column} column
 * @param {number} value
 * @param {number} side 1 for above, and -1 for below
 */
export function roundingOf(column, value, side) {
  const scale = isPercentage(column) ? 100 : 1;
  const shown = scale * value;
  // Just under a power of ten, the last digit is a finer one.
  const size = Math.abs(shown * (1 + side * Math.sign(shown) * 1e-9));
  const isWhole = size >= 100 || (isPercentage(column) && !isError(column));
  const step = isWhole ? 1 : 10 ** (Math.floor(Math.log10(size)) - 2);
  return Math.abs(shown / step - Math.round(shown / step)) < 1e-6 ? step / 2 / scale : 0;
}

/** @param {number} ratio */
export function times(ratio) {
  if (!Number.isFinite(ratio)) return "–";
  return `${ratio < 10 ? ratio.toFixed(2) : numberText(ratio)}×`;
}

/**
 * Joins the phrases that are there.
 * @param {(string | false | undefined)[]} phrases
 */
export const dotted = (...phrases) => phrases.filter(Boolean).join(" · ");

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${grouped.format(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * @param {string} text
 * @param {number} length
 */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, Math.max(length - 1, 1))}…` : text);

/** @param {string} name such as memory_latency */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {Column} column */
export const titleOf = (column) => (column.role === "result" && TITLES.get(column.name)) || column.name;

/** @param {Column} column */
export function unitOf(column) {
  if (column.role === "parameter") return PARAMETER_UNITS.get(column.name) ?? "";
  if (isError(column)) return "%";
  return UNITS.get(column.unit) ?? column.unit;
}

/**
 * @param {Column | undefined} column
 * @param {Row} row
 */
export function cellText(column, row) {
  const value = column?.values[row];
  if (!column || value === null || value === undefined) return "–";
  if (column.levels) return column.levels[value];
  if (column.name === "measured_at_s") return new Date(1000 * value).toLocaleString();
  if (isError(column)) return finePercent(value);
  return column.unit === "share" ? percent(value) : numberText(value);
}

/**
 * @param {Column} column
 * @param {Row} row
 */
export function cellWithUnit(column, row) {
  const bare = column.levels || column.values[row] === null || isError(column) || UNWRITTEN_UNITS.includes(column.unit);
  return cellText(column, row) + (bare ? "" : ` ${unitOf(column)}`);
}
