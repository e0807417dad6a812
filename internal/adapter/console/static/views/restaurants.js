// The ranking of restaurants and, as the address says, one restaurant's dishes or those that the cleaning removed.
import { apiCall, send } from "../lib/api.js";
import { subjectOf } from "../lib/conditions.js";
import { h, update } from "../lib/dom.js";
import { count, number, propertyText } from "../lib/format.js";
import { href, navigate } from "../lib/route.js";
import { combobox } from "../ui/combobox.js";
import { choicesOf, paramCount, paramMenu, plainChoices, tabs } from "../ui/controls.js";
import { card, heading, panel } from "../ui/panel.js";
import { paramFilter } from "../ui/rules.js";
import { empty } from "../ui/states.js";
import { badge, legend, propertyList, stats, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/**
 * A mean that restaurants can be ranked by.
 * @typedef {NonNullable<Api.Params<"GET /v1/datasets/{dataset}/top-restaurants">["rank_by"]>} Mean
 */

/** @typedef {NonNullable<Api.Dish["reason"]>} Reason */

/**
 * Why a dish does not count.
 * @type {Record<Reason, { label: string, about: string }>}
 */
const reasons = {
  zero_rating: { label: "Unrated", about: "Their rating is 0 or empty." },
  low_sales: { label: "Too few sales", about: "They sell less than the minimum." },
  excluded: { label: "Excluded", about: "The settings leave their restaurant out." },
};
const reasonNames = /** @type {Reason[]} */ (Object.keys(reasons));

/** @type {Column<Pick<Api.Dish, "price" | "sales" | "rating">>[]} */
const dishFigures = [
  { label: "Price", numeric: true, extra: true, cell: (dish) => dish.price?.toFixed(2) ?? "–" },
  { label: "Sales", numeric: true, cell: (dish) => number(dish.sales) },
  { label: "Rating", numeric: true, cell: (dish) => (dish.rating ? dish.rating.toFixed(1) : "–") },
];

const ROWS = 30;
const ROWS_OF_A_GROUP = 3;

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

/** @param {Page} page */
export function restaurantsView(page) {
  const id = page.get("id");
  if (id) return restaurantDetail(page, id);

  const reason = reasonNames.find((name) => name === page.get("filtered"));
  return reason ? removedDishes(page, reason) : restaurantRanking(page);
}

/** @param {Page} page */
function restaurantRanking(page) {
  const properties = plainChoices(Object.keys(page.settings?.restaurants.properties ?? {}));
  const groupBy = paramMenu(page, "group_by", "Group by", [["", "Nothing"], ...properties]);
  const rankBy = paramMenu(page, "rank_by", "Rank by", choicesOf(means, "mean"));
  const minDishes = paramCount(page, "min_dishes", "Minimum dishes");
  const filter = paramFilter(page, subjectOf("restaurant", page.settings));

  const shopsLink = h("a", { href: href("", "upload", { dataset: page.dataset, kind: "shops" }) }, "Upload shops");
  const controls = h(
    "div",
    { class: "body" },
    h("div", { class: "row" }, rankBy.element, minDishes.element, properties.length > 0 && groupBy.element),
    filter,
    properties.length === 0 && legend(shopsLink, " with a city or a cuisine, to filter and group by those."),
  );

  // The counts of removed dishes come in the same answer as the ranking, but have a card of their own.
  const removedBody = h("div", { class: "body" });
  const removedCard = card({ title: "Dishes that the cleaning removed", controls: rulesLink(page) }, removedBody);
  removedCard.hidden = true;

  const rankingPanel = panel(page, {
    title: "Top restaurants",
    rows: () => (groupBy.value() ? ROWS_OF_A_GROUP : ROWS),
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/top-restaurants", {
        path: { dataset: page.dataset },
        query: {
          rank_by: rankBy.value(),
          min_dishes: minDishes.value(),
          group_by: groupBy.value(),
          filter: page.get("filter"),
        },
      }),
    countRows: ({ results }) => results.reduce((most, row) => Math.max(most, row.rank), 0),
    form: controls,
    render({ results, filtered }) {
      removedCard.hidden = false;
      update(removedBody, removedStats(page, filtered));

      if (results.length === 0)
        return empty("No restaurant qualifies", "None has enough dishes that count, and passes the filter.");
      return [groupedRanking(page, results, groupBy.value()), legend(means[rankBy.value()].about)];
    },
  });

  return [
    heading("Restaurants", "The best places to eat, by the ratings of their dishes.", restaurantPicker(page)),
    card({}, controls),
    removedCard,
    rankingPanel,
  ];
}

