// What the views of texts have in common.
import { apiCall, send } from "../../lib/api.js";
import { subjectOf } from "../../lib/conditions.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { href } from "../../lib/route.js";
import { combobox } from "../../ui/combobox.js";
import { paramFilter } from "../../ui/rules.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { ComboboxOptions } from "../../ui/combobox.js" */

/**
 * A box that takes any text, and suggests the words that start with it.
 * @param {Page} page
 * @param {Omit<ComboboxOptions, "search">} options
 */
export function wordPicker(page, options) {
  /** @param {string} prefix */
  async function search(prefix) {
    const call = apiCall("GET /v1/datasets/{dataset}/words", { path: { dataset: page.dataset }, query: { prefix } });
    const { results } = await send(call, { signal: page.signal, background: true });

    return results.map((row) => ({ id: row.word, label: row.word, detail: count(row.count, "time") }));
  }

  return combobox({ ...options, search });
}

/**
 * Links to the concordance of a word, a phrase or a pair.
 * @param {Page} page
 * @param {{ q: string, near?: string, filter?: string }} query
 */
export function linesLink(page, query) {
  const label = `Lines with ${[query.q, query.near].filter(Boolean).join(" and ")}`;
  return h("a", { class: "small", href: href(page.dataset, "concordance", query), "aria-label": label }, "Lines");
}

/** @param {Page} page */
export function textFilter(page) {
  return paramFilter(page, subjectOf("text", page.settings));
}
