// The settings that the console has a control for, and their names on the screen. To add one, add its field to its section.
import { duration } from "./format.js";

/**
 * @template {string} [Name=string]
 * @typedef {object} Field
 * @property {Name} name as the API spells it
 * @property {"number" | "duration" | "flag" | "list" | "time property" | string[]} type an array lists the choices of a
 *   menu, where "" is the default
 * @property {string} label
 * @property {string} help
 * @property {string} [ifEmpty] what null means, where that is a value of its own
 */

/** @typedef {string | number | boolean | string[] | null} Setting null is the default, or a field's `ifEmpty` */

/**
 * Settings, or a patch of them. A nested object is a section, the parameters of a measure, or the types of properties.
 * @typedef {{ [name: string]: Setting | Values | undefined }} Values
 */

/** @typedef {Exclude<keyof Api.Settings, "engine" | "max_stale_seconds">} SectionName */

/**
 * A section of the settings, with fields that the API has in that section. The one without a name has the settings
 * that are in no section.
 * @typedef {{ [Name in SectionName]: {
 *   name: Name, title: string, fields: Field<keyof NonNullable<Api.Settings[Name]> & string>[]
 * } }[SectionName] | { name: "", title: string, fields: Field<keyof Api.Settings>[] }} Section
 */

/**
 * Describes each measure.
 * @type {Record<Api.Measure, string>}
 */
export const measures = {
  count: "How many users rated both items",
  cosine: "Shared users, against how popular both items are",
  jaccard: "Shared users, as a share of all who rated either",
  lift: "Shared users, against what chance would give",
  llr: "The evidence that a pair is above chance",
  rp3: "A random walk from item to user to item",
  ridge: "A regression of each item on its nearest ones",
  spectral: "Broad patterns in who rated what",
  blend: "A weighted mix of other measures",
};

/** @type {Section[]} */
export const sections = [
  {
    name: "items",
    title: "Catalog",
    fields: [
      {
        name: "only_catalog",
        type: "flag",
        label: "Only the catalog",
        help: "Whether to leave out of every list the items that the catalog lacks.",
      },
      {
        name: "private",
        type: "list",
        label: "Private properties",
        help: "Those that only admin keys and saved scenarios can see, such as a margin, one a line.",
      },
      {
        name: "released",
        type: "time property",
        label: "Release date",
        help: "The property that says which items are the newest.",
        ifEmpty: "First upload",
      },
    ],
  },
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
        ifEmpty: "None",
      },
      {
        name: "min_support",
        type: "number",
        label: "Minimum support",
        help: "A pair of items that fewer users share is ignored.",
      },
    ],
  },
  {
    name: "events",
    title: "Events",
    fields: [
      {
        name: "window_seconds",
        type: "duration",
        label: "Window",
        help: "What one user plays in one window is a basket.",
      },
      {
        name: "horizon_seconds",
        type: "duration",
        label: "Horizon",
        help: "How far back from the newest event the live lists count.",
      },
      {
        name: "retention_seconds",
        type: "duration",
        label: "Retention",
        help: "Older events are deleted, unless they are within the horizon.",
        ifEmpty: "For ever",
      },
      {
        name: "min_support",
        type: "number",
        label: "Minimum support",
        help: "A pair of items in fewer baskets is not listed.",
      },
      {
        name: "max_basket",
        type: "number",
        label: "Largest basket",
        help: "One with more items is taken for a robot's.",
      },
      {
        name: "repeat_seconds",
        type: "duration",
        label: "Repeats",
        help: "A user's requests for an item within this time are one play.",
      },
      {
        name: "session_seconds",
        type: "duration",
        label: "Session pause",
        help: "A pause this long ends a session, where events name none.",
      },
      {
        name: "attribution_seconds",
        type: "duration",
        label: "Attribution",
        help: "How long after a click in a list a purchase is credited to it.",
      },
      {
        name: "publish_seconds",
        type: "duration",
        label: "Publishing",
        help: "How often results are copied to SQL and Redis.",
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
        name: "browser_types",
        type: "list",
        label: "Browser types",
        help: "The types of event that a visitor's browser may send, one a line.",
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
        help: "The types of event to predict, one a line.",
        ifEmpty: "Any type",
      },
      {
        name: "retrain_seconds",
        type: "duration",
        label: "Retraining",
        help: "How often a trained dataset trains again. Empty turns that off.",
        ifEmpty: "Off",
      },
    ],
  },
  {
    name: "texts",
    title: "Words",
    fields: [
      { name: "window", type: "number", label: "Window", help: "How many words apart two neighbors may be." },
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
      { name: "lowercase", type: "flag", label: "Lower case", help: "Whether Sea and sea are one word." },
      {
        name: "apostrophes",
        type: ["keep", "fold", "split"],
        label: "Apostrophes",
        help: "fold takes ’ for ', and split cuts words at both.",
      },
      { name: "stop_words", type: "list", label: "Stop words", help: "Words that are in no pair, one a line." },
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
      { name: "exclude", type: "list", label: "Excluded restaurants", help: "Their IDs, one a line." },
    ],
  },
  {
    name: "",
    title: "Builds",
    fields: [
      {
        name: "engine",
        type: ["local", "spark"],
        label: "Engine",
        help: "Where results are built. With spark, a build waits until a covisit-spark worker takes it.",
      },
      {
        name: "max_stale_seconds",
        type: "duration",
        label: "Longest delay",
        help: "Under steady writes, the longest that a build is put off.",
      },
    ],
  },
];

/**
 * A setting's name as the API's messages write it, such as "events.min_support".
 * @param {string[]} parts
 */
export function pathOf(...parts) {
  return parts.filter(Boolean).join(".");
}

/**
 * The fields by their paths.
 * @type {Map<string, Field>}
 */
export const fieldsByPath = new Map(
  sections.flatMap(({ name, fields }) =>
    fields.map((field) => /** @type {const} */ ([pathOf(name, field.name), field])),
  ),
);

/**
 * @param {Values[string]} value
 * @returns {value is Values}
 */
export function isGroup(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Lists how two sets of settings differ, in the screen's words.
 * @param {Values} before
 * @param {Values} after
 * @param {string} [path] that of both sets
 * @returns {{ label: string, before: string, after: string }[]}
 */
export function differences(before, after, path = "") {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const old = before[name];
    const wanted = after[name];
    const fullPath = pathOf(path, name);
    if (isGroup(old) || isGroup(wanted))
      return differences(isGroup(old) ? old : {}, isGroup(wanted) ? wanted : {}, fullPath);
    if (JSON.stringify(old ?? null) === JSON.stringify(wanted ?? null)) return [];

    const field = fieldsByPath.get(fullPath);
    const label = field?.label ?? `${name} of ${path.split(".").at(-1)}`;
    return [{ label, before: settingText(old, field), after: settingText(wanted, field) }];
  });
}

/**
 * @param {Setting | undefined} value
 * @param {Field} [field]
 */
function settingText(value, field) {
  if (value === null || value === undefined) return field?.ifEmpty ?? "Default";
  if (Array.isArray(value)) return value.join(", ") || "None";
  if (typeof value === "boolean") return value ? "yes" : "no";

  return field?.type === "duration" ? duration(Number(value)) : String(value);
}
