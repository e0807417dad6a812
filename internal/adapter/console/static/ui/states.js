// What stands in for an answer: loading, nothing, or an error.
import { isPassing, Problem } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { askForKey, currentKey } from "../lib/key.js";
import { table } from "./table.js";

/** @typedef {import("../lib/dom.js").Child} Child */

export const loading = () => h("div", { class: "loading", role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/** @param {string} title @param {Child} [advice] @param {Child} [action] */
export const empty = (title, advice, action) =>
  h("div", { class: "empty" }, h("strong", {}, title), advice && h("p", { class: "muted" }, advice), action);

/** @param {"good" | "warn" | "bad" | "plain"} tone @param {Child[]} content */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, content);

/** @param {Api.RowError[]} rows */
export const badRows = (rows) =>
  h(
    "div",
    { class: "scroll bad-rows", tabindex: 0, role: "group", "aria-label": "Bad rows" },
    table(rows, [
      { label: "Line", numeric: true, cell: (row) => String(row.line) },
      { label: "Column", extra: true, cell: (row) => row.column || "–" },
      { label: "What is wrong", main: true, cell: (row) => row.message },
    ]),
  );

const keyAdvice = () => (currentKey() ? "It does not know the one that was entered." : "Whoever runs it can give you one.");

/** @param {unknown} error @param {string} [action] what was tried, as in "This key may not …" */
export function failure(error, action = "read this") {
  if (!(error instanceof Problem)) return notice("bad", h("strong", {}, "Something went wrong"), h("p", {}, String(error)));
  const aboutKey = error.status === 401 || error.code === "role_forbidden" || error.code === "dataset_forbidden";
  let title = isPassing(error) ? "No answer for now" : `Could not ${action}`;
  if (aboutKey) title = error.status === 401 ? "This server needs a key" : `This key may not ${action}`;
  return [
    notice(
      isPassing(error) ? "warn" : "bad",
      h("strong", {}, title),
      h("p", {}, error.status === 401 ? keyAdvice() : error.message),
      error.status === 500 && h("p", {}, `Request ID: ${error.requestID}`),
      aboutKey && h("button", { type: "button", onclick: () => askForKey() }, "Enter a key"),
    ),
    error.rows.length > 0 && badRows(error.rows),
  ];
}
