// Progress: of one sweep, and of all in a store.
import { bar, el, note, table } from "./dom.js";
import { count, dotted, numberText } from "./format.js";

/** @param {string} state */
export const stateTag = (state) => el("span", { class: `state ${state === "running" ? "running" : ""}` }, state);

/** @param {Tally} tally */
export function tallyText({ done, points, by_status }) {
  const failed = done - (by_status.ok ?? 0);
  const progress = done < points ? `${numberText(done)} of ${count(points, "point")}` : count(done, "point");
  return failed > 0 ? `${progress}, ${numberText(failed)} failed` : progress;
}

/** @param {number} seconds */
export function timeLeft(seconds) {
  if (seconds < 90) return `about ${Math.ceil(seconds)} s left`;
  if (seconds < 90 * 60) return `about ${Math.round(seconds / 60)} min left`;
  return `about ${numberText(seconds / 3600)} h left`;
}

/** @param {SweepStatus} sweep */
function sweepLine(sweep) {
  const remarks = dotted(
    sweep.seconds_left ? timeLeft(sweep.seconds_left) : "",
    sweep.reason,
    ...sweep.targets.map(({ waiting }) => waiting),
  );
  return [
    [el("a", { href: `./${sweep.id}`, "data-key": sweep.id }, el("b", {}, sweep.name)), note(el("code", {}, sweep.id))],
    stateTag(sweep.state),
    bar(sweep.done / sweep.points, "accent"),
    [tallyText(sweep), remarks && el("p", { class: "note reason" }, remarks)],
    el("span", { class: "reason" }, sweep.targets.map(({ target }) => target).join(", ")),
    new Date(sweep.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  ];
}

/** @param {SweepList} list */
export function sweepList({ sweeps, errors }) {
  const notices = errors.map((error) => el("p", { class: "notice" }, error));
  if (sweeps.length === 0) {
    const command = el("code", {}, "warpsweep run FILE");
    return [
      el("p", {}, "The store has no sweeps yet. Start one with ", command, ", and it will appear here."),
      notices,
    ];
  }
  return [table(["sweep", "state", "progress", "", "targets", "created"], sweeps.map(sweepLine)), notices];
}
