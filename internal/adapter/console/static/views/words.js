// The words of a dataset's texts: the commonest ones or one word's neighbors, beside the strongest pairs.
import { apiCall, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { columnFormat, count, number, percent } from "../lib/format.js";
import { href, navigate } from "../lib/route.js";
import { paramCount, paramMenu, picker } from "../ui/controls.js";
import { heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Choice } from "../ui/controls.js" */
/** @import { Column } from "../ui/table.js" */

/**
 * A figure that pairs of words can be ranked by.
 * @typedef {NonNullable<Api.Params<"GET /v1/datasets/{dataset}/word-pairs">["sort"]>} Figure
 */

/** @type {Record<Figure, { label: string, about: string }>} */
const figures = {
  relative_frequency: {
    label: "Share",
    about: "Share is the part of a word's neighbors that this one makes up. Common words lead.",
  },
  llr: {
    label: "Log-likelihood",
    about: "Log-likelihood is the evidence that two words meet more often than by chance. Above 11 is strong.",
  },
  log_dice: {
    label: "logDice",
    about: "logDice is how much two words keep to each other, in a text of any size. 14 means always.",
  },
  pmi: {
    label: "PMI",
    about:
      "Each point of PMI doubles how far a pair is above chance. It favors rare pairs, so raise the minimum count.",
  },
  t_score: { label: "t-score", about: "The t-score is how surely a pair is above chance. It favors frequent pairs." },
  count: { label: "Count", about: "The count is how often the two words are near each other." },
};
const figureNames = /** @type {Figure[]} */ (Object.keys(figures));

/** @param {Page} page */
export function wordsView(page) {
  const word = page.get("word");

  const stopWordsLink = h("a", { href: href(page.dataset, "settings", { section: "texts" }) }, "stop words");
  const about = ["Which words keep company. To hide “the”, set  ", stopWordsLink, "."];

  const wordPicker = picker({
    id: "word",
    label: "Word",
    value: word,
    suggest: (prefix) => suggestWords(page, prefix),
    onPick: (typed) => navigate(page.hrefWith({ word: typed.trim() })),
  });
  const controls = h("div", { class: "row" }, paramCount(page, "min_count", "Minimum count"), wordPicker);

  return [
    heading("Words", about, controls),
    h("div", { class: "columns" }, word ? neighborsPanel(page, word) : commonWordsPanel(page), pairsPanel(page)),
  ];
}

/**
 * @param {Page} page
 * @param {string} prefix
 * @returns {Promise<Choice[]>}
 */
async function suggestWords(page, prefix) {
  const call = apiCall("GET /v1/datasets/{dataset}/words", { path: { dataset: page.dataset }, query: { prefix } });
  const { results } = await send(call, { signal: page.signal, background: true });

  return results.map((row) => [row.word, count(row.count, "time")]);
}

/** @param {Page} page */
function commonWordsPanel(page) {
  /** @type {Column<Api.WordCount>[]} */
  const columns = [
    { label: "Word", cell: (row) => wordLink(page, row.word) },
    { label: "Count", main: true, bar: (row) => row.count, cell: (row) => number(row.count) },
  ];

  return panel(page, {
    title: "Commonest words",
    about: "Choose one to see its neighbors.",
    rows: 15,
    call: () => apiCall("GET /v1/datasets/{dataset}/words", { path: { dataset: page.dataset } }),
    render({ results }) {
      if (results.length === 0) return empty("The texts have no words");
      return table(results, columns, { chart: true, key: (row) => row.word });
    },
  });
}

/**
 * @param {Page} page
 * @param {string} word
 */
function neighborsPanel(page, word) {
  const { menu, selected } = figureMenu(page, "sort", "relative_frequency");

  return panel(page, {
    title: ["Neighbors of “", h("span", { class: "name" }, word), "”"],
    controls: menu,
    rows: 15,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/words/{word}/neighbors", {
        path: { dataset: page.dataset, word },
        query: { sort: selected(), min_count: page.get("min_count") },
      }),
    render({ results, total }) {
      if (results.length === 0) {
        return empty(
          "No neighbors",
          "It is a stop word, stands alone, or meets no word as often as the minimum count.",
        );
      }

      const note = ` With repeats, this word has ${count(total, "neighbor")}.`;
      return collocationChart(page, results, "Neighbor", selected(), note);
    },
    notFound: () =>
      empty("This word is not in the texts", "Capitals matter, unless the settings turn all words to lower case."),
  });
}

/** @param {Page} page */
function pairsPanel(page) {
  const { menu, selected } = figureMenu(page, "pairs", "llr");

  return panel(page, {
    title: "Strongest pairs",
    controls: menu,
    rows: 30,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/word-pairs", {
        path: { dataset: page.dataset },
        query: { sort: selected(), min_count: page.get("min_count") },
      }),
    render({ results }) {
      if (results.length === 0) return empty("No pairs", "Try a lower minimum count.");
      return collocationChart(page, withoutReversedPairs(results, selected()), "Pair", selected());
    },
  });
}

/**
 * Where neighbors on both sides count, each pair is listed in both orders with the same figures. This keeps the first.
 * @param {Api.Collocation[]} rows
 * @param {Figure} figure
 */
function withoutReversedPairs(rows, figure) {
  /** @type {Map<string, Api.Collocation>} */
  const byPair = new Map();
  for (const row of rows) {
    // The figure is rounded because the two orders may differ in its last digits.
    const key = JSON.stringify([[row.word, row.neighbor].sort(), row.count, row[figure]?.toPrecision(9)]);
    if (!byPair.has(key)) byPair.set(key, row);
  }

  return [...byPair.values()];
}

/**
 * A menu of the figures that is bound to a parameter of the address.
 * @param {Page} page
 * @param {string} param
 * @param {Figure} defaultFigure
 */
function figureMenu(page, param, defaultFigure) {
  const defaultFirst = [defaultFigure, ...figureNames.filter((name) => name !== defaultFigure)];
  /** @type {Choice[]} */
  const choices = defaultFirst.map((name) => [name, figures[name].label]);

  return {
    menu: paramMenu(page, param, "Rank by", choices),
    selected: () => figureNames.find((name) => name === page.get(param)) ?? defaultFigure,
  };
}

/**
 * @param {Page} page
 * @param {string} word
 */
function wordLink(page, word) {
  return h("a", { class: "name", href: page.hrefWith({ word }) }, word);
}

/**
 * Draws one figure of some neighbors or pairs as bars.
 * @param {Page} page
 * @param {Api.Collocation[]} rows
 * @param {string} label heads the column of words
 * @param {Figure} figure
 * @param {string} [note] ends the legend
 */
function collocationChart(page, rows, label, figure, note) {
  const format = figure === "relative_frequency" ? percent : columnFormat(rows.map((row) => row[figure]));

  /** @type {Column<Api.Collocation>[]} */
  const columns = [
    {
      label,
      cell: (row) => [wordLink(page, row.word), row.neighbor !== undefined && [" + ", wordLink(page, row.neighbor)]],
    },
    { label: figures[figure].label, main: true, bar: (row) => row[figure], cell: (row) => format(row[figure]) },
  ];
  if (figure !== "count") columns.push({ label: "Count", numeric: true, cell: (row) => number(row.count) });

  return [
    table(rows, columns, { chart: true, key: (row) => JSON.stringify([row.word, row.neighbor]) }),
    legend(figures[figure].about, note),
  ];
}
