// Puts the server's report on an inspection, a dry run or an upload into words.
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { kinds } from "../lib/kinds.js";
import { separators } from "../lib/upload-params.js";
import { badRows, notice, serverText } from "../ui/states.js";
import { legend } from "../ui/table.js";

/** @import { Plan } from "./dry-run.js" */

/** @type {Record<string, string>} */
const formatNames = {
  csv: "a table",
  json: "JSON",
  jsonl: "JSON Lines",
  xlsx: "a workbook",
  parquet: "Parquet",
  nginx: "an access log",
};

/**
 * Says how a file was read, as in "Read as a table, separated by comma, with a header."
 * @param {Api.Report | Api.InspectedKind} report
 */
function formatSentence({ format, separator, header, encoding, sheet }) {
  const separatorName = Object.keys(separators).find((name) => separators[name] === separator) ?? separator;

  const parts = [formatNames[format] ?? format];
  if (sheet) parts.push(`sheet “${sheet}”`);
  if (separatorName) parts.push(`separated by ${separatorName}`);
  if (format === "csv" || format === "xlsx") parts.push(header ? "with a header" : "without a header");
  if (encoding) parts.push(`in ${encoding.toUpperCase()}`);

  return `Read as ${parts.filter(Boolean).join(", ")}.`;
}

/**
 * Accounts for the rows that are neither stored nor bad.
 * @param {Api.Report} report
 */
function leftOutSentences({ duplicates, ignored }) {
  return [
    duplicates > 0 && ` ${count(duplicates, "row repeats", "rows repeat")} another.`,
    ignored > 0 && ` ${count(ignored, "row holds", "rows hold")} no record.`,
  ];
}

/** @param {Api.Report} report */
function propertiesSentence({ properties = {} }) {
  const described = Object.entries(properties).map(([name, type]) => `${name} (${type})`);
  return described.length > 0 && ` New properties: ${described.join(", ")}.`;
}

/**
 * Names the columns that are left out. It is empty if there are none.
 * @param {Api.Report | Api.InspectedKind} report
 */
export function notReadSentence({ ignored_columns = [] }) {
  if (ignored_columns.length === 0) return "";

  // The server gives a column's position if it has no name.
  const names = ignored_columns.map((name) => (/^\d+$/.test(name) ? `column ${name}` : name));
  return `Not read: ${names.join(", ")}.`;
}

/**
 * What there is to say beside a headline: the columns that are left out, the server's notes, and the bad rows.
 * @param {Api.Report | Api.InspectedKind} report
 * @param {string} [dataset] where the rows have been stored
 */
export function remarks(report, dataset = "") {
  const { notes = [], errors } = report;
  const notRead = notReadSentence(report);
  const hasMoreBadRows = "skipped" in report && report.skipped > errors.length;

  return [
    notRead && notice("plain", notRead),
    notes.map((note) => notice("warn", serverText(note, dataset))),
    errors.length > 0 && badRows(errors),
    hasMoreBadRows && legend(`These are the first ${errors.length} bad rows.`),
  ];
}

/**
 * For a file that is too large for a dry run. It gives no counts, since only the file's start was read.
 * @param {Api.InspectedKind} inspected
 */
export function inspectionSummary(inspected) {
  const hasBadRows = inspected.errors.length > 0;
  const headline = h("strong", {}, `The start of the file ${hasBadRows ? "has bad rows" : "reads well"}`);
  const detail = h("p", {}, formatSentence(inspected), " The rest is checked as it is uploaded.");

  return [notice(hasBadRows ? "warn" : "good", headline, detail), remarks(inspected)];
}

/**
 * @param {Api.Kind} kind
 * @param {Api.Report} report
 */
export function dryRunSummary(kind, report) {
  const tone = report.skipped > 0 || report.stored === 0 ? "warn" : "good";
  const bad = report.skipped ? ` and ${count(report.skipped, "bad row")}` : "";
  const headline = h("strong", {}, `The file has ${count(report.stored, ...kinds[kind].noun)}${bad}`);
  const detail = h("p", {}, formatSentence(report), leftOutSentences(report), propertiesSentence(report));

  return [notice(tone, headline, detail), remarks(report)];
}

/**
 * @param {Api.Kind} kind
 * @param {Api.Report} report
 * @param {File} file
 */
export function uploadHeadline(kind, report, file) {
  const skipped = report.skipped ? `, and skipped ${count(report.skipped, "bad row")}` : "";
  return `Stored ${count(report.stored, ...kinds[kind].noun)} from ${file.name}${skipped}.`;
}

/**
 * @param {Plan} plan
 * @param {Api.Report} report
 * @param {File} file
 */
export function uploadSummary({ dataset, kind }, report, file) {
  const tone = report.skipped > 0 ? "warn" : "good";
  const headline = h("strong", {}, uploadHeadline(kind, report, file));

  return [notice(tone, headline, leftOutSentences(report), propertiesSentence(report)), remarks(report, dataset)];
}
