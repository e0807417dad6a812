// The settings that the console has a control for. To add one, add its field to its section.
import { measures } from "../ui/accuracy.js";

/**
 * @template {string} [Name=string]
 * @typedef {object} Field
 * @property {Name} name as the API spells it
 * @property {"number" | "flag" | "list" | string[]} type an array lists the choices of a menu, where "" is the default
 * @property {string} label
 * @property {string} help
 * @property {string} [ifEmpty] what null means for a number or a list, where that is a value of its own
 */

/** @typedef {Exclude<keyof Api.Settings, "engine" | "items" | "max_stale_seconds">} SectionName */

/**
 * A section of the settings, with fields that the API has in that section.
 * @typedef {{
 *   [Name in SectionName]: {
 *     name: Name, title: string, fields: Field<keyof NonNullable<Api.Settings[Name]> & string>[]
 *   }
 * }[SectionName]} Section
 */

/** @type {Section[]} */
export const sections = [
  {
    name: "ratings",
    title: "Recommendations",
    fields: [
      {
        name: "measure",
        type: Object.keys(measures),
        label: "Measure",
        help: "How to judge that two items go together. Tuning picks one for you.",
      },
      {
        name: "neighbors",
        type: "number",
        label: "Neighbors",
        help: "How many related items each item keeps. Fewer answer faster.",
      },
      {
        name: "preference",
        type: ["", "rating", "binary", "log"],
        label: "Preference",
        help: "Whether a rating counts in full, as 1, or by its logarithm.",
      },
      {
        name: "min_rating",
        type: "number",
        label: "Minimum rating",
        help: "A lower rating only marks its item as seen.",
      },
      {
        name: "min_support",
        type: "number",
        label: "Minimum shared users",
        help: "A pair of items with fewer is ignored.",
      },
    ],
  },
  {
    name: "texts",
    title: "Words",
    fields: [
      {
        name: "window",
        type: "number",
        label: "Window",
        help: "How many words apart two neighbors may be.",
      },
      {
        name: "direction",
        type: ["both", "left", "right"],
        label: "Direction",
        help: "The side on which neighbors count.",
      },
      {
        name: "scope",
        type: ["line", "sentence", "paragraph", "document"],
        label: "Scope",
        help: "Neighbors must be in the same one.",
      },
      {
        name: "tokenizer",
        type: ["unicode", "whitespace", "hadoop"],
        label: "Tokenizer",
        help: "How text is cut into words. unicode also cuts Chinese.",
      },
      {
        name: "lowercase",
        type: "flag",
        label: "Lower case",
        help: "Whether Sea and sea are one word.",
      },
      {
        name: "stop_words",
        type: "list",
        label: "Stop words",
        help: "Words that are in no pair, one a line.",
      },
      {
        name: "stop_lists",
        type: "list",
        label: "Stop lists",
        help: "Languages whose common words to add, such as english or chinese, one a line.",
      },
      {
        name: "dictionary",
        type: "list",
        label: "Dictionary",
        help: "Words that are never cut, such as names, one a line.",
      },
      {
        name: "apostrophes",
        type: ["keep", "fold", "split"],
        label: "Apostrophes",
        help: "fold takes ’ for ', and split cuts words at both.",
      },
    ],
  },
  {
    name: "restaurants",
    title: "Restaurants",
    fields: [
      {
        name: "min_sales",
        type: "number",
        label: "Minimum sales",
        help: "A dish that sells less in a month does not count.",
      },
      {
        name: "exclude",
        type: "list",
        label: "Excluded restaurants",
        help: "Their IDs, one a line.",
      },
    ],
  },
  {
    name: "events",
    title: "Events",
    fields: [
      {
        name: "window_seconds",
        type: "number",
        label: "Window, in seconds",
        help: "What one viewer plays in one window is a sitting.",
      },
      {
        name: "horizon_seconds",
        type: "number",
        label: "Horizon, in seconds",
        help: "How far back from the newest play to count.",
      },
      {
        name: "min_support",
        type: "number",
        label: "Minimum sittings",
        help: "A pair of items in fewer is not listed.",
      },
      {
        name: "max_basket",
        type: "number",
        label: "Largest sitting",
        help: "One with more items is taken for a crawler's.",
      },
      {
        name: "repeat_seconds",
        type: "number",
        label: "Repeats, in seconds",
        help: "A viewer's requests for an item in this time are one play.",
      },
      {
        name: "publish_seconds",
        type: "number",
        label: "Publishing, in seconds",
        help: "How often results are copied to SQL and Redis.",
      },
      {
        name: "retention_seconds",
        type: "number",
        label: "Retention, in seconds",
        help: "How long events are kept. Empty keeps them all.",
      },
      {
        name: "session_seconds",
        type: "number",
        label: "Session pause, in seconds",
        help: "A pause this long ends a session, where events name none.",
      },
      {
        name: "purchase_types",
        type: "list",
        label: "Purchase types",
        help: "The types of event that are purchases, one a line.",
      },
      {
        name: "negative_types",
        type: "list",
        label: "Negative types",
        help: "Those that are no play and no sign of interest, one a line.",
      },
      {
        name: "attribution_seconds",
        type: "number",
        label: "Attribution, in seconds",
        help: "How long after a click in a list a purchase is credited to it.",
      },
      {
        name: "browser_types",
        type: "list",
        label: "Browser types",
        help: "The types of event that a token may send, one a line.",
      },
    ],
  },
  {
    name: "for_you",
    title: "For you",
    fields: [
      {
        name: "goal",
        type: "list",
        label: "Goal",
        help: "The types of event to predict, one a line. Empty is any.",
        ifEmpty: "Any type",
      },
      {
        name: "retrain_seconds",
        type: "number",
        label: "Retraining, in seconds",
        help: "How often a trained dataset trains again. Empty turns that off.",
        ifEmpty: "Off",
      },
    ],
  },
];
