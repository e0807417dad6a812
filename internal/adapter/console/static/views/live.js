import { aboutID, inDataset } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { evenly, number, percent } from "../lib/format.js";
import { go } from "../lib/route.js";
import { knownUsers } from "../lib/starters.js";
import { chips, paramMenu, picker } from "../ui/controls.js";
import { byItem, itemName, itemSuggestions, nameOf, scoredTable } from "../ui/items.js";
import { heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { legend, table } from "../ui/table.js";

/** @typedef {import("../lib/route.js").Page} Page */
/** @typedef {Exclude<keyof Api.Related, keyof Api.Item>} Figure */

const every = () => 1500;

/** @type {Record<Figure, { label: string, about: string }>} */
const figures = {
  relatedness: {
    label: "Relatedness",
    about: "Relatedness divides the sittings with both items by the plays of each, so that hits do not lead every list.",
  },
  together: { label: "Together", about: "Together counts the sittings with both items." },
  confidence: { label: "Confidence", about: "Confidence is the share of this item's sittings that also hold the other." },
  lift: { label: "Lift", about: "Lift is how many times more often the two meet than by chance." },
};
const figureNames = /** @type {Figure[]} */ (Object.keys(figures));

/** @param {Page} page @param {Api.Item} row */
const link = (page, row) => h("a", { class: "name", href: page.with({ item: row.item, user: "" }), title: `ID: ${row.item}` }, nameOf(row));

/** @param {Page} page @param {(item: string) => void} onLeader */
function trending(page, onLeader) {
  /** @param {Api.List<Api.Trending>} list */
  const render = ({ results }) => {
    if (!results[0]) return empty("No plays yet", "They show here as they arrive.");
    onLeader(results[0].item);
    /** @type {import("../ui/table.js").Column<Api.Trending>[]} */
    const columns = [
      { label: "Item", main: true, cell: (row) => link(page, row) },
      { label: "Plays", numeric: true, bar: (row) => row.plays, cell: (row) => number(row.plays) },
    ];
    return [
      table(results, columns, { ranked: true, key: byItem, chosen: page.get("item") }),
      legend("Plays are counted back from the newest one: for a day, unless the settings say otherwise."),
    ];
  };
  return panel(page, {
    title: ["Trending ", h("span", { class: "badge good pulse" }, "Live")],
    about: "Choose an item to see what is played with it.",
    rows: 12,
    every,
    call: () => inDataset(page.dataset, "/trending"),
    render,
  });
}

/** @param {Page} page @param {string} item */
function related(page, item) {
  const chosen = () => figureNames.find((name) => name === page.get("sort")) ?? "relatedness";
  /** @param {Api.List<Api.Related>} list */
  const render = ({ results }) => {
    if (!results.length)
      return empty("Nothing is played with this item yet", "A pair is listed once enough sittings hold both: two, by default.");
    const figure = chosen();
    const { label, about } = figures[figure];
    const show = figure === "confidence" ? percent : evenly(results.map((row) => row[figure]));
    /** @type {import("../ui/table.js").Column<Api.Related>[]} */
    const columns = [
      { label: "Item", main: true, cell: (row) => link(page, row) },
      { label, numeric: true, bar: (row) => row[figure], cell: (row) => show(row[figure]) },
    ];
    if (figure !== "together") columns.push({ label: "Together", numeric: true, extra: true, cell: (row) => number(row.together) });
    return [table(results, columns, { key: byItem }), legend(about, " A sitting is what one viewer plays in one window of time.")];
  };
  const choices = figureNames.map((name) => /** @type {[string, string]} */ ([name, figures[name].label]));
  return panel(page, {
    title: "Played with",
    about: itemName(page, item),
    controls: paramMenu(page, "sort", "Rank by", choices),
    rows: 12,
    every,
    call: () => aboutID(page.dataset, "/items/{item}/related", item, { sort: chosen() }),
    render,
  });
}

/** @param {Page} page @param {string} user */
const upNext = (page, user) =>
  panel(page, {
    title: ["Up next for ", h("span", { class: "name" }, user)],
    rows: 10,
    every,
    call: () => aboutID(page.dataset, "/users/{user}/up-next", user),
    render: (/** @type {Api.List<Api.Scored>} */ { results }) =>
      results.length
        ? [
            scoredTable(page, results, { verb: "Because they played", view: "live" }),
            legend("A score is how readily related items lead here from what the viewer played."),
          ]
        : empty("Nothing left to play"),
  });

/** @param {Page} page */
export function live(page) {
  const [item, user] = [page.get("item"), page.get("user")];
  const detail = h("div", {}, user ? upNext(page, user) : item && related(page, item));
  /** @param {string} leader */
  const startFrom = (leader) => {
    if (detail.hasChildNodes()) return;
    page.set("item", leader);
    fill(detail, related(page, leader));
  };
  const suggest = itemSuggestions(page, "/trending");
  return [
    heading(
      "Live",
      "What is played with what, as it happens.",
      h(
        "div",
        { class: "row" },
        picker({ id: "item", label: "Title or item ID", suggest, pick: (item) => go(page.with({ item, user: "" })) }),
        picker({ id: "user", label: "Viewer ID", value: user, pick: (user) => go(page.with({ user, item: "" })) }),
      ),
    ),
    chips(
      "Try a viewer",
      knownUsers(page.dataset, "events").map((user) => [user, page.with({ user, item: "" })]),
    ),
    h("div", { class: `columns ${item || user ? "last-leads" : ""}` }, trending(page, startFrom), detail),
  ];
}
