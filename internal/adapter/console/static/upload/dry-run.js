// Describes an upload as a call, tries it without storing anything, and uses such dry runs to guess what a file holds.
import { apiCall, Problem, send } from "../lib/api.js";
import { gridOf, linesOf } from "./grid.js";
import { decode } from "./sample.js";

/** @import { Call, SendOptions } from "../lib/api.js" */
/** @import { Sample } from "./sample.js" */

/** @typedef {`POST /v1/datasets/{dataset}/${Api.Kind}`} UploadRoute */

/**
 * Where a file is to be stored, and how it is to be read.
 * @typedef {{ dataset: string, kind: Api.Kind, query: Api.QueryParams<UploadRoute> }} Plan
 */

/** The start of a line in nginx's combined log format. */
const LOG_LINE = /^\S+ \S+ \S+ \[\d\d\/\w{3}\/\d{4}:[^\]]+\] "/;

/** The name of a file that holds records of texts, rather than one text. */
const RECORDS_FILE = /\.(json|jsonl|ndjson|parquet)(\.gz|\.zst)?$/i;

/** What a kind's score gains if the server found its columns by name. It outweighs all other evidence. */
const NAMED_COLUMNS_BONUS = 10;

/** A score that only named columns with a rating, a time, a type or a dish's fields reach. It ends the guessing. */
const CONVINCING_SCORE = NAMED_COLUMNS_BONUS + 3;

/**
 * @param {Plan} plan
 * @param {File} file
 * @returns {Call<UploadRoute>}
 */
export function uploadCall({ dataset, kind, query }, file) {
  const holdsRecords = kind === "texts" && RECORDS_FILE.test(file.name);
  const textName = kind === "texts" && !holdsRecords ? file.name : undefined;
  const call = apiCall(`POST /v1/datasets/{dataset}/${kind}`, {
    path: { dataset },
    query: { name: textName, ...query },
  });

  // Only the media type tells JSON records of texts from one text that happens to be JSON.
  if (holdsRecords && !/\.parquet/i.test(file.name)) call.headers = { "Content-Type": "application/json" };

  return { ...call, file };
}

/**
 * Has the server report how it would read a file.
 * @param {Plan} plan
 * @param {File} file
 * @param {SendOptions} options
 * @returns {Promise<Api.Report>}
 */
export function dryRun(plan, file, options) {
  const call = uploadCall({ ...plan, query: { ...plan.query, dry_run: true, on_error: "skip" } }, file);
  return send(call, options);
}

/**
 * Scores how well a kind fits a file, from a dry run as that kind. It is 0 if the kind does not fit at all. Many files
 * can be read as several kinds, so a kind scores higher the more specific the columns are that it found.
 * @param {Exclude<Api.Kind, "texts">} kind
 * @param {Api.Report} report
 */
function fitScore(kind, { rows, skipped, duplicates, columns }) {
  const hasNamedColumns = Object.values(columns).some((column) => !/^\d+$/.test(column));
  if (rows === 0 || (!hasNamedColumns && skipped > rows / 2)) return 0;

  const bonus = hasNamedColumns ? NAMED_COLUMNS_BONUS : 0;
  switch (kind) {
    case "restaurants":
      return bonus + 5;
    case "ratings":
      return bonus + (columns.rating ? 4 : 2);
    case "events": {
      // Without a user, a column that is called just "order" is more likely a catalog's order of display.
      const isEvents = columns.user ? columns.time || columns.type : !/^order$/i.test(columns.order ?? "order");
      return isEvents ? bonus + 3 : 0;
    }
    case "items": {
      // Without a header, a list of pairs is more likely a catalog than purchases if no ID repeats.
      const beatsPurchases = !hasNamedColumns && duplicates === 0 && rows > 20;
      return beatsPurchases ? 2.5 : bonus + 1;
    }
  }
}

/**
 * Guesses what a file holds. Logs and texts are told by their look, and tables by a dry run of the sample as each kind.
 * If none fits, the guess is "ratings", and the dry run that follows tells the user what is wrong.
 * @param {string} dataset
 * @param {Sample} sample
 * @param {string} encoding
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Kind | "log">}
 */
export async function guessKind(dataset, { file, head }, encoding, signal) {
  const text = head && decode(head, encoding);
  if (text) {
    if (LOG_LINE.test(linesOf(text)[0] ?? "")) return "log";

    const grid = gridOf(text);
    if (!grid || grid.keys?.includes("text")) return "texts";
  }

  /** @type {{ kind: Api.Kind, score: number }} */
  let best = { kind: "ratings", score: 0 };
  if (!file) return best.kind;

  for (const kind of /** @type {const} */ (["ratings", "events", "restaurants", "items"])) {
    try {
      const report = await dryRun({ dataset, kind, query: { encoding } }, file, { signal });
      const score = fitScore(kind, report);
      if (score > best.score) best = { kind, score };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;

      // A 422 says that the file is not of this kind. Any other failure would meet the remaining kinds too.
      if (error.status !== 422) break;
    }

    if (best.score >= CONVINCING_SCORE) break;
  }

  return best.kind;
}
