// Shows how a file is read.
import { h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { kinds } from "../lib/kinds.js";
import { badRows, notice } from "../ui/states.js";
import { badge } from "../ui/table.js";
import { linesOf, separators } from "./grid.js";

const SHOWN = 5;

/** @type {Record<string, string>} */
const formats = { csv: "a table", json: "JSON", jsonl: "JSON Lines", xlsx: "a workbook", parquet: "Parquet", nginx: "an access log" };

/**
 * A file's columns and first records.
 * @typedef {object} Sheet
 * @property {{ id: string, name: string }[]} columns `id` is what `columns=` calls it
 * @property {string[][]} rows
 */

/** @param {import("./grid.js").Grid} grid @param {boolean} headed @returns {Sheet} */
export function sheetOf({ keys, rows }, headed) {
  if (keys) return { columns: keys.map((name) => ({ id: name, name })), rows };
  const columns = (rows[0] ?? []).map((cell, i) => ({ id: String(i + 1), name: headed ? cell : `Column ${i + 1}` }));
  return { columns, rows: rows.slice(Number(headed)) };
}

/** @param {Sheet} sheet @param {string | undefined} column as a report names it */
export const columnCalled = ({ columns }, column) => columns.find(({ id }) => id === column) ?? columns.find(({ name }) => name === column);

/** @param {Sheet} sheet @param {Record<string, string>} mapping */
export function sheetPreview(sheet, mapping) {
  const uses = sheet.columns.map((column) => Object.keys(mapping).filter((field) => columnCalled(sheet, mapping[field]) === column));
  const heads = sheet.columns.map(({ name }, i) =>
    h("th", { scope: "col" }, h("div", {}, name), uses[i]?.length ? badge("good", uses[i].join(", ")) : badge("plain", "not read")),
  );
  const rows = sheet.rows.slice(0, SHOWN).map((row) =>
    h(
      "tr",
      {},
      row.map((cell, i) => h("td", { class: !uses[i]?.length && "muted" }, cell)),
    ),
  );
  return h(
    "div",
    { class: "scroll preview", tabindex: 0, role: "group", "aria-label": "The first rows" },
    h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)),
  );
}

/** @param {string} text */
export function textPreview(text) {
  const lines = linesOf(text).slice(0, SHOWN);
  return h("pre", { class: "preview" }, lines.map((line) => line.slice(0, 300)).join("\n"));
}

/** @param {Api.Report} report */
function layout({ format, separator, header, encoding, sheet }) {
  const between = Object.keys(separators).find((name) => separators[name] === separator) ?? separator;
  const parts = [
    formats[format] ?? format,
    sheet && `sheet “${sheet}”`,
    between && `separated by ${between}`,
    (format === "csv" || format === "xlsx") && (header ? "with a header" : "without a header"),
    encoding && `in ${encoding.toUpperCase()}`,
  ];
  return `Read as ${parts.filter(Boolean).join(", ")}.`;
}

/** @param {Api.Report} report */
const leftOut = ({ duplicates, ignored }) => [
  duplicates > 0 && ` ${count(duplicates, "row repeats", "rows repeat")} another.`,
  ignored > 0 && ` ${count(ignored, "row holds", "rows hold")} no record.`,
];

/** @param {Api.Report} report */
const details = ({ notes = [], errors, skipped }) => [
  notes.map((note) => notice("warn", note)),
  errors.length > 0 && badRows(errors),
  skipped > errors.length && h("p", { class: "legend" }, `These are the first ${errors.length} bad rows.`),
];

/** @param {Api.Kind} kind @param {Api.Report} report @param {import("./sample.js").Sample} sample */
export function dryRunSummary(kind, report, { whole, file }) {
  const found = `${count(report.stored, ...kinds[kind].noun)}${report.skipped ? ` and ${count(report.skipped, "bad row")}` : ""}`;
  const place = whole ? "The file has" : `The first ${bytes(file?.size ?? 0)} have`;
  return [
    notice(
      report.skipped || !report.stored ? "warn" : "good",
      h("strong", {}, kind === "texts" && !whole ? "The start of the text reads well" : `${place} ${found}`),
      h("p", {}, layout(report), leftOut(report)),
    ),
    details(report),
  ];
}

/** @param {Api.Kind} kind @param {Api.Report} report @param {File} file */
export const stored = (kind, report, file) =>
  `Stored ${count(report.stored, ...kinds[kind].noun)} from ${file.name}${report.skipped ? `, and skipped ${count(report.skipped, "bad row")}` : ""}.`;

/** @param {Api.Kind} kind @param {Api.Report} report @param {File} file */
export const uploadSummary = (kind, report, file) => [
  notice(report.skipped ? "warn" : "good", h("strong", {}, stored(kind, report, file)), leftOut(report)),
  details(report),
];
