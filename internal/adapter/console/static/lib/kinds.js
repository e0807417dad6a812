// What the console knows about each kind of data.
import { count } from "./format.js";

/**
 * @typedef {object} KindInfo
 * @property {string} label
 * @property {string} about
 * @property {[singular: string, plural: string]} noun what its records are called
 * @property {string} view the view that shows its results
 * @property {string[]} counts which of a build's counts to show
 * @property {string[]} fields its columns, in the order of a file without a header
 * @property {string[]} required the fields that a file must have
 */

/**
 * The kinds of data that a dataset can hold.
 * @type {Record<Api.Kind, KindInfo>}
 */
export const kinds = {
  ratings: {
    label: "Ratings",
    about: "Who rated what. Gives recommendations and similar items.",
    noun: ["rating", "ratings"],
    view: "recommendations",
    counts: ["users", "items"],
    fields: ["user", "item", "rating", "time"],
    required: ["user", "item"],
  },
  items: {
    label: "Catalog",
    about: "Titles, categories and properties such as a price, for lists to show and rules to use.",
    noun: ["item", "items"],
    view: "catalog",
    counts: [],
    fields: ["item", "title", "categories", "hidden"],
    required: ["item"],
  },
  texts: {
    label: "Texts",
    about: "Any prose. Gives each word's neighbors and the strongest pairs.",
    noun: ["text", "texts"],
    view: "words",
    counts: ["tokens", "words"],
    fields: [],
    required: [],
  },
  restaurants: {
    label: "Dishes",
    about: "Dishes with ratings and sales. Gives the best restaurants.",
    noun: ["dish", "dishes"],
    view: "restaurants",
    counts: ["restaurants"],
    fields: ["dish_id", "dish_name", "restaurant_id", "restaurant_name", "price", "rating", "sales"],
    required: ["dish_id", "restaurant_id", "rating", "sales"],
  },
  shops: {
    label: "Shops",
    about: "Restaurants' names and properties, such as a city, to filter and group the ranking by.",
    noun: ["shop", "shops"],
    view: "restaurants",
    counts: [],
    fields: ["restaurant_id", "restaurant_name"],
    required: ["restaurant_id"],
  },
  events: {
    label: "Events",
    about: "Who played, viewed or bought what, and when. Gives for-you lists, and trending and related items.",
    noun: ["event", "events"],
    view: "live",
    counts: ["items"],
    fields: ["user", "item", "time", "id", "type", "value", "session", "order", "list_id"],
    required: ["user", "item"],
  },
};

export const kindNames = /** @type {Api.Kind[]} */ (Object.keys(kinds));

/**
 * The kind of this name, if there is one.
 * @param {string} name
 */
export function kindNamed(name) {
  return kindNames.find((kind) => kind === name);
}

/**
 * The kinds of data that lists of items can be made from.
 * @type {Api.Kind[]}
 */
export const itemKinds = ["events", "ratings", "items"];

/** The datasets that `serve --demo` loads. */
export const DEMOS = ["made-up-demo", "made-up-shop"];

/**
 * Says how much a dataset holds of each kind, as in "3 ratings".
 * @param {Api.Dataset} dataset
 */
export function contentsOf(dataset) {
  const contents = kindNames.flatMap((kind) => {
    const holding = dataset[kind];
    return holding ? [count(holding.rows, ...kinds[kind].noun)] : [];
  });
  if (dataset.impressions) contents.push(count(dataset.impressions, "impression"));

  return contents;
}
