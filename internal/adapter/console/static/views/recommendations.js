// The two views of the ratings model: a user's recommendations, and an item's similar items.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { knownUsers } from "../lib/known-users.js";
import { href, navigate } from "../lib/route.js";
import { chips, picker } from "../ui/controls.js";
import { idOf, itemLink, itemName, itemSuggestions, popularPanel, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/** @param {Page} page */
export function recommendationsView(page) {
  const known = knownUsers(page.dataset, "ratings");
  const user = page.get("user") || known[0];
  if (user) page.set("user", user);

  const userPicker = picker({
    id: "user",
    label: "User ID",
    value: user,
    onPick: (id) => navigate(page.hrefWith({ user: id })),
  });
  /** @type {[string, string][]} */
  const exampleUsers = known.map((id) => [id, page.hrefWith({ user: id })]);

  const cards = user
    ? [recommendationsPanel(page, user), ratingsPanel(page, user)]
    : [noUserCard(page), popularPanel(page)];
  return [
    heading("Recommendations", "What a user may like next, and why.", userPicker),
    chips("Try a user", exampleUsers),
    h("div", { class: "columns wide-first" }, cards),
  ];
}

/** @param {Page} page */
function noUserCard(page) {
  const advice = "Type a user's ID from your ratings above. Or play a new visitor, and see what they would be shown.";
  const link = h("a", { class: "button", href: href(page.dataset, "basket") }, "Fill a basket");

  return card({}, empty("Whose recommendations?", advice, link));
}

/**
 * @param {Page} page
 * @param {string} user
 */
function recommendationsPanel(page, user) {
  return panel(page, {
    title: ["Recommended for user ", h("span", { class: "name" }, user)],
    about: "Items that they have not rated, best first.",
    rows: 10,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/users/{user}/recommendations", {
        path: { dataset: page.dataset, user },
        query: { explain: true },
      }),
    render({ results }) {
      if (results.length === 0) {
        return empty("Nothing left to recommend", "This user has rated every item that can be shown.");
      }

      return [
        scoredTable(page, results, { reasonPrefix: "Because they rated" }),
        legend(
          "A score adds up how strongly an item goes with each one that the user rated. " +
            "Compare scores only within a list. ",
          h("a", { href: href(page.dataset, "tuning") }, "Tuning"),
          " can make the lists more personal.",
        ),
      ];
    },
  });
}

/**
 * @param {Page} page
 * @param {string} user
 */
function ratingsPanel(page, user) {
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
    render({ results }) {
      if (results.length === 0) {
        return empty("No ratings from this user", "So they are shown what is popular. IDs are exact: 007 is not 7.");
      }

      return table(results, columns, { key: idOf });
    },
  });
}

/** @param {Page} page */
export function similarView(page) {
  const item = page.get("item");
  const itemPicker = picker({
    id: "item",
    label: "Title or item ID",
    suggest: itemSuggestions(page, "popular"),
    onPick: (id) => navigate(page.hrefWith({ item: id })),
  });

  return [
    heading("Similar items", "People who rated this also rated those.", itemPicker),
    item ? h("div", { class: "columns" }, similarPanel(page, item), popularPanel(page)) : popularPanel(page),
  ];
}

/**
 * @param {Page} page
 * @param {string} item
 */
function similarPanel(page, item) {
  return panel(page, {
    title: ["Similar to ", itemName(page, item)],
    about: "Strongest first.",
    controls: h("a", { class: "button", href: href(page.dataset, "basket", { item }) }, "Start a basket"),
    rows: 10,
    call: () => apiCall("GET /v1/datasets/{dataset}/items/{item}/similar", { path: { dataset: page.dataset, item } }),
    render({ results }) {
      if (results.length === 0) {
        return empty("Nothing goes with this item", "Nobody rated it along with another, or there is no such ID.");
      }

      return [
        scoredTable(page, results),
        legend(
          "With the measure count, a score is the number of users who rated both items. " +
            "Other measures weigh that number.",
        ),
      ];
    },
  });
}
