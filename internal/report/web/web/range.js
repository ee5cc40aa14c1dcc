// The filter that keeps a range of one column.
import { picker } from "./controls.js";
import { columnOf, page, sizeOf } from "./data.js";
import { el, fill } from "./dom.js";
import { isPercentage, roundingOf, unitOf } from "./format.js";
import { choices, choose } from "./link.js";

// A parameter with more values than this has a menu and a range, in place of a button for each.
export const MOST_CHIPS = 12;
const ENDS = ["from", "to"];

const rangeable = () =>
  page.columns.filter(({ role, levels }) => {
    if (!levels) return true;
    return role === "parameter" && levels.length > MOST_CHIPS && !isNaN(Number(levels[0]));
  });

const rangeColumn = () => rangeable().find(({ name }) => name === choices.get("filter range"));

/**
 * Reads a number as the page writes it, such as 67%, 1,234 or 8.58 µs. It gives NaN for anything else.
 * @param {Column} column
 * @param {string} text
 */
function readNumber(column, text) {
  const bare = [unitOf(column), column.unit, "%"].reduce((rest, unit) => rest.replace(unit, ""), text).trim();
  // A comma that cannot be between thousands is a phone's decimal point.
  const digits = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(bare) ? bare.replaceAll(",", "") : bare.replace(",", ".");
  const value = digits ? Number(digits) : NaN;
  if (!Number.isFinite(value)) return NaN;
  return isPercentage(column) || text.includes("%") ? value / 100 : value;
}

/**
 * Gives the least and the most that pass, which take in every value that is shown as an end. NaN is no bound.
 * @returns {Bounds | null}
 */
export function range() {
  const column = columnOf(rangeColumn()?.name);
  if (!column) return null;
  const isExact = Boolean(column.levels) || column.values.every((value) => value === null || Number.isInteger(value));
  const [from, to] = ENDS.map((end, i) => {
    const value = readNumber(column, choices.get(`filter ${end}`) ?? "");
    const side = i ? 1 : -1;
    const slack = isExact && !isPercentage(column) ? 0 : roundingOf(column, value, side);
    // The upper end stops just short of what rounds up.
    return Number((value + side * slack * (i ? 0.99999 : 1)).toPrecision(13));
  });
  return isNaN(from) && isNaN(to) ? null : { column, from, to };
}

/**
 * @param {Bounds} bounds
 * @param {Row} row
 */
export function isWithin({ column, from, to }, row) {
  const size = sizeOf(column, row);
  return Number.isFinite(size) && !(size < from || size > to);
}

/** Returns the controls, and what brings them up to date. The inputs are made once, so that no redraw disturbs typing. */
export function rangeControls() {
  const inputs = ENDS.map((end) => {
    const key = `filter ${end}`;
    // The redraw waits, so that Tab has moved the focus first, or a click has reached its button.
    const change = () => void setTimeout(choose, 0, key, input.value.trim());
    const input = el("input", { inputmode: "decimal", placeholder: end, "aria-label": end, "data-key": key, change });
    return input;
  });
  const [menu, unit, advice] = [el("div"), el("span"), el("p", { class: "note", role: "status" })];
  const ends = el("div", { class: "range" }, inputs, unit);
  const chooseColumn = (/** @type {string} */ key, /** @type {string} */ name) => {
    for (const end of ENDS) choices.delete(`filter ${end}`);
    for (const input of inputs) input.value = input.defaultValue = "";
    choose(key, name);
  };
  const update = () => {
    const column = rangeColumn();
    const names = ["", ...rangeable().map(({ name }) => name)];
    fill(menu, [picker("filter range", "range of", names, column?.name ?? "", chooseColumn)]);
    ends.hidden = !column;
    fill(unit, [column && (isPercentage(column) ? "%" : unitOf(column))]);
    const unread = inputs.filter((input, i) => {
      const chosen = choices.get(`filter ${ENDS[i]}`) ?? "";
      if (chosen !== input.defaultValue) input.value = input.defaultValue = chosen;
      const isUnread = Boolean(column && chosen && isNaN(readNumber(column, chosen)));
      input.setAttribute("aria-invalid", String(isUnread));
      return isUnread;
    });
    fill(advice, [unread.map((input) => `“${input.defaultValue}” is not a number, so it is not used. `)]);
  };
  return { node: el("div", {}, menu, ends, advice), update };
}
