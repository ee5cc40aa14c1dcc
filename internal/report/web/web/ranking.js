// The groups' fronts and best points under the filters. The rules are those of Go's analysis.Ranking, and a test holds them equal.
import { columnOf, gather, median, numberOf, page, ran, sizeOf, timeOf } from "./data.js";

const KNEE_ROUNDING = 1e-9;

/**
 * @param {number[]} a
 * @param {number[]} b
 */
function compareCosts(a, b) {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return a[i] - b[i];
  return 0;
}

/**
 * Gives values of which less is better, or NaN.
 * @param {Row} row
 * @param {Objective[]} objectives
 */
const costsOf = (row, objectives) =>
  objectives.map(({ column, maximise }) => (maximise ? -1 : 1) * sizeOf(columnOf(column), row));

/**
 * Returns the rows that no other beats, the best in the first objective first, and ties by time.
 * @param {Row[]} rows
 * @param {Objective[]} objectives
 */
export function frontOf(rows, objectives) {
  const points = rows.filter(ran).map((row) => ({ row, costs: costsOf(row, objectives) }));
  const known = points.filter(({ costs }) => !costs.some(Number.isNaN));
  known.sort((a, b) => compareCosts(a.costs, b.costs) || timeOf(a.row) - timeOf(b.row) || a.row - b.row);
  /** @type {number[][]} */
  const places = [];
  const front = [];
  for (const { row, costs } of known) {
    const last = places.at(-1);
    if (!last || compareCosts(last, costs) !== 0) {
      // With two objectives, the last place is the best so far in the second.
      const rivals = objectives.length > 2 ? places : places.slice(-1);
      if (rivals.some((place) => place.every((cost, i) => cost <= costs[i]))) continue;
      places.push(costs);
    }
    front.push(row);
  }
  return front;
}

/**
 * Splits a front into the sets of rows that are equal in every objective.
 * @param {Row[]} front
 */
export const tieSetsOf = (front) => [...gather(front, (row) => costsOf(row, page.objectives).join()).values()];

/** @param {Row[]} front */
function kneeOf(front) {
  const places = tieSetsOf(front).map(([row]) => ({ row, costs: costsOf(row, page.objectives), sum: 0, isEnd: false }));
  page.objectives.forEach((_, i) => {
    const low = places.reduce((least, { costs }) => Math.min(least, costs[i]), Infinity);
    const high = places.reduce((most, { costs }) => Math.max(most, costs[i]), -Infinity);
    for (const place of low < high ? places : []) {
      place.sum += (place.costs[i] - low) / (high - low);
      place.isEnd ||= place.costs[i] === low;
    }
  });
  const ends = places.filter(({ isEnd }) => isEnd);
  if (ends.length === 0) return -1;
  const knee = places.reduce((best, place) => (place.sum < best.sum ? place : best));
  return ends.some(({ sum }) => sum <= knee.sum + KNEE_ROUNDING) ? -1 : knee.row;
}

/**
 * @param {Row[]} byTime
 * @param {Row} best
 */
function fastestAtMaxOccupancy(byTime, best) {
  const occupancy = (/** @type {Row} */ row) => columnOf("occupancy")?.values[row] ?? -1;
  const found = byTime.reduce((most, row) => (occupancy(row) > occupancy(most) ? row : most), best);
  return occupancy(found) < 0 ? -1 : found;
}

/**
 * Gives a time's confidence interval, which has no width where none is known.
 * @param {Row} row
 */
function intervalOf(row) {
  const [low, time, high] = [numberOf("time_lo_us", row), timeOf(row), numberOf("time_hi_us", row)];
  return [low < time ? low : time, high > time ? high : time];
}

/**
 * @param {Group} whole
 * @param {Row[]} rows
 * @returns {Group}
 */
function rank(whole, rows) {
  const front = frontOf(rows, page.objectives);
  const byTime = rows.filter((row) => timeOf(row) < Infinity).sort((a, b) => timeOf(a) - timeOf(b));
  const fastest = byTime[0] ?? -1;
  const best = fastest < 0 ? -1 : (front.find((row) => timeOf(row) === timeOf(fastest)) ?? fastest);
  const [, reach] = intervalOf(best);
  const tied = byTime.filter((row) => {
    const [low, high] = intervalOf(row);
    return row !== best && low < high && low <= reach;
  });
  const atMax = fastestAtMaxOccupancy(byTime, best);
  return {
    ...whole,
    points: rows.length,
    best,
    max_occupancy_best: atMax,
    knee: kneeOf(front),
    // Thinning favours fast points.
    median_us: page.thinning ? 0 : median(byTime.map(timeOf)),
    front,
    tied,
    ties: tied.length,
    max_occupancy_ties: tied.includes(atMax),
    elsewhere: best === whole.best ? whole.elsewhere : [],
    why: best === whole.best && atMax === whole.max_occupancy_best ? whole.why : null,
  };
}

/**
 * Returns the page's groups, with only the rows that are shown. One that has lost none stays as Go ranked it.
 * @param {Row[]} shown
 * @param {Set<Row>} disproved rows that have failed a check since
 */
export function rankGroups(shown, disproved) {
  const rowsOf = gather(shown, (row) => page.group_of[row]);
  const sizes = page.groups.map(() => 0);
  for (const group of page.group_of) sizes[group]++;
  return page.groups.map((whole, i) => {
    const rows = rowsOf.get(i) ?? [];
    return rows.length === sizes[i] && !rows.some((row) => disproved.has(row)) ? whole : rank(whole, rows);
  });
}

/**
 * Returns the group that an answer opens on: the fastest scheme for the work that takes the longest.
 * @param {Group[]} own a target's
 * @returns {Group | undefined}
 */
export function leadOf(own) {
  const timed = own.filter(({ best }) => best >= 0).sort((a, b) => timeOf(a.best) - timeOf(b.best));
  const winners = [...gather(timed, ({ work }) => work).values()].map(([fastest]) => fastest);
  const cost = (/** @type {Group} */ group) => group.launches * timeOf(group.best);
  return winners.sort((a, b) => cost(b) - cost(a))[0];
}
