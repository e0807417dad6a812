// The words that set some texts apart from the dataset's others, or from those of another dataset.
import { apiCall, send } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { columnFormat, count, number } from "../../lib/format.js";
import { poll } from "../../lib/poll.js";
import { choicesOf, paramMenu, plainChoices } from "../../ui/controls.js";
import { card, heading, panel } from "../../ui/panel.js";
import { empty } from "../../ui/states.js";
import { legend, table } from "../../ui/table.js";
import { linesLink, textFilter } from "./shared.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

/** @type {Record<NonNullable<Api.Params<"GET /v1/datasets/{dataset}/keywords">["sort"]>, { label: string, about: string }>} */
const figures = {
  llr: {
    label: "Log-likelihood",
    about: "Log-likelihood is the evidence that a word is commoner here. Above 11 is strong.",
  },
  log_ratio: {
    label: "Log ratio",
    about: "Each point of log ratio doubles how much commoner a word is here. It favors rare words.",
  },
};

/** @param {Page} page */
export function keywordsView(page) {
  const sort = paramMenu(page, "sort", "Rank by", choicesOf(figures, "llr"));
  const controls = h(
    "div",
    { class: "body" },
    h("div", { class: "row" }, referenceMenu(page), sort.element),
    textFilter(page),
  );

  const advice =
    "Choose another dataset to compare with, or add a condition to compare some of these texts with the rest.";
  const keywords = panel(page, {
    rows: 25,
    placeholder: () => !page.get("reference") && !page.get("filter") && empty("Compared with what?", advice),
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/keywords", {
        path: { dataset: page.dataset },
        query: { reference: page.get("reference"), filter: page.get("filter"), sort: sort.value() },
      }),
    form: controls,
    render({ results, tokens, reference_tokens }) {
      if (results.length === 0) return empty("No keywords");

      const sizes = ` These texts have ${count(tokens, "token")}, and the others ${number(reference_tokens)}.`;
      return [keywordChart(page, results, sort.value()), legend(figures[sort.value()].about, sizes)];
    },
  });

  return [
    heading("Keywords", "The words that are typical of some texts, compared with others."),
    card({}, controls),
    keywords,
  ];
}

/**
 * A menu of the other datasets that have texts.
 * @param {Page} page
 */
function referenceMenu(page) {
  const container = h("div");

  /** @param {string[]} names */
  function show(names) {
    const others = new Set([...names, page.get("reference")].filter((name) => name && name !== page.dataset));

    const choices = plainChoices([...others]);
    fill(container, paramMenu(page, "reference", "Compare with", [["", "The other texts here"], ...choices]).element);
  }

  poll(page.signal, {
    load: (options) => send(apiCall("GET /v1/datasets"), options),
    onAnswer: ({ results }) => show(results.filter((dataset) => dataset.texts).map((dataset) => dataset.name)),
    onError: () => show([]),
  });

  return container;
}

/**
 * @param {Page} page
 * @param {Api.Keyword[]} rows
 * @param {keyof typeof figures} figure
 */
function keywordChart(page, rows, figure) {
  const format = columnFormat(rows.map((row) => row[figure]));

  /** @type {Column<Api.Keyword>[]} */
  const columns = [
    { label: "Word", cell: (row) => h("span", { class: "name" }, row.word) },
    { label: figures[figure].label, main: true, bar: (row) => row[figure], cell: (row) => format(row[figure]) },
    { label: "Here", numeric: true, extra: true, cell: (row) => number(row.count) },
    { label: "There", numeric: true, extra: true, cell: (row) => number(row.reference_count) },
    { label: "", cell: (row) => row.count > 0 && linesLink(page, { q: row.word, filter: page.get("filter") }) },
  ];
  return table(rows, columns, { chart: true, key: (row) => row.word });
}
