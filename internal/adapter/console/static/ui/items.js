// What the lists of items have in common.
import { apiCall, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { columnFormat, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { panel } from "./panel.js";
import { empty } from "./states.js";
import { table } from "./table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Choice } from "./controls.js" */
/** @import { Column } from "./table.js" */

/** A line of reasons names two items only if their titles together have at most this many characters. */
const MAX_LENGTH_OF_TWO_TITLES = 36;

/** How many items from the top of a list are searched for suggestions. It is the most that the API lists at once. */
const ITEMS_SEARCHED = 1000;
const MAX_SUGGESTIONS = 50;

/** Why an item is in a list, if the model did not put it there. */
const sourceReasons = {
  category: "Popular in a category that fits",
  popular: "Popular with everyone",
  trending: "Trending now",
  rising: "Played more than before",
  "for-you": "Follows from what they did",
  again: "Due to be bought again",
  "bought-together": "Bought in the same orders",
  recommendations: "Recommended from their ratings",
  "up-next": "Follows from what they played",
  similar: "Rated by the same people",
  related: "Played by the same people",
  alike: "Alike in the catalog",
  newest: "New in the catalog",
  pin: "Pinned",
  explore: "Seldom shown so far",
  candidates: "Among the candidates",
};

/**
 * An item's title or, if it has none, its ID.
 * @param {Api.Item} row
 */
export function nameOf(row) {
  return row.title || row.item;
}

/** @param {Api.Item} row */
export function idOf(row) {
  return row.item;
}

/**
 * @param {Page} page
 * @param {Api.Item} row
 * @param {string} [view] the view that the link leads to
 */
export function itemLink(page, row, view = "similar") {
  const address = href(page.dataset, view, { item: row.item });
  return h("a", { class: "name", href: address, title: `ID: ${row.item}` }, nameOf(row));
}

/**
 * Says why an item is recommended. It names one or two of the items that add most to the score, and its tooltip lists
 * them all.
 * @param {Api.ScoredItem} row
 * @param {string} reasonPrefix such as "Because they rated"
 */
function reasonLine({ source, because = [] }, reasonPrefix) {
  if (source && source !== "model") return h("div", { class: "reason" }, sourceReasons[source]);

  const causes = because.filter((cause) => cause.contribution > 0);
  if (causes.length === 0) return null;

  const firstTwo = causes.slice(0, 2).map(nameOf);
  const named = firstTwo.join("").length <= MAX_LENGTH_OF_TWO_TITLES ? firstTwo : firstTwo.slice(0, 1);
  const names = named.map((name, i) => [i > 0 && " and ", h("span", { class: "name" }, name)]);
  const suffix = named.length === 1 && causes.length > 1 && " and more";

  const tooltip = causes.map((cause) => `${nameOf(cause)} adds ${number(cause.contribution)}`).join("\n");
  return h("div", { class: "reason", title: tooltip }, `${reasonPrefix} `, names, suffix);
}

/**
 * A ranked table of items, with their scores and reasons.
 * @param {Page} page
 * @param {Api.ScoredItem[]} rows
 * @param {object} [options]
 * @param {string} [options.reasonPrefix]
 * @param {string} [options.view] the view that the items link to
 * @param {string} [options.scoreLabel]
 * @param {(row: Api.ScoredItem) => Node} [options.action] makes a button for the end of each row
 */
export function scoredTable(page, rows, { reasonPrefix = "Because of", view, scoreLabel = "Score", action } = {}) {
  const format = columnFormat(rows.map((row) => row.score));

  /** @type {Column<Api.ScoredItem>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => [itemLink(page, row, view), reasonLine(row, reasonPrefix)] },
    {
      label: scoreLabel,
      numeric: true,
      bar: (row) => row.score,
      cell: (row) => (row.score ? format(row.score) : "–"),
    },
  ];
  if (action) columns.push({ label: "", cell: action });

  return table(rows, columns, { key: idOf, ranked: true });
}

/** @param {Page} page */
export function popularPanel(page) {
  return panel(page, {
    title: "Most popular",
    about: "By how many users rated each. Choose one to see what goes with it.",
    rows: 10,
    call: () => apiCall("GET /v1/datasets/{dataset}/popular", { path: { dataset: page.dataset } }),
    render({ results }) {
      if (results.length === 0) return empty("No items yet");
      return scoredTable(page, results, { scoreLabel: "Users" });
    },
  });
}

/**
 * Returns a function that suggests items by title or ID. The API has no search, so it loads the top of a list once,
 * and searches that.
 * @param {Page} page
 * @param {"popular" | "trending"} list
 * @returns {(text: string) => Promise<Choice[]>}
 */
export function itemSuggestions(page, list) {
  const call = apiCall(`GET /v1/datasets/{dataset}/${list}`, {
    path: { dataset: page.dataset },
    query: { limit: ITEMS_SEARCHED },
  });

  /** @type {Promise<{ results: Api.Item[] }> | undefined} */
  let topItems;

  return async (text) => {
    topItems ??= send(call, { signal: page.signal, background: true });
    const { results } = await topItems;

    const wanted = text.toLowerCase();
    const found = results.filter((row) => row.item === text || nameOf(row).toLowerCase().includes(wanted));
    return found.slice(0, MAX_SUGGESTIONS).map((row) => [row.item, nameOf(row)]);
  };
}

/**
 * An element that shows an item's ID at first, and its title once that has loaded.
 * @param {Page} page
 * @param {string} item
 */
export function itemName(page, item) {
  const element = h("span", { class: "name", title: `ID: ${item}` }, item);
  if (!page.holdings?.items) return element;

  const call = apiCall("GET /v1/datasets/{dataset}/items/{item}", { path: { dataset: page.dataset, item } });
  send(call, { signal: page.signal, background: true }).then(
    (record) => element.replaceChildren(nameOf(record)),
    () => {}, // An item need not be in the catalog.
  );

  return element;
}
