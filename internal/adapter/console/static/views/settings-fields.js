import { measures } from "../ui/accuracy.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} help
 * @property {"number" | "flag" | "list" | string[]} type or the choices
 */

/** @param {Field["type"]} type @param {string} name @param {string} label @param {string} help @returns {Field} */
const setting = (type, name, label, help) => ({ type, name, label, help });

/** @type {{ name: Exclude<keyof Api.Settings, "engine">, title: string, fields: Field[] }[]} */
export const sections = [
  {
    name: "ratings",
    title: "Recommendations",
    fields: [
      setting(Object.keys(measures), "measure", "Measure", "How to judge that two items go together. Tuning picks one for you."),
      setting("number", "neighbors", "Neighbors", "How many related items each item keeps. Fewer answer faster."),
      setting(["", "rating", "binary", "log"], "preference", "Preference", "Whether a rating counts in full, as 1, or by its logarithm."),
      setting("number", "min_rating", "Minimum rating", "A lower rating only marks its item as seen."),
      setting("number", "min_support", "Minimum shared users", "A pair of items with fewer is ignored."),
    ],
  },
  {
    name: "texts",
    title: "Words",
    fields: [
      setting("number", "window", "Window", "How many words apart two neighbors may be."),
      setting(["both", "left", "right"], "direction", "Direction", "The side on which neighbors count."),
      setting(["line", "sentence", "paragraph", "document"], "scope", "Scope", "Neighbors must be in the same one."),
      setting(["unicode", "whitespace", "hadoop"], "tokenizer", "Tokenizer", "How text is cut into words. unicode also cuts Chinese."),
      setting("flag", "lowercase", "Lower case", "Whether Sea and sea are one word."),
      setting("list", "stop_words", "Stop words", "Words that are in no pair, one a line."),
    ],
  },
  {
    name: "restaurants",
    title: "Restaurants",
    fields: [
      setting("number", "min_sales", "Minimum sales", "A dish that sells less in a month does not count."),
      setting("list", "exclude", "Excluded restaurants", "Their IDs, one a line."),
    ],
  },
  {
    name: "events",
    title: "Live",
    fields: [
      setting("number", "window_seconds", "Window, in seconds", "What one viewer plays in one window is a sitting."),
      setting("number", "horizon_seconds", "Horizon, in seconds", "How far back from the newest play to count."),
      setting("number", "min_support", "Minimum sittings", "A pair of items in fewer is not listed."),
      setting("number", "max_basket", "Largest sitting", "One with more items is taken for a crawler's."),
      setting("number", "repeat_seconds", "Repeats, in seconds", "A viewer's requests for an item in this time are one play."),
      setting("number", "publish_seconds", "Publishing, in seconds", "How often results are copied to SQL and Redis."),
      setting("number", "retention_seconds", "Retention, in seconds", "How long plays are kept. Empty keeps them all."),
    ],
  },
];
