// The small parts that every view is made of.
import { awaitsCheck, nameOf, numberOf, page, settingsOf, sourceOf } from "./data.js";
import { el } from "./dom.js";
import { count, finePercent } from "./format.js";
import { choices, choose } from "./link.js";

const COPIED_MS = 1500;

/** What has been typed into a menu. The browser would forget it at each redraw. */
let typed = { key: "", text: "" };

/**
 * Returns the option that the letters typed so far begin, or else the next that this letter does.
 * @param {string} key
 * @param {string} letter
 * @param {string[]} options
 * @param {string} chosen
 */
function optionTyped(key, letter, options, chosen) {
  const beginning = (/** @type {string[]} */ among) =>
    among.find((option) => option.toLowerCase().startsWith(typed.text));
  if (typed.key === key && chosen.toLowerCase().startsWith(typed.text)) {
    typed.text += letter;
    const longer = beginning(options);
    if (longer !== undefined) return longer;
  }
  typed = { key, text: letter };
  return beginning([...options.slice(options.indexOf(chosen) + 1), ...options]);
}

/**
 * @param {string} key
 * @param {string} label
 * @param {string[]} options
 * @param {string} chosen
 * @param {(key: string, option: string) => void} pick
 */
export function picker(key, label, options, chosen, pick = choose) {
  const keydown = (/** @type {Event} */ event) => {
    if (!(event instanceof KeyboardEvent) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!/^\S$/u.test(event.key)) return;
    event.preventDefault();
    const option = optionTyped(key, event.key.toLowerCase(), options, chosen);
    if (option !== undefined && option !== chosen) pick(key, option);
  };
  const entries = options.map((option) =>
    el("option", { value: option, selected: option === chosen }, option || "any"),
  );
  const select = el("select", { "data-key": key, keydown, change: () => pick(key, select.value) }, entries);
  return el("label", { class: "picker" }, el("span", {}, label), select);
}

/**
 * Returns the column that is chosen, and the control.
 * @param {string} key
 * @param {string} label
 * @param {Column[]} columns
 * @param {Column} usual
 */
export function columnPicker(key, label, columns, usual) {
  const column = columns.find(({ name }) => name === choices.get(key)) ?? usual;
  const names = columns.map(({ name }) => name);
  return { column, control: picker(key, label, names, column.name) };
}

/**
 * Returns the first items, and a button for more.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {number} step
 * @param {string} noun
 */
export function firstFew(key, items, step, noun) {
  const shown = Math.max(parseInt(choices.get(`more ${key}`) ?? "") || 0, step);
  const click = () => choose(`more ${key}`, String(shown + step));
  const text = `Show more (${count(items.length - shown, noun)} left)`;
  const button = items.length > shown && el("button", { class: "more", "data-key": `more ${key}`, click }, text);
  return { items: items.slice(0, shown), button };
}

/**
 * A button that stays pressed.
 * @param {string} key
 * @param {boolean} isPressed
 * @param {string} title
 * @param {string} text
 * @param {() => void} click
 */
export function chip(key, isPressed, title, text, click) {
  return el("button", { class: "chip", "data-key": key, "aria-pressed": String(isPressed), title, click }, text);
}

/**
 * @param {string} label
 * @param {() => string} text
 */
export function copyButton(label, text) {
  const click = () => {
    // Only HTTPS, localhost and files have navigator.clipboard, and a cluster's page is often none of them.
    const write = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData("text/plain", text());
      event.preventDefault();
    };
    const copying = new AbortController();
    document.addEventListener("copy", write, { signal: copying.signal });
    // With nothing selected, Safari copies only if this is cancelled.
    document.addEventListener("beforecopy", (event) => event.preventDefault(), { signal: copying.signal });
    button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    copying.abort();
    setTimeout(() => (button.textContent = label), COPIED_MS);
  };
  const button = el("button", { class: "chip copy", click }, label);
  return button;
}

/** @param {string} text */
export const copyable = (text) =>
  el(
    "div",
    { class: "command" },
    el("pre", {}, text),
    copyButton("Copy", () => text),
  );

/**
 * Says what a lossy scheme loses.
 * @param {Row} row
 */
export function errorTag(row) {
  const error = numberOf("quant_error", row);
  const title = "quant_error: how far the output is from that of the unquantised weights";
  return error > 0 && el("span", { class: "tag", title }, `${finePercent(error)} error`);
}

/** @param {Row} row */
export const uncheckedTag = (row) =>
  awaitsCheck(row) && el("span", { class: "tag", title: "Its output is not checked yet." }, "unchecked");

/** @param {Target} target */
const badge = (target) => el("span", { class: `badge ${sourceOf(target)}` }, sourceOf(target));

/** @param {Target} target */
export const targetTitle = (target) => [
  el("span", { class: "device", title: target.target }, nameOf(target)),
  " ",
  badge(target),
];

/**
 * The same, where it heads a figure or a line.
 * @param {Target} target
 */
export const who = (target) => el("span", { class: "who" }, targetTitle(target));

/**
 * @param {Row} row
 * @param {Column[]} [columns]
 */
export function settings(row, columns) {
  const each = settingsOf(row, columns).map(([name, value]) => [el("span", {}, `${name}=`, el("b", {}, value)), " "]);
  return el("span", { class: "settings" }, each);
}

/** @param {Row} row */
export const showPoint = (row) => void document.dispatchEvent(new CustomEvent("point", { detail: row }));

/**
 * A button that opens a point.
 * @param {string} place
 * @param {Row} row
 * @param {Child} text
 */
export const pointLink = (place, row, text = el("code", {}, page.ids[row].slice(0, 8))) =>
  el("button", { class: "link", "data-key": `${place} ${page.ids[row]}`, click: () => showPoint(row) }, text);

/**
 * @param {string} id
 * @param {string} title
 * @param {Child} lead
 * @param {Child[]} children
 */
export const section = (id, title, lead, ...children) =>
  el(
    "section",
    { id, tabindex: -1, "aria-labelledby": `${id}-title` },
    el("h2", { id: `${id}-title` }, title),
    lead && el("p", { class: "lead" }, lead),
    children,
  );
