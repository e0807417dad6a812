// The ranking of restaurants and, where the address has an ID, one restaurant's dishes.
import { apiCall } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { paramCount, paramMenu } from "../ui/controls.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty, loading } from "../ui/states.js";
import { badge, legend, stats, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Choice } from "../ui/controls.js" */
/** @import { Column } from "../ui/table.js" */

/**
 * A mean that restaurants can be ranked by.
 * @typedef {NonNullable<Api.Params<"GET /v1/datasets/{dataset}/top-restaurants">["rank_by"]>} Mean
 */

/**
 * Why a dish does not count.
 * @type {Record<NonNullable<Api.Dish["reason"]>, string>}
 */
const reasons = { excluded: "Excluded", zero_rating: "Unrated", low_sales: "Too few sales" };

/** @type {Record<Mean, { label: string, about: string }>} */
const means = {
  mean: {
    label: "Mean rating",
    about: "A rating is the plain mean of the dishes that count. Ties go to the higher sales.",
  },
  sales_weighted: {
    label: "Weighted by sales",
    about: "A rating is the mean of the dishes that count, in which each weighs as much as it sells.",
  },
  bayesian: {
    label: "Cautious mean",
    about: "Each restaurant gets five imaginary dishes of average rating, so that one lucky dish cannot win.",
  },
};
const meanNames = /** @type {Mean[]} */ (Object.keys(means));

/** @param {Page} page */
export function restaurantsView(page) {
  const id = page.get("id");
  return id ? restaurantDetail(page, id) : restaurantRanking(page);
}

/** @param {Page} page */
function restaurantRanking(page) {
  // The counts of filtered dishes come in the same answer as the ranking, but have a card of their own.
  const filteredBody = h("div", { class: "body" }, loading());
  const rulesAddress = href(page.dataset, "settings", { section: "restaurants" });
  const rulesLink = h("a", { class: "button", href: rulesAddress }, "Change the rules");

  /** @type {Choice[]} */
  const choices = meanNames.map((name) => [name, means[name].label]);
  const rankingPanel = panel(page, {
    title: "Top restaurants",
    controls: h(
      "div",
      { class: "row" },
      paramCount(page, "min_dishes", "Minimum dishes"),
      paramMenu(page, "rank_by", "Rank by", choices),
    ),
    rows: 30,
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/top-restaurants", {
        path: { dataset: page.dataset },
        query: { rank_by: page.get("rank_by"), min_dishes: page.get("min_dishes") },
      }),
    render({ results, filtered }) {
      update(filteredBody, filteredStats(filtered));
      if (results.length === 0) return empty("No restaurant qualifies", "None has enough dishes that count.");

      const mean = meanNames.find((name) => name === page.get("rank_by")) ?? "mean";
      return [rankingTable(page, results), legend(means[mean].about)];
    },
  });

  return [
    heading("Restaurants", "The best places to eat, by the ratings of their dishes."),
    card({ title: "Dishes that the cleaning removed", controls: rulesLink }, filteredBody),
    rankingPanel,
  ];
}

/** @param {Api.FilteredDishes} filtered */
function filteredStats(filtered) {
  return stats([
    [reasons.zero_rating, number(filtered.zero_rating), "Their rating is 0 or empty."],
    [reasons.low_sales, number(filtered.low_sales), "They sell less than the minimum."],
    [reasons.excluded, number(filtered.excluded), "The settings leave their restaurant out."],
  ]);
}

/**
 * @param {Page} page
 * @param {Api.RankedRestaurant[]} rows
 */
function rankingTable(page, rows) {
  /** @param {Api.RankedRestaurant} row */
  const link = ({ restaurant_id: id, name }) => h("a", { class: "name", href: page.hrefWith({ id }) }, name || id);

  /** @type {Column<Api.RankedRestaurant>[]} */
  const columns = [
    { label: "Restaurant", main: true, cell: link },
    { label: "Dishes", numeric: true, extra: true, cell: (row) => number(row.dishes) },
    { label: "Sales", numeric: true, extra: true, cell: (row) => number(row.sales) },
    { label: "Rating", numeric: true, bar: (row) => row.rating, cell: (row) => row.rating.toFixed(2) },
  ];
  return table(rows, columns, { ranked: true, key: (row) => row.restaurant_id });
}

/**
 * @param {Page} page
 * @param {string} id
 */
function restaurantDetail(page, id) {
  const backLink = h("a", { class: "button", href: page.hrefWith({ id: "" }) }, "All restaurants");

  return [
    heading("Restaurant", "Its dishes, and why any does not count.", backLink),
    panel(page, {
      call: () => apiCall("GET /v1/datasets/{dataset}/restaurants/{id}", { path: { dataset: page.dataset, id } }),
      render: (restaurant) => [
        h("h2", { class: "name" }, restaurant.name || id),
        restaurantStats(restaurant),
        dishTable(restaurant.dishes),
      ],
      notFound: () => empty("No restaurant has this ID"),
    }),
  ];
}

/** @param {Api.Restaurant} restaurant */
function restaurantStats({ rating, sales, dishes }) {
  const counted = dishes.filter((dish) => !dish.reason);

  return stats([
    ["Mean rating", rating?.toFixed(2) ?? "–"],
    ["Dishes that count", `${number(counted.length)} of ${number(dishes.length)}`],
    ["Their monthly sales", number(sales)],
  ]);
}

/** @param {Api.Dish[]} dishes */
function dishTable(dishes) {
  return table(dishes, [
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
  ]);
}
