// One item of the catalog: its record, which can be edited and hidden, beside the items that go with it.
import { apiCall, send } from "../../lib/api.js";
import { fill, h, update } from "../../lib/dom.js";
import { number, percent } from "../../lib/format.js";
import { href } from "../../lib/route.js";
import { confirmDiscard } from "../../ui/dialog.js";
import { idOf, imageFields, itemImage, itemLink, nameOf, scoredTable, withImage } from "../../ui/items.js";
import { Outcome } from "../../ui/outcome.js";
import { heading, panel } from "../../ui/panel.js";
import { empty, notice, serverText } from "../../ui/states.js";
import { legend, propertyList, table } from "../../ui/table.js";
import { itemForm } from "./item-form.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

/**
 * @param {Page} page
 * @param {string} item
 */
export function itemDetail(page, item) {
  const { ratings, events, for_you: model } = page.holdings ?? {};

  const links = h(
    "div",
    { class: "row" },
    ratings && h("a", { class: "button", href: href(page.dataset, "similar", { item }) }, "Similar items"),
    events && h("a", { class: "button", href: href(page.dataset, "live", { item }) }, "Played with"),
    h("a", { class: "button", href: page.hrefWith({ item: "" }) }, "All items"),
  );
  const lists = h(
    "div",
    { class: "stack" },
    events && model && boughtTogetherPanel(page, item),
    alikePanel(page, item),
  );

  return [
    heading("Item", "Its record in the catalog, and what goes with it.", links),
    h("div", { class: "columns" }, recordPanel(page, item), lists),
  ];
}

/**
 * Stores some fields of an item. Those that the record does not name keep their values.
 * @param {Page} page
 * @param {Partial<Api.CatalogItem> & { item: string }} record
 */
function storeCall(page, record) {
  return { ...apiCall("POST /v1/datasets/{dataset}/items", { path: { dataset: page.dataset } }), json: [record] };
}

/**
 * @param {Page} page
 * @param {string} item
 */
function recordPanel(page, item) {
  const outcome = new Outcome();
  const editing = h("div");

  /** @param {Api.CatalogItem} record */
  function edit(record) {
    const editor = itemForm(page, record, { save, cancel });

    async function cancel() {
      if (!editor.isChanged() || (await confirmDiscard("Stop editing?", page.unsaved()))) close();
    }

    /** @param {Partial<Api.CatalogItem>} changes */
    async function save(changes) {
      const report = await send(storeCall(page, { ...changes, item }));
      close();
      update(
        outcome.element,
        notice("good", "Saved. It applies to the next list."),
        report.notes?.map((note) => notice("warn", serverText(note))),
      );
    }

    function close() {
      page.dropGuards();
      fill(editing);
      shown.hidden = false;
      shown.querySelector("button")?.focus();
    }

    page.guard(`“${nameOf(record)}”`, editor.isChanged);
    update(outcome.element);
    fill(editing, editor.element);
    shown.hidden = true;
    editor.element.querySelector("input")?.focus();
  }

  /** @param {Api.CatalogItem} record */
  function render(record) {
    const toggle = () => outcome.send("change the catalog", storeCall(page, { item, hidden: !record.hidden }));
    const facts = { ID: record.item, ...(record.categories.length > 0 && { categories: record.categories }) };

    return [
      itemImage(record.properties, "photo"),
      h("h2", { class: "name" }, nameOf(record)),
      record.hidden && notice("warn", "This item is hidden, so it is in no list. Its ratings and events still count."),
      propertyList({ ...facts, ...record.properties }, page.settings?.items?.properties),
      h(
        "div",
        { class: "row" },
        h("button", { type: "button", onclick: () => edit(record) }, "Edit"),
        h("button", { type: "button", onclick: toggle }, record.hidden ? "Show in lists again" : "Hide from all lists"),
      ),
    ];
  }

  const shown = panel(page, {
    call: () => apiCall("GET /v1/datasets/{dataset}/items/{item}", { path: { dataset: page.dataset, item } }),
    render,
    notFound: () =>
      empty(
        "The catalog has no such item",
        "An item that has ratings or events can be in lists all the same, under its ID.",
      ),
  });

  return h("div", { class: "stack" }, outcome.element, editing, shown);
}

/**
 * @param {Page} page
 * @param {string} item
 */
function alikePanel(page, item) {
  return panel(page, {
    title: "Alike",
    about: "By their titles, categories and properties.",
    rows: 5,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/items/{item}/alike", {
        path: { dataset: page.dataset, item },
        query: { fields: imageFields(page) },
      }),
    render: ({ results }) =>
      results.length > 0 ? scoredTable(page, results, { view: "catalog" }) : empty("No item is alike"),
  });
}

/**
 * @param {Page} page
 * @param {string} item
 */
function boughtTogetherPanel(page, item) {
  /** @type {Column<Api.BoughtTogetherItem>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => withImage(row.properties, itemLink(page, row, "catalog")) },
    { label: "Together", numeric: true, extra: true, cell: (row) => number(row.together) },
    { label: "Confidence", numeric: true, bar: (row) => row.confidence, cell: (row) => percent(row.confidence) },
  ];

  return panel(page, {
    title: "Bought together",
    about: "The surest first, as of the last training.",
    rows: 5,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/items/{item}/bought-together", {
        path: { dataset: page.dataset, item },
        query: { fields: imageFields(page) },
      }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing is bought with this item yet");
      return [
        table(results, columns, { ranked: true, key: idOf }),
        legend("Confidence is the share of this item's orders that also hold the other."),
      ];
    },
  });
}
