import { aboutID, inDataset, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, evenly, number, percent } from "../lib/format.js";
import { go, href } from "../lib/route.js";
import { paramCount, paramMenu, picker } from "../ui/controls.js";
import { heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @typedef {import("../lib/route.js").Page} Page */
/** @typedef {Exclude<keyof Api.Collocation, "word" | "neighbor">} Figure */

/** @type {Record<Figure, { label: string, about: string }>} */
const figures = {
  relative_frequency: { label: "Share", about: "Share is the part of a word's neighbors that this one makes up. Common words lead." },
  llr: {
    label: "Log-likelihood",
    about: "Log-likelihood is the evidence that two words meet more often than by chance. Above 11 is strong.",
  },
  log_dice: { label: "logDice", about: "logDice is how much two words keep to each other, in a text of any size. 14 means always." },
  pmi: {
    label: "PMI",
    about: "Each point of PMI doubles how far a pair is above chance. It favors rare pairs, so raise the minimum count.",
  },
  t_score: { label: "t-score", about: "The t-score is how surely a pair is above chance. It favors frequent pairs." },
  count: { label: "Count", about: "The count is how often the two words are near each other." },
};
const figureNames = /** @type {Figure[]} */ (Object.keys(figures));

/** @param {Page} page @param {string} param @param {Figure} usual */
function ranking(page, param, usual) {
  const order = [usual, ...figureNames.filter((name) => name !== usual)];
  return {
    chosen: () => figureNames.find((name) => name === page.get(param)) ?? usual,
    menu: paramMenu(
      page,
      param,
      "Rank by",
      order.map((name) => [name, figures[name].label]),
    ),
  };
}

/** @param {Page} page @param {string} word */
function wordLink(page, word) {
  return h("a", { class: "name", href: page.with({ word }) }, word);
}

/** @param {Page} page @param {Api.Collocation[]} rows @param {string} label @param {Figure} figure @param {string} [note] */
function chart(page, rows, label, figure, note) {
  const show = figure === "relative_frequency" ? percent : evenly(rows.map((row) => row[figure]));
  /** @type {import("../ui/table.js").Column<Api.Collocation>[]} */
  const columns = [
    { label, cell: (row) => [wordLink(page, row.word), row.neighbor !== undefined && [" + ", wordLink(page, row.neighbor)]] },
    { label: figures[figure].label, main: true, bar: (row) => row[figure], cell: (row) => show(row[figure]) },
  ];
  if (figure !== "count") columns.push({ label: "Count", numeric: true, cell: (row) => number(row.count) });
  return [
    table(rows, columns, { chart: true, key: (row) => JSON.stringify([row.word, row.neighbor]) }),
    legend(figures[figure].about, note),
  ];
}

/** @param {Page} page @param {string} word */
function neighbors(page, word) {
  const { chosen, menu } = ranking(page, "sort", "relative_frequency");
  return panel(page, {
    title: ["Neighbors of “", h("span", { class: "name" }, word), "”"],
    controls: menu,
    rows: 15,
    call: () => aboutID(page.dataset, "/words/{word}/neighbors", word, { sort: chosen(), min_count: page.get("min_count") }),
    render: (/** @type {Api.List<Api.Collocation> & { total: number }} */ { results, total }) =>
      results.length
        ? chart(page, results, "Neighbor", chosen(), ` With repeats, this word has ${count(total, "neighbor")}.`)
        : empty("No neighbors", "It is a stop word, stands alone, or meets no word as often as the minimum count."),
    missing: () => empty("This word is not in the texts", "Capitals matter, unless the settings turn all words to lower case."),
  });
}

/** @param {Page} page */
const commonest = (page) =>
  panel(page, {
    title: "Commonest words",
    about: "Choose one to see its neighbors.",
    rows: 15,
    call: () => inDataset(page.dataset, "/words"),
    render: (/** @type {Api.List<Api.Word>} */ { results }) =>
      results.length
        ? table(
            results,
            [
              { label: "Word", cell: (row) => wordLink(page, row.word) },
              { label: "Count", main: true, bar: (row) => row.count, cell: (row) => number(row.count) },
            ],
            { chart: true, key: (row) => row.word },
          )
        : empty("The texts have no words"),
  });

/** @param {Page} page */
function pairs(page) {
  const { chosen, menu } = ranking(page, "pairs", "llr");
  return panel(page, {
    title: "Strongest pairs",
    controls: menu,
    rows: 30,
    call: () => inDataset(page.dataset, "/word-pairs", { sort: chosen(), min_count: page.get("min_count") }),
    render: (/** @type {Api.List<Api.Collocation>} */ { results }) =>
      results.length ? chart(page, withoutMirrors(results, chosen()), "Pair", chosen()) : empty("No pairs", "Try a lower minimum count."),
  });
}

/** When both sides count, each pair comes twice with the same figures. @param {Api.Collocation[]} rows @param {Figure} figure */
function withoutMirrors(rows, figure) {
  const seen = new Set();
  return rows.filter((row) => {
    const pair = JSON.stringify([[row.word, row.neighbor].sort(), row.count, row[figure]?.toPrecision(9)]);
    return !seen.has(pair) && seen.add(pair);
  });
}

/** @param {Page} page */
export function words(page) {
  const word = page.get("word");
  /** @param {string} prefix @returns {Promise<import("../ui/controls.js").Choice[]>} */
  const suggest = async (prefix) => {
    /** @type {Api.List<Api.Word>} */
    const { results } = await send(inDataset(page.dataset, "/words", { prefix }), { signal: page.signal, quiet: true });
    return results.map((row) => [row.word, count(row.count, "time")]);
  };
  return [
    heading(
      "Words",
      [
        "Which words keep company. To hide “the”, set  ",
        h("a", { href: href(page.dataset, "settings", { section: "texts" }) }, "stop words"),
        ".",
      ],
      h(
        "div",
        { class: "row" },
        paramCount(page, "min_count", "Minimum count"),
        picker({ id: "word", label: "Word", value: word, suggest, pick: (word) => go(page.with({ word: word.trim() })) }),
      ),
    ),
    h("div", { class: "columns" }, word ? neighbors(page, word) : commonest(page), pairs(page)),
  ];
}
