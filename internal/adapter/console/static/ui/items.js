// What the lists of items have in common.
import { aboutID, inDataset, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { evenly, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { panel } from "./panel.js";
import { empty } from "./states.js";
import { table } from "./table.js";

/** @typedef {import("../lib/route.js").Page} Page */

/** @param {Api.Item} row */
export const nameOf = (row) => row.title || row.item;

/** @param {Api.Item} row */
export const byItem = (row) => row.item;

/** @param {Page} page @param {Api.Item} row @param {string} [view] */
export const itemLink = (page, row, view = "similar") =>
  h("a", { class: "name", href: href(page.dataset, view, { item: row.item }), title: `ID: ${row.item}` }, nameOf(row));

/** The characters of two titles that fit on a line of reasons. */
const ROOM_FOR_TWO = 36;

const toppedUp = { category: "Popular in a category that fits", popular: "Popular with everyone", trending: "Trending now" };

/** @param {Api.Scored} row @param {string} verb */
function reason({ source, because = [] }, verb) {
  if (source && source !== "model") return h("div", { class: "reason" }, toppedUp[source]);
  const causes = because.filter((term) => term.contribution > 0);
  const title = causes.map((term) => `${nameOf(term)} adds ${number(term.contribution)}`).join("\n");
  const named = causes.slice(0, causes.slice(0, 2).map(nameOf).join("").length <= ROOM_FOR_TWO ? 2 : 1);
  const names = named.map((term, i) => [i > 0 && " and ", h("span", { class: "name" }, nameOf(term))]);
  return (
    causes.length > 0 && h("div", { class: "reason", title }, `${verb} `, names, named.length === 1 && causes.length > 1 && " and more")
  );
}

/**
 * @param {Page} page @param {Api.Scored[]} rows
 * @param {{ verb?: string, view?: string, figure?: string, action?: (row: Api.Scored) => Node }} [options]
 */
export function scoredTable(page, rows, { verb = "Because of", view, figure = "Score", action } = {}) {
  const show = evenly(rows.map((row) => row.score));
  /** @type {import("./table.js").Column<Api.Scored>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => [itemLink(page, row, view), reason(row, verb)] },
    { label: figure, numeric: true, bar: (row) => row.score, cell: (row) => (row.score ? show(row.score) : "–") },
  ];
  if (action) columns.push({ label: "", cell: action });
  return table(rows, columns, { key: byItem, ranked: true });
}

/** @param {Page} page */
export const popularPanel = (page) =>
  panel(page, {
    title: "Most popular",
    about: "By how many users rated each. Choose one to see what goes with it.",
    rows: 10,
    call: () => inDataset(page.dataset, "/popular"),
    render: (/** @type {Api.List<Api.Scored>} */ { results }) =>
      results.length ? scoredTable(page, results, { figure: "Users" }) : empty("No items yet"),
  });

/**
 * Suggests items by title or ID. The API has no search, so they come from the top of a list.
 * @param {Page} page @param {"/popular" | "/trending"} route
 * @returns {(text: string) => Promise<import("./controls.js").Choice[]>}
 */
export function itemSuggestions(page, route) {
  /** @type {Promise<Api.List<Api.Item>> | undefined} */
  let top;
  return async (text) => {
    top ??= send(inDataset(page.dataset, route, { limit: 1000 }), { signal: page.signal, quiet: true });
    const wanted = text.toLowerCase();
    const found = (await top).results.filter((row) => row.item === text || nameOf(row).toLowerCase().includes(wanted));
    return found.slice(0, 50).map((row) => [row.item, nameOf(row)]);
  };
}

/** An item's name, which turns from its ID to its title once that is known. @param {Page} page @param {string} item */
export function itemName(page, item) {
  const name = h("span", { class: "name", title: `ID: ${item}` }, item);
  if (page.held?.items) {
    send(aboutID(page.dataset, "/items/{item}", item), { signal: page.signal, quiet: true }).then(
      (/** @type {Api.CatalogItem} */ record) => name.replaceChildren(nameOf(record)),
      () => {}, // An item need not be in the catalog.
    );
  }
  return name;
}
