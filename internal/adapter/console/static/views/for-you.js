// A user's for-you list and what they are due to buy again, beside their timeline.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, dateTime, duration, money, number } from "../lib/format.js";
import { idOf, imageFields, itemLink, itemView, ratingsPanel, scoredTable, withImage } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { forChosenUser, userPicker } from "../ui/pickers.js";
import { empty } from "../ui/states.js";
import { badge, legend, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

const dayFormat = new Intl.DateTimeFormat("en", { dateStyle: "full" });
const timeFormat = new Intl.DateTimeFormat("en", { timeStyle: "short" });

/** @param {Page} page */
export function forYouView(page) {
  /** @param {string} user */
  function render(user) {
    if (!user) return card({}, empty("Whose list?", "Type a user's ID above."));

    const { events, ratings, for_you: model } = page.holdings ?? {};
    const lists = h("div", { class: "stack" }, forYouPanel(page, user), events && model && againPanel(page, user));
    const history = h(
      "div",
      { class: "stack" },
      events && timelinePanel(page, user),
      ratings && ratingsPanel(page, user),
    );

    return h("div", { class: "columns" }, lists, history);
  }

  return [
    heading("For you", "What a user is likely to want next, beside what they have done.", userPicker(page)),
    forChosenUser(page, render),
  ];
}

/**
 * @param {Page} page
 * @param {string} user
 */
function forYouPanel(page, user) {
  return panel(page, {
    title: ["For user ", h("span", { class: "name" }, user)],
    about: "The likeliest first. It follows each new event.",
    rows: 10,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/users/{user}/for-you", {
        path: { dataset: page.dataset, user },
        query: { explain: true, fields: imageFields(page) },
      }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing to list");
      return scoredTable(page, results, { view: itemView(page) });
    },
  });
}

/**
 * @param {Page} page
 * @param {string} user
 */
function againPanel(page, user) {
  /** @param {Api.DueItem} row */
  function habit({ orders, interval_seconds: pause, last_bought: last }) {
    const rhythm = pause === null ? "" : `, and usually lasts ${duration(pause)}`;
    return h("div", { class: "reason" }, `In ${count(orders, "order")}${rhythm}. Last bought on ${dateTime(last)}.`);
  }

  /** @type {Column<Api.DueItem>[]} */
  const columns = [
    {
      label: "Item",
      main: true,
      cell: (row) => withImage(row.properties, itemLink(page, row, itemView(page)), habit(row)),
    },
    { label: "Score", numeric: true, bar: (row) => row.score, cell: (row) => number(row.score) },
  ];

  return panel(page, {
    title: "Due again",
    about: "What they have bought, the most due first.",
    rows: 5,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/users/{user}/again", {
        path: { dataset: page.dataset, user },
        query: { fields: imageFields(page) },
      }),
    render: ({ results }) => results.length > 0 && table(results, columns, { ranked: true, key: idOf }),
  });
}

/**
 * @param {Page} page
 * @param {string} user
 */
function timelinePanel(page, user) {
  return panel(page, {
    title: "Their timeline",
    about: "Newest first, in your time zone.",
    rows: 20,
    call: () => apiCall("GET /v1/datasets/{dataset}/users/{user}/events", { path: { dataset: page.dataset, user } }),
    render({ results }) {
      if (results.length === 0) return empty("No events to show");

      const days = Map.groupBy(results, (event) => dayFormat.format(new Date(event.time)));
      const sections = [...days].map(([day, events]) => {
        const entries = events.map((event) => timelineEntry(page, event));
        return h("section", { "data-key": day }, h("h3", {}, day), h("ul", { class: "timeline" }, entries));
      });

      return [sections, legend("Impressions and the events of hidden items are left out.")];
    },
  });
}

/**
 * @param {Page} page
 * @param {Api.UserEvent} event
 */
function timelineEntry(page, event) {
  const { purchase_types: purchases = [], negative_types: negatives = [] } = page.settings?.events ?? {};
  const isNegative = negatives.includes(event.type) || (event.value ?? 0) < 0;
  const isPurchase = purchases.includes(event.type);

  const value = event.value !== undefined && (isPurchase ? money(event.value) : number(event.value));
  const details = [value, event.order && `order ${event.order}`, event.list_id && "met in a list"].filter(Boolean);

  return h(
    "li",
    {},
    h("time", { class: "reason", datetime: event.time }, timeFormat.format(new Date(event.time))),
    h(
      "div",
      {},
      itemLink(page, event, itemView(page)),
      details.length > 0 && h("div", { class: "reason name" }, details.join(" · ")),
    ),
    badge(isNegative ? "bad" : isPurchase ? "good" : "plain", event.type),
  );
}
