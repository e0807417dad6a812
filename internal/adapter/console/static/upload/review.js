// The step before an upload: a form that says how to read a file, and the server's verdict after each correction.
import { Problem } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { keyEvents } from "../lib/key.js";
import { kindNamed, kinds } from "../lib/kinds.js";
import { rememberUsers } from "../lib/known-users.js";
import { poll } from "../lib/poll.js";
import { checkboxField, field, form, select } from "../ui/controls.js";
import { card, curlFooter } from "../ui/panel.js";
import { failure, loading, notice } from "../ui/states.js";
import { ColumnChooser } from "./columns.js";
import { dryRun, MAX_DRY_RUN_BYTES, uploadCall } from "./dry-run.js";
import { Inspector } from "./inspect.js";
import { encodingMenu, fileParams, KindOptions } from "./options.js";
import { cellsPreview, recordsPreview } from "./preview.js";
import { dryRunSummary, inspectionSummary, remarks } from "./report.js";

/** @import { SendOptions } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Choice } from "../ui/controls.js" */
/** @import { Plan } from "./dry-run.js" */

/**
 * What the server says of a file.
 * @typedef {object} Verdict
 * @property {Api.InspectedKind} [inspected] absent if the file is too large to inspect
 * @property {Api.Report} [report] the dry run's, if there was one
 */

/** How long after the last keystroke the next check starts. */
const DEBOUNCE_MS = 400;
const MAX_EXAMPLE_USERS = 6;

/** @type {Choice[]} */
const kindChoices = [
  ["ratings", "Ratings or purchases"],
  ["items", "A catalog of titles"],
  ["texts", "Text"],
  ["restaurants", "Restaurants' dishes"],
  ["shops", "Restaurants' shops"],
  ["events", "Plays, views or other events"],
  ["log", "Plays, in an nginx log"],
];

