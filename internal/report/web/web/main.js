// The frame of the page, and where its data comes from.
import { leadingRows } from "./answer.js";
import { checkFirst, disproved, setCheckedPage } from "./checks.js";
import { copyButton } from "./controls.js";
import { keepingCursor } from "./cursor.js";
import { page, setGroups } from "./data.js";
import { pointDialog } from "./dialog.js";
import { bar, el, fill, focusOn, keepingFocus, nodeWithKey, note } from "./dom.js";
import { filterPanel, narrowed, shownRows } from "./filters.js";
import { choices, followLink, goToPlace, linkWith, record, redraw } from "./link.js";
import { follow, PAGE_PATIENCE_MS, pulse, setStatus, STATUS_PATIENCE_MS } from "./live.js";
import { modelRows } from "./model.js";
import { keepingPlace } from "./place.js";
import { rankGroups } from "./ranking.js";
import { stateTag, sweepList, tallyText } from "./sweeps.js";
import { sections } from "./views.js";

const KEYS =
  "F goes to the filters, and Escape comes back. In a plot, the arrow keys move between points, " +
  "Home goes to the fastest, and Enter opens one. Escape closes it.";

function themeButton() {
  const click = () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  };
  return el(
    "button",
    { class: "chip", id: "theme", title: "Light or dark", "aria-label": "Light or dark", click },
    "◐",
  );
}

function factsParts() {
  const facts = [tallyText(page), page.kernel, el("code", {}, page.id)].map((fact) => fact && el("span", {}, fact));
  return [!page.live && stateTag(page.state), facts];
}

/** @param {HTMLElement} view */
function navLink(view) {
  const click = (/** @type {Event} */ event) => {
    if (event instanceof MouseEvent && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    event.preventDefault();
    choices.set("view", view.id);
    record();
    document.body.classList.remove("filtering");
    view.scrollIntoView();
    view.focus({ preventScroll: true });
  };
  const attributes = { href: linkWith({ view: view.id }), "data-key": `nav ${view.id}`, click };
  return el("a", attributes, view.firstChild?.textContent);
}

/**
 * Returns the button that leads to the filters, as F does. On a narrow screen they are a sheet, which it opens.
 * @param {HTMLElement} aside
 */
function filtersButton(aside) {
  /** @type {string | null | undefined} */
  let cameFrom;
  const enter = () => {
    cameFrom = document.activeElement?.getAttribute("data-key");
    document.body.classList.add("filtering");
    const first = aside.querySelector(".filters :is(.chip, select)");
    if (first instanceof HTMLElement) first.focus({ preventScroll: true });
  };
  const leave = () => {
    document.body.classList.remove("filtering");
    focusOn(nodeWithKey(cameFrom) ? cameFrom : "filters");
  };
  const isSheetOpen = () => document.body.matches(".filtering") && getComputedStyle(aside).position === "fixed";
  const click = () => (isSheetOpen() ? leave() : enter());
  const button = el("button", { class: "chip", "data-key": "filters", "aria-keyshortcuts": "f", click }, "Filters");
  aside.prepend(el("button", { class: "chip done", "data-key": "done", click: leave }, "Done"));
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.key === "Escape" && (isSheetOpen() || aside.contains(document.activeElement))) leave();
    else if (event.key.toLowerCase() === "f" && !document.activeElement?.matches("input, select")) {
      event.preventDefault();
      enter();
    }
  });
  return button;
}

/**
 * Adds what surrounds a sweep's views, and draws them at each redraw.
 * @param {HTMLElement} heading
 * @param {HTMLElement} main
 * @param {string | undefined} pageURL
 */
function frameSweep(heading, main, pageURL) {
  const [nav, facts, progress] = [el("nav", { "aria-label": "Views" }), el("p", { class: "facts" }), el("div")];
  const filters = filterPanel();
  const aside = el("aside", { "aria-label": "Filters and views" }, filters.node, nav);
  const opener = filtersButton(aside);
  const point = pointDialog(pageURL);
  if (pageURL) heading.before(el("a", { href: "./", "aria-label": "All sweeps", title: "All sweeps" }, "←"));
  const share = copyButton("Copy link", () => location.href);
  document.getElementById("theme")?.before(opener, share);
  document.getElementById("top")?.append(progress);
  main.before(facts, aside);
  main.after(point.node, el("div", { id: "tip", role: "status" }), el("footer", { id: "keys" }, note(KEYS)));

  let drawnWidth = 0;
  const draw = () => {
    const shown = shownRows();
    setGroups(rankGroups(shown, disproved));
    const views = sections(shown);
    fill(heading, [page.name]);
    fill(facts, factsParts());
    fill(progress, [page.done < page.points && bar(page.done / page.points, "accent")]);
    fill(opener, ["Filters", narrowed().length > 0 && ` (${narrowed().length})`]);
    fill(nav, views.map(navLink));
    filters.update(shown.length);
    fill(main, views);
    drawnWidth = main.clientWidth;
  };
  document.addEventListener("redraw", () => {
    keepingCursor(() => keepingFocus(() => keepingPlace(main, draw)));
    point.update();
    if (pageURL) checkFirst([...modelRows(), ...leadingRows()], pageURL);
  });
  // The event comes a frame late, when the page may have been drawn at this width already.
  addEventListener("resize", () => page && main.clientWidth !== drawnWidth && redraw());
}

export function start() {
  /** @type {Boot} */
  const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "");
  const heading = el("h1", {}, boot.list_url ? "Sweeps" : "Reading the sweep…");
  const main = el("main");
  document.body.append(el("header", { id: "top" }, heading, pulse(), themeButton()), main);
  if (boot.list_url) {
    document.body.classList.add("list");
    const list = (/** @type {SweepList} */ sweeps) => keepingFocus(() => fill(main, sweepList(sweeps)));
    follow(boot.list_url, PAGE_PATIENCE_MS, list);
    return;
  }
  const arrive = () => {
    redraw();
    goToPlace();
  };
  const show = (/** @type {Page} */ next) => {
    const isFirst = !page;
    setCheckedPage(next);
    if (isFirst) arrive();
    else redraw();
  };
  followLink(() => page && arrive());
  frameSweep(heading, main, boot.page_url);
  if (boot.page) show(boot.page);
  if (boot.status_url) follow(boot.status_url, STATUS_PATIENCE_MS, setStatus);
  // A redraw would close a menu that is being read.
  if (boot.page_url)
    follow(boot.page_url, PAGE_PATIENCE_MS, show, () => Boolean(document.querySelector("select:focus")));
}
