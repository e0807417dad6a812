import { inDataset, Problem, send } from "../lib/api.js";
import { gridOf, linesOf } from "./grid.js";
import { decode } from "./sample.js";

/** @typedef {import("../lib/api.js").Query} Query */
/** @typedef {{ dataset: string, kind: Api.Kind, query: Query }} Plan what to make of a file */

const LOG_LINE = /^\S+ \S+ \S+ \[\d\d\/\w{3}\/\d{4}:[^\]]+\] "/;

/** @param {Plan} plan @param {File} file @param {Query} [more] @returns {import("../lib/api.js").Call} */
export function uploadCall({ dataset, kind, query }, file, more = {}) {
  // Only the type tells records of texts from one text that happens to be JSON.
  const records = kind === "texts" && /\.(json|jsonl|ndjson|parquet)(\.gz|\.zst)?$/i.test(file.name);
  return {
    ...inDataset(dataset, `/${kind}`, { name: kind === "texts" && !records ? file.name : undefined, ...query, ...more }),
    method: "POST",
    file,
    headers: records && !/\.parquet/i.test(file.name) ? { "Content-Type": "application/json" } : {},
  };
}

/** @param {Plan} plan @param {File} file @param {import("../lib/api.js").Sending} sending @returns {Promise<Api.Report>} */
export const dryRun = (plan, file, sending) => send(uploadCall(plan, file, { dry_run: true, on_error: "skip" }), sending);

/** How likely a reading is the one meant; 0 for not at all. @param {Api.Kind} kind @param {Api.Report} report */
function likelihood(kind, { rows, skipped, duplicates, columns }) {
  const named = Object.values(columns).some((column) => !/^\d+$/.test(column));
  if (!rows || (!named && skipped > rows / 2)) return 0;
  const telling = {
    restaurants: 5,
    ratings: columns.rating ? 4 : 2,
    events: columns.time ? 3 : 0,
    // Without a header, pairs are a catalog if no ID repeats.
    items: named ? 1 : (!duplicates && rows > 20 && 2.5) || 1,
    texts: 0,
  }[kind];
  return telling && telling + (named ? 10 : 0);
}

/**
 * Guesses a file's kind by having the server read the sample as each. Where that fails, the dry run that follows says why.
 * @param {string} dataset @param {import("./sample.js").Sample} sample @param {string} encoding @param {AbortSignal} signal
 * @returns {Promise<Api.Kind | "log">}
 */
export async function guessKind(dataset, { file, head }, encoding, signal) {
  const text = head && decode(head, encoding);
  if (text && LOG_LINE.test(linesOf(text)[0] ?? "")) return "log";
  const grid = text ? gridOf(text) : undefined;
  if (text && (!grid || grid.keys?.includes("text"))) return "texts";
  /** @type {{ kind: Api.Kind, score: number }} */
  let best = { kind: "ratings", score: 0 };
  for (const kind of /** @type {const} */ (["ratings", "events", "restaurants", "items"])) {
    if (!file || best.score >= 13) break;
    try {
      const score = likelihood(kind, await dryRun({ dataset, kind, query: { encoding } }, file, { signal }));
      if (score > best.score) best = { kind, score };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.status !== 422) break;
    }
  }
  return best.kind;
}
