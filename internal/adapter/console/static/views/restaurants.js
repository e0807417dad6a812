import { aboutID, inDataset } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { paramCount, paramMenu } from "../ui/controls.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty, loading } from "../ui/states.js";
import { badge, legend, stats, table } from "../ui/table.js";

/** @typedef {import("../lib/route.js").Page} Page */

/** @type {Record<Api.Reason, string>} */
const reasons = { excluded: "Excluded", zero_rating: "Unrated", low_sales: "Too few sales" };

/** @type {Record<string, string>} */
const meanings = {
  mean: "A rating is the plain mean of the dishes that count. Ties go to the higher sales.",
  sales_weighted: "A rating is the mean of the dishes that count, in which each weighs as much as it sells.",
  bayesian: "Each restaurant gets five imaginary dishes of average rating, so that one lucky dish cannot win.",
};

/** @param {Api.TopRestaurants["filtered"]} filtered */
const removed = (filtered) =>
  stats([
    [reasons.zero_rating, number(filtered.zero_rating), "Their rating is 0 or empty."],
    [reasons.low_sales, number(filtered.low_sales), "They sell less than the minimum."],
    [reasons.excluded, number(filtered.excluded), "The settings leave their restaurant out."],
  ]);

/** @param {Page} page @param {Api.RankedRestaurant[]} rows */
const ranking = (page, rows) =>
  table(
    rows,
    [
      {
        label: "Restaurant",
        main: true,
        cell: (row) => h("a", { class: "name", href: page.with({ id: row.restaurant_id }) }, row.name || row.restaurant_id),
      },
      { label: "Dishes", numeric: true, extra: true, cell: (row) => number(row.dishes) },
      { label: "Sales", numeric: true, extra: true, cell: (row) => number(row.sales) },
      { label: "Rating", numeric: true, bar: (row) => row.rating, cell: (row) => row.rating.toFixed(2) },
    ],
    { ranked: true, key: (row) => row.restaurant_id },
  );

/** @param {Page} page */
export function restaurants(page) {
  if (page.get("id")) return restaurant(page, page.get("id"));
  const cleaning = h("div", { class: "body" }, loading());
  const top = panel(page, {
    title: "Top restaurants",
    controls: h(
      "div",
      { class: "row" },
      paramCount(page, "min_dishes", "Minimum dishes"),
      paramMenu(page, "rank_by", "Rank by", [
        ["mean", "Mean rating"],
        ["sales_weighted", "Weighted by sales"],
        ["bayesian", "Cautious mean"],
      ]),
    ),
    rows: 30,
    call: () => inDataset(page.dataset, "/top-restaurants", { rank_by: page.get("rank_by"), min_dishes: page.get("min_dishes") }),
    render(/** @type {Api.TopRestaurants} */ { results, filtered }) {
      update(cleaning, removed(filtered));
      if (!results.length) return empty("No restaurant qualifies", "None has enough dishes that count.");
      return [ranking(page, results), legend(meanings[page.get("rank_by") || "mean"])];
    },
  });
  const rules = h("a", { class: "button", href: href(page.dataset, "settings", { section: "restaurants" }) }, "Change the rules");
  return [
    heading("Restaurants", "The best places to eat, by the ratings of their dishes."),
    card({ title: "Dishes that the cleaning removed", controls: rules }, cleaning),
    top,
  ];
}

/** @param {Page} page @param {string} id */
const restaurant = (page, id) => [
  heading(
    "Restaurant",
    "Its dishes, and why any does not count.",
    h("a", { class: "button", href: page.with({ id: "" }) }, "All restaurants"),
  ),
  panel(page, {
    call: () => aboutID(page.dataset, "/restaurants/{id}", id),
    render: (/** @type {Api.Restaurant} */ { name, rating, sales, dishes }) => [
      h("h2", { class: "name" }, name || id),
      stats([
        ["Mean rating", rating?.toFixed(2) ?? "–"],
        ["Dishes that count", `${number(dishes.filter((dish) => !dish.reason).length)} of ${number(dishes.length)}`],
        ["Their monthly sales", number(sales)],
      ]),
      table(dishes, [
        {
          label: "Dish",
          main: true,
          cell: (dish) => [
            h("span", { class: "name" }, dish.dish_name || dish.dish_id),
            dish.reason && [" ", badge("warn", reasons[dish.reason])],
          ],
        },
        { label: "Price", numeric: true, extra: true, cell: (dish) => dish.price?.toFixed(2) ?? "–" },
        { label: "Sales", numeric: true, cell: (dish) => number(dish.sales) },
        { label: "Rating", numeric: true, cell: (dish) => (dish.rating ? dish.rating.toFixed(1) : "–") },
      ]),
    ],
    missing: () => empty("No restaurant has this ID"),
  }),
];
