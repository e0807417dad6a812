// The two views of the ratings model: a user's recommendations, and an item's similar items.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { href, lastParams, navigate } from "../lib/route.js";
import { itemName, popularPanel, ratingsPanel, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { forChosenUser, itemPicker, userPicker } from "../ui/pickers.js";
import { empty } from "../ui/states.js";
import { legend } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */

/** @param {Page} page */
export function recommendationsView(page) {
  /** @param {string} user */
  function render(user) {
    const cards = user
      ? [recommendationsPanel(page, user), ratingsPanel(page, user)]
      : [noUserCard(page), popularPanel(page)];
    return h("div", { class: "columns wide-first" }, cards);
  }

  return [
    heading("Recommendations", "What a user may like next, and why.", userPicker(page)),
    forChosenUser(page, render),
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
      if (results.length === 0) return empty("Nothing left to recommend");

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

/** @param {Page} page */
export function similarView(page) {
  const item = page.get("item");
  const picker = itemPicker(page, { onPick: (id) => navigate(page.hrefWith({ item: id })) });

  return [
    heading("Similar items", "People who rated this also rated those.", picker),
    item ? h("div", { class: "columns" }, similarPanel(page, item), popularPanel(page)) : popularPanel(page),
  ];
}

/**
 * @param {Page} page
 * @param {string} item
 */
function similarPanel(page, item) {
  const basket = [...lastParams(page.dataset, "basket").getAll("item"), item];

  return panel(page, {
    title: ["Similar to ", itemName(page, item)],
    about: "Strongest first.",
    controls: h("a", { class: "button", href: href(page.dataset, "basket", { item: basket }) }, "Add to the basket"),
    rows: 10,
    call: () => apiCall("GET /v1/datasets/{dataset}/items/{item}/similar", { path: { dataset: page.dataset, item } }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing goes with this item");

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
