// The controls that say how to read a file. Each is named after the parameter of the upload that it sets.
import { fill, h } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { uploadParams } from "../lib/upload-params.js";
import { field, select, textBox } from "../ui/controls.js";

/** @import { ParamInfo } from "../lib/upload-params.js" */
/** @import { Choice } from "../ui/controls.js" */

/** @typedef {keyof typeof uploadParams} Param */

/**
 * The parameters that say where a file's cells are, whatever kind of data it holds. Changing one may show the file to be
 * of another kind, so they are kept when the kind changes.
 * @type {string[]}
 */
export const fileParams = ["encoding", "include", "sheet", "separator", "header"];

/** Finds the path of a page, a video or a song. It passes over scripts, styles and images, which have other endings. */
const PAGES_PATTERN = String.raw`^(/(?:[^?]*/)?(?:[^/?.]*|[^/?]*\.(?:html?|php|aspx?|mp4|webm|m3u8|mpd|mp3)))(?:\?|$)`;

/**
 * A menu whose first choice is empty, and so leaves the parameter to the server.
 * @param {string} name empty for a control that is no parameter
 * @param {string} defaultLabel
 * @param {Choice[]} choices
 */
export function menuWithDefault(name, defaultLabel, ...choices) {
  return select(name, [["", defaultLabel], ...choices], "");
}

/** @param {Param} name */
export function paramField(name) {
  /** @type {ParamInfo} */
  const { label, ifEmpty = "", choices, help } = uploadParams[name];

  const control = choices
    ? menuWithDefault(name, ifEmpty, ...Object.entries(choices))
    : textBox({ name, placeholder: ifEmpty });
  control.dataset.param = `${name}=`;

  return field(label, control, help);
}

/** The controls that apply to one kind of file. Those that are seldom needed are under "More options". */
export class KindOptions {
  #mainFields = h("div", { class: "fields" });
  #moreFields = h("div", { class: "fields" });
  #more = h("details", { class: "options", hidden: true }, h("summary", {}, "More options"), this.#moreFields);
  #itemsPath = textBox({ id: "items-path", placeholder: "Such as /videos/" });

  elements = [this.#mainFields, this.#more];

  /**
   * Replaces the controls. Those of `fileParams` keep their values and the focus.
   * @param {Api.Kind | "log"} kind
   */
  show(kind) {
    const kept = this.#moreControls().filter(({ name }) => fileParams.includes(name));
    const focused = document.activeElement;

    const { main, more } = paramsOf(kind);
    const logFields = kind === "log" && [
      h("input", { type: "hidden", name: "format", value: "nginx" }),
      field(
        "Path before the item",
        this.#itemsPath,
        "What follows it is the item. Without one, each page or video is an item.",
      ),
    ];

    fill(this.#mainFields, logFields, main.map(paramField));
    fill(this.#moreFields, more.map(paramField));
    this.#more.hidden = false;

    for (const control of this.#moreControls()) {
      const old = kept.find(({ name }) => name === control.name);
      if (!old) continue;

      control.value = old.value;
      if (old === focused) control.focus();
    }
  }

  /** The pattern that finds a log's items, for a user who has typed none. */
  itemPattern() {
    const path = this.#itemsPath.value.trim();
    if (!path) return PAGES_PATTERN;

    const escaped = path.replace(/^\/?/, "/").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return `^${escaped}/?([^/?&]+)`;
  }

  #moreControls() {
    return [...this.#moreFields.querySelectorAll("input"), ...this.#moreFields.querySelectorAll("select")];
  }
}

/**
 * The parameters for one kind of file: those that are always shown, and the others.
 * @param {Api.Kind | "log"} kind
 * @returns {{ main: Param[], more: Param[] }}
 */
function paramsOf(kind) {
  if (kind === "texts") return { main: ["mode"], more: ["include"] };
  if (kind === "log") {
    return { main: ["ignore_robots", "mode"], more: ["item_pattern", "user_field", "log_format", "type", "include"] };
  }

  const hasTimes = kinds[kind].fields.includes("time");

  /** @type {(Param | false)[]} */
  const more = [
    (kind === "ratings" || kind === "events") && "layout",
    "header",
    "separator",
    "sheet",
    hasTimes && "time_format",
    hasTimes && "timezone",
    "missing",
    kind === "items" && "category_separator",
    kind === "events" && "type",
    kind === "ratings" && "on_repeat",
    "include",
    "mode",
  ];
  return { main: [], more: more.filter((name) => name !== false) };
}
