// Describes an upload as a call, and tries it without storing anything.
import { apiCall, send } from "../lib/api.js";

/** @import { Call, SendOptions } from "../lib/api.js" */
/** @import { UploadRoute } from "../lib/upload-params.js" */

/**
 * Where a file is to be stored, and how it is to be read.
 * @typedef {object} Plan
 * @property {string} dataset
 * @property {Api.Kind} kind
 * @property {Api.QueryParams<UploadRoute>} query
 * @property {string} format what the inspection found the file to be, such as "csv"
 */

/** A dry run sends the whole file again after each correction, so a larger file has none. */
export const MAX_DRY_RUN_BYTES = 2 * 1024 * 1024;

const RECORD_TYPES = new Map([
  ["json", "application/json"],
  ["jsonl", "application/json"],
  ["csv", "text/csv"],
]);

/**
 * @param {Plan} plan
 * @param {File} file
 * @returns {Call<UploadRoute>}
 */
export function uploadCall({ dataset, kind, query, format }, file) {
  const call = apiCall(`POST /v1/datasets/{dataset}/${kind}`, { path: { dataset }, query });
  if (kind !== "texts") return { ...call, file };

  // A form carries the file's name, which becomes the text's. Only the media type tells records of texts from one text
  // that happens to look like them.
  return { ...call, file, formPartType: RECORD_TYPES.get(format) ?? "text/plain" };
}

/**
 * Has the server report what an upload would store.
 * @param {Plan} plan
 * @param {File} file
 * @param {SendOptions} options
 * @returns {Promise<Api.Report>}
 */
export function dryRun(plan, file, options) {
  const call = uploadCall({ ...plan, query: { ...plan.query, dry_run: true, on_error: "skip" } }, file);
  return send(call, options);
}
