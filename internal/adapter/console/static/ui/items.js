// What the lists of items have in common.
import { apiCall, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { columnFormat, number } from "../lib/format.js";
import { imageOf, isImageProperty, mayLoad } from "../lib/images.js";
import { href } from "../lib/route.js";
import { sourceReason } from "../lib/sources.js";
import { panel } from "./panel.js";
import { empty } from "./states.js";
import { table } from "./table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "./table.js" */

/** A line of reasons names two items only if their titles together have at most this many characters. */
const MAX_LENGTH_OF_TWO_TITLES = 36;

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
 * The view that tells most about an item of this dataset.
 * @param {Page} page
 */
export function itemView({ holdings }) {
  if (holdings?.items) return "catalog";
  return holdings?.ratings ? "similar" : "live";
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
 * An item's image, if it has one that may be loaded.
 * @param {Api.Properties | undefined} properties
 * @param {"thumbnail" | "photo"} [size]
 */
export function itemImage(properties, size = "thumbnail") {
  const url = imageOf(properties);
  return url && mayLoad(url) && h("img", { class: size, loading: "lazy", alt: "", src: url.href });
}

/**
 * Puts an item's image, if it has one, beside what is said of it.
 * @param {Api.Properties | undefined} properties
 * @param {Child[]} text
 */
export function withImage(properties, ...text) {
  const image = itemImage(properties);
  return image ? h("div", { class: "pictured" }, image, h("div", {}, text)) : text;
}

/**
 * A property's name, marked if only admin keys can see it.
 * @param {Page} page
 * @param {string} name
 */
export function propertyLabel({ settings }, name) {
  return settings?.items?.private?.includes(name) ? `${name} (private)` : name;
}

/**
 * The parameter `fields` that adds the items' images to a list.
 * @param {Page} page
 */
export function imageFields({ settings }) {
  const { properties = {}, private: hidden = [] } = settings?.items ?? {};
  const names = Object.keys(properties).filter(
    (name) => isImageProperty(name) && !hidden.includes(name) && !name.includes(","),
  );

  return names.join(",");
}

/**
 * Says why an item is in a list. It names one or two of the items that add most to the score, and unfolds to all of them.
 * @param {Api.ScoredItem} row
 * @param {string} reasonPrefix such as "Because they rated"
 */
export function reasonLine({ source, because = [] }, reasonPrefix) {
  const causes = because.filter((cause) => cause.contribution > 0);
  if (causes.length === 0) return sourceReason(source) && h("div", { class: "reason" }, sourceReason(source));

  const firstTwo = causes.slice(0, 2).map(nameOf);
  const named = firstTwo.join("").length <= MAX_LENGTH_OF_TWO_TITLES ? firstTwo : firstTwo.slice(0, 1);
  const hasMore = named.length < causes.length;

  const joint = hasMore ? ", " : " and ";
  const names = named.map((name, i) => [i > 0 && joint, h("span", { class: "name" }, name)]);
  if (!hasMore) return h("div", { class: "reason" }, `${reasonPrefix} `, names);

  const entries = causes.map((cause) =>
    h("li", {}, h("span", { class: "name" }, nameOf(cause)), ` adds ${number(cause.contribution)}`),
  );
  const summary = h("summary", {}, `${reasonPrefix} `, names, " ", h("u", {}, "and more"));
  return h("details", { class: "reason" }, summary, h("ul", {}, entries));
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
    {
      label: "Item",
      main: true,
      cell: (row) => withImage(row.properties, itemLink(page, row, view), reasonLine(row, reasonPrefix)),
    },
    { label: scoreLabel, numeric: true, bar: (row) => row.score, cell: (row) => (row.score ? format(row.score) : "–") },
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
 * @param {Page} page
 * @param {string} user
 */
export function ratingsPanel(page, user) {
  /** @type {Column<Api.Rating>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => itemLink(page, row) },
    { label: "Rating", numeric: true, cell: (row) => number(row.rating) },
  ];

  return panel(page, {
    title: "Their ratings",
    about: "Highest first.",
    rows: 15,
    call: () => apiCall("GET /v1/datasets/{dataset}/users/{user}/ratings", { path: { dataset: page.dataset, user } }),
    showsNotes: ({ results }) => results.length > 0,
    render({ results, notes }) {
      if (results.length > 0) return table(results, columns, { key: idOf });

      // Only the server's note tells a user with no ratings from one whose items are all hidden.
      if (notes?.some((note) => note.includes("no ratings")))
        return empty("No ratings from this user", "So they are shown what is popular. IDs are exact: 007 is not 7.");
      return empty(
        "None of their rated items can be listed",
        "Each is hidden, or is missing from the catalog. Their ratings still count.",
      );
    },
  });
}

/**
 * An element that shows an item's ID at first, and its title once that has loaded.
 * @param {Page} page
 * @param {string} item
 */
export function itemName(page, item) {
  const element = h("span", { class: "name", title: `ID: ${item}` }, item);
  if (!page.holdings?.items) return element;

  void titleOf(page, item).then((title) => element.replaceChildren(title));
  return element;
}

/**
 * The titles that each page has asked for, by item.
 * @type {WeakMap<Page, Map<string, Promise<string>>>}
 */
const titlesByPage = new WeakMap();

/**
 * Resolves to the item's ID if it has no title, as when it is not in the catalog.
 * @param {Page} page
 * @param {string} item
 */
function titleOf(page, item) {
  /** @type {Map<string, Promise<string>>} */
  const titles = titlesByPage.get(page) ?? new Map();
  titlesByPage.set(page, titles);

  const call = apiCall("GET /v1/datasets/{dataset}/items/{item}", { path: { dataset: page.dataset, item } });
  const title = titles.get(item) ?? send(call, { signal: page.signal, background: true }).then(nameOf, () => item);
  titles.set(item, title);

  return title;
}
