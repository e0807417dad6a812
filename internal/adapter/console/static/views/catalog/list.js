// The catalog, with search, a filter and a column for each property.
import { apiCall } from "../../lib/api.js";
import { subjectOf } from "../../lib/conditions.js";
import { h } from "../../lib/dom.js";
import { count, number, propertyText } from "../../lib/format.js";
import { imageOf, isImageProperty, mayLoad } from "../../lib/images.js";
import { href } from "../../lib/route.js";
import { paramMenu, paramSearch } from "../../ui/controls.js";
import { idOf, nameOf, propertyLabel, withImage } from "../../ui/items.js";
import { card, heading, panel } from "../../ui/panel.js";
import { paramFilter } from "../../ui/rules.js";
import { empty } from "../../ui/states.js";
import { badge, legend, scrollable, table } from "../../ui/table.js";
import { itemDetail } from "./item.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Choice } from "../../ui/controls.js" */
/** @import { Column } from "../../ui/table.js" */

/** An item's own page shows all of its properties. */
const MAX_PROPERTY_COLUMNS = 6;

/** @type {Record<Api.PropertyType, [ascending: string, descending: string] | undefined>} */
const orders = {
  number: ["lowest first", "highest first"],
  text: ["A to Z", "Z to A"],
  time: ["oldest first", "newest first"],
  boolean: ["no first", "yes first"],
  list: undefined,
};

/** @param {Page} page */
export function catalogView(page) {
  const item = page.get("item");
  if (item) return itemDetail(page, item);

  const search = paramSearch(page, "q", "Search titles and IDs");
  const sort = paramMenu(page, "sort", "Sort by", [["", "Best match"], ...sortChoices(page)]);
  const filter = paramFilter(page, subjectOf("item", page.settings));

  const hidden = paramMenu(page, "hidden", "Show", [
    ["", "All items"],
    ["false", "Those in lists"],
    ["true", "Hidden ones"],
  ]);
  const controls = h(
    "div",
    { class: "body" },
    h("div", { class: "row search" }, search, hidden.element, sort.element),
    filter,
  );

  const items = panel(page, {
    rows: 25,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/items", {
        path: { dataset: page.dataset },
        query: { q: page.get("q"), filter: page.get("filter"), sort: sort.value(), hidden: hidden.value() },
      }),
    form: controls,
    render({ results, total }) {
      if (results.length === 0) return empty("No item matches", "Try fewer words, or fewer conditions.");

      return [
        legend(`${number(results.length)} of ${count(total, "item")}. `, blockedImagesText(results)),
        scrollable("Items", table(results, itemColumns(page, results, sort.value()), { key: idOf })),
      ];
    },
  });

  const uploadLink = h(
    "a",
    { class: "button", href: href("", "upload", { dataset: page.dataset, kind: "items" }) },
    "Upload items",
  );
  return [
    heading("Catalog", "The items that lists can show, with the properties that rules can use.", uploadLink),
    card({}, controls),
    items,
  ];
}

/**
 * @param {Page} page
 * @returns {Choice[]}
 */
function sortChoices(page) {
  /** @type {Record<string, Api.PropertyType>} */
  const types = { title: "text", ...page.settings?.items?.properties };

  return Object.entries(types).flatMap(([name, type]) => {
    const [ascending, descending] = orders[type] ?? [];
    if (!ascending || isImageProperty(name)) return [];

    const label = propertyLabel(page, name);
    return /** @type {Choice[]} */ ([
      [name, `${label}, ${ascending}`],
      [`-${name}`, `${label}, ${descending}`],
    ]);
  });
}

/**
 * @param {Page} page
 * @param {Api.CatalogItem[]} rows
 * @param {string} sort
 * @returns {Column<Api.CatalogItem>[]}
 */
function itemColumns(page, rows, sort) {
  const types = page.settings?.items?.properties ?? {};
  const sortedBy = sort.replace(/^-/, "");

  const present = new Set(rows.flatMap((row) => Object.keys(row.properties ?? {})));
  const names = [...present].filter((name) => !isImageProperty(name)).sort();
  const shown = names.filter((name, i) => i < MAX_PROPERTY_COLUMNS || name === sortedBy);

  /** @param {Api.CatalogItem} row */
  function describe(row) {
    const link = h("a", { class: "name", href: page.hrefWith({ item: row.item }) }, nameOf(row));
    const details = [`ID ${row.item}`, ...row.categories].join(" · ");
    return withImage(
      row.properties,
      link,
      row.hidden && [" ", badge("warn", "Hidden")],
      h("div", { class: "reason name" }, details),
    );
  }

  /**
   * @param {string} name
   * @returns {Column<Api.CatalogItem>}
   */
  const propertyColumn = (name) => ({
    label: name,
    numeric: types[name] === "number",
    cell: ({ properties = {} }) =>
      h("span", { class: "clipped" }, Object.hasOwn(properties, name) && propertyText(properties[name], types[name])),
  });

  return [{ label: "Item", main: true, cell: describe }, ...shown.map(propertyColumn)];
}

/**
 * Says how to allow the images of some items, if they have any that may not be loaded.
 * @param {Api.CatalogItem[]} rows
 */
function blockedImagesText(rows) {
  const blocked = rows.map((row) => imageOf(row.properties)).find((url) => url && !mayLoad(url));
  return (
    blocked && [
      "To see their images, start the server with ",
      h("code", { class: "name" }, `--console-images ${blocked.origin}`),
      ".",
    ]
  );
}
