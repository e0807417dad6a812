// Shows the results of tuning and evaluation jobs.
import { h } from "../lib/dom.js";
import { count, number, percent, signedPercent } from "../lib/format.js";
import { measures } from "../lib/settings.js";
import { columnChart } from "./charts.js";
import { notice, serverText } from "./states.js";
import { badge, legend, stats, table } from "./table.js";

/** @import { Column } from "./table.js" */

/**
 * A row of the table that compares measures.
 * @typedef {{ label: string, about?: string, accuracy: Api.Accuracy, isBest?: boolean }} ComparisonRow
 */

/** @param {Api.Candidate} candidate */
function measureOf(candidate) {
  return candidate.settings.measure ?? "count";
}

/** @param {{ accuracy: Api.Accuracy }} scored */
function ndcgText(scored) {
  return scored.accuracy.ndcg.toFixed(3);
}

/**
 * The figure that a tuning job maximizes.
 * @param {Api.Candidate} candidate
 */
function objective({ accuracy }) {
  return accuracy.ndcg + accuracy.recall;
}

/**
 * The relative change in NDCG, as in "+12.5%".
 * @param {Api.Accuracy} accuracy
 * @param {Api.Accuracy} base
 */
function gainText(accuracy, base) {
  return signedPercent(accuracy.ndcg / base.ndcg - 1);
}

/**
 * @param {Api.Candidate} candidate
 * @param {boolean} isBest
 * @returns {ComparisonRow}
 */
function candidateRow(candidate, isBest) {
  const measure = measureOf(candidate);
  return { label: measure, about: measures[measure], accuracy: candidate.accuracy, isBest };
}

/**
 * @param {Api.Accuracy} accuracy
 * @returns {ComparisonRow}
 */
function baselineRow(accuracy) {
  return { label: "Most popular", about: "The same list for everyone, to compare with", accuracy };
}

/** @type {Column<ComparisonRow>[]} */
const comparisonColumns = [
  {
    label: "Measure",
    main: true,
    cell: (row) => [
      h("span", { class: "name" }, row.label),
      row.isBest && [" ", badge("good", "Best")],
      h("div", { class: "reason" }, row.about),
    ],
  },
  { label: "Recall", numeric: true, extra: true, cell: (row) => percent(row.accuracy.recall) },
  { label: "Hit rate", numeric: true, extra: true, cell: (row) => percent(row.accuracy.hit_rate) },
  { label: "Coverage", numeric: true, extra: true, cell: (row) => percent(row.accuracy.coverage) },
  { label: "NDCG", numeric: true, bar: (row) => row.accuracy.ndcg, cell: ndcgText },
];

/**
 * @param {ComparisonRow[]} rows
 * @param {Api.Tuning | Api.Evaluation} result
 */
function comparisonTable(rows, { k, users }) {
  return [
    table(rows, comparisonColumns, { key: (row) => row.label }),
    legend(
      "NDCG is 1 when every hidden item tops its user's list, and 0 when none is in it. ",
      "Recall is the share of hidden items found, ",
      "hit rate the share of users with any found, and coverage the share of items that are ever recommended.",
      k !== undefined && users !== undefined && ` Measured on lists of ${k}, for ${count(users, "user")}.`,
    ),
  ];
}

/**
 * Draws each candidate's NDCG as a column, in the order tried.
 * @param {Api.Candidate[]} candidates
 * @param {Api.Candidate} first
 * @param {Api.Candidate} best
 * @param {string} firstLabel
 */
function candidatesChart(candidates, first, best, firstLabel) {
  const bestIndex = candidates.findIndex((candidate) => objective(candidate) === objective(best));
  const columns = candidates.map((candidate, i) => ({
    value: candidate.accuracy.ndcg,
    title: `${measureOf(candidate)}: ${ndcgText(candidate)}\n${JSON.stringify(candidate.settings)}`,
    highlight: i === bestIndex ? "best" : i === 0 ? "first" : undefined,
  }));

  const range = `from ${ndcgText(first)} at first to ${ndcgText(best)} at best`;
  return columnChart(columns, {
    format: number,
    summary: `NDCG of ${count(candidates.length, "candidate")}, ${range}`,
    caption: [
      "NDCG of each candidate, in the order tried",
      h("span", { class: "first" }, firstLabel),
      h("span", { class: "best" }, "Best"),
    ],
  });
}

/**
 * Keeps only the first candidate of each measure.
 * @param {Api.Candidate[]} candidates
 */
function firstOfEachMeasure(candidates) {
  /** @type {Map<Api.Measure, Api.Candidate>} */
  const byMeasure = new Map();
  for (const candidate of candidates) {
    if (!byMeasure.has(measureOf(candidate))) byMeasure.set(measureOf(candidate), candidate);
  }

  return [...byMeasure.values()];
}

/**
 * The candidate that a tuning has chosen or, if it has not come to that, the best so far.
 * @param {Api.Tuning} tuning
 */
export function bestOf({ best, candidates }) {
  return best ?? candidates.toSorted((a, b) => objective(b) - objective(a))[0];
}

/**
 * Shows a tuning job's result or, while the job runs, what it has found so far.
 * @param {Api.Tuning} result
 */
export function tuningResult(result) {
  const candidates = result.candidates ?? [];
  const ranked = candidates.toSorted((a, b) => objective(b) - objective(a));
  const first = candidates[0]; // The search starts from the dataset's settings, if those fit in memory.
  const best = bestOf(result);
  if (!first || !best) return null;

  const rows = firstOfEachMeasure([best, ...ranked]).map((candidate) => candidateRow(candidate, candidate === best));
  if (result.baseline) rows.push(baselineRow(result.baseline));

  return [
    stats([
      [result.current_too_large ? "First tried" : "Before", ndcgText(first), `NDCG with ${measureOf(first)}`],
      [result.best ? "Best" : "Best so far", ndcgText(best), `NDCG with ${measureOf(best)}`],
      ["Gain", gainText(best.accuracy, first.accuracy), `In NDCG, after ${count(candidates.length, "candidate")}`],
    ]),
    result.notes?.map((note) => notice("plain", serverText(note))),
    candidatesChart(candidates, first, best, result.current_too_large ? "First tried" : "Settings before"),
    comparisonTable(rows, result),
    legend(
      "Each measure is shown at its best, by NDCG plus recall. " +
        "The settings in use stay unless others are clearly better.",
    ),
  ];
}

/** @param {Api.Evaluation} result */
export function evaluationResult(result) {
  return [
    stats([
      ["NDCG", ndcgText(result), `With ${measureOf(result)}`],
      ["Recall", percent(result.accuracy.recall), "Of the hidden items were found"],
      ["Gain", gainText(result.accuracy, result.baseline), "Over listing what is popular"],
    ]),
    comparisonTable([candidateRow(result, false), baselineRow(result.baseline)], result),
  ];
}
