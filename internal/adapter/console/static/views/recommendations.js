import { aboutID } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { go, href } from "../lib/route.js";
import { knownUsers } from "../lib/starters.js";
import { chips, picker } from "../ui/controls.js";
import { byItem, itemLink, itemName, itemSuggestions, popularPanel, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @typedef {import("../lib/route.js").Page} Page */

/** @param {Page} page */
export function recommendations(page) {
  const known = knownUsers(page.dataset, "ratings");
  const user = page.get("user") || known[0];
  if (user) page.set("user", user);
  const ask = empty(
    "Whose recommendations?",
    "Type a user's ID from your ratings above. Or play a new visitor, and see what they would be shown.",
    h("a", { class: "button", href: href(page.dataset, "basket") }, "Fill a basket"),
  );
  return [
    heading(
      "Recommendations",
      "What a user may like next, and why.",
      picker({ id: "user", label: "User ID", value: user, pick: (user) => go(page.with({ user })) }),
    ),
    chips(
      "Try a user",
      known.map((user) => [user, page.with({ user })]),
    ),
    h("div", { class: "columns wide-first" }, user ? [recommended(page, user), history(page, user)] : [card({}, ask), popularPanel(page)]),
  ];
}

/** @param {Page} page @param {string} user */
const recommended = (page, user) =>
  panel(page, {
    title: ["Recommended for user ", h("span", { class: "name" }, user)],
    about: "Items that they have not rated, best first.",
    rows: 10,
    call: () => aboutID(page.dataset, "/users/{user}/recommendations", user, { explain: true }),
    render: (/** @type {Api.List<Api.Scored>} */ { results }) =>
      results.length
        ? [
            scoredTable(page, results, { verb: "Because they rated" }),
            legend(
              "A score adds up how strongly an item goes with each one that the user rated. Compare scores only within a list. ",
              h("a", { href: href(page.dataset, "tuning") }, "Tuning"),
              " can make the lists more personal.",
            ),
          ]
        : empty("Nothing left to recommend", "This user has rated every item that can be shown."),
  });

/** @param {Page} page @param {string} user */
const history = (page, user) =>
  panel(page, {
    title: "Their ratings",
    about: "Highest first.",
    rows: 15,
    call: () => aboutID(page.dataset, "/users/{user}/ratings", user),
    render: (/** @type {Api.List<Api.Rating>} */ { results }) =>
      results.length
        ? table(
            results,
            [
              { label: "Item", main: true, cell: (row) => itemLink(page, row) },
              { label: "Rating", numeric: true, cell: (row) => number(row.rating) },
            ],
            { key: byItem },
          )
        : empty("No ratings from this user", "So they are shown what is popular. IDs are exact: 007 is not 7."),
  });

/** @param {Page} page */
export function similar(page) {
  const item = page.get("item");
  const suggest = itemSuggestions(page, "/popular");
  return [
    heading(
      "Similar items",
      "People who rated this also rated those.",
      picker({ id: "item", label: "Title or item ID", suggest, pick: (item) => go(page.with({ item })) }),
    ),
    item ? h("div", { class: "columns" }, similarTo(page, item), popularPanel(page)) : popularPanel(page),
  ];
}

/** @param {Page} page @param {string} item */
const similarTo = (page, item) =>
  panel(page, {
    title: ["Similar to ", itemName(page, item)],
    about: "Strongest first.",
    controls: h("a", { class: "button", href: href(page.dataset, "basket", { item }) }, "Start a basket"),
    rows: 10,
    call: () => aboutID(page.dataset, "/items/{item}/similar", item),
    render: (/** @type {Api.List<Api.Scored>} */ { results }) =>
      results.length
        ? [
            scoredTable(page, results),
            legend("With the measure count, a score is the number of users who rated both items. Other measures weigh that number."),
          ]
        : empty("Nothing goes with this item", "Nobody rated it along with another, or there is no such ID."),
  });
