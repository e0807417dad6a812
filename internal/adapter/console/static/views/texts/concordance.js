// The lines in which a word, a phrase or a pair of words occurs.
import { apiCall } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { href, navigate } from "../../lib/route.js";
import { inlineField, paramMenu, paramSearch } from "../../ui/controls.js";
import { card, heading, panel } from "../../ui/panel.js";
import { empty } from "../../ui/states.js";
import { legend } from "../../ui/table.js";
import { textFilter, wordPicker } from "./shared.js";

/** @import { Page } from "../../lib/route.js" */

/** @param {Page} page */
export function concordanceView(page) {
  const q = page.get("q");

  const onPick = (/** @type {string} */ typed) => navigate(page.hrefWith({ q: typed, near: "" }));
  const picker = wordPicker(page, { id: "phrase", label: "Word or phrase", value: q, onPick });
  const top = heading(
    "Concordance",
    "Every place where a word or a phrase occurs, with what stands around it.",
    picker,
  );

  if (!q) {
    const wordsLink = h("a", { class: "button", href: href(page.dataset, "words") }, "See the commonest words");
    return [
      top,
      card(
        {},
        empty("Which word?", "Type a word or a phrase above. A * stands for any letters, as in whal*.", wordsLink),
      ),
    ];
  }

  const sort = paramMenu(page, "sort", "Sort by", [
    ["position", "Place in the text"],
    ["left", "The words before"],
    ["right", "The words after"],
  ]);
  const width = paramMenu(page, "width", "Context", [
    ["6", "6 words"],
    ["3", "3 words"],
    ["12", "12 words"],
    ["25", "25 words"],
  ]);
  const near = inlineField("Near", paramSearch(page, "near", "Any word"));
  const controls = h(
    "div",
    { class: "body" },
    h("div", { class: "row" }, near, sort.element, width.element),
    textFilter(page),
  );

  const lines = panel(page, {
    title: ["Lines with “", h("span", { class: "name" }, q), "”"],
    rows: 25,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/concordance", {
        path: { dataset: page.dataset },
        query: { q, near: page.get("near"), sort: sort.value(), width: width.value(), filter: page.get("filter") },
      }),
    form: controls,
    render({ results, total }) {
      if (results.length === 0) return empty("No line has this");

      const hasSeveralTexts = (page.holdings?.texts?.rows ?? 0) > 1;
      return [
        legend(`${number(results.length)} of ${count(total, "line")}.`),
        h(
          "ol",
          { class: "lines" },
          results.map((row) => line(row, hasSeveralTexts)),
        ),
      ];
    },
  });

  return [top, card({}, controls), lines];
}

/**
 * @param {Api.ConcordanceLine} row
 * @param {boolean} namesText
 */
function line({ text, offset, left, match, right }, namesText) {
  return h(
    "li",
    { "data-key": `${offset} ${text}` },
    h("p", { class: "name", dir: "auto" }, h("span", {}, left), h("span", {}, h("mark", {}, match), right)),
    namesText && h("div", { class: "reason name" }, text),
  );
}
