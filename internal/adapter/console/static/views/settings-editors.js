import { h } from "../lib/dom.js";
import { field, select } from "../ui/controls.js";

/** @typedef {import("./settings-fields.js").Field} Field */

/** @param {Field} spec @param {Api.Section[string] | undefined} value @returns {{ control: HTMLElement, read: () => Api.Setting }} */
function editor({ name, type }, value) {
  if (type === "number") {
    const control = h("input", { name, type: "number", step: "any", placeholder: "Default", value: String(value ?? "") });
    return { control, read: () => (control.value === "" ? null : control.valueAsNumber) };
  }
  if (type === "list") {
    const control = h("textarea", { name, rows: 3, spellcheck: "false" }, Array.isArray(value) && value.join("\n"));
    return { control, read: () => control.value.split("\n").filter(Boolean) };
  }
  const values = type === "flag" ? ["no", "yes"] : type;
  const chosen = type === "flag" ? values[Number(value)] : value;
  const choices = values.map((choice) => /** @type {[string, string]} */ ([choice, choice || "Default"]));
  const control = select(name, choices, String(chosen ?? ""));
  return { control, read: () => (type === "flag" ? control.value === "yes" : control.value || null) };
}

/**
 * Editors for some fields, and for the groups of numbers among the values: a measure's parameters.
 * @param {Field[]} fields @param {Api.Section} values @returns {{ element: Node[], changes: () => object }}
 */
export function editors(fields, values) {
  const own = fields.map((spec) => {
    const made = editor(spec, values[spec.name]);
    return { spec, ...made, before: JSON.stringify(made.read()) };
  });
  const groups = Object.entries(values).flatMap(([name, group]) => {
    if (!group || typeof group !== "object" || Array.isArray(group)) return [];
    /** @type {Field[]} */
    const parameters = Object.keys(group).map((name) => ({ name, label: name, help: "", type: "number" }));
    return { name, ...editors(parameters, group) };
  });
  const grid = own.map(({ spec, control }) => field(spec.label, control, spec.help));
  return {
    element: [
      h("div", { class: "fields" }, grid),
      ...groups.map(({ name, element }) => h("details", { class: "options" }, h("summary", {}, `Parameters of ${name}`), element)),
    ],
    changes: () =>
      Object.fromEntries([
        ...own.filter(({ read, before }) => JSON.stringify(read()) !== before).map(({ spec, read }) => [spec.name, read()]),
        ...groups.filter(({ changes }) => Object.keys(changes()).length).map(({ name, changes }) => [name, changes()]),
      ]),
  };
}
