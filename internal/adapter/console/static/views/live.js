// The live lists: trending items, beside either an item's related items or what is up next for a user.
import { apiCall } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { columnFormat, duration, number, percent } from "../lib/format.js";
import { navigate } from "../lib/route.js";
import { choicesOf, paramMenu } from "../ui/controls.js";
import { idOf, itemName, nameOf, scoredTable } from "../ui/items.js";
import { heading, panel } from "../ui/panel.js";
import { exampleUsers, itemPicker, userPicker } from "../ui/pickers.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/**
 * A figure that related items can be ranked by.
 * @typedef {NonNullable<Api.Params<"GET /v1/datasets/{dataset}/items/{item}/related">["sort"]>} Figure
 */

const POLL_MS = 1500;

/** @type {Record<Figure, { label: string, about: string }>} */
const figures = {
  relatedness: {
    label: "Relatedness",
    about: "Relatedness divides the baskets with both items by the plays of each, so that hits do not lead every list.",
  },
  together: { label: "Together", about: "Together counts the baskets with both items." },
  confidence: {
    label: "Confidence",
    about: "Confidence is the share of this item's baskets that also hold the other.",
  },
  lift: { label: "Lift", about: "Lift is how many times more often the two meet than by chance." },
};

/** @param {Page} page */
export function liveView(page) {
  const item = page.get("item");
  const user = page.get("user");

  const detail = h("div");
  if (user) fill(detail, upNextPanel(page, user));
  else if (item) fill(detail, relatedPanel(page, item));

  /**
   * Shows the top trending item's related items, unless the address has chosen something.
   * @param {string} topItem
   */
  function selectByDefault(topItem) {
    if (detail.hasChildNodes()) return;

    page.set("item", topItem);
    fill(detail, relatedPanel(page, topItem));
  }

  /** @param {string} id */
  const addressOf = (id) => page.hrefWith({ user: id, item: "" });
  const pickers = h(
    "div",
    { class: "row" },
    itemPicker(page, { onPick: (id) => navigate(itemAddress(page, id)) }),
    userPicker(page, addressOf),
  );

  return [
    heading("Live", "What is played with what, as it happens.", pickers),
    exampleUsers(page, { addressOf }),
    h("div", { class: `columns ${item || user ? "last-leads" : ""}` }, trendingPanel(page, selectByDefault), detail),
  ];
}

/**
 * @param {Page} page
 * @param {string} item
 */
function itemAddress(page, item) {
  return page.hrefWith({ item, user: "" });
}

/**
 * @param {Page} page
 * @param {Api.Item} row
 */
function relatedLink(page, row) {
  return h("a", { class: "name", href: itemAddress(page, row.item), title: `ID: ${row.item}` }, nameOf(row));
}

/**
 * @param {Page} page
 * @param {(item: string) => void} onTopItem is told the first item of each answer
 */
function trendingPanel(page, onTopItem) {
  /** @type {Column<Api.TrendingItem>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => relatedLink(page, row) },
    { label: "Plays", numeric: true, bar: (row) => row.plays, cell: (row) => number(row.plays) },
  ];

  return panel(page, {
    title: [
      "Trending ",
      h("span", { class: "badge good pulse if-online" }, "Live"),
      h("span", { class: "badge warn if-offline" }, "Paused"),
    ],
    about: "Choose an item to see what is played with it.",
    rows: 12,
    call: () => apiCall("GET /v1/datasets/{dataset}/trending", { path: { dataset: page.dataset } }),
    onAnswer({ results: [top] }) {
      if (top) onTopItem(top.item);
    },
    render({ results }) {
      if (results.length === 0) return empty("No plays yet", "They show here as they arrive.");

      const horizon = duration(page.settings?.events.horizon_seconds ?? 0);
      return [
        table(results, columns, { ranked: true, key: idOf, selected: page.get("item") }),
        legend(`Plays are counted for ${horizon} back from the newest event.`),
      ];
    },
    interval: () => POLL_MS,
  });
}

/**
 * @param {Page} page
 * @param {string} item
 */
function relatedPanel(page, item) {
  const sort = paramMenu(page, "sort", "Rank by", choicesOf(figures, "relatedness"));

  return panel(page, {
    title: "Played with",
    about: itemName(page, item),
    controls: sort.element,
    rows: 12,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/items/{item}/related", {
        path: { dataset: page.dataset, item },
        query: { sort: sort.value() },
      }),
    render: ({ results }) => relatedTable(page, results, sort.value()),
    interval: () => POLL_MS,
  });
}

/**
 * @param {Page} page
 * @param {Api.RelatedItem[]} rows
 * @param {Figure} figure
 */
function relatedTable(page, rows, figure) {
  if (rows.length === 0) return empty("Nothing is played with this item yet");

  const { label, about } = figures[figure];
  const format = figure === "confidence" ? percent : columnFormat(rows.map((row) => row[figure]));

  /** @type {Column<Api.RelatedItem>[]} */
  const columns = [
    { label: "Item", main: true, cell: (row) => relatedLink(page, row) },
    { label, numeric: true, bar: (row) => row[figure], cell: (row) => format(row[figure]) },
  ];
  if (figure !== "together") {
    columns.push({ label: "Together", numeric: true, extra: true, cell: (row) => number(row.together) });
  }

  return [
    table(rows, columns, { key: idOf }),
    legend(about, " A basket is what one user plays in one window of time."),
  ];
}

/**
 * @param {Page} page
 * @param {string} user
 */
function upNextPanel(page, user) {
  return panel(page, {
    title: ["Up next for ", h("span", { class: "name" }, user)],
    rows: 10,
    call: () => apiCall("GET /v1/datasets/{dataset}/users/{user}/up-next", { path: { dataset: page.dataset, user } }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing is up next");

      return [
        scoredTable(page, results, { reasonPrefix: "Because they played", view: "live" }),
        legend("A score is how readily related items lead here from what the user played."),
      ];
    },
    interval: () => POLL_MS,
  });
}
