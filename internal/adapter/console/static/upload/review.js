// The step before an upload: a form that says how to read a file, and a dry run that follows each correction.
import { hasStatus, Problem } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { keyEvents } from "../lib/key.js";
import { kindNamed, kinds } from "../lib/kinds.js";
import { rememberUsers } from "../lib/known-users.js";
import { poll } from "../lib/poll.js";
import { checkboxField, field, form, select } from "../ui/controls.js";
import { card, curlFooter } from "../ui/panel.js";
import { failure, loading, notice } from "../ui/states.js";
import { dryRun, guessKind, uploadCall } from "./dry-run.js";
import { gridOf, seemsToHaveHeader } from "./grid.js";
import { ColumnChooser, encodingMenu, optionsFor } from "./options.js";
import { findColumn, sheetOf, sheetPreview, textPreview } from "./preview.js";
import { dryRunSummary } from "./report.js";
import { decode } from "./sample.js";

/** @import { SendOptions } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Choice } from "../ui/controls.js" */
/** @import { Plan } from "./dry-run.js" */
/** @import { Grid } from "./grid.js" */
/** @import { Sheet } from "./preview.js" */
/** @import { Sample } from "./sample.js" */

/** How long after the last keystroke the next dry run starts. */
const DEBOUNCE_MS = 400;
const MAX_EXAMPLE_USERS = 6;

/** @type {Choice[]} */
const kindChoices = [
  ["ratings", "Ratings or purchases"],
  ["items", "A catalog of titles"],
  ["texts", "Text"],
  ["restaurants", "Restaurants' dishes"],
  ["events", "Plays, views or other events"],
  ["log", "Plays, in an nginx log"],
];

/**
 * @typedef {object} ReviewOptions
 * @property {File} file
 * @property {Sample} sample
 * @property {string} dataset the name to propose
 * @property {Api.Kind | undefined} kind undefined to guess it
 * @property {AbortSignal} signal ends the dry runs
 * @property {(plan: Plan, status: HTMLElement) => Promise<void>} onUpload is given an element to show its progress in
 * @property {() => void} onDiscard
 */

