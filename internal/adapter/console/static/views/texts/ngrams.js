// The commonest sequences of words.
import { apiCall } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { inlineField, paramMenu, paramSearch } from "../../ui/controls.js";
import { card, heading, panel } from "../../ui/panel.js";
import { empty } from "../../ui/states.js";
import { legend, table } from "../../ui/table.js";
import { linesLink, textFilter } from "./shared.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

/** @param {Page} page */
export function ngramsView(page) {
  const length = paramMenu(page, "n", "Length", [
    ["3", "3 words"],
    ["2", "2 words"],
    ["4", "4 words"],
    ["5", "5 words"],
    ["6", "6 words"],
  ]);
  const containing = inlineField("Containing", paramSearch(page, "q", "Any word"));
  const controls = h(
    "div",
    { class: "body" },
    h("div", { class: "row" }, length.element, containing),
    textFilter(page),
  );

  /** @param {Api.NGram} row */
  const phraseOf = (row) => row.words.join(" ");

  /** @type {Column<Api.NGram>[]} */
  const columns = [
    { label: "Words", cell: (row) => h("span", { class: "name" }, phraseOf(row)) },
    { label: "Count", main: true, bar: (row) => row.count, cell: (row) => number(row.count) },
    { label: "Texts", numeric: true, extra: true, cell: (row) => number(row.texts) },
    { label: "", cell: (row) => linesLink(page, { q: phraseOf(row), filter: page.get("filter") }) },
  ];

  return [
    heading("N-grams", "The commonest sequences of words."),
    card({}, controls),
    panel(page, {
      rows: 25,
      call: () =>
        apiCall("GET /v1/datasets/{dataset}/ngrams", {
          path: { dataset: page.dataset },
          query: { n: length.value(), q: page.get("q"), filter: page.get("filter") },
        }),
      form: controls,
      render({ results }) {
        if (results.length === 0) return empty("No such n-gram", "Try a shorter length, or another word.");

        const scope = page.settings?.texts.scope;
        return [
          table(results, columns, { chart: true, key: phraseOf }),
          legend(`An n-gram lies within one ${scope}, and has no stop word.`),
        ];
      },
    }),
  ];
}
