// Where values go on an axis.
import { isPercentage, numberText, shorten } from "./format.js";

// Values that span this ratio get a logarithmic axis.
const LOG_SPAN = 12;
// The share of the span that is left free at each end.
const END_MARGIN = 0.06;
const MOST_TICKS = 40;
const LETTER_WIDTH = 6.6;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });

/** @param {number} value */
function tickLabel(value) {
  if (Math.abs(value) >= 1e4) return compact.format(value);
  if (Math.abs(value) < 1e-4) return numberText(Number(value.toPrecision(3)));
  return String(Number(value.toPrecision(6)));
}

/**
 * Gives the minimum and the maximum. There may be too many values to spread into Math.min.
 * @param {number[]} values
 */
export const extent = (values) => [
  values.reduce((a, b) => Math.min(a, b), Infinity),
  values.reduce((a, b) => Math.max(a, b), -Infinity),
];

/**
 * Maps values from one pixel to another; an upright axis runs backwards.
 * @param {Column} column
 * @param {number[]} values
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
export function scaleOf(column, values, from, to) {
  if (column.levels) return bandScale(column.levels, values, from, to);
  const [min, max] = extent(values);
  if (column.unit === "share") return linearScale(0, Math.max(1, max), from, to, 100);
  const shownAs = isPercentage(column) ? 100 : 1;
  const [minPositive] = extent(values.filter((value) => value > 0));
  if (min >= 0 && max / minPositive > LOG_SPAN) return logScale(minPositive, max, min === 0, from, to, shownAs);
  return linearScale(min, max, from, to, shownAs);
}

/**
 * @param {number} from
 * @param {number} to
 */
const roomForTicks = (from, to) => Math.max(2, Math.abs(to - from) / (to < from ? 34 : 46));

/**
 * @param {number} min
 * @param {number} max
 * @param {number} from
 * @param {number} to
 * @param {number} shownAs what a label is multiplied by: 100 for a percentage
 * @returns {Scale}
 */
function linearScale(min, max, from, to, shownAs) {
  const margin = END_MARGIN * (max - min) || 0.5 * Math.abs(max) || 1;
  const low = min === 0 && max >= 1 && shownAs > 1 ? 0 : min - margin;
  const high = max + margin;
  const at = (/** @type {number} */ value) => from + ((to - from) * (value - low)) / (high - low);
  const roughStep = (high - low) / roomForTicks(from, to);
  const power = 10 ** Math.floor(Math.log10(roughStep));
  const step = power * ([1, 2, 2.5, 5].find((multiple) => multiple * power >= roughStep) ?? 10);
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high && ticks.length < MOST_TICKS; n++) {
    ticks.push({ at: at(n * step), label: tickLabel(n * step * shownAs) });
  }
  return { at, ticks, log: false };
}

/**
 * Chooses the ticks within each power of ten.
 * @param {number} decades
 * @param {number} room in ticks
 */
function logMultiples(decades, room) {
  if (3 * decades <= room + 1) return [1, 2, 5];
  return 2 * decades <= room + 1 ? [1, 3] : [1];
}

/**
 * Zero, if it is there, gets a place of its own.
 * @param {number} min
 * @param {number} max
 * @param {boolean} hasZero
 * @param {number} from
 * @param {number} to
 * @param {number} shownAs
 * @returns {Scale}
 */
export function logScale(min, max, hasZero, from, to, shownAs = 1) {
  const decades = Math.log10(max / min);
  const low = Math.log10(min) - decades * (hasZero ? 0.28 : END_MARGIN);
  const high = Math.log10(max) + END_MARGIN * decades;
  const at = (/** @type {number} */ value) =>
    from + (to - from) * (value > 0 ? (Math.log10(value) - low) / (high - low) : 0.04);
  const room = roomForTicks(from, to) * (hasZero ? 0.7 : 1);
  const lowestTick = min / 10 ** (END_MARGIN * decades);
  const ticks = hasZero ? [{ at: at(0), label: "0" }] : [];
  for (let power = Math.floor(low); power <= high; power += Math.ceil(decades / room)) {
    for (const multiple of logMultiples(decades, room)) {
      const value = Number(`${multiple}e${power}`);
      if (value >= lowestTick && Math.log10(value) <= high)
        ticks.push({ at: at(value), label: tickLabel(value * shownAs) });
    }
  }
  return { at, ticks, log: true };
}

/**
 * Gives each level that occurs an equal band.
 * @param {string[]} levels
 * @param {number[]} codes
 * @param {number} from
 * @param {number} to
 * @returns {Scale & {band: number}}
 */
export function bandScale(levels, codes, from, to) {
  const present = [...new Set(codes)].sort((a, b) => a - b);
  const band = Math.abs(to - from) / present.length;
  const places = new Map(present.map((code, i) => [code, from + ((to - from) * (i + 0.5)) / present.length]));
  const at = (/** @type {number} */ code) => places.get(code) ?? NaN;
  const isUpright = to < from;
  const letters = isUpright ? 6 : Math.max(6, Math.floor(band / LETTER_WIDTH) - 1);
  const widest = extent(present.map((code) => Math.min(levels[code].length, letters)))[1];
  const every = Math.ceil((isUpright ? 15 : LETTER_WIDTH * widest + 4) / band);
  const ticks = present
    .filter((_, i) => i % every === 0)
    .map((code) => ({ at: at(code), label: shorten(levels[code], letters) }));
  return { at, ticks, band, log: false };
}
