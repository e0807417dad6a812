// Tables, and the other ways of showing figures.
import { barMark, h } from "../lib/dom.js";
import { propertyText } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */

/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | null} [bar] a value to draw as a bar, in proportion to the column's largest
 * @property {boolean} [main] whether the column takes the spare width
 * @property {boolean} [numeric]
 * @property {boolean} [extra] whether the column is left out where space is short
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {object} [options]
 * @param {(row: Row) => string} [options.key] identifies a row, so that an update can move its element
 * @param {string} [options.selected] the key of the row to highlight
 * @param {boolean} [options.ranked] whether to number the rows
 * @param {boolean} [options.chart] whether to style the table as a bar chart
 */
export function table(rows, columns, { key, selected, ranked, chart } = {}) {
  const rankHeader = ranked && h("th", { scope: "col", class: "rank" }, "#");
  const headers = columns.map((column) => h("th", { scope: "col", class: classesOf(column) }, column.label));

  const renderers = columns.map((column) => cellRenderer(column, rows, Boolean(chart)));
  const bodyRows = rows.map((row, i) => {
    const isSelected = selected !== undefined && key?.(row) === selected;
    const rank = ranked && h("td", { class: "rank" }, String(i + 1));
    const cells = renderers.map((render) => render(row));
    return h("tr", { "data-key": key?.(row), "aria-current": isSelected && "true" }, rank, cells);
  });

  const head = h("thead", {}, h("tr", {}, rankHeader, headers));
  return h("table", { class: chart && "chart" }, head, h("tbody", {}, bodyRows));
}

/** @param {Pick<Column<never>, "main" | "numeric" | "extra">} column */
function classesOf({ main, numeric, extra }) {
  return [main && "main", numeric && "numeric", extra && "extra"].filter(Boolean).join(" ");
}

/**
 * Returns the function that makes a column's cells. It takes all of the rows because bars share one scale.
 * @template Row
 * @param {Column<Row>} column
 * @param {Row[]} rows
 * @param {boolean} wraps whether to put each cell's content in one element, whose width a style can bound
 * @returns {(row: Row) => HTMLElement}
 */
function cellRenderer(column, rows, wraps) {
  const { bar, cell } = column;
  const attributes = { class: classesOf(column), "data-label": column.label };
  if (!bar) return (row) => h("td", attributes, wraps ? h("span", {}, cell(row)) : cell(row));

  const largest = Math.max(0, ...rows.map((row) => bar(row) ?? 0));
  const longestLabel = Math.max(0, ...rows.map((row) => String(cell(row)).length));

  return (row) => {
    const share = (bar(row) ?? 0) / (largest || 1);
    const track = h("span", { class: "track" }, barMark(share));

    // All labels get the same width, so that the column's bars line up.
    const label = h("span", {}, cell(row));
    label.style.width = `${longestLabel + 0.5}ch`;

    return h("td", attributes, h("div", { class: "bar" }, track, label));
  };
}

/**
 * Shows a few large figures side by side.
 * @param {[label: string, figure: Child, about?: Child][]} figures
 */
export function stats(figures) {
  const entries = figures.map(([label, figure, about]) =>
    h(
      "div",
      {},
      h("dt", {}, label),
      h("dd", { class: "figure" }, figure),
      about && h("dd", { class: "small muted" }, about),
    ),
  );

  return h("dl", { class: "stats" }, entries);
}

/**
 * Holds a table with many columns. It scrolls by itself if it must, and on a phone each row becomes labeled figures.
 * @param {string} label
 * @param {HTMLElement} wideTable
 */
export function scrollable(label, wideTable) {
  return h("div", { class: "wide", tabindex: 0, role: "group", "aria-label": label }, wideTable);
}

/**
 * Lists a record's properties, or nothing if it has none.
 * @param {Api.Properties | undefined} properties
 * @param {Record<string, Api.PropertyType> | undefined} types
 */
export function propertyList(properties = {}, types = {}) {
  const entries = Object.entries(properties).map(([name, value]) =>
    h("div", {}, h("dt", { class: "name" }, name), h("dd", { class: "name" }, propertyText(value, types[name]))),
  );

  return entries.length > 0 && h("dl", { class: "facts" }, entries);
}

/**
 * Lists what an action would change.
 * @param {{ label: string, before: string, after: string }[]} changes
 */
export function changeTable(changes) {
  return table(changes, [
    { label: "Setting", cell: (change) => change.label },
    { label: "Now", cell: (change) => h("span", { class: "name" }, change.before) },
    { label: "Afterwards", cell: (change) => h("span", { class: "name" }, change.after) },
  ]);
}

/**
 * Says what the figures above it mean.
 * @param {Child[]} text
 */
export function legend(...text) {
  return h("p", { class: "legend" }, text);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}
