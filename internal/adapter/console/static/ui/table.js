import { h, sized } from "../lib/dom.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | null} [bar] draws the value, against the column's largest
 * @property {boolean} [main] takes the spare width
 * @property {boolean} [numeric]
 * @property {boolean} [extra] is left out where space is short
 */

/**
 * @template Row
 * @param {Row[]} rows @param {Column<Row>[]} columns
 * @param {{ key?: (row: Row) => string, ranked?: boolean, chosen?: string, chart?: boolean }} [options]
 */
export function table(rows, columns, { key, ranked, chosen, chart } = {}) {
  const largest = columns.map(({ bar }) => Math.max(0, ...rows.map((row) => bar?.(row) ?? 0)));
  const widest = columns.map(({ bar, cell }) => (bar ? Math.max(0, ...rows.map((row) => String(cell(row)).length)) : 0));
  /** @param {Column<Row>} column */
  const classes = (column) => [column.main && "main", column.numeric && "numeric", column.extra && "extra"].filter(Boolean).join(" ");
  /** @param {Row} row @param {number} rank */
  const line = (row, rank) =>
    h(
      "tr",
      { "data-key": key?.(row), "aria-current": chosen !== undefined && key?.(row) === chosen && "true" },
      ranked && h("td", { class: "rank" }, String(rank + 1)),
      columns.map((column, c) => {
        const share = (column.bar?.(row) ?? 0) / (largest[c] || 1);
        const content = column.cell(row);
        return h("td", { class: classes(column) }, column.bar ? bar(share, content, widest[c] ?? 0) : content);
      }),
    );
  const heads = columns.map((column) => h("th", { scope: "col", class: classes(column) }, column.label));
  return h(
    "table",
    { class: chart && "chart" },
    h("thead", {}, h("tr", {}, ranked && h("th", { scope: "col", class: "rank" }, "#"), heads)),
    h("tbody", {}, rows.map(line)),
  );
}

/** @param {number} share @param {Child} figure @param {number} digits the room for the figure, so that a column's bars line up */
function bar(share, figure, digits) {
  const label = h("span", {}, figure);
  label.style.width = `${digits + 0.5}ch`;
  return h("div", { class: "bar" }, h("span", { class: "track" }, sized(h("i"), share)), label);
}

/** A few large figures. @param {[label: string, figure: string, about?: string][]} figures */
export const stats = (figures) =>
  h(
    "dl",
    { class: "stats" },
    figures.map(([label, figure, about]) =>
      h("div", {}, h("dt", {}, label), h("dd", { class: "figure" }, figure), about && h("dd", { class: "small muted" }, about)),
    ),
  );

/** Says what the figures above it mean. @param {Child[]} text */
export const legend = (...text) => h("p", { class: "legend" }, text);

/** @param {"good" | "warn" | "bad" | "plain"} tone @param {string} text */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);
