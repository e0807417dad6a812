// Turns the fields of settings-fields.js into controls, and reads back what the user has changed.
import { h } from "../lib/dom.js";
import { field, select } from "../ui/controls.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Choice } from "../ui/controls.js" */
/** @import { Field } from "./settings-fields.js" */

/** @typedef {string | number | boolean | string[] | null} Setting null is the default, or a field's `ifEmpty` */

/**
 * A section of the settings, or a patch of one. A nested object holds the parameters of a measure.
 * @typedef {{ [name: string]: Setting | Values | undefined }} Values
 */

/** @typedef {{ control: HTMLElement, read: () => Setting }} FieldEditor */

/**
 * @typedef {object} SectionEditor
 * @property {Child} content
 * @property {() => Values} changes returns a merge patch with only the values that the user has changed
 */

/**
 * @param {Field} spec
 * @param {Values[string]} value
 * @returns {FieldEditor}
 */
function fieldEditor({ name, type, ifEmpty }, value) {
  if (type === "number") {
    const control = h("input", {
      name,
      type: "number",
      step: "any",
      placeholder: ifEmpty ?? "Default",
      value: String(value ?? ""),
    });
    return { control, read: () => (control.value === "" ? null : control.valueAsNumber) };
  }

  if (type === "list") {
    const attributes = { name, rows: 3, spellcheck: "false", placeholder: ifEmpty };
    const control = h("textarea", attributes, Array.isArray(value) && value.join("\n"));

    const read = () => {
      const lines = control.value.split("\n").filter(Boolean);
      return ifEmpty && lines.length === 0 ? null : lines;
    };
    return { control, read };
  }

  if (type === "flag") {
    const control = select(name, choicesOf(["no", "yes"]), value ? "yes" : "no");
    return { control, read: () => control.value === "yes" };
  }

  const control = select(name, choicesOf(type), String(value ?? ""));
  return { control, read: () => control.value || null };
}

/**
 * @param {string[]} values
 * @returns {Choice[]}
 */
function choicesOf(values) {
  return values.map((value) => [value, value || "Default"]);
}

/**
 * @param {Values[string]} value
 * @returns {value is Values}
 */
function isParameterGroup(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Edits the parameters of a measure, which are all numbers.
 * @param {Values} parameters
 */
function parametersEditor(parameters) {
  /** @type {Field[]} */
  const fields = Object.keys(parameters).map((name) => ({ name, label: name, help: "", type: "number" }));
  return sectionEditor(fields, parameters);
}

/**
 * Edits the given fields, and the parameters of any measure that the values include.
 * @param {Field[]} fields
 * @param {Values} values
 * @returns {SectionEditor}
 */
export function sectionEditor(fields, values) {
  const editors = fields.map((spec) => {
    const { control, read } = fieldEditor(spec, values[spec.name]);
    return { spec, control, read, initialJSON: JSON.stringify(read()) };
  });

  /** @type {{ name: string, editor: SectionEditor }[]} */
  const groups = [];
  for (const [name, value] of Object.entries(values)) {
    // The types of properties are an object too.
    if (name !== "properties" && isParameterGroup(value)) groups.push({ name, editor: parametersEditor(value) });
  }

  function changes() {
    /** @type {Values} */
    const patch = {};
    for (const { spec, read, initialJSON } of editors) {
      const value = read();
      if (JSON.stringify(value) !== initialJSON) patch[spec.name] = value;
    }

    for (const { name, editor } of groups) {
      const groupPatch = editor.changes();
      if (Object.keys(groupPatch).length > 0) patch[name] = groupPatch;
    }

    return patch;
  }

  const labeled = editors.map(({ spec, control }) => field(spec.label, control, spec.help));
  const collapsed = groups.map(({ name, editor }) =>
    h("details", { class: "options" }, h("summary", {}, `Parameters of ${name}`), editor.content),
  );

  return { content: [h("div", { class: "fields" }, labeled), collapsed], changes };
}
