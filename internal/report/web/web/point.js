// The panel that opens on a point: its explanation, its row, and the commands that give them again.
import { copyable, errorTag, settings, targetTitle } from "./controls.js";
import {
  awaitsCheck,
  columnOf,
  groupOf,
  layerOf,
  numberOf,
  onFront,
  page,
  provenance,
  ran,
  settingsOf,
  sourceOf,
  targetOf,
  timeOf,
  timeText,
  wordOf,
} from "./data.js";
import { bar, el, fill, note, table } from "./dom.js";
import { shownRows } from "./filters.js";
import { cellWithUnit, dotted, numberText, percent, spaced, times } from "./format.js";

/**
 * @param {string} heading
 * @param {{cause: string, share: number}[]} causes
 */
function causeTable(heading, causes) {
  const shown = causes.filter(({ share }) => share >= 0.005).sort((a, b) => b.share - a.share);
  const lines = shown.map(({ cause, share }) => [spaced(cause), bar(share, "simulated accent"), percent(share)]);
  return lines.length > 0 && [el("h3", {}, heading), table(["cause", "", ">share"], lines)];
}

/** @param {Work} work */
function workInFlight({ achieved_warps, bytes_in_flight, bytes_needed, latency_coverage, from_dram, saturated }) {
  const inFlight = `${numberText(achieved_warps)} warps with ${numberText(bytes_in_flight)} bytes each. `;
  const coverage = [
    `Full bandwidth needs ${numberText(bytes_needed)} bytes, so latency coverage is ${numberText(latency_coverage)}.`,
    from_dram < 0.9 &&
      ` But caches serve ${percent(1 - from_dram)} of them, which leaves ${numberText(latency_coverage * from_dram)}.`,
  ];
  const rest = saturated ? `That is enough, since ${saturated} is saturated.` : coverage;
  return [el("h3", {}, "Work in flight on an SM"), el("p", {}, inFlight, rest)];
}

/** @param {SourceLine[]} lines */
function stallsByLine(lines) {
  const rows = lines.map(({ file, line, unit, share, text }) => [
    percent(share),
    unit,
    `${file}:${line}`,
    el("code", {}, text),
  ]);
  return [el("h3", {}, "Stalls by source line"), table([">Share", "Unit", "Line", "Source"], rows)];
}

/** @param {Finding} finding */
function findingItem({ title, evidence, next_step }) {
  return el("li", {}, el("b", {}, title), el("p", {}, evidence), el("p", { class: "next" }, next_step));
}

/** @param {Explanation} explanation */
function explained({ findings, cycles, lines, work, notes, time_us }) {
  return [
    time_us !== null && el("h3", {}, "Findings"),
    time_us !== null && findings.length === 0 && el("p", {}, "None: nothing stands out."),
    el("ol", {}, findings.map(findingItem)),
    causeTable("Simulated time by cause", cycles),
    lines.length > 0 && stallsByLine(lines),
    work && workInFlight(work),
    notes.map((text) => note(text)),
  ];
}

/**
 * What the row alone can say.
 * @param {Row} row
 */
function stalls(row) {
  const columns = page.columns.filter(({ name, role }) => role === "result" && name.startsWith("stall_"));
  const causes = columns.map(({ name }) => ({ cause: name.slice("stall_".length), share: numberOf(name, row) }));
  return causeTable("Simulated lost cycles by cause", causes);
}

/**
 * @param {Detail} detail
 * @param {Child} otherwise
 */
const detailOf = ({ explanation, remark, commands }, otherwise) =>
  explanation ? explained(explanation) : [otherwise, remark && note(remark), commands?.map(copyable)];

/**
 * Gives the space of a sweep file that has only this point.
 * @param {Row} row
 */
function spaceText(row) {
  const yaml = (/** @type {string} */ word) => (/^[\w.+-]+$/.test(word) ? word : JSON.stringify(word));
  const axes = page.columns.filter(({ role, name }) => role === "parameter" && !(layerOf(row) && name === "layer"));
  const lines = settingsOf(row, axes).map(([name, value]) => `  ${yaml(name)}: [${yaml(value)}]`);
  return ["space:", ...lines].join("\n");
}

