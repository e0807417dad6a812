// Puts the server's report on a dry run or an upload into words.
import { h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { kinds } from "../lib/kinds.js";
import { badRows, notice } from "../ui/states.js";
import { legend } from "../ui/table.js";
import { separators } from "./grid.js";

/** @import { Sample } from "./sample.js" */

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
 * @param {Api.Report} report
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

/** @param {Api.Report} report */
function notesAndBadRows({ notes = [], errors, skipped }) {
  return [
    notes.map((note) => notice("warn", note)),
    errors.length > 0 && badRows(errors),
    skipped > errors.length && legend(`These are the first ${errors.length} bad rows.`),
  ];
}

/**
 * @param {Api.Kind} kind
 * @param {Api.Report} report
 * @param {Sample} sample
 */
function dryRunHeadline(kind, report, { isWhole, file }) {
  if (kind === "texts" && !isWhole) return "The start of the text reads well";

  const subject = isWhole ? "The file has" : `The first ${bytes(file?.size ?? 0)} have`;
  const bad = report.skipped ? ` and ${count(report.skipped, "bad row")}` : "";
  return `${subject} ${count(report.stored, ...kinds[kind].noun)}${bad}`;
}

/**
 * @param {Api.Kind} kind
 * @param {Api.Report} report
 * @param {Sample} sample
 */
export function dryRunSummary(kind, report, sample) {
  const tone = report.skipped > 0 || report.stored === 0 ? "warn" : "good";
  const headline = h("strong", {}, dryRunHeadline(kind, report, sample));
  const detail = h("p", {}, formatSentence(report), leftOutSentences(report), propertiesSentence(report));

  return [notice(tone, headline, detail), notesAndBadRows(report)];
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
 * @param {Api.Kind} kind
 * @param {Api.Report} report
 * @param {File} file
 */
export function uploadSummary(kind, report, file) {
  const tone = report.skipped > 0 ? "warn" : "good";
  const headline = h("strong", {}, uploadHeadline(kind, report, file));

  return [notice(tone, headline, leftOutSentences(report), propertiesSentence(report)), notesAndBadRows(report)];
}
