// The controls that say which column of a file holds which field.
import { fill, h } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { field, textBox } from "../ui/controls.js";
import { menuWithDefault } from "./options.js";

/** @import { Choice } from "../ui/controls.js" */

/**
 * What the parameter `columns` calls a column: its position in a table, where names may repeat, or its path in JSON.
 * @param {Api.FileColumn} column
 */
function columnID({ name, position }) {
  return position ? String(position) : name;
}

/** @param {Api.FileColumn} column */
export function columnLabel({ name, position }) {
  return name || `Column ${position}`;
}

/**
 * @param {Api.FileColumn[]} columns
 * @param {string | undefined} idOrName the server names a column by either
 */
export function findColumn(columns, idOrName) {
  if (!idOrName) return undefined;
  return columns.find((column) => columnID(column) === idOrName) ?? columns.find(({ name }) => name === idOrName);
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
    this.#controls = new Map();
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
   * @param {Api.FileColumn[] | undefined} columns absent if the file was not inspected, so that they must be typed
   * @param {Record<string, string>} serverMapping
   */
  show(kind, columns, serverMapping) {
    /** @type {Choice[] | undefined} */
    const choices = columns?.map((column) => [columnID(column), columnLabel(column)]);

    const wanted = JSON.stringify([kind, choices]);
    const mustRebuild = wanted !== this.#builtFor;
    if (this.edited && !mustRebuild) return;

    const mapping = this.edited ? this.mapping() : serverMapping;
    if (mustRebuild) {
      this.#rebuild(kind, choices);
      this.#builtFor = wanted;
    }

    for (const [name, control] of this.#controls) {
      const column = findColumn(columns ?? [], mapping[name]);
      control.value = column ? columnID(column) : "";
    }
  }

  /**
   * Replaces the controls, keeping the focus on the same field.
   * @param {Api.Kind} kind
   * @param {Choice[] | undefined} choices
   */
  #rebuild(kind, choices) {
    const [focusedField = ""] = [...this.#controls].find(([, control]) => control === document.activeElement) ?? [];

    this.#controls = new Map();
    const labeled = [];
    for (const name of kinds[kind].fields) {
      const isRequired = kinds[kind].required.includes(name);
      const control = columnControl(choices, isRequired);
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
 * A menu of the file's columns or, if they are not known, a box to type one into.
 * @param {Choice[] | undefined} choices
 * @param {boolean} isRequired
 */
function columnControl(choices, isRequired) {
  if (!choices) return textBox({ placeholder: "Name or position" });
  return menuWithDefault("", isRequired ? "Choose…" : "None", ...choices);
}