/** @param {Row} row */
export function commandsOf(row) {
  const { command, rerun } = targetOf(row);
  const id = page.ids[row];
  // An imported file chooses its points' ids, and must not choose what a shell runs.
  const isSafe = /^[0-9a-f]+$/.test(id);
  const layer = layerOf(row);
  const onlyLayer = layer ? `only the layer ${layer.name}, ` : "";
  const again = rerun && [
    el("summary", {}, "Evaluate this point again"),
    note(`Copy the sweep file to point.yaml, with ${onlyLayer}no search, no constraints, and no space but this:`),
    copyable(spaceText(row)),
    copyable(rerun),
  ];
  return [isSafe && [el("h3", {}, "In a terminal"), copyable(command.join(id))], again && el("details", {}, again)];
}

/** @param {Row} row */
export function rowTable(row) {
  const shownAbove = /^(target|status|reason|note|stall_.*)$/;
  const known = page.columns.filter(
    ({ name, role, values }) => role !== "parameter" && values[row] !== null && !shownAbove.test(name),
  );
  const lines = known.map((column) => {
    const source = provenance(column, row);
    return [column.name, `${cellWithUnit(column, row)} ${source && `(${source})`}`];
  });
  return lines.length > 0 && [el("h3", {}, "Its row"), table(["column", ">value"], lines)];
}

/** @param {Row} row */
function standingOf(row) {
  const group = groupOf(row);
  const overBest = timeOf(row) / timeOf(group.best);
  if (!shownRows().includes(row)) return "The filters leave it out.";
  return dotted(
    row === group.best ? "The best of its group" : overBest < Infinity && `${times(overBest)} its group’s best time`,
    group.tied.includes(row) && "tied with the best",
    row === group.max_occupancy_best && "fastest at the highest occupancy",
    onFront.has(row) && (row === group.knee ? "the knee of the front" : "on the front"),
  );
}

/**
 * Shows the explanation that the page has, or else the row's own causes until a server answers.
 * @param {Row} row
 * @param {string | undefined} pageURL
 */
export function detailPanel(row, pageURL) {
  const panel = el("div", { "aria-live": "polite" });
  const own = stalls(row);
  const show = (/** @type {Detail} */ detail) => fill(panel, detailOf(detail, own));
  const ahead = page.details[row];
  if (ahead) return show(ahead);
  if (pageURL) {
    fetch(`${pageURL}/${encodeURIComponent(page.ids[row])}`)
      .then(
        async (response) => (response.ok ? response.json() : { remark: await response.text() }),
        () => ({ remark: "The server does not answer." }),
      )
      .then(show);
  }
  const target = targetOf(row);
  if (sourceOf(target) !== "simulated" || !ran(row) || !target.rerun) return show({});
  if (pageURL) return show({ remark: "Simulating this point and its neighbours…" });
  return show({ remark: "This point’s findings were not worked out for this file. The command below gives them." });
}

/** @param {Row} row */
function headline(row) {
  if (!ran(row)) return spaced(wordOf("status", row));
  const time = columnOf("time_us");
  return [timeText(row), time && el("span", {}, ` ${provenance(time, row)}`), errorTag(row)];
}

/**
 * What a filter, a check or a live update can change.
 * @param {Row} row
 */
export function summaryOf(row) {
  const log = wordOf("reason", row);
  const remark = !page.details[row]?.explanation && wordOf("note", row);
  return [
    el("p", {}, targetTitle(targetOf(row))),
    el("p", { class: "headline" }, headline(row)),
    el("p", {}, settings(row)),
    note(standingOf(row)),
    log && el("pre", { class: "log", tabindex: 0 }, log),
    remark && note(remark),
    awaitsCheck(row) && note("Its output is not checked yet. The explain command below checks it."),
  ];
}
