// The reader's choices, which live in the link's fragment. So they survive a reload and Back, and reach no server.

// Browsers limit how often the history may be written.
const SCROLL_REST_MS = 150;

/** What each control is set to, by its key. Anyone can write a link, so whoever reads a value must check it. */
export let choices = new URLSearchParams();

export const redraw = () => void document.dispatchEvent(new Event("redraw"));

/** Gives the link to the page as it is now, with these choices in place of its own. */
export const linkWith = (/** @type {Record<string, string>} */ changed = {}) => {
  const all = new URLSearchParams(choices);
  for (const [key, value] of Object.entries(changed)) all.set(key, value);
  return `#${all}`;
};

const readLink = () => new URLSearchParams(location.hash.slice(1));

const savePlace = () => history.replaceState({ top: scrollY }, "");

/** Makes the choices a step that Back undoes. */
export function record() {
  if (String(readLink()) === String(choices)) return;
  savePlace();
  history.pushState({ top: scrollY }, "", linkWith());
}

/**
 * @param {string} key
 * @param {string} value is empty for the usual one
 */
export function choose(key, value) {
  if (value) choices.set(key, value);
  else choices.delete(key);
  record();
  redraw();
}

/** Scrolls to where the reader was, or else to the view that the link names. */
export function goToPlace() {
  const top = history.state?.top;
  if (Number.isFinite(top)) scrollTo(0, top);
  else document.getElementById(choices.get("view") ?? location.hash.slice(1))?.scrollIntoView();
}

/** @param {() => void} show draws the page for the choices that Back, Forward or another link has brought */
export function followLink(show) {
  choices = readLink();
  // The browser would scroll before a live page has its content.
  history.scrollRestoration = "manual";
  let timer = 0;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(savePlace, SCROLL_REST_MS);
  });
  addEventListener("popstate", () => {
    clearTimeout(timer);
    choices = readLink();
    show();
  });
}
