// The controls that say how to read a file.
import { fill, h } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { field, select } from "../ui/controls.js";
import { separators } from "./grid.js";
import { columnCalled } from "./preview.js";

/** @typedef {import("../ui/controls.js").Choice} Choice */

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

export const encodingMenu = () => select("encoding", encodings, "");

/** @param {string} name @param {string} placeholder @param {string} [value] */
const text = (name, placeholder, value) => h("input", { name, placeholder, value, autocomplete: "off", spellcheck: "false" });

/** @param {string} name @param {string} usual @param {Choice[]} choices */
const menu = (name, usual, ...choices) => select(name, [["", usual], ...choices], "");

/** Each control is named after the upload's parameter. @param {Api.Kind | "log"} kind */
export function optionsFor(kind) {
  const mode = field("Data already there", menu("mode", "Add to it", ["replace", "Replace it all"]));
  if (kind === "texts") return h("div", { class: "fields" }, mode);
  if (kind === "log") {
    return h(
      "div",
      { class: "fields" },
      h("input", { type: "hidden", name: "format", value: "nginx" }),
      field("Item pattern", text("item_pattern", "", "^(/[^?]*)"), "A regular expression over the URI. Its first group is the item."),
      field("Viewer", text("user_field", "remote_addr"), "The variable that tells viewers apart."),
      field("Log format", text("log_format", "combined"), "As in nginx.conf."),
      mode,
    );
  }
  const timed = kinds[kind].fields.includes("time");
  const between = Object.keys(separators).map((name) => /** @type {Choice} */ ([name, name]));
  return h(
    "details",
    { class: "options" },
    h("summary", {}, "More options"),
    h(
      "div",
      { class: "fields" },
      field("First row", menu("header", "Tell from the file", ["true", "Names the columns"], ["false", "Is data"])),
      field("Separator", menu("separator", "Tell from the file", ...between)),
      field("Sheet of a workbook", text("sheet", "The one that fits")),
      timed && field("Time format", text("time_format", "Such as %d/%m/%Y")),
      timed && field("Time zone", text("timezone", "UTC")),
      kind === "ratings" && field("A repeated rating", menu("on_repeat", "Replaces the last", ["sum", "Adds to it"])),
      mode,
    ),
  );
}

/** Says which column is which. It follows the server's reading until the user changes it. */
export class ColumnChooser {
  element = h("fieldset", { class: "fields narrow", hidden: true, oninput: () => this.#edit() });
  edited = false;
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  #controls = new Map();
  #shape = "";

  #edit() {
    this.edited = true;
  }

  reset() {
    this.edited = false;
    this.#shape = "";
    this.element.hidden = true;
  }

  /** @returns {Record<string, string>} */
  mapping() {
    return Object.fromEntries([...this.#controls].map(([name, { value }]) => [name, value]).filter(([, value]) => value));
  }

  /**
   * @param {Api.Kind} kind @param {import("./preview.js").Sheet | undefined} sheet absent if the columns must be typed
   * @param {Record<string, string>} found the server's mapping
   */
  show(kind, sheet, found) {
    const mapping = this.edited ? this.mapping() : found;
    const shape = JSON.stringify([kind, sheet?.columns]);
    if (shape !== this.#shape) this.#build(kind, sheet);
    else if (this.edited) return;
    this.#shape = shape;
    for (const [name, control] of this.#controls) control.value = (sheet ? columnCalled(sheet, mapping[name])?.id : mapping[name]) ?? "";
  }

  /** @param {Api.Kind} kind @param {import("./preview.js").Sheet | undefined} sheet */
  #build(kind, sheet) {
    const { fields, required } = kinds[kind];
    const focused = [...this.#controls].find(([, control]) => control === document.activeElement)?.[0];
    const choices = sheet?.columns.map(({ id, name }) => /** @type {Choice} */ ([id, name]));
    /** @param {string} name */
    const control = (name) => (choices ? menu("", required.includes(name) ? "Choose…" : "None", ...choices) : text("", "Name or position"));
    this.#controls = new Map(fields.map((name) => [name, Object.assign(control(name), { id: `column-${name}` })]));
    fill(
      this.element,
      h("legend", {}, "Which column is which"),
      [...this.#controls].map(([name, control]) => field(required.includes(name) ? name : `${name} (optional)`, control)),
    );
    this.element.hidden = false;
    this.#controls.get(focused ?? "")?.focus();
  }
}
