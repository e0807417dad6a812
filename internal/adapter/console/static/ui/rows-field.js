// A field whose value is a list of rows, such as a scenario's pins, which the user adds, edits and removes.
import { h, refill } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template Row
 * @typedef {object} RowsOptions
 * @property {string} param the name by which the server knows the field
 * @property {string} label
 * @property {string} [help]
 * @property {string} noun what a row is called
 * @property {Row[]} rows
 * @property {(row: Row, prefix: string, position: number) => Child} controls write to the row. Their names start with the prefix
 * @property {() => Row | undefined} [make] makes the row that a button adds, if another can be added
 * @property {Child} [adder] stands beside that button, or in its place
 * @property {boolean} [isOrdered] whether rows can be moved
 */

/**
 * Its element fires `input` whenever the rows change.
 * @template Row
 */
export class RowsField {
  #options;
  #list = h("div", { class: "stack tight" });

  /** The rows and the means of adding one, which may be hidden in favor of another way to edit the field. */
  body;

  /** @param {RowsOptions<Row>} options */
  constructor(options) {
    const { param, label, help, noun, rows, make, adder } = options;
    this.#options = options;
    this.rows = rows;

    const addButton =
      make &&
      h(
        "button",
        { type: "button", name: `${param}-add`, class: "small", onclick: () => this.add(make()) },
        `Add a ${noun}`,
      );
    this.body = h("div", { class: "stack tight" }, this.#list, h("div", { class: "row" }, addButton, adder));

    const attributes = { class: "field", "data-param": param, tabindex: -1 };
    this.element = h("fieldset", attributes, h("legend", {}, label), help && h("small", {}, help), this.body);
    this.draw();
  }

  /** @param {Row | undefined} row */
  add(row) {
    if (row === undefined) return;

    this.rows.push(row);
    this.#onChange();

    if (this.#options.make) this.#list.lastElementChild?.querySelector("select")?.focus();
  }

  /** Makes the controls afresh from the rows. */
  draw() {
    refill(
      this.#list,
      this.rows.map((row, position) => this.#rowElement(row, position)),
    );
  }

  #onChange() {
    this.draw();
    this.element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /**
   * @param {Row} row
   * @param {number} position
   */
  #rowElement(row, position) {
    const { param, noun, controls, isOrdered } = this.#options;

    const remove = () => {
      this.rows.splice(position, 1);
      this.#onChange();
      this.element.focus({ preventScroll: true });
    };

    const moveUp = () => {
      this.rows.splice(position, 1);
      this.rows.splice(position - 1, 0, row);
      this.#onChange();
      this.#list.children[position - 1]?.querySelector("select")?.focus();
    };

    return h(
      "div",
      { class: "entry" },
      h("div", {}, controls(row, `${param}-${position}`, position)),
      isOrdered &&
        position > 0 &&
        h(
          "button",
          { type: "button", class: "quiet icon", "aria-label": `Move ${noun} ${position + 1} up`, onclick: moveUp },
          "↑",
        ),
      h(
        "button",
        { type: "button", class: "quiet icon", "aria-label": `Remove ${noun} ${position + 1}`, onclick: remove },
        "×",
      ),
    );
  }
}
