// Elements are built here and nowhere else, so that text never becomes markup.

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function dress(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(node, children);
}

/**
 * Replaces a node's children.
 * @template {Element} E
 * @param {E} node
 * @param {Child[]} children
 */
export function fill(node, children) {
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) node.append(child);
  };
  node.replaceChildren();
  add(children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const el = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const shape = (tag, attributes, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {Child[]} children */
export const note = (...children) => el("p", { class: "note" }, children);

/**
 * @param {number} share of the full width
 * @param {string} classes
 */
export function bar(share, classes) {
  const filled = el("span", { class: `fill ${classes}` });
  filled.style.width = `${100 * Math.min(share, 1) || 0}%`;
  return el("span", { class: "bar" }, filled);
}

/**
 * A heading that starts with > is set to the right, with its cells.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const side = (/** @type {number} */ i) => (headings[i].startsWith(">") ? "right" : undefined);
  const head = headings.map((text, i) => el("th", { class: side(i), scope: "col" }, text.replace(/^>/, "")));
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => el("td", { class: side(i) }, content);
  const body = rows.map((cells) => el("tr", {}, cells.map(cell)));
  const whole = el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, body));
  return el("div", { class: "scroll" }, whole);
}

/**
 * Calls change, and then focuses the element that has the data-key of the one that had the focus.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const key = document.activeElement?.getAttribute("data-key");
  change();
  focusOn(key);
}

/** @param {string | null | undefined} key */
export const nodeWithKey = (key) => (key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null);

/** @param {string | null | undefined} key */
export function focusOn(key) {
  const node = nodeWithKey(key);
  if (node instanceof HTMLElement || node instanceof SVGElement) node.focus({ preventScroll: true });
}
