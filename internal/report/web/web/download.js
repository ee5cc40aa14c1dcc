// Plots and fronts as files.
import { columnOf, page } from "./data.js";
import { el, shape } from "./dom.js";
import { pictureOf } from "./picture.js";
import { isText } from "./where.js";

// Pixels of a PNG for each of the page's.
const PNG_DENSITY = 3;
// A browser may still be reading a file after the click.
const BLOB_LIFE_MS = 60_000;

/**
 * @param {Blob} blob
 * @param {string} what
 * @param {string} extension
 */
function save(blob, what, extension) {
  const stem = `${page.name} ${what}`.trim().replace(/[^\w]+/g, "-");
  const href = URL.createObjectURL(blob);
  el("a", { href, download: `${stem.slice(0, 120)}.${extension}` }).click();
  setTimeout(URL.revokeObjectURL, BLOB_LIFE_MS, href);
}

/** @param {string} svg */
async function pngOf(svg) {
  const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_DENSITY * image.width, PNG_DENSITY * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/**
 * Draws a figure with the key of its view.
 * @param {Element} figure
 */
function svgOf(figure) {
  const key = figure.closest("section")?.querySelector(".key:not(figure *)")?.cloneNode(true);
  // Inside the figure, the browser wraps the key to its width.
  const copy = figure.appendChild(el("div", { class: "own-key" }, key));
  const picture = pictureOf(figure);
  copy.remove();
  picture.prepend(shape("title", {}, `${page.name}: ${figure.closest("section")?.firstChild?.textContent}`));
  // XML has no way to write these.
  return new XMLSerializer().serializeToString(picture).replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
}

/**
 * Returns the buttons that save the figure that they are in.
 * @param {string} name tells it from the page's other figures
 */
export function saveButtons(name) {
  const buttons = ["svg", "png"].map((format) => {
    const click = async () => {
      const svg = svgOf(button.closest("figure") ?? button);
      save(format === "png" ? await pngOf(svg) : new Blob([svg], { type: "image/svg+xml" }), name, format);
    };
    const label = format.toUpperCase();
    const attributes = { class: "link", "data-key": `${format} ${name}`, title: `Download as ${label}`, click };
    const button = el("button", attributes, label);
    return button;
  });
  return el("span", { class: "save" }, buttons);
}

/**
 * Quotes text for CSV, and keeps a spreadsheet from running it, as Go's export.EscapeFormula does.
 * @param {string} text
 */
function csvText(text) {
  const inert = /^[' \n]*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\r\n]|^\s/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function csvField(column, row) {
  const value = column.values[row];
  if (value === null || !column.levels) return String(value ?? "");
  const level = column.levels[value];
  if (isText(column, level)) return csvText(level);
  return level === "none" ? "" : level;
}

/**
 * Returns a button that saves rows.
 * @param {Row[]} rows
 */
export function csvButton(rows) {
  const click = () => {
    const columns = [...new Set([columnOf("target") ?? [], page.columns].flat())];
    const header = ["sweep_id", "point_id", ...columns.map(({ name }) => name)].map(csvText);
    const lines = rows.map((row) => [page.id, csvText(page.ids[row]), ...columns.map((c) => csvField(c, row))]);
    save(new Blob([[header, ...lines].map((fields) => `${fields}\n`).join("")], { type: "text/csv" }), "front", "csv");
  };
  return el("button", { class: "chip", "data-key": "csv", click }, "Download CSV");
}
