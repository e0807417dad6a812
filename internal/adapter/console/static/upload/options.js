// The controls that say how to read a file. Each is named after the parameter of the upload that it sets.
import { fill, h } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { field, select } from "../ui/controls.js";

/** @import { Choice } from "../ui/controls.js" */
/** @import { UploadRoute } from "./dry-run.js" */

/** @typedef {{ [Route in UploadRoute]: keyof Api.QueryParams<Route> }[UploadRoute]} UploadParam */

/**
 * The parameters that say where a file's cells are, whatever kind of data it holds. Changing one may show the file to be
 * of another kind, so they are kept when the kind changes.
 * @type {string[]}
 */
export const fileParams = ["encoding", "include", "sheet", "separator", "header"];

/**
 * The separators, by the names that the parameter `separator` takes.
 * @type {Record<string, string>}
 */
export const separators = { tab: "\t", "::": "::", comma: ",", semicolon: ";", pipe: "|", space: " " };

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
export function textInput(name, placeholder, value) {
  return h("input", { name, placeholder, value, autocomplete: "off", spellcheck: "false" });
}

/**
 * A menu whose first choice is empty, and so leaves the parameter to the server.
 * @param {UploadParam | ""} name empty for a control that is no parameter
 * @param {string} defaultLabel
 * @param {Choice[]} choices
 */
export function menuWithDefault(name, defaultLabel, ...choices) {
  return select(name, [["", defaultLabel], ...choices], "");
}

/** The controls that apply to one kind of file. Those that are seldom needed are under "More options". */
export class KindOptions {
  #mainFields = h("div", { class: "fields" });
  #moreFields = h("div", { class: "fields" });
  #more = h("details", { class: "options", hidden: true }, h("summary", {}, "More options"), this.#moreFields);

  elements = [this.#mainFields, this.#more];

  /**
   * Replaces the controls. Those of `fileParams` keep their values and the focus.
   * @param {Api.Kind | "log"} kind
   */
  show(kind) {
    const kept = this.#moreControls().filter(({ name }) => fileParams.includes(name));
    const focused = document.activeElement;

    const mode = field("Data already there", menuWithDefault("mode", "Add to it", ["replace", "Replace it all"]));
    const include = field("Files of a zip archive", textInput("include", "All"), "A name, or a pattern such as *.csv.");
    const isTable = kind !== "texts" && kind !== "log";

    fill(this.#mainFields, kind === "log" && logOptions(), !isTable && mode);
    fill(this.#moreFields, isTable && tableOptions(kind), include, isTable && mode);
    this.#more.hidden = false;

    for (const control of this.#moreControls()) {
      const old = kept.find(({ name }) => name === control.name);
      if (!old) continue;

      control.value = old.value;
      if (old === focused) control.focus();
    }
  }

  /**
   * Opens "More options" if it has a parameter that a message names, as in "give time_format=".
   * @param {string} message
   */
  reveal(message) {
    const isNamed = this.#moreControls().some(({ name }) => message.includes(`${name}=`));
    if (isNamed) this.#more.open = true;
  }

  #moreControls() {
    return [...this.#moreFields.querySelectorAll("input"), ...this.#moreFields.querySelectorAll("select")];
  }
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
    field(
      "Requests by robots",
      menuWithDefault("ignore_robots", "Count them", ["true", "Leave them out"]),
      "Such as search engines' crawlers.",
    ),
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
    (kind === "ratings" || kind === "events") && layoutField(),
    field(
      "First row",
      menuWithDefault("header", "Tell from the file", ["true", "Names the columns"], ["false", "Is data"]),
    ),
    field("Separator", menuWithDefault("separator", "Tell from the file", ...separatorChoices)),
    field("Sheet of a workbook", textInput("sheet", "The one that fits")),
    hasTimes && field("Time format", textInput("time_format", "Such as %d/%m/%Y")),
    hasTimes && field("Time zone", textInput("timezone", "UTC")),
    field("An empty cell is written", textInput("missing", "Such as NA")),
    kind === "items" && field("Between categories", textInput("category_separator", "A bar, as in a|b")),
    kind === "events" && eventTypeField(),
    kind === "ratings" && repeatField(),
  ];
}

function layoutField() {
  const menu = menuWithDefault(
    "layout",
    "One record a line",
    ["baskets", "A basket a line"],
    ["lists", "A user and their items a line"],
  );

  return field("Layout", menu);
}

function repeatField() {
  const menu = menuWithDefault(
    "on_repeat",
    "Replaces the last",
    ["latest", "Replaces it unless it is older"],
    ["sum", "Adds to it"],
  );

  return field("A repeated rating", menu);
}