/** The card in which the user checks and corrects how one file is read, and then starts its upload. */
export class Review {
  #datasetInput = h("input", {
    id: "dataset",
    required: true,
    pattern: "[a-z0-9][a-z0-9_\\-]{0,62}",
    autocapitalize: "off",
  });
  #encodingMenu = encodingMenu();
  #preview = h("div");
  #columns = new ColumnChooser();
  #kindOptions = h("div");
  #dryRunResult = h("div", { class: "stack" }, loading());
  #uploadButton = h("button", { class: "primary", disabled: true }, "Upload file");
  #skipBadRows = h("input", { type: "checkbox", id: "skip", checked: true });
  #uploadStatus = h("div", { class: "stack" });
  #footer = curlFooter();
  #kindMenu;
  #fieldset;
  #form;

  #options;
  #poller;
  #debounceTimer = 0;

  /** Whether the kind is still to be guessed. That ends once a dry run succeeds, or the user chooses for themselves. */
  #mustGuessKind;
  /** The choice of the kind menu whose options are shown. */
  #kindOptionsShownFor = "";
  /** Whether the preview takes the first row for a header. */
  #hasHeader = false;
  /**
   * Some of the file's users, for the views to offer once it is uploaded.
   * @type {string[]}
   */
  #exampleUsers = [];

  /** @param {ReviewOptions} options */
  constructor(options) {
    const { file, dataset, kind, signal } = options;
    this.#options = options;
    this.#mustGuessKind = !kind;

    this.#datasetInput.defaultValue = dataset;
    this.#kindMenu = select("", kindChoices, kind ?? "");
    this.#kindMenu.id = "kind";
    this.#fieldset = this.#layOutControls();
    this.#form = form({ class: "body" }, () => this.#upload(), this.#fieldset, this.#uploadStatus);
    this.#form.oninput = (event) => this.#onInput(event.target);

    const title = h("span", { class: "name" }, file.name);
    const about = `${bytes(file.size)} · nothing is stored until you upload`;
    this.element = card({ title, about }, this.#form, this.#footer.element);

    this.#poller = poll(signal, {
      load: (sendOptions) => this.#dryRun(sendOptions),
      onAnswer: (report) => this.#showReport(report),
      onError: (error) => this.#showError(error),
    });
    keyEvents.addEventListener("change", this.#poller.restart, { signal });
  }

  #layOutControls() {
    const basics = h(
      "div",
      { class: "fields" },
      field("Dataset", this.#datasetInput, "New or existing: a–z, 0–9, - and _."),
      field("The file holds", this.#kindMenu),
      field("Encoding", this.#encodingMenu, "Change it if the letters below look wrong."),
    );
    const actions = h(
      "div",
      { class: "row" },
      this.#uploadButton,
      checkboxField("Skip bad rows", this.#skipBadRows),
      h("button", { type: "button", class: "quiet apart", onclick: this.#options.onDiscard }, "Leave this file out"),
    );

    return h(
      "fieldset",
      { class: "stack" },
      basics,
      this.#preview,
      this.#columns.element,
      this.#kindOptions,
      this.#dryRunResult,
      actions,
    );
  }

  /**
   * Reads the form.
   * @returns {Omit<Plan, "query"> & { query: Record<string, string> }}
   */
  #plan() {
    /** @type {Record<string, string>} */
    const query = {};
    for (const [name, value] of new FormData(this.#form)) {
      query[name] = String(value);
    }

    if (this.#columns.edited) {
      const pairs = Object.entries(this.#columns.mapping());
      query.columns = pairs.map(([name, column]) => `${name}:${column}`).join(",");

      // Without this, choosing a catalog's columns would drop its properties.
      if (this.#kindMenu.value === "items") query.columns += ",*";

      // The columns are given by position, so the server cannot tell a header by its names.
      if (this.#hasHeader) query.header ||= "true";
    }
    query.on_error = this.#skipBadRows.checked ? "skip" : "fail";

    // The menu's one choice that is not a kind is an access log, which holds events.
    const kind = kindNamed(this.#kindMenu.value) ?? "events";
    return { dataset: this.#datasetInput.value, kind, query };
  }

  /**
   * Tries the sample as the form says. It returns undefined for a file that has no sample.
   * @param {SendOptions} sendOptions
   */
  async #dryRun(sendOptions) {
    const { sample } = this.#options;

    if (this.#mustGuessKind) {
      const signal = sendOptions.signal ?? this.#options.signal;
      const guess = await guessKind(this.#datasetInput.value, sample, this.#encodingMenu.value, signal);
      signal.throwIfAborted();
      this.#kindMenu.value = guess;
    }

    const choice = this.#kindMenu.value;
    if (this.#kindOptionsShownFor !== choice) {
      this.#kindOptionsShownFor = choice;
      fill(this.#kindOptions, optionsFor(kindNamed(choice) ?? "log"));
      this.#columns.reset();
    }

    if (!sample.file) return undefined;

    // The report on a replacement counts the items that the file lacks, which a part of the file cannot tell.
    const plan = this.#plan();
    if (plan.kind === "items" && !sample.isWhole) delete plan.query.mode;

    return dryRun(plan, sample.file, sendOptions);
  }

  /** @param {Api.Report | undefined} report */
  #showReport(report) {
    this.#mustGuessKind = false;
    this.#showPreview(report);

    if (report) {
      this.#showResult(dryRunSummary(this.#plan().kind, report, this.#options.sample));
    } else {
      const text = "A large file of this format cannot be tried in part, so it is checked as it is uploaded.";
      this.#showResult(notice("plain", text));
    }

    this.#uploadButton.disabled = false;
  }

  /** @param {unknown} error */
  #showError(error) {
    this.#showPreview(undefined);

    const mapping = this.#columns.mapping();
    const missingFields = kinds[this.#plan().kind].required.filter((name) => !mapping[name]);
    const isAboutColumns = error instanceof Problem && /columns=|header=/.test(error.message);
    if (isAboutColumns && missingFields.length > 0 && !this.#columns.element.hidden) {
      const request = h("strong", {}, `Choose the column for ${missingFields.join(" and ")}`);
      this.#showResult(notice("warn", request, h("p", {}, error.message)));
    } else {
      this.#showResult(failure(error, "upload this file"));
    }

    // A part of a file may fail where the whole would not, as when it ends inside a quoted cell.
    const wholeFileMayPass = !this.#options.sample.isWhole && hasStatus(error, 422);
    this.#uploadButton.disabled = !wholeFileMayPass;
  }

  /** @param {Child} content */
  #showResult(content) {
    update(this.#dryRunResult, content);
    this.#dryRunResult.removeAttribute("aria-busy");
  }

  /**
   * Shows the first rows, as the server read them if there is a report.
   * @param {Api.Report | undefined} report
   */
  #showPreview(report) {
    const { kind, query } = this.#plan();
    const { head } = this.#options.sample;
    const text = head && decode(head, this.#encodingMenu.value);

    const isTable = kind !== "texts" && !query.format;
    const grid = isTable && text ? gridOf(text, report?.separator ?? query.separator) : undefined;
    this.#hasHeader = this.#decideHeader(grid, report, query.header);
    const sheet = grid && sheetOf(grid, this.#hasHeader);

    if (isTable) this.#columns.show(kind, sheet, report?.columns ?? {});
    const mapping = this.#columns.mapping();

    // In a catalog, the server also finds a field that the user has left open if a column has the field's own name.
    const isCatalog = kind === "items";
    const shown = isCatalog ? { ...report?.columns, ...mapping } : mapping;
    const keepsProperties = isCatalog && (this.#hasHeader || Boolean(grid?.keys));

    update(this.#preview, sheet ? sheetPreview(sheet, shown, keepsProperties) : text && textPreview(text));
    this.#exampleUsers = sheet ? distinctValues(sheet, mapping.user).slice(0, MAX_EXAMPLE_USERS) : [];
    this.#showCall();
  }

  /**
   * Decides whether the first row is a header. The server's word counts first, then the user's, and then a guess.
   * @param {Grid | undefined} grid
   * @param {Api.Report | undefined} report
   * @param {string | undefined} chosen "true", "false" or empty
   */
  #decideHeader(grid, report, chosen) {
    if (grid?.keys) return false;
    if (report) return report.header;
    if (chosen) return chosen === "true";
    if (!grid) return false;
    return this.#hasHeader || seemsToHaveHeader(grid);
  }

  #showCall() {
    this.#footer.show(uploadCall(this.#plan(), this.#options.file));
  }

  /**
   * Schedules another dry run after a change to the form.
   * @param {EventTarget | null} control
   */
  #onInput(control) {
    // A dry run always skips bad rows, so this checkbox changes only the upload.
    if (control === this.#skipBadRows) {
      this.#showCall();
      return;
    }

    if (control === this.#kindMenu || this.#columns.edited) this.#mustGuessKind = false;

    // Replacing all data with only the good rows of a file should be the user's own decision.
    const isMenu = control instanceof HTMLSelectElement;
    if (isMenu && control.name === "mode") this.#skipBadRows.checked = control.value !== "replace";

    this.#dryRunResult.setAttribute("aria-busy", "true");
    if (control !== this.#datasetInput) this.#uploadButton.disabled = true;

    clearTimeout(this.#debounceTimer);
    this.#debounceTimer = setTimeout(this.#poller.restart, isMenu ? 0 : DEBOUNCE_MS);
  }

  async #upload() {
    const plan = this.#plan();
    if (this.#exampleUsers.length > 0) rememberUsers(plan.dataset, plan.kind, this.#exampleUsers);

    this.#fieldset.disabled = true;
    await this.#options.onUpload(plan, this.#uploadStatus);
    this.#fieldset.disabled = false;
  }
}

/**
 * The different values in a column of a sheet, leaving out the empty one.
 * @param {Sheet} sheet
 * @param {string | undefined} idOrName
 */
function distinctValues(sheet, idOrName) {
  const column = findColumn(sheet, idOrName);
  if (!column) return [];

  const index = sheet.columns.indexOf(column);
  const values = new Set(sheet.rows.map((row) => row[index] ?? ""));
  values.delete("");

  return [...values];
}
