// What is shown in place of an answer: that it is loading, that it is empty, or an error.
import { isTransient, Problem } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { askForKey, currentKey } from "../lib/key.js";
import { currentRoute, href } from "../lib/route.js";
import { inScreenWords, remedyOf } from "../lib/wording.js";
import { table } from "./table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Column, Tone } from "./table.js" */

export function loading() {
  return h("div", { class: "loading", role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
}

/**
 * @param {string} title
 * @param {Child} [advice]
 * @param {Child} [action]
 */
export function empty(title, advice, action) {
  return h("div", { class: "empty" }, h("strong", {}, title), advice && h("p", { class: "muted" }, advice), action);
}

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, content);
}

/**
 * A message of the server in the screen's words, with a link to where its advice can be followed.
 * @param {string} message
 * @param {string} [dataset]
 * @returns {Child}
 */
export function serverText(message, dataset = currentRoute().dataset) {
  const remedy = dataset ? remedyOf(dataset, message) : undefined;
  const leadsElsewhere = remedy && remedy.address.split("?")[0] !== href(dataset, currentRoute().view);

  return [inScreenWords(message), leadsElsewhere && [" ", h("a", { href: remedy.address }, remedy.text)]];
}

/**
 * Lists the rows of a file that the server could not read.
 * @param {Api.RowError[]} rows
 */
export function badRows(rows) {
  /** @type {Column<Api.RowError>[]} */
  const columns = [
    { label: "Line", numeric: true, cell: (row) => String(row.line) },
    { label: "Column", extra: true, cell: (row) => row.column || "–" },
    { label: "What is wrong", main: true, cell: (row) => inScreenWords(row.message) },
  ];

  return h(
    "div",
    { class: "scroll bad-rows", tabindex: 0, role: "group", "aria-label": "Bad rows" },
    table(rows, columns),
  );
}

/**
 * Explains an error, and offers to enter a key if that might help.
 * @param {unknown} error
 * @param {string} [action] what was tried, as in "This key may not …"
 */
export function failure(error, action = "read this") {
  if (!(error instanceof Problem)) {
    return notice("bad", h("strong", {}, "Something went wrong"), h("p", {}, String(error)));
  }

  const needsKey = error.status === 401;
  const isForbidden = error.code === "role_forbidden" || error.code === "dataset_forbidden";

  let title = `Could not ${action}`;
  let detail = serverText(error.message);
  if (needsKey) {
    title = "This server needs a key";
    detail = currentKey() ? "It does not know the one that was entered." : "Whoever runs it can give you one.";
  } else if (isForbidden) {
    title = `This key may not ${action}`;
  } else if (isTransient(error)) {
    title = "No answer for now";
  }

  const repeatsItsRow = error.rows.length === 1 && error.rows.every((row) => error.message.endsWith(row.message));
  return [
    notice(
      isTransient(error) ? "warn" : "bad",
      h("strong", {}, title),
      h("p", {}, detail),
      error.status === 500 && h("p", {}, `Request ID: ${error.requestID}`),
      (needsKey || isForbidden) && h("button", { type: "button", onclick: () => askForKey() }, "Enter a key"),
    ),
    !repeatsItsRow && error.rows.length > 0 && badRows(error.rows),
  ];
}
