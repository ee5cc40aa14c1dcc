// Opens and closes a point, in step with the link.
import { hideTip } from "./cursor.js";
import { page, targetOf } from "./data.js";
import { el, fill, focusOn } from "./dom.js";
import { choices, record } from "./link.js";
import { pulse } from "./live.js";
import { commandsOf, detailPanel, rowTable, summaryOf } from "./point.js";

/** Gives the row of the point that the link names, or -1. */
export function linkedRow() {
  const [id, on] = [choices.get("point"), choices.get("on")];
  return page.ids.findIndex((other, row) => other === id && (!on || targetOf(row).target === on));
}

/**
 * Returns the dialog, and what makes it show the point that the link names.
 * @param {string | undefined} pageURL where a server explains points
 */
export function pointDialog(pageURL) {
  const dialog = el("dialog", { "aria-labelledby": "point-title" });
  const summary = el("div");
  let shown = "";
  /** @type {string | null | undefined} */
  let opener;

  const open = (/** @type {Row} */ row) => {
    if (!dialog.open) opener = document.activeElement?.getAttribute("data-key");
    const id = el("code", {}, page.ids[row].slice(0, 8));
    const title = el("h2", { id: "point-title", tabindex: -1, autofocus: true }, "Point ", id);
    const header = el("header", {}, title, pulse(), el("button", { class: "chip", click: dismiss }, "Close"));
    fill(dialog, [el("div", {}, header, summary, detailPanel(row, pageURL), commandsOf(row), rowTable(row))]);
    hideTip();
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  };
  const update = () => {
    const row = linkedRow();
    if (row < 0) {
      // A thinned live page may drop a point while it is being read.
      if (shown !== choices.get("point")) dialog.close();
      return;
    }
    const parts = el("div", {}, summaryOf(row));
    if (parts.textContent !== summary.textContent) fill(summary, [parts]);
    if (!dialog.open || shown !== page.ids[row]) open(row);
    shown = page.ids[row];
  };
  const forget = () => {
    choices.delete("point");
    choices.delete("on");
  };
  const dismiss = () => {
    dialog.close();
    forget();
    record();
  };

  document.addEventListener("point", (event) => {
    if (!(event instanceof CustomEvent)) return;
    forget();
    choices.set("point", page.ids[event.detail]);
    // Two targets with one fingerprint give their points the same ids.
    if (linkedRow() !== event.detail) choices.set("on", targetOf(event.detail).target);
    record();
    update();
  });
  dialog.addEventListener("click", (event) => event.target === dialog && dismiss());
  dialog.addEventListener("cancel", dismiss);
  // The browser gives the focus back itself, unless a redraw has replaced the opener.
  // This event comes a frame later, when the reader may have moved on.
  dialog.addEventListener("close", () => {
    if (dialog.open) return;
    if (choices.get("point") === shown) dismiss();
    if (document.activeElement === document.body || dialog.contains(document.activeElement)) focusOn(opener);
  });
  return { node: dialog, update };
}
