// The step before an upload: a dry run that follows each correction.
import { Problem } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { keyEvents } from "../lib/key.js";
import { kindNames, kinds } from "../lib/kinds.js";
import { poll } from "../lib/poll.js";
import { rememberUsers } from "../lib/starters.js";
import { check, field, form, select } from "../ui/controls.js";
import { card, curlLine } from "../ui/panel.js";
import { failure, loading, notice } from "../ui/states.js";
import { dryRun, guessKind, uploadCall } from "./dry-run.js";
import { gridOf, seemsHeaded } from "./grid.js";
import { ColumnChooser, encodingMenu, optionsFor } from "./options.js";
import { columnCalled, dryRunSummary, sheetOf, sheetPreview, textPreview } from "./preview.js";
import { decode } from "./sample.js";

/** @typedef {import("./dry-run.js").Plan} Plan */

/** @type {import("../ui/controls.js").Choice[]} */
const kindChoices = [
  ["ratings", "Ratings or purchases"],
  ["items", "A catalog of titles"],
  ["texts", "Text"],
  ["restaurants", "Restaurants' dishes"],
  ["events", "Plays"],
  ["log", "Plays, in an nginx log"],
];

/** Whether saying which column is which would settle an error. @param {unknown} error */
const aboutColumns = (error) => error instanceof Problem && /columns=|header=/.test(error.message);

/**
 * @param {object} how
 * @param {File} how.file
 * @param {import("./sample.js").Sample} how.sample
 * @param {string} how.dataset
 * @param {string} how.kind empty to guess it
 * @param {AbortSignal} how.signal
 * @param {(plan: Plan, outcome: HTMLElement) => Promise<void>} how.start
 * @param {() => void} how.discard
 */
export function review({ file, sample, dataset, kind, signal, start, discard }) {
  const name = h("input", { id: "dataset", value: dataset, required: true, pattern: "[a-z0-9][a-z0-9_\\-]{0,62}", autocapitalize: "off" });
  const kindMenu = Object.assign(select("", kindChoices, kind), { id: "kind" });
  const encoding = encodingMenu();
  const skip = h("input", { type: "checkbox", id: "skip", checked: true });
  const button = h("button", { class: "primary", disabled: true }, "Upload file");
  const [options, preview, verdict, outcome] = [h("div"), h("div"), h("div", { class: "stack" }, loading()), h("div", { class: "stack" })];
  const [columns, foot] = [new ColumnChooser(), curlLine()];
  let guessing = !kind;
  let optionsAreFor = "";
  let headed = false;
  let timer = 0;
  /** @type {string[]} */
  let users = [];

  /** @returns {Plan} */
  function plan() {
    const kind = kindNames.find((name) => name === kindMenu.value) ?? "events";
    const query = Object.fromEntries([...new FormData(whole)].map(([name, value]) => [name, String(value)]));
    if (columns.edited) {
      const entries = Object.entries(columns.mapping());
      query.columns = entries.map((entry) => entry.join(":")).join(",");
      if (headed) query.header ||= "true";
    }
    return { dataset: name.value, kind, query: { ...query, on_error: skip.checked ? "skip" : "fail" } };
  }

  /** Draws the first rows, with the server's reading of them if there is one. @param {Api.Report} [report] */
  function draw(report) {
    const { kind, query } = plan();
    const isTable = kind !== "texts" && !query.format;
    const text = sample.head && decode(sample.head, encoding.value);
    const grid = isTable && text ? gridOf(text, report?.separator ?? String(query.separator)) : undefined;
    headed =
      !grid?.keys && (report?.header ?? (query.header ? query.header === "true" : grid !== undefined && (headed || seemsHeaded(grid))));
    const sheet = grid && sheetOf(grid, headed);
    if (isTable) columns.show(kind, sheet, report?.columns ?? {});
    update(preview, sheet ? sheetPreview(sheet, columns.mapping()) : text && textPreview(text));
    const userColumn = sheet && columnCalled(sheet, columns.mapping().user);
    const ids = userColumn ? sheet.rows.map((row) => row[sheet.columns.indexOf(userColumn)] ?? "") : [];
    users = [...new Set(ids)].filter(Boolean).slice(0, 6);
    foot.show(uploadCall(plan(), file));
    verdict.removeAttribute("aria-busy");
  }

  /** @param {import("../lib/api.js").Sending} sending */
  async function load(sending) {
    await Promise.resolve(); // The form is built first.
    if (guessing) {
      const guess = await guessKind(name.value, sample, encoding.value, sending.signal ?? signal);
      sending.signal?.throwIfAborted();
      kindMenu.value = guess;
    }
    if (optionsAreFor !== kindMenu.value) {
      optionsAreFor = kindMenu.value;
      fill(options, optionsFor(kindNames.find((name) => name === optionsAreFor) ?? "log"));
      columns.reset();
    }
    return sample.file && dryRun(plan(), sample.file, sending);
  }

  const checker = poll(signal, {
    load,
    show(report) {
      guessing = false;
      draw(report);
      const unchecked = "A large file of this format cannot be tried in part, so it is checked as it is uploaded.";
      update(verdict, report ? dryRunSummary(plan().kind, report, sample) : notice("plain", unchecked));
      button.disabled = false;
    },
    fail(error) {
      draw();
      const { required } = kinds[plan().kind];
      const missing = required.filter((field) => !columns.mapping()[field]);
      const ask = notice(
        "warn",
        h("strong", {}, `Choose the column for ${missing.join(" and ")}`),
        h("p", {}, error instanceof Error && error.message),
      );
      update(verdict, aboutColumns(error) && missing.length && !columns.element.hidden ? ask : failure(error, "upload this file"));
      // A sample may fail where the file would not, as when it ends inside a quoted cell.
      button.disabled = sample.whole || !(error instanceof Problem && error.status === 422);
    },
  });
  keyEvents.addEventListener("change", checker.restart, { signal });

  /** @param {Event} event */
  function oninput({ target }) {
    if (target === skip) return foot.show(uploadCall(plan(), file));
    if (target === kindMenu || columns.edited) guessing = false;
    // Replacing everything with only the good rows should take a decision.
    if (target instanceof HTMLSelectElement && target.name === "mode") skip.checked = !target.value;
    verdict.setAttribute("aria-busy", "true");
    if (target !== name) button.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(checker.restart, target instanceof HTMLSelectElement ? 0 : 400);
  }

  const controls = h(
    "fieldset",
    { class: "stack" },
    h(
      "div",
      { class: "fields" },
      field("Dataset", name, "New or existing: a–z, 0–9, - and _."),
      field("The file holds", kindMenu),
      field("Encoding", encoding, "Change it if the letters below look wrong."),
    ),
    preview,
    columns.element,
    options,
    verdict,
    h(
      "div",
      { class: "row" },
      button,
      check("Skip bad rows", skip),
      h("button", { type: "button", class: "quiet apart", onclick: discard }, "Leave this file out"),
    ),
  );
  const submit = async () => {
    const chosen = plan();
    if (users.length) rememberUsers(chosen.dataset, chosen.kind, users);
    controls.disabled = true;
    await start(chosen, outcome);
    controls.disabled = false;
  };
  const whole = form({ class: "body", oninput }, submit, controls, outcome);
  return card(
    { title: h("span", { class: "name" }, file.name), about: `${bytes(file.size)} · nothing is stored until you upload` },
    whole,
    foot.element,
  );
}
