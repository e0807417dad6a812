// The controls that say how to read a file. Each is named after the parameter of the upload that it sets.
import { fill, h } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { field, select } from "../ui/controls.js";
import { separators } from "./grid.js";
import { findColumn } from "./preview.js";

/** @import { Choice } from "../ui/controls.js" */
/** @import { UploadRoute } from "./dry-run.js" */
/** @import { Sheet } from "./preview.js" */

/** @typedef {{ [Route in UploadRoute]: keyof Api.QueryParams<Route> }[UploadRoute]} UploadParam */

/** @type {Choice[]} */
const encodings = [
  ["", "UTF-8"],
  ["windows-1252", "Western (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["gb18030", "Chinese (GBK, GB 18030)"],
  ["big5", "Chinese (Big5)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["euc-kr", "Korean (EUC-KR)"],
  ["utf-16le", "UTF-16"],
];

export function encodingMenu() {
  return select("encoding", encodings, "");
}

/**
 * @param {UploadParam | ""} name empty for a control that is no parameter
 * @param {string} placeholder
 * @param {string} [value]
 */
function textInput(name, placeholder, value) {
  return h("input", { name, placeholder, value, autocomplete: "off", spellcheck: "false" });
}

/**
 * A menu whose first choice is empty, and so leaves the parameter to the server.
 * @param {UploadParam | ""} name empty for a control that is no parameter
 * @param {string} defaultLabel
 * @param {Choice[]} choices
 */
function menuWithDefault(name, defaultLabel, ...choices) {
  return select(name, [["", defaultLabel], ...choices], "");
}

/**
 * The controls that apply to a kind of file.
 * @param {Api.Kind | "log"} kind
 */
export function optionsFor(kind) {
  const mode = field("Data already there", menuWithDefault("mode", "Add to it", ["replace", "Replace it all"]));
  if (kind === "texts") return h("div", { class: "fields" }, mode);
  if (kind === "log") return h("div", { class: "fields" }, logOptions(), mode);

  const fields = h("div", { class: "fields" }, tableOptions(kind), mode);
  return h("details", { class: "options" }, h("summary", {}, "More options"), fields);
}

function logOptions() {
  return [
    h("input", { type: "hidden", name: "format", value: "nginx" }),
    field(
      "Item pattern",
      textInput("item_pattern", "", "^(/[^?]*)"),
      "A regular expression over the URI. Its first group is the item.",
    ),
    field("Viewer", textInput("user_field", "remote_addr"), "The variable that tells viewers apart."),
    field("Log format", textInput("log_format", "combined"), "As in nginx.conf."),
    eventTypeField(),
  ];
}

function eventTypeField() {
  return field("Type of event", textInput("type", "view"), "For rows that have none, such as purchase.");
}

/** @param {Api.Kind} kind */
function tableOptions(kind) {
  const hasTimes = kinds[kind].fields.includes("time");
  /** @type {Choice[]} */
  const separatorChoices = Object.keys(separators).map((name) => [name, name]);

  return [
    field(
      "First row",
      menuWithDefault("header", "Tell from the file", ["true", "Names the columns"], ["false", "Is data"]),
    ),
    field("Separator", menuWithDefault("separator", "Tell from the file", ...separatorChoices)),
    field("Sheet of a workbook", textInput("sheet", "The one that fits")),
    hasTimes && field("Time format", textInput("time_format", "Such as %d/%m/%Y")),
    hasTimes && field("Time zone", textInput("timezone", "UTC")),
    kind === "events" && eventTypeField(),
    kind === "ratings" &&
      field("A repeated rating", menuWithDefault("on_repeat", "Replaces the last", ["sum", "Adds to it"])),
  ];
}

/** Lets the user say which column holds which field. It shows the server's reading until the user changes it. */
export class ColumnChooser {
  element = h("fieldset", { class: "fields narrow", hidden: true });

  /** Whether the user has changed any of the controls. */
  edited = false;

  /**
   * The control of each field.
   * @type {Map<string, HTMLInputElement | HTMLSelectElement>}
   */
  #controls = new Map();

  /** The kind and the columns that the controls were built for, as JSON so that they can be compared. */
  #builtFor = "";

  constructor() {
    this.element.oninput = () => {
      this.edited = true;
    };
  }

  /** Hides the controls, and forgets the user's changes. */
  reset() {
    this.edited = false;
    this.#builtFor = "";
    this.element.hidden = true;
  }

  /** The column of each field that has one. */
  mapping() {
    /** @type {Record<string, string>} */
    const mapping = {};
    for (const [name, control] of this.#controls) {
      if (control.value) mapping[name] = control.value;
    }

    return mapping;
  }

  /**
   * @param {Api.Kind} kind
   * @param {Sheet | undefined} sheet absent if the file has no preview, so that columns must be typed
   * @param {Record<string, string>} serverMapping
   */
  show(kind, sheet, serverMapping) {
    const wanted = JSON.stringify([kind, sheet?.columns]);
    const mustRebuild = wanted !== this.#builtFor;
    if (this.edited && !mustRebuild) return;

    const mapping = this.edited ? this.mapping() : serverMapping;
    if (mustRebuild) {
      this.#rebuild(kind, sheet);
      this.#builtFor = wanted;
    }

    for (const [name, control] of this.#controls) {
      const column = sheet ? findColumn(sheet, mapping[name])?.id : mapping[name];
      control.value = column ?? "";
    }
  }

  /**
   * Replaces the controls, keeping the focus on the same field.
   * @param {Api.Kind} kind
   * @param {Sheet | undefined} sheet
   */
  #rebuild(kind, sheet) {
    const [focusedField = ""] = [...this.#controls].find(([, control]) => control === document.activeElement) ?? [];

    this.#controls = new Map();
    const labeled = [];
    for (const name of kinds[kind].fields) {
      const isRequired = kinds[kind].required.includes(name);
      const control = columnControl(sheet, isRequired);
      control.id = `column-${name}`;

      this.#controls.set(name, control);
      labeled.push(field(isRequired ? name : `${name} (optional)`, control));
    }

    fill(this.element, h("legend", {}, "Which column is which"), labeled);
    this.element.hidden = false;
    this.#controls.get(focusedField)?.focus();
  }
}

/**
 * A menu of the sheet's columns or, without a sheet, a box to type one into.
 * @param {Sheet | undefined} sheet
 * @param {boolean} isRequired
 */
function columnControl(sheet, isRequired) {
  if (!sheet) return textInput("", "Name or position");

  /** @type {Choice[]} */
  const choices = sheet.columns.map(({ id, name }) => [id, name]);
  return menuWithDefault("", isRequired ? "Choose…" : "None", ...choices);
}
