// A part of the page as an SVG that stands alone: with no style sheet, and no colour that only a browser can read.
import { gather } from "./data.js";
import { shape } from "./dom.js";

const PICTURE_MARGIN = 12;
const LINE_STYLES = ["stroke-width", "stroke-dasharray", "stroke-linejoin"];
const FONT_STYLES = ["font-family", "font-size", "font-weight"];
// The share of a line of text's height that is above its baseline.
const ASCENT = 0.8;

/**
 * Gives the attributes for a fill or a stroke.
 * @param {string} name
 * @param {string} colour as the browser has computed it
 */
function paintOf(name, colour) {
  const numbers = colour.match(/[\d.]+(e-?\d+)?/g)?.map(Number);
  if (!numbers) return { [name]: "none" };
  const channels = numbers.slice(0, 3).map((n) => Math.round(colour.startsWith("color(") ? 255 * n : n));
  return { [name]: `rgb(${channels})`, [`${name}-opacity`]: numbers[3] };
}

/**
 * @param {CSSStyleDeclaration} style
 * @param {string[]} names
 */
const stylesOf = (style, names) => Object.fromEntries(names.map((name) => [name, style.getPropertyValue(name)]));

/**
 * @param {Element} node of an SVG
 * @returns {Child}
 */
function copyShape(node) {
  if (node.matches(".cursor")) return null;
  const style = getComputedStyle(node);
  const drawn = [...node.attributes].filter(({ name }) => !/^(class|role|tabindex|aria-.*|data-.*)$/.test(name));
  const own = Object.fromEntries(drawn.map(({ name, value }) => [name, value]));
  if (node.matches("svg, g")) return shape(node.localName, own, [...node.children].map(copyShape));
  const painted = { ...own, ...paintOf("fill", style.fill), ...paintOf("stroke", style.stroke) };
  const font = node.matches("text") ? [...FONT_STYLES, "text-anchor", "paint-order"] : [];
  return shape(node.localName, { ...painted, ...stylesOf(style, [...LINE_STYLES, ...font]) }, node.textContent);
}

/**
 * Writes each of the lines into which the browser has broken a text.
 * @param {Text} node
 * @param {Element} parent
 */
function copyText(node, parent) {
  const style = getComputedStyle(parent);
  const edge = parent.getBoundingClientRect().right;
  const letters = [...node.data.matchAll(/./gsu)].map((letter) => {
    const span = new Range();
    span.setStart(node, letter.index);
    span.setEnd(node, letter.index + letter[0].length);
    return { text: letter[0], box: span.getBoundingClientRect() };
  });
  const seen = letters.filter(({ box }) => box.width > 0 && box.left < edge);
  return [...gather(seen, ({ box }) => Math.round(box.top)).values()].map((line) => {
    const { left, top, height } = line[0].box;
    const place = { x: left, y: top + ASCENT * height, "xml:space": "preserve" };
    const text = line.map((letter) => letter.text).join("");
    return shape("text", { ...place, ...paintOf("fill", style.color), ...stylesOf(style, FONT_STYLES) }, text);
  });
}

/**
 * @param {Element} node
 * @returns {Child}
 */
function copyElement(node) {
  if (node.matches(".save")) return null;
  const { x, y, width, height } = node.getBoundingClientRect();
  if (node instanceof SVGElement) return shape("g", { transform: `translate(${x} ${y})` }, copyShape(node));
  const style = getComputedStyle(node);
  const block = (/** @type {number} */ tall, /** @type {string} */ colour) =>
    shape("rect", { x, y, width, height: tall, ...paintOf("fill", colour) });
  const inside = [...node.childNodes].map((child) => {
    if (child instanceof Text) return copyText(child, node);
    return child instanceof Element && copyElement(child);
  });
  return [
    node.matches(".fill") && block(height, style.color),
    node.matches(".badge:not(.simulated)") && block(height, style.backgroundColor),
    node.matches(".step") && block(parseFloat(style.borderTopWidth), style.borderTopColor),
    inside,
  ];
}

/** @param {Element} node */
export function pictureOf(node) {
  const box = node.getBoundingClientRect();
  const [x, y] = [box.x - PICTURE_MARGIN, box.y - PICTURE_MARGIN];
  const overflow = Math.max(0, ...[...node.querySelectorAll(".scroll")].map((n) => n.scrollWidth - n.clientWidth));
  const [width, height] = [box.width + overflow, box.height].map((side) => Math.ceil(side) + 2 * PICTURE_MARGIN);
  const ground = paintOf("fill", getComputedStyle(document.body).backgroundColor);
  const frame = { width, height, viewBox: `${x} ${y} ${width} ${height}` };
  return shape("svg", frame, shape("rect", { x, y, width, height, ...ground }), copyElement(node));
}