/**
 * @typedef {object} ReviewOptions
 * @property {File} file
 * @property {string} dataset the name to propose
 * @property {Api.Kind | undefined} kind undefined to take the likeliest
 * @property {AbortSignal} signal ends the checks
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
  #kindOptions = new KindOptions();
  #result = h("div", { class: "stack" }, loading());
  #uploadButton = h("button", { class: "primary", disabled: true }, "Upload file");
  #skipBadRows = h("input", { type: "checkbox", id: "skip", checked: true });
  #uploadStatus = h("div", { class: "stack" });
  #footer = curlFooter();
  #kindMenu;
  #fieldset;
  #form;

  #options;
  #inspector;
  #poller;
  #debounceTimer = 0;

  /** Whether the form has changed since the last check began, whose verdict is then out of date. */
  #hasChanged = false;
  /** Whether the user has chosen the kind, or set something that belongs to it. Until then the server chooses. */
  #isKindChosen;
  /** The choice of the kind menu whose options are shown. */
  #kindOptionsShownFor = "";
  /**
   * The inspection that the preview shows.
   * @type {Api.InspectedKind | undefined}
   */
  #inspected;
  /**
   * The columns that the chooser offers.
   * @type {Api.FileColumn[]}
   */
  #fileColumns = [];

  /** @param {ReviewOptions} options */
  constructor(options) {
    const { file, dataset, kind, signal } = options;
    this.#options = options;
    this.#inspector = new Inspector(file);
    this.#isKindChosen = Boolean(kind);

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
      load: (sendOptions) => this.#check(sendOptions),
      onAnswer: (verdict) => this.#showVerdict(verdict),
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
      this.#kindOptions.elements,
      this.#result,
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

    if (this.#columns.edited && !query.layout) {
      const pairs = Object.entries(this.#columns.mapping());
      query.columns = pairs.map(([name, column]) => `${name}:${column}`).join(",");

      // Without this, choosing a catalog's columns would drop its properties.
      if (this.#kindMenu.value === "items") query.columns += ",*";

      // The columns are given by position, so the server cannot tell a header by its names.
      const hasHeader = this.#fileColumns.some(({ name, position }) => name && position);
      if (hasHeader) query.header ||= "true";
    }
    query.on_error = this.#skipBadRows.checked ? "skip" : "fail";

    // The menu's one choice that is not a kind is an access log, which holds events.
    const kind = kindNamed(this.#kindMenu.value) ?? "events";
    return { dataset: this.#datasetInput.value, kind, query, format: this.#inspected?.format ?? "" };
  }

  /**
   * Has the server inspect the file as the form says and then, if the file is small, try all of it.
   * @param {SendOptions} sendOptions
   * @returns {Promise<Verdict>}
   */
  async #check(sendOptions) {
    const { file } = this.#options;
    this.#hasChanged = false;

    if (!this.#isKindChosen) await this.#takeLikeliestKind(sendOptions);
    this.#showKindOptions();

    // These three say how rows are stored, and an inspection only reads them.
    const { kind, query } = this.#plan();
    const { mode, on_error, on_repeat, ...reading } = query;

    const inspected = await this.#inspector.inspect({ ...reading, kind }, sendOptions);
    sendOptions.signal?.throwIfAborted();
    if (this.#hasChanged) return {};

    this.#showInspection(inspected);
    if (inspected?.problem || file.size > MAX_DRY_RUN_BYTES) return { inspected };

    const report = await dryRun(this.#plan(), file, sendOptions);
    return { inspected, report };
  }

  /**
   * Sets the kind menu to what the server finds likeliest.
   * @param {SendOptions} sendOptions
   */
  async #takeLikeliestKind(sendOptions) {
    // The other parameters belong to the kind that is shown now, and would rule out the rest.
    const { query } = this.#plan();
    const ofFile = Object.fromEntries(fileParams.map((name) => [name, query[name]]));

    const likeliest = await this.#inspector.inspect(ofFile, sendOptions);
    sendOptions.signal?.throwIfAborted();
    if (!likeliest || this.#isKindChosen) return;

    const isLog = likeliest.kind === "events" && likeliest.format === "nginx";
    this.#kindMenu.value = isLog ? "log" : likeliest.kind;
  }

  #showKindOptions() {
    const choice = this.#kindMenu.value;
    if (this.#kindOptionsShownFor === choice) return;

    this.#kindOptionsShownFor = choice;
    this.#kindOptions.show(kindNamed(choice) ?? "log");
    this.#columns.reset();
  }

  /**
   * Shows the first rows, and which column is which.
   * @param {Api.InspectedKind | undefined} inspected
   */
  #showInspection(inspected) {
    const { kind, query } = this.#plan();
    this.#inspected = inspected;

    // The server may refuse a choice of columns without listing the file's. The user needs them to correct it.
    const listed = inspected?.file_columns ?? [];
    if (listed.length > 0 || !this.#columns.edited) this.#fileColumns = listed;

    const hasFields = kind !== "texts" && !query.format && !query.layout;
    if (hasFields && !inspected) {
      this.#columns.show(kind, undefined, {});
    } else if (hasFields && this.#fileColumns.length > 0) {
      this.#columns.show(kind, this.#fileColumns, inspected?.columns ?? {});
    } else {
      this.#columns.reset();
    }

    if (inspected?.rows.length) {
      update(this.#preview, recordsPreview(kind, inspected));
    } else {
      update(this.#preview, cellsPreview(this.#fileColumns, this.#columns.mapping()));
    }
  }

  /** @param {Verdict} verdict */
  #showVerdict({ inspected, report }) {
    if (this.#hasChanged) return;

    if (report) {
      this.#showResult(dryRunSummary(this.#plan().kind, report));
    } else if (!inspected) {
      const text = "A large file of this format cannot be tried in part, so it is checked as it is uploaded.";
      this.#showResult(notice("plain", text));
    } else if (inspected.problem) {
      this.#kindOptions.reveal(inspected.problem.detail);
      this.#showResult([this.#problemNotice(inspected.problem), remarks(inspected)]);
    } else {
      this.#showResult(inspectionSummary(inspected));
    }

    this.#uploadButton.disabled = Boolean(inspected?.problem);
  }

  /**
   * Says why the file would be refused. If required fields lack a column, it asks for those.
   * @param {{ code: string, detail: string }} problem
   */
  #problemNotice(problem) {
    const mapping = this.#columns.mapping();
    const missingFields = kinds[this.#plan().kind].required.filter((name) => !mapping[name]);

    // No choice of columns helps a file that needs another layout.
    const isAboutColumns = /columns=|header=/.test(problem.detail) && !problem.detail.includes("layout=");
    if (!isAboutColumns || missingFields.length === 0 || this.#columns.element.hidden) {
      return failure(new Problem(422, problem), "upload this file");
    }

    const request = h("strong", {}, `Choose the column for ${missingFields.join(" and ")}`);
    return notice("warn", request, h("p", {}, problem.detail));
  }

  /**
   * Shows that the inspection or the dry run failed.
   * @param {unknown} error
   */
  #showError(error) {
    if (this.#hasChanged) return;

    this.#showKindOptions();
    if (error instanceof Problem) this.#kindOptions.reveal(error.message);

    this.#showResult(failure(error, "upload this file"));
    this.#uploadButton.disabled = true;
  }

  /** @param {Child} content */
  #showResult(content) {
    update(this.#result, content);
    this.#result.removeAttribute("aria-busy");
    this.#showCall();
  }

  #showCall() {
    this.#footer.show(uploadCall(this.#plan(), this.#options.file));
  }

  /**
   * Schedules another check after a change to the form.
   * @param {EventTarget | null} control
   */
  #onInput(control) {
    const isMenu = control instanceof HTMLSelectElement;
    if (!isMenu && !(control instanceof HTMLInputElement)) return;

    // A check always skips bad rows, so this checkbox changes only the upload.
    if (control === this.#skipBadRows) {
      this.#showCall();
      return;
    }

    // Another kind would replace this kind's controls, and lose what the user has put in them.
    const suitsAnyKind = control === this.#datasetInput || fileParams.includes(control.name);
    if (!suitsAnyKind) this.#isKindChosen = true;

    // Replacing all data with only the good rows of a file should be the user's own decision.
    if (control.name === "mode") this.#skipBadRows.checked = control.value !== "replace";

    this.#hasChanged = true;
    this.#result.setAttribute("aria-busy", "true");
    if (control !== this.#datasetInput) this.#uploadButton.disabled = true;

    clearTimeout(this.#debounceTimer);
    this.#debounceTimer = setTimeout(this.#poller.restart, isMenu ? 0 : DEBOUNCE_MS);
  }

  async #upload() {
    const plan = this.#plan();

    const users = new Set(this.#inspected?.rows.flatMap(({ user }) => user ?? []));
    if (users.size > 0) rememberUsers(plan.dataset, plan.kind, [...users].slice(0, MAX_EXAMPLE_USERS));

    // A disabled form has no values, so a check that is still to come would not see the user's options.
    clearTimeout(this.#debounceTimer);

    this.#fieldset.disabled = true;
    await this.#options.onUpload(plan, this.#uploadStatus);
    this.#fieldset.disabled = false;

    // The card is still there only if the upload failed.
    if (this.#hasChanged) this.#poller.restart();
  }
}
