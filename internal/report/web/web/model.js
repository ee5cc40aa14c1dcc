// What a model's page opens on: the answer of "warpsweep recommend".
import { cardHeader, noAnswer } from "./answer.js";
import { disproved } from "./checks.js";
import { copyable, picker, pointLink, section, settings, uncheckedTag, who } from "./controls.js";
import { labelText, page, sourceOf, targetOf, timeText, tunables } from "./data.js";
import { bar, el, note, table } from "./dom.js";
import { allows, narrowed, targetIsShown } from "./filters.js";
import { count, dotted, finePercent, numberText, times } from "./format.js";
import { choices, choose } from "./link.js";
import { withFilters } from "./where.js";

const GIB = 2 ** 30;

const chosenAnswer = () => page.model.find(({ budget }) => budget === choices.get("budget")) ?? page.model[0];

/** @param {Target} target */
const stepsOn = (target) =>
  chosenAnswer().steps.filter((step) => step.target === target.target && step.label.every((pair) => allows(...pair)));

const modelTargets = () => page.targets.filter((target) => targetIsShown(target) && !target.prior);

/**
 * Gives -1 if the layer has no choice, or thinning has left it out.
 * @param {Step} step
 * @param {Choice} choice
 */
const rowOfChoice = (step, { point_id }) =>
  page.ids.findIndex((id, row) => point_id?.startsWith(id) && targetOf(row).target === step.target);

/** The points of the best mixes. */
export const modelRows = () =>
  page.model.length === 0
    ? []
    : modelTargets()
        .flatMap(stepsOn)
        .flatMap((step) => step.layers.map((choice) => rowOfChoice(step, choice)));

/**
 * What does not fit would never run, so it has no rate.
 * @param {ModelLine} line
 */
const rateOf = (line) => (line.fits === false ? 0 : (line.tokens_per_s ?? 0));

/** @param {ModelLine} line */
const memoryText = ({ memory_bytes }) => (memory_bytes === null ? "" : `${numberText(memory_bytes / GIB)} GiB`);

/** @param {Step} step */
const stepText = ({ label, mix }) =>
  dotted(count(mix.tokens ?? 1, "token") + " a step", labelText(label.filter(([name]) => name !== "tokens")));

/**
 * A mix, such as q4_k_m, passes the filter if any of its schemes does.
 * @param {Step} step
 */
const optionsOf = (step) =>
  step.options.filter(({ weights }) => !weights?.length || weights.some((scheme) => allows("quant", scheme)));

/**
 * Returns the best mix or, if that cannot run or a filter has chosen schemes, the fastest scheme that can.
 * @param {Step} step
 * @returns {ModelLine | undefined}
 */
function leadingLine(step) {
  if (rateOf(step.mix) > 0 && !narrowed().includes("quant")) return step.mix;
  const running = optionsOf(step).filter(rateOf);
  return running.sort((a, b) => Number(b.within_budget) - Number(a.within_budget) || rateOf(b) - rateOf(a))[0];
}

/** @param {ModelLine} line */
function lossTag({ quant_error, within_budget }) {
  const loss = dotted(
    Boolean(quant_error) && `${finePercent(quant_error ?? 0)} error`,
    !within_budget && "over budget",
  );
  return loss && el("span", { class: "tag" }, loss);
}

/** @param {Target} target */
function modelGlance(target) {
  const steps = stepsOn(target);
  const line = steps[0] && leadingLine(steps[0]);
  if (!line) {
    const isTooLarge = steps[0] && optionsOf(steps[0]).some(({ fits }) => fits === false);
    let why = isTooLarge ? "It does not fit." : "No total, since a layer has no time.";
    if (!steps[0] || optionsOf(steps[0]).length === 0) why = "No scheme passes the filters.";
    return el("li", {}, who(target), el("span", { class: "note none" }, target.by_status.ok ? why : noAnswer(target)));
  }
  const others = steps.slice(1).map((step) => {
    const other = leadingLine(step);
    return other && `${numberText(rateOf(other))} at ${stepText(step)}`;
  });
  return el(
    "li",
    {},
    who(target),
    el("b", {}, numberText(rateOf(line)), el("span", { class: "note" }, " tokens/s")),
    el("span", { class: "gist" }, line.scheme, " ", lossTag(line)),
    el("span", { class: "note wide" }, dotted(stepText(steps[0]), memoryText(line), ...others)),
  );
}

/**
 * @param {Target} target
 * @param {Step} step
 */
