// The results of tuning and scoring.
import { h, sized } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { notice } from "./states.js";
import { badge, legend, stats, table } from "./table.js";

/** @typedef {{ label: string, about?: string, accuracy: Api.Accuracy, best?: boolean }} Line */

/** @type {Record<string, string>} */
export const measures = {
  count: "How many users rated both items",
  cosine: "Shared users, against how popular both items are",
  jaccard: "Shared users, as a share of all who rated either",
  lift: "Shared users, against what chance would give",
  llr: "The evidence that a pair is above chance",
  rp3: "A random walk from item to user to item",
  ridge: "A regression of each item on its nearest ones",
  spectral: "Broad patterns in who rated what",
  blend: "A weighted mix of other measures",
};

/** @param {{ accuracy: Api.Accuracy }} of */
const ndcg = (of) => of.accuracy.ndcg.toFixed(3);

/** What the search compares. @param {Api.Candidate} candidate */
const merit = ({ accuracy }) => accuracy.ndcg + accuracy.recall;

/** @param {Api.Accuracy} accuracy @param {Api.Accuracy} base */
function gain(accuracy, base) {
  const change = accuracy.ndcg / base.ndcg - 1;
  return Number.isFinite(change) ? `${change < 0 ? "−" : "+"}${percent(Math.abs(change))}` : "–";
}

/** @param {Api.Accuracy} accuracy @returns {Line} */
const baselineOf = (accuracy) => ({ label: "Most popular", about: "The same list for everyone, to compare with", accuracy });

/** @param {Line[]} lines @param {{ k?: number, users?: number }} trial */
const comparison = (lines, { k, users }) => [
  table(
    lines,
    [
      {
        label: "Measure",
        main: true,
        cell: (line) => [
          h("span", { class: "name" }, line.label),
          line.best && [" ", badge("good", "Best")],
          h("div", { class: "reason" }, line.about),
        ],
      },
      { label: "Recall", numeric: true, extra: true, cell: (line) => percent(line.accuracy.recall) },
      { label: "Hit rate", numeric: true, extra: true, cell: (line) => percent(line.accuracy.hit_rate) },
      { label: "Coverage", numeric: true, extra: true, cell: (line) => percent(line.accuracy.coverage) },
      { label: "NDCG", numeric: true, bar: (line) => line.accuracy.ndcg, cell: ndcg },
    ],
    { key: (line) => line.label },
  ),
  legend(
    "NDCG is 1 when every hidden item tops its user's list, and 0 when none is in it. Recall is the share of hidden items found, ",
    "hit rate the share of users with any found, and coverage the share of items that are ever recommended.",
    k !== undefined && users !== undefined && ` Measured on lists of ${k}, for ${count(users, "user")}.`,
  ),
];

/** One column a candidate. @param {Api.Candidate[]} candidates @param {Api.Candidate} best */
function chart(candidates, best) {
  const top = Math.max(0.02, ...candidates.map(({ accuracy }) => Math.ceil(accuracy.ndcg * 50) / 50));
  const bestAt = candidates.findIndex((candidate) => merit(candidate) === merit(best));
  const columns = candidates.map((candidate, i) => {
    const title = `${candidate.settings.measure}: ${ndcg(candidate)}\n${JSON.stringify(candidate.settings)}`;
    return sized(h("i", { title, class: (i === bestAt && "best") || (i === 0 && "first") }), candidate.accuracy.ndcg / top);
  });
  const label = `NDCG of ${count(candidates.length, "candidate")}, from ${candidates[0] && ndcg(candidates[0])} at first to ${ndcg(best)} at best`;
  const plot = h("div", { class: "plot", role: "img", "aria-label": label }, columns);
  plot.style.setProperty("--columns", String(columns.length));
  return h(
    "figure",
    { class: "candidates" },
    h(
      "div",
      { class: "axis", "aria-hidden": "true" },
      [top, top / 2, 0].map((value) => h("span", {}, value.toFixed(2))),
    ),
    plot,
    h(
      "figcaption",
      {},
      "NDCG of each candidate, in the order tried",
      h("span", { class: "first" }, "Settings before"),
      h("span", { class: "best" }, "Best"),
    ),
  );
}

/** @param {Api.Tuning} result */
export function tuningResult(result) {
  const candidates = result.candidates ?? [];
  const ranked = candidates.toSorted((a, b) => merit(b) - merit(a));
  const [first, best] = [candidates[0], result.best ?? ranked[0]];
  if (!first || !best) return null;
  /** @type {Line[]} */
  const lines = [best, ...ranked]
    .filter((candidate, i, all) => all.findIndex((other) => other.settings.measure === candidate.settings.measure) === i)
    .map(({ settings, accuracy }, i) => ({ label: settings.measure, about: measures[settings.measure], accuracy, best: i === 0 }));
  if (result.baseline) lines.push(baselineOf(result.baseline));
  return [
    stats([
      ["Before", ndcg(first), `NDCG with ${first.settings.measure}`],
      [result.best ? "Best" : "Best so far", ndcg(best), `NDCG with ${best.settings.measure}${result.applied ? ", applied" : ""}`],
      ["Gain", gain(best.accuracy, first.accuracy), `In NDCG, after ${count(candidates.length, "candidate")}`],
    ]),
    result.notes?.map((note) => notice("plain", note)),
    chart(candidates, best),
    comparison(lines, result),
    legend("Each measure is shown at its best, by NDCG plus recall. The settings in use stay unless others are clearly better."),
  ];
}

/** @param {Api.Evaluation} result */
export const evaluationResult = (result) => [
  stats([
    ["NDCG", ndcg(result), `With ${result.settings.measure}`],
    ["Recall", percent(result.accuracy.recall), "Of the hidden items were found"],
    ["Gain", gain(result.accuracy, result.baseline), "Over listing what is popular"],
  ]),
  comparison(
    [{ label: result.settings.measure, about: measures[result.settings.measure], accuracy: result.accuracy }, baselineOf(result.baseline)],
    result,
  ),
];