/** @param {Page} page */
function rulesLink(page) {
  return h(
    "a",
    { class: "button", href: href(page.dataset, "settings", { field: "restaurants.min_sales" }) },
    "Change the rules",
  );
}

/** @param {Page} page */
function restaurantPicker(page) {
  /** @param {string} q */
  async function search(q) {
    const call = apiCall("GET /v1/datasets/{dataset}/restaurants", { path: { dataset: page.dataset }, query: { q } });
    const { results } = await send(call, { signal: page.signal, background: true });

    return results.map(({ restaurant_id: id, name }) => ({ id, label: name || id, detail: name && `ID ${id}` }));
  }

  return combobox({
    id: "restaurant",
    label: "Name of a restaurant",
    search,
    noMatch: "No such restaurant.",
    onPick: (id) => navigate(page.hrefWith({ id })),
  });
}

/**
 * @param {Page} page
 * @param {Api.FilteredDishes} filtered
 */
function removedStats(page, filtered) {
  return stats(
    reasonNames.map((name) => {
      const { label, about } = reasons[name];
      const attributes = {
        href: page.hrefWith({ filtered: name }),
        "aria-label": `${label}: ${count(filtered[name], "dish", "dishes")}`,
      };
      return [label, h("a", attributes, number(filtered[name])), about];
    }),
  );
}

/**
 * @param {Page} page
 * @param {string} id
 * @param {string} name
 */
function restaurantLink(page, id, name) {
  return h("a", { class: "name", href: page.hrefWith({ id, filtered: "" }) }, name || id);
}

/**
 * A table for each group of the ranking, or one for all of it.
 * @param {Page} page
 * @param {Api.RankedRestaurant[]} rows
 * @param {string} property the one that groups them, or ""
 */
function groupedRanking(page, rows, property) {
  /** @type {Column<Api.RankedRestaurant>[]} */
  const columns = [
    { label: "Restaurant", main: true, cell: (row) => restaurantLink(page, row.restaurant_id, row.name) },
    { label: "Dishes", numeric: true, extra: true, cell: (row) => number(row.dishes) },
    { label: "Sales", numeric: true, extra: true, cell: (row) => number(row.sales) },
    { label: "Rating", numeric: true, bar: (row) => row.rating, cell: (row) => row.rating.toFixed(2) },
  ];

  /** @param {Api.RankedRestaurant[]} members */
  const ranking = (members) => table(members, columns, { ranked: true, key: (row) => row.restaurant_id });
  if (!property) return ranking(rows);

  const type = page.settings?.restaurants.properties?.[property];
  const groups = [...Map.groupBy(rows, (row) => row.group)].map(([group, members]) =>
    h(
      "section",
      { class: "group" },
      h("h3", { class: "name" }, propertyText(group, type) || `No ${property}`),
      ranking(members),
    ),
  );
  return h("div", { class: "groups" }, groups);
}

/**
 * @param {Page} page
 * @param {Reason} reason
 */
function removedDishes(page, reason) {
  /** @type {Column<Api.ListedDish>[]} */
  const columns = [
    {
      label: "Dish",
      main: true,
      cell: (dish) => [
        h("span", { class: "name" }, dish.dish_name || dish.dish_id),
        h("div", { class: "reason" }, restaurantLink(page, dish.restaurant_id, dish.restaurant_name)),
      ],
    },
    ...dishFigures,
  ];

  const backLink = h("a", { class: "button", href: page.hrefWith({ filtered: "" }) }, "All restaurants");
  return [
    heading("Removed dishes", "The dishes that do not count towards their restaurant's rating.", backLink),
    tabs(reasonNames.map((name) => [reasons[name].label, page.hrefWith({ filtered: name }), name === reason])),
    panel(page, {
      title: reasons[reason].label,
      about: reasons[reason].about,
      controls: rulesLink(page),
      rows: ROWS,
      call: () =>
        apiCall("GET /v1/datasets/{dataset}/dishes", { path: { dataset: page.dataset }, query: { filtered: reason } }),
      render({ results, total }) {
        if (results.length === 0) return empty("No dish was removed for this reason");
        return [table(results, columns), legend(`${number(results.length)} of ${count(total, "dish", "dishes")}.`)];
      },
    }),
  ];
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
        propertyList(restaurant.properties, page.settings?.restaurants.properties),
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
        dish.reason && [" ", badge("warn", reasons[dish.reason].label)],
      ],
    },
    ...dishFigures,
  ]);
}
