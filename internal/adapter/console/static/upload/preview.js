// Shows the first records of a file as they would be stored or, where the server cannot read them, the file's own cells.
import { h } from "../lib/dom.js";
import { propertyText } from "../lib/format.js";
import { kinds } from "../lib/kinds.js";
import { columnLabel, findColumn } from "./columns.js";

const SHOWN_ROWS = 5;

/** @typedef {{ title: string, about: string, cells: string[] }} PreviewColumn */

/**
 * @param {Api.Kind} kind
 * @param {Api.InspectedKind} inspected
 */
export function recordsPreview(kind, inspected) {
  const rows = inspected.rows.slice(0, SHOWN_ROWS);
  if (inspected.format === "text") return h("pre", { class: "preview" }, rows[0]?.text);

  const columns = [...fieldColumns(kind, rows, inspected), ...propertyColumns(rows)];
  return previewTable("The first rows, as they would be stored", columns);
}

/**
 * @param {Api.FileColumn[]} fileColumns
 * @param {Record<string, string>} mapping the column of each field that has one
 */
export function cellsPreview(fileColumns, mapping) {
  const columns = fileColumns.map((column) => {
    const fields = Object.keys(mapping).filter((field) => findColumn(fileColumns, mapping[field]) === column);
    const about = fields.length > 0 ? `read as ${fields.join(", ")}` : "";

    return { title: columnLabel(column), about, cells: column.examples.slice(0, SHOWN_ROWS) };
  });

  return previewTable("The first rows, as they are in the file", columns);
}

/**
 * A column for each field that some row has.
 * @param {Api.Kind} kind
 * @param {Record<string, unknown>[]} rows
 * @param {Api.InspectedKind} inspected
 * @returns {PreviewColumn[]}
 */
function fieldColumns(kind, rows, inspected) {
  const fields = kind === "texts" ? ["name", "text"] : kinds[kind].fields;
  const filledFields = fields.filter((field) => rows.some((row) => field in row));

  return filledFields.map((field) => {
    const source = findColumn(inspected.file_columns, inspected.columns[field]);
    const about = source ? `from ${columnLabel(source)}` : "";

    return { title: field, about, cells: rows.map((row) => propertyText(row[field])) };
  });
}

/**
 * A column for each property that some row has.
 * @param {Api.InspectedRow[]} rows
 * @returns {PreviewColumn[]}
 */
function propertyColumns(rows) {
  // In a plain object, a property called "constructor" would be found in every row.
  const propertiesByRow = rows.map((row) => new Map(Object.entries(row.properties ?? {})));
  const names = new Set(propertiesByRow.flatMap((properties) => [...properties.keys()]));

  return [...names].map((name) => {
    const cells = propertiesByRow.map((properties) => propertyText(properties.get(name)));
    return { title: name, about: "property", cells };
  });
}

/**
 * @param {string} caption
 * @param {PreviewColumn[]} columns
 */
function previewTable(caption, columns) {
  if (columns.length === 0) return null;

  const headers = columns.map(({ title, about }) => h("th", { scope: "col" }, h("div", {}, title), about));

  const rowCount = Math.max(...columns.map(({ cells }) => cells.length));
  const rows = Array.from({ length: rowCount }, (_, i) => {
    const cells = columns.map((column) => h("td", {}, column.cells[i]));
    return h("tr", {}, cells);
  });

  const head = h("thead", {}, h("tr", {}, headers));
  const table = h("table", {}, h("caption", {}, caption), head, h("tbody", {}, rows));
  return h("div", { class: "scroll preview", tabindex: 0, role: "group", "aria-label": caption }, table);
}
