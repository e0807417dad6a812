// Turns a section of the settings into controls, and reads back what the user has changed.
import { h } from "../../lib/dom.js";
import { DAY, HOUR, MINUTE } from "../../lib/format.js";
import { isGroup, pathOf } from "../../lib/settings.js";
import { field, linesOf, select } from "../../ui/controls.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Field, Setting, Values } from "../../lib/settings.js" */
/** @import { Choice } from "../../ui/controls.js" */

/**
 * @typedef {object} FieldEditor
 * @property {HTMLElement} control the one that a message is about
 * @property {HTMLElement} [element] the control with whatever goes beside it
 * @property {() => Setting} read
 */

/**
 * @typedef {object} SectionEditor
 * @property {Child} content
 * @property {() => Values} changes returns a merge patch with only the values that the user has changed
 */

/** @type {Api.PropertyType[]} */
const propertyTypes = ["text", "number", "boolean", "time", "list"];

/**
 * The units of a duration, the largest first.
 * @type {[seconds: number, label: string][]}
 */
const units = [
  [DAY, "days"],
  [HOUR, "hours"],
  [MINUTE, "minutes"],
  [1, "seconds"],
];

/**
 * @param {Field} spec
 * @param {Values[string]} value
 * @param {Values} section the values beside it
 * @returns {FieldEditor}
 */
function fieldEditor(spec, value, section) {
  const { name, type, ifEmpty } = spec;

  switch (type) {
    case "number": {
      const control = numberBox(spec, value);
      return { control, read: () => (control.value === "" ? null : control.valueAsNumber) };
    }
    case "duration":
      return durationEditor(spec, value);
    case "list": {
      const attributes = { name, rows: 3, spellcheck: "false", placeholder: ifEmpty };
      const control = h("textarea", attributes, Array.isArray(value) && value.join("\n"));
      return { control, read: () => (ifEmpty && linesOf(control).length === 0 ? null : linesOf(control)) };
    }
    case "flag": {
      const control = menu(spec, ["no", "yes"], value ? "yes" : "no");
      return { control, read: () => control.value === "yes" };
    }
    default: {
      const choices = type === "time property" ? ["", ...timeProperties(section)] : type;
      const control = menu(spec, choices, String(value ?? ""));
      return { control, read: () => control.value || null };
    }
  }
}

/**
 * @param {Field} spec
 * @param {Values[string]} value
 */
function numberBox({ name, ifEmpty }, value) {
  return h("input", {
    name,
    type: "number",
    step: "any",
    placeholder: ifEmpty ?? "Default",
    value: String(value ?? ""),
  });
}

/**
 * A number with a menu of units. The setting itself is in seconds.
 * @param {Field} spec
 * @param {Values[string]} value
 * @returns {FieldEditor}
 */
function durationEditor(spec, value) {
  const seconds = typeof value === "number" ? value : null;

  // An empty box starts in days, so that a bare 30 never means half a minute.
  const [unit = 1] = units.find(([size]) => seconds === null || (seconds > 0 && seconds % size === 0)) ?? [];

  const control = numberBox(spec, seconds === null ? null : seconds / unit);
  const unitMenu = select(
    `${spec.name}-unit`,
    units.map(([size, label]) => [String(size), label]),
    String(unit),
  );
  unitMenu.ariaLabel = `Unit of ${spec.label}`;

  return {
    control,
    element: h("div", { class: "pair" }, control, unitMenu),
    read: () => (control.value === "" ? null : Math.round(control.valueAsNumber * Number(unitMenu.value))),
  };
}

/**
 * @param {Field} spec
 * @param {string[]} values
 * @param {string} selected
 */
function menu({ name, ifEmpty = "Default" }, values, selected) {
  /** @type {Choice[]} */
  const choices = values.map((value) => [value, value || ifEmpty]);
  return select(name, choices, selected);
}

/** @param {Values} section */
function timeProperties({ properties }) {
  return isGroup(properties) ? Object.keys(properties).filter((name) => properties[name] === "time") : [];
}

/**
 * Edits the types of a section's properties, or the parameters of a measure, which are all numbers.
 * @param {string} path the section's
 * @param {string} name the group's
 * @param {Values} values
 * @param {Values} edits
 */
function groupEditor(path, name, values, edits) {
  const isTypes = name === "properties";

  /** @type {Field[]} */
  const fields = Object.keys(values).map((member) => ({
    name: member,
    label: member,
    help: "",
    type: isTypes ? propertyTypes : "number",
  }));

  // The server's messages name a measure's parameter without its section.
  const editor = sectionEditor(isTypes ? pathOf(path, name) : name, fields, values, edits);

  const title = isTypes ? "Types of properties" : `Parameters of ${name}`;
  const about =
    isTypes &&
    h(
      "p",
      { class: "legend" },
      "A change converts the stored values. Those that do not fit are set aside, and come back with a type that they fit.",
    );
  const content = h(
    "details",
    { class: "options", open: Object.keys(edits).length > 0 },
    h("summary", {}, title),
    about,
    editor.content,
  );

  return { content, changes: editor.changes };
}

/**
 * Edits the given fields and, in a section that has a name, its groups.
 * @param {string} path the section's
 * @param {Field[]} fields
 * @param {Values} values as they are saved
 * @param {Values} [edits] changes that the user has made already
 * @returns {SectionEditor}
 */
export function sectionEditor(path, fields, values, edits = {}) {
  const editors = fields.map((spec) => {
    const saved = fieldEditor(spec, values[spec.name], values);
    const editor = Object.hasOwn(edits, spec.name) ? fieldEditor(spec, edits[spec.name], values) : saved;
    editor.control.dataset.param = pathOf(path, spec.name);

    return { ...editor, spec, savedJSON: JSON.stringify(saved.read()) };
  });

  const groups = Object.entries(path ? values : {}).flatMap(([name, group]) => {
    if (!isGroup(group) || Object.keys(group).length === 0) return [];

    const groupEdits = edits[name];
    return [{ name, ...groupEditor(path, name, group, isGroup(groupEdits) ? groupEdits : {}) }];
  });

  function changes() {
    /** @type {Values} */
    const patch = {};
    for (const { spec, read, savedJSON } of editors) {
      const value = read();
      if (JSON.stringify(value) !== savedJSON) patch[spec.name] = value;
    }

    for (const group of groups) {
      const groupPatch = group.changes();
      if (Object.keys(groupPatch).length > 0) patch[group.name] = groupPatch;
    }

    return patch;
  }

  const labeled = editors.map(({ spec, control, element }) => field(spec.label, element ?? control, spec.help));
  return { content: [h("div", { class: "fields" }, labeled), groups.map((group) => group.content)], changes };
}
