// The step before an upload: a form that says how to read a file, and the server's verdict after each correction.
import { Problem } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { kindNamed, kinds } from "../lib/kinds.js";
import { poll } from "../lib/poll.js";
import { uploadParams } from "../lib/upload-params.js";
import { checkboxField, field, form, nameInput, select } from "../ui/controls.js";
import { clearFieldErrors, markField } from "../ui/field-errors.js";
import { card, curlFooter } from "../ui/panel.js";
import { failure, loading, notice, serverText } from "../ui/states.js";
import { ColumnChooser } from "./columns.js";
import { confirmUpload } from "./confirm.js";
import { dryRun, MAX_DRY_RUN_BYTES, uploadCall } from "./dry-run.js";
import { Inspector } from "./inspect.js";
import { fileParams, KindOptions, paramField } from "./options.js";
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

/** @type {Choice[]} */
const kindChoices = [
  ["ratings", "Ratings"],
  ["items", "A catalog"],
  ["events", "Events, such as views or purchases"],
  ["log", uploadParams.format.choices.nginx],
  ["texts", "Texts"],
  ["restaurants", "Restaurants' dishes"],
  ["shops", "Restaurants' shops"],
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
  #datasetInput = nameInput("dataset");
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
  /**
   * What the last check found.
   * @type {Verdict}
   */
  #verdict = {};

  /** @param {ReviewOptions} options */
  constructor(options) {
    const { file, dataset, kind, signal } = options;
    this.#options = options;
    this.#inspector = new Inspector(file);
    this.#isKindChosen = Boolean(kind);

    this.#datasetInput.defaultValue = dataset;
    this.#datasetInput.dataset.param = "dataset";
    this.#kindMenu = select("", kindChoices, kind ?? "");
    this.#kindMenu.id = "kind";
    this.#kindMenu.dataset.param = "format=";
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
  }

  #layOutControls() {
    const basics = h(
      "div",
      { class: "fields" },
      field("Dataset", this.#datasetInput, "New or existing: a–z, 0–9, - and _."),
      field(uploadParams.format.label, this.#kindMenu),
      paramField("encoding"),
    );
    const actions = h(
      "div",
      { class: "row actions" },
      this.#uploadButton,
      checkboxField(uploadParams.on_error.label, this.#skipBadRows),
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
      query[name] = String(value).trim();
    }
    if (query.format) query.item_pattern ||= this.#kindOptions.itemPattern();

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
    return { dataset: this.#datasetInput.value.trim(), kind, query, format: this.#inspected?.format ?? "" };
  }

  /**
   * Has the server inspect the file as the form says and then, if the file is small, try all of it.
   * @param {SendOptions} sendOptions
   * @returns {Promise<Verdict>}
   */
  async #check(sendOptions) {
    const { file } = this.#options;

    // A disabled form has no values, and its upload needs no further check.
    if (this.#fieldset.disabled) return this.#verdict;
    this.#hasChanged = false;

    // Events that the address asks for may come as a table or as a log.
    const mayBeLog = this.#kindOptionsShownFor === "" && this.#kindMenu.value === "events";
    if (!this.#isKindChosen || mayBeLog) await this.#takeLikeliestKind(sendOptions);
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
   * Sets the kind menu to what the server finds likeliest. Events that were asked for become a log if the file is one.
   * @param {SendOptions} sendOptions
   */
  async #takeLikeliestKind(sendOptions) {
    // The other parameters belong to the kind that is shown now, and would rule out the rest.
    const { query } = this.#plan();
    const ofFile = Object.fromEntries(fileParams.map((name) => [name, query[name]]));

    const likeliest = await this.#inspector.inspect(ofFile, sendOptions);
    sendOptions.signal?.throwIfAborted();
    if (!likeliest) return;

    const isLog = likeliest.kind === "events" && likeliest.format === "nginx";
    if (!this.#isKindChosen) this.#kindMenu.value = isLog ? "log" : likeliest.kind;
    else if (isLog && this.#kindMenu.value === "events") this.#kindMenu.value = "log";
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
  #showVerdict(verdict) {
    if (this.#hasChanged || this.#fieldset.disabled) return;

    const { inspected, report } = verdict;
    this.#verdict = verdict;
    clearFieldErrors(this.#form);

    if (report) {
      this.#showResult(dryRunSummary(this.#plan().kind, report));
    } else if (!inspected) {
      const text = "A large file of this format cannot be tried in part, so it is checked as it is uploaded.";
      this.#showResult(notice("plain", text));
    } else if (inspected.problem) {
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
      return this.#refusal(new Problem(422, problem));
    }

    const request = h("strong", {}, `Choose the column for ${missingFields.join(" and ")}`);
    return notice("warn", request, h("p", {}, serverText(problem.detail)));
  }

  /**
   * Shows an error beside the field that it names, if it names one, and returns what to show in place of a verdict.
   * @param {unknown} error
   */
  #refusal(error) {
    const control = error instanceof Problem && markField(this.#form, error.message);
    if (!control) return failure(error, "upload this file");

    control.closest(".field")?.scrollIntoView({ block: "nearest" });
    return notice("plain", "The file can be uploaded once the marked field is mended.");
  }

  /**
   * Shows that the inspection or the dry run failed.
   * @param {unknown} error
   */
  #showError(error) {
    if (this.#hasChanged || this.#fieldset.disabled) return;

    this.#showKindOptions();
    clearFieldErrors(this.#form);

    this.#showResult(this.#refusal(error));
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

    this.#uploadStatus.replaceChildren();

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

    clearTimeout(this.#debounceTimer);
    this.#uploadStatus.replaceChildren();
    this.#fieldset.disabled = true;

    try {
      const isAgreed = await confirmUpload(plan, this.#verdict);
      if (isAgreed) await this.#options.onUpload(plan, this.#uploadStatus);
    } catch (error) {
      update(this.#uploadStatus, failure(error, "upload this file"));
    }

    this.#fieldset.disabled = false;
    if (document.activeElement === document.body) this.#uploadButton.focus({ preventScroll: true });

    // The card is still there only if nothing was stored.
    if (this.#hasChanged) this.#poller.restart();
  }
}
