// Shows the first rows of a file, and which of its columns are read.
import { h } from "../lib/dom.js";
import { badge } from "../ui/table.js";
import { linesOf } from "./grid.js";

/** @import { Grid } from "./grid.js" */

const SHOWN_ROWS = 5;
const SHOWN_LINE_LENGTH = 300;

/**
 * A file's columns and some of its records.
 * @typedef {object} Sheet
 * @property {{ id: string, name: string }[]} columns `id` is what the upload's parameter `columns` calls the column
 * @property {string[][]} rows without the header
 */

/**
 * @param {Grid} grid
 * @param {boolean} hasHeader
 * @returns {Sheet}
 */
export function sheetOf({ keys, rows }, hasHeader) {
  if (keys) return { columns: keys.map((name) => ({ id: name, name })), rows };

  const firstRow = rows[0] ?? [];
  const columns = firstRow.map((cell, i) => ({ id: String(i + 1), name: hasHeader ? cell : `Column ${i + 1}` }));
  return { columns, rows: hasHeader ? rows.slice(1) : rows };
}

/**
 * @param {Sheet} sheet
 * @param {string | undefined} idOrName a report names a column by either
 */
export function findColumn({ columns }, idOrName) {
  return columns.find(({ id }) => id === idOrName) ?? columns.find(({ name }) => name === idOrName);
}

/**
 * @param {Sheet} sheet
 * @param {Record<string, string>} mapping the column of each field
 * @param {boolean} keepsProperties whether the other columns become properties, as far as they have names
 */
export function sheetPreview(sheet, mapping, keepsProperties) {
  const fieldsByColumn = sheet.columns.map((column) =>
    Object.keys(mapping).filter((field) => findColumn(sheet, mapping[field]) === column),
  );

  const uses = sheet.columns.map(({ name }, i) => {
    const fields = fieldsByColumn[i] ?? [];
    if (fields.length > 0) return fields.join(", ");
    return keepsProperties && name.trim() ? "property" : "";
  });

  const headers = sheet.columns.map(({ name }, i) => {
    const use = uses[i] ? badge("good", uses[i]) : badge("plain", "not read");
    return h("th", { scope: "col" }, h("div", {}, name), use);
  });

  const rows = sheet.rows.slice(0, SHOWN_ROWS).map((row) => {
    const cells = row.map((cell, i) => h("td", { class: !uses[i] && "muted" }, cell));
    return h("tr", {}, cells);
  });

  const table = h("table", {}, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, rows));
  return h("div", { class: "scroll preview", tabindex: 0, role: "group", "aria-label": "The first rows" }, table);
}

/** @param {string} text */
export function textPreview(text) {
  const lines = linesOf(text).slice(0, SHOWN_ROWS);
  return h("pre", { class: "preview" }, lines.map((line) => line.slice(0, SHOWN_LINE_LENGTH)).join("\n"));
}
