// A sweep's views, in the order of the page.
import { answerSection, layersSection } from "./answer.js";
import { columnOf, page, parameters, ran } from "./data.js";
import { linkedRow } from "./dialog.js";
import { el } from "./dom.js";
import { hasEveryLeader, unknownFilters } from "./filters.js";
import { count, numberText, shorten } from "./format.js";
import { heatSections } from "./heat.js";
import { choices } from "./link.js";
import { modelSection } from "./model.js";
import { rooflineSection } from "./roofline.js";
import { scatterSection } from "./scatter.js";
import { byImportance, failuresSection, frontsSection, importanceSection } from "./tables.js";
import { agreementSection, targetsSection } from "./targets.js";

/** @param {Thinning} thinning */
function thinningText({ of, front_ties }) {
  const fronts = front_ties
    ? `every Pareto point (less ${count(front_ties, "front point")} that tie exactly with one as fast)`
    : "every front point";
  return (
    `Thinned to ${numberText(page.ids.length)} of ${count(of, "point")}: ${fronts}, the best points, ` +
    "the fastest in each cell of the smaller heat maps, and a random sample. " +
    "Importance and failures cover them all. “warpsweep report --where” keeps more of a part."
  );
}

/** Says what the page lacks. */
function notices() {
  const unknown = unknownFilters();
  if (choices.has("point") && linkedRow() < 0) unknown.push(`point ${choices.get("point")}`);
  return [
    unknown.length > 0 && `The link names ${shorten(unknown.join(", "), 200)}, which this page does not have.`,
    !hasEveryLeader() &&
      "Under these filters, the answer and the fronts are those of the thinned points, and the whole sweep’s may be better. " +
        "The command under the fronts gives those.",
    page.state !== "finished" && `This sweep is ${page.state}, so these are only the points evaluated so far.`,
    page.damaged > 0 &&
      `${count(page.damaged, "damaged file")} of rows had to be ignored; “warpsweep check” says more.`,
    page.where && `Only the points where ${page.where}.`,
    page.thinning && thinningText(page.thinning),
  ].map((text) => text && el("p", { class: "notice" }, text));
}

/** @param {string[]} names */
const objectivesAreAmong = (names) => page.objectives.every(({ column }) => names.includes(column));

/** @param {Row[]} shown */
function chartSections(shown) {
  const mostImportant = byImportance();
  const time = columnOf("time_us");
  const error = columnOf("quant_error");
  const [first, second] = page.objectives.map(({ column }) => columnOf(column));
  const usual = objectivesAreAmong(["occupancy", "ilp"]) || objectivesAreAmong(["time_us", "quant_error"]);
  return [
    scatterSection(shown, {
      id: "tradeoff",
      title: "Occupancy against ILP",
      x: columnOf("ilp"),
      y: columnOf("occupancy"),
      lead:
        "More warps, or more independent work in each: both hide latency, and both cost registers. " +
        "Where points coincide, the fastest gives the colour.",
    }),
    !usual &&
      scatterSection(shown, {
        id: "objectives",
        title: "Objectives",
        x: first,
        y: second,
        lead: "The first two objectives of the sweep, with the front between them.",
      }),
    error?.values.some(Boolean) &&
      scatterSection(shown, {
        id: "error",
        title: "Time against error",
        x: error,
        y: time,
        scheme: parameters().find(({ name }) => name === "quant" || name === "model"),
        lead: "What each scheme’s quantisation error buys in time. Lower and further left is better.",
      }),
    rooflineSection(shown),
    heatSections(shown, mostImportant),
    importanceSection(),
    scatterSection(shown, {
      id: "parameter",
      title: "Time by parameter",
      x: mostImportant[0],
      y: time,
      lead: "Every point’s time, by the setting that matters most within a group. Any two columns can take their place.",
    }),
    targetsSection(),
    agreementSection(shown),
    frontsSection(),
  ];
}

/** @param {Row[]} shown */
export function sections(shown) {
  const charts = page.ids.some((_, row) => ran(row)) ? chartSections(shown).flat() : [];
  const answer = page.model.length > 0 ? [modelSection(notices()), layersSection()] : [answerSection(notices())];
  return [...answer, ...charts, failuresSection()].filter((node) => node instanceof HTMLElement);
}
