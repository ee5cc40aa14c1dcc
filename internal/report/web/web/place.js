// Keeps what the reader is looking at where it is, while the views are drawn anew.

/** Gives how many pixels of an element's height can be seen. */
function visibleHeight(/** @type {Element} */ node) {
  const { top, bottom } = node.getBoundingClientRect();
  const sheet = document.querySelector("body.filtering aside")?.getBoundingClientRect();
  const floor = sheet && sheet.left <= 0 ? sheet.top : innerHeight;
  const ceiling = document.getElementById("top")?.offsetHeight ?? 0;
  return Math.max(0, Math.min(bottom, floor) - Math.max(top, ceiling));
}

/**
 * Lists what could hold the reader's place, the best first: selectors, with where each one's element is to be.
 * @param {HTMLElement} main
 */
function anchorsIn(main) {
  const topOf = (/** @type {Element} */ node) => node.getBoundingClientRect().top;
  const keyed = (/** @type {Element} */ node, /** @type {string} */ name) => ({
    selector: `[${name}="${CSS.escape(node.getAttribute(name) ?? "")}"]`,
    top: topOf(node),
  });
  const inSight = (/** @type {string} */ selector) =>
    [...main.querySelectorAll(selector)]
      .filter((node) => visibleHeight(node) > 0)
      .sort((a, b) => visibleHeight(b) - visibleHeight(a));
  const figures = inSight("figure").filter((node) => 2 * visibleHeight(node) >= Math.min(node.clientHeight, 200));
  const views = inSight("section");
  const rest = inSight("[data-place]:not(figure)");
  return [
    ...inSight("[data-key]:focus").map((node) => keyed(node, "data-key")),
    ...figures.map((node) => keyed(node, "data-place")),
    // Where those plots are filtered out, another of their view takes their place.
    ...figures.map((node) => ({ selector: `#${node.closest("section")?.id} figure`, top: topOf(node) })),
    ...rest.map((node) => keyed(node, "data-place")),
    ...views.map((node) => ({ selector: `#${node.id}`, top: topOf(node) })),
  ];
}

/**
 * @param {HTMLElement} main
 * @param {() => void} draw
 */
export function keepingPlace(main, draw) {
  const anchors = scrollY > 0 ? anchorsIn(main) : [];
  const top = scrollY;
  const tables = (/** @type {string} */ id) => main.querySelectorAll(`#${id} .scroll`);
  const across = [...main.querySelectorAll("section")].map(({ id }) => ({
    id,
    lefts: [...tables(id)].map((table) => table.scrollLeft),
  }));
  draw();
  for (const { id, lefts } of across) tables(id).forEach((table, i) => lefts[i] && (table.scrollLeft = lefts[i]));
  scrollTo(scrollX, top);
  for (const anchor of anchors) {
    const node = main.querySelector(anchor.selector);
    if (!node) continue;
    scrollBy(0, node.getBoundingClientRect().top - anchor.top);
    // A view may have shrunk to less than what was above the screen.
    if (visibleHeight(node) === 0) node.scrollIntoView();
    return;
  }
}