function optionTable(target, step) {
  const options = optionsOf(step);
  const fastest = Math.max(...[...options, step.mix].map(rateOf));
  const cells = (/** @type {Child} */ name, /** @type {ModelLine} */ line, /** @type {string} */ verdict) => [
    name,
    rateOf(line) > 0 && bar(rateOf(line) / fastest, `${sourceOf(target)} ${line.within_budget ? "accent" : "rival"}`),
    rateOf(line) > 0 ? el("b", {}, numberText(rateOf(line))) : "–",
    rateOf(line) > 0 ? times(line.speed_up ?? NaN) : "–",
    memoryText(line) || "–",
    line.fits === false ? el("span", { class: "tag" }, "no") : line.fits ? "yes" : "–",
    line.quant_error === null ? "–" : finePercent(line.quant_error),
    el("span", { class: "reason" }, verdict),
  ];
  const lines = options.map((option) => cells(option.scheme || "as swept", option, option.verdict));
  if (step.mix.time_us !== null && step.mix.scheme) {
    const verdict =
      step.mix.fits === false ? "nothing within the budget fits" : `within the budget: ${step.mix.scheme}`;
    lines.push(cells(el("b", { class: "opens" }, "best mix"), step.mix, verdict));
  }
  const headings = ["scheme", "", ">tokens/s", ">speed-up", ">memory", "fits", ">error", "pays"];
  return el("div", { class: "options" }, table(headings, lines));
}

/**
 * Lists the best mix's layers, with their total.
 * @param {Target} target
 * @param {Step} step
 */
function mixTable(target, step) {
  if (step.mix.fits === false) return null;
  const total = step.mix.time_us;
  const key = `mix ${target.target} ${labelText(step.label)}`.trim();
  const isOpen = choices.has(key);
  const summary = total === null ? "a layer has no choice" : `${numberText(total)} µs a step, ${sourceOf(target)}`;
  const click = () => choose(key, isOpen ? "" : "open");
  const button = el(
    "button",
    { class: "link", "data-key": key, "aria-expanded": String(isOpen), click },
    isOpen ? "Hide its layers" : "Show its layers",
  );
  const lines = step.layers.map((choice) => {
    const row = isOpen ? rowOfChoice(step, choice) : -1;
    const time = row < 0 ? choice.time_us && `${numberText(choice.time_us)} µs` : pointLink(key, row, timeText(row));
    const own = tunables().filter(({ name }) => name !== "quant");
    return [
      choice.layer,
      numberText(choice.count),
      [row >= 0 && uncheckedTag(row), " ", time || "–"],
      total !== null && bar((choice.count * (choice.time_us ?? 0)) / total, `${sourceOf(target)} accent`),
      choice.scheme,
      choice.quant_error === null ? "–" : finePercent(choice.quant_error),
      choice.missing ? el("span", { class: "reason" }, choice.missing) : row >= 0 && settings(row, own),
    ];
  });
  return [
    el("p", {}, "The best mix’s total: ", el("b", {}, summary), ". ", button),
    isOpen && table(["layer", ">count", ">time", "share", "scheme", ">error", "with"], lines),
  ];
}

/** @param {Target} target */
function modelCard(target) {
  const steps = target.by_status.ok ? stepsOn(target) : [];
  const caveats = new Set(steps.flatMap(optionsOf).flatMap(({ caveats }) => caveats));
  return el(
    "article",
    { class: `card model ${sourceOf(target)}`, "data-place": `model ${target.target}` },
    cardHeader(target),
    steps.map((step) => [el("h4", {}, stepText(step)), optionTable(target, step), mixTable(target, step)]),
    steps.length === 0 && el("p", {}, noAnswer(target)),
    target.notes.map((text) => note(text)),
    caveats.size > 0 && note(`For some of its points: ${[...caveats].join(" ")}`),
  );
}

/** Says where the totals, which Go has worked out, are not what the page shows elsewhere. */
function modelNotices() {
  const { steps } = chosenAnswer();
  const unheeded = narrowed().filter((name) => name !== "target" && !steps[0]?.label.some(([axis]) => axis === name));
  const totals = unheeded.join() === "quant" ? "best mix is chosen from" : "model’s totals are over";
  return [
    unheeded.length > 0 &&
      `The ${totals} every point, whatever its ${unheeded.join(" or ")}. The command below applies the filters.`,
    disproved.size > 0 &&
      modelRows().some((row) => disproved.has(row)) &&
      "A point of a best mix has since failed its check. The command below chooses again.",
  ].map((text) => text && el("p", { class: "notice" }, text));
}

/** @param {Child} notices */
export function modelSection(notices) {
  const { budget, baseline, notes, command } = chosenAnswer();
  const budgets = page.model.map((answer) => answer.budget);
  const filtered = withFilters(command);
  return section(
    "answer",
    "The answer",
    null,
    el("ul", { class: "glance" }, modelTargets().map(modelGlance)),
    baseline && el("div", { class: "toolbar" }, picker("budget", "error budget for each layer", budgets, budget)),
    modelNotices(),
    notices,
    modelTargets().map(modelCard),
    baseline &&
      note(`The error is the largest of any layer’s own output, and not the model’s. Speed-ups are over ${baseline}.`),
    notes.map((text) => note(text)),
    filtered && copyable(filtered),
  );
}
