// The words of a dataset's texts: the commonest ones or one word's neighbors, beside the strongest pairs.
import { apiCall } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { columnFormat, count, number, percent } from "../../lib/format.js";
import { href, navigate } from "../../lib/route.js";
import { chips, choicesOf, paramCount, paramMenu } from "../../ui/controls.js";
import { heading, panel } from "../../ui/panel.js";
import { empty } from "../../ui/states.js";
import { legend, table } from "../../ui/table.js";
import { linesLink, wordPicker } from "./shared.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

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

/** @param {Page} page */
export function wordsView(page) {
  const word = page.get("word");

  const stopWordsLink = h("a", { href: href(page.dataset, "settings", { field: "texts.stop_words" }) }, "stop words");
  const about = ["Which words keep company. To hide “the”, set ", stopWordsLink, "."];

  const minCount = paramCount(page, "min_count", "Minimum count");
  const picker = wordPicker(page, {
    id: "word",
    label: "Word",
    value: word,
    onPick: (typed) => navigate(page.hrefWith({ word: typed })),
  });

  return [
    heading("Words", about, h("div", { class: "row" }, minCount.element, picker)),
    h(
      "div",
      { class: "columns" },
      word ? neighborsPanel(page, word, minCount.value) : commonWordsPanel(page),
      pairsPanel(page, minCount.value),
    ),
  ];
}

/** @param {Page} page */
function commonWordsPanel(page) {
  /** @type {Column<Api.WordCount>[]} */
  const columns = [
    { label: "Word", cell: (row) => wordLink(page, row.word) },
    { label: "Count", main: true, bar: (row) => row.count, cell: (row) => number(row.count) },
    { label: "", cell: (row) => linesLink(page, { q: row.word }) },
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
 * @param {() => string} minCount
 */
function neighborsPanel(page, word, minCount) {
  const sort = paramMenu(page, "sort", "Rank by", choicesOf(figures, "relative_frequency"));

  return panel(page, {
    title: ["Neighbors of “", h("span", { class: "name" }, word), "”"],
    about: [
      h("a", { href: href(page.dataset, "concordance", { q: word }) }, "See all its lines"),
      " · ",
      h("a", { href: page.hrefWith({ word: "" }) }, "Commonest words"),
    ],
    controls: sort.element,
    rows: 15,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/words/{word}/neighbors", {
        path: { dataset: page.dataset, word },
        query: { sort: sort.value(), min_count: minCount() },
      }),
    render({ results, total }) {
      if (results.length === 0) {
        return empty(
          "No neighbors",
          "It is a stop word, stands alone, or meets no word as often as the minimum count.",
        );
      }

      const note = ` With repeats, this word has ${count(total, "neighbor")}.`;
      return [collocationChart(page, results, sort.value(), word), legend(figures[sort.value()].about, note)];
    },
    notFound: ({ suggestions }) =>
      empty(
        "This word is not in the texts",
        /\s/.test(word)
          ? "Only a single word has neighbors. A phrase has lines, to which the link above leads."
          : !page.settings?.texts.lowercase && "Capitals matter, unless the settings turn all words to lower case.",
        chips(
          "Did you mean",
          suggestions.map((other) => [other, page.hrefWith({ word: other })]),
        ),
      ),
  });
}

/**
 * @param {Page} page
 * @param {() => string} minCount
 */
function pairsPanel(page, minCount) {
  const sort = paramMenu(page, "pairs", "Rank by", choicesOf(figures, "llr"));

  return panel(page, {
    title: "Strongest pairs",
    controls: sort.element,
    rows: 15,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/word-pairs", {
        path: { dataset: page.dataset },
        query: { sort: sort.value(), min_count: minCount(), mirrored: false },
      }),
    render({ results }) {
      if (results.length === 0) return empty("No pairs", "Try a lower minimum count.");
      return [collocationChart(page, results, sort.value()), legend(figures[sort.value()].about)];
    },
  });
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
 * @param {Figure} figure
 * @param {string} [word] whose neighbors the rows are; without it they are pairs
 */
function collocationChart(page, rows, figure, word) {
  const format = figure === "relative_frequency" ? percent : columnFormat(rows.map((row) => row[figure]));

  /** @type {Column<Api.Collocation>[]} */
  const columns = [
    {
      label: word ? "Neighbor" : "Pair",
      cell: (row) => [wordLink(page, row.word), row.neighbor !== undefined && [" + ", wordLink(page, row.neighbor)]],
    },
    { label: figures[figure].label, main: true, bar: (row) => row[figure], cell: (row) => format(row[figure]) },
  ];
  if (figure !== "count")
    columns.push({ label: "Count", numeric: true, extra: true, cell: (row) => number(row.count) });
  columns.push({
    label: "",
    cell: (row) => linesLink(page, word ? { q: word, near: row.word } : { q: row.word, near: row.neighbor }),
  });

  return table(rows, columns, { chart: true, key: (row) => JSON.stringify([row.word, row.neighbor]) });
}
