// The sources of a list's rows, and their names on the screen.

/**
 * @typedef {object} SourceInfo
 * @property {string} label
 * @property {string} reason says why one of its rows is in a list
 * @property {"user" | "items" | ""} startsFrom what a request must name for it to give anything
 * @property {Api.Kind | "for_you"} needs
 */

/**
 * The sources that a scenario can have.
 * @type {Record<Api.Source, SourceInfo>}
 */
export const sources = {
  "for-you": { label: "For you", reason: "Follows from what they did", startsFrom: "user", needs: "for_you" },
  again: { label: "Again", reason: "Due to be bought again", startsFrom: "user", needs: "for_you" },
  recommendations: {
    label: "Recommendations",
    reason: "Recommended from their ratings",
    startsFrom: "user",
    needs: "ratings",
  },
  "up-next": { label: "Up next", reason: "Follows from what they played", startsFrom: "user", needs: "events" },
  "bought-together": {
    label: "Bought together",
    reason: "Bought in the same orders",
    startsFrom: "items",
    needs: "for_you",
  },
  similar: { label: "Similar", reason: "Rated by the same people", startsFrom: "items", needs: "ratings" },
  related: { label: "Related", reason: "Played by the same people", startsFrom: "items", needs: "events" },
  alike: { label: "Alike", reason: "Alike in the catalog", startsFrom: "items", needs: "items" },
  popular: { label: "Popular", reason: "Popular with everyone", startsFrom: "", needs: "ratings" },
  trending: { label: "Trending", reason: "Trending now", startsFrom: "", needs: "events" },
  rising: { label: "Rising", reason: "Played more than before", startsFrom: "", needs: "events" },
  newest: { label: "Newest", reason: "New in the catalog", startsFrom: "", needs: "items" },
};

export const sourceNames = /** @type {Api.Source[]} */ (Object.keys(sources));

/**
 * What else can put a row into a list. The list's own model needs no mention.
 * @type {Record<NonNullable<Api.ScoredItem["source"]>, { label: string, reason: string }>}
 */
const origins = {
  ...sources,
  model: { label: "", reason: "" },
  category: { label: "Category", reason: "Popular in a category that fits" },
  pin: { label: "Pin", reason: "Pinned to this position" },
  explore: { label: "Explore", reason: "Seldom shown so far, and being tried" },
  candidates: { label: "Candidates", reason: "Among the candidates" },
};

/** @param {Api.ScoredItem["source"]} source */
export function sourceLabel(source = "model") {
  return origins[source].label;
}

/**
 * Says why a row of this source is in a list.
 * @param {Api.ScoredItem["source"]} source
 */
export function sourceReason(source = "model") {
  return origins[source].reason;
}
