// Edits a filter or a boost, with menus or as text.
import { boostForm, filterForm, testsFor } from "../lib/conditions.js";
import { debounced, h, update } from "../lib/dom.js";
import { commonValues } from "../lib/values.js";
import { inlineField, plainChoices, select } from "./controls.js";
import { RowsField } from "./rows-field.js";

/** @import { Condition, Subject } from "../lib/conditions.js" */
/** @import { Page } from "../lib/route.js" */

/** The field for one rule. Its element fires `input` whenever the rule changes. */
export class RuleEditor {
  #page;
  #form;
  #subject;
  #isBoost;

  /** @type {RowsField<Condition>} */
  #menus;
  #text;
  #typing;
  #hint = h("small", { class: "muted", role: "status" });

  /**
   * @param {object} options
   * @param {Page} options.page
   * @param {"filter" | "boost"} options.param
   * @param {string} options.label
   * @param {string} [options.help]
   * @param {Subject} options.subject
   * @param {string} options.value
   */
  constructor({ page, param, label, help, subject, value }) {
    this.#page = page;
    this.#isBoost = param === "boost";
    this.#form = this.#isBoost ? boostForm : filterForm;
    this.#subject = subject;

    const [firstField = ""] = subject.fields.keys();
    const toText = h(
      "button",
      { type: "button", class: "quiet small", onclick: () => this.#useText() },
      "Type it instead",
    );
    this.#menus = new RowsField({
      param,
      label,
      help,
      noun: this.#isBoost ? "boost" : "condition",
      rows: /** @type {Condition[]} */ ([]),
      make: () => ({ ...this.#blank(firstField), factor: "1.5" }),
      adder: toText,
      controls: (condition, prefix) => this.#controls(condition, prefix),
    });

    const placeholder = `${subject.name}.${firstField} != nil${this.#isBoost ? " ? 1.5 : 1" : ""}`;
    const toMenus = h("button", { type: "button", class: "quiet small", onclick: () => this.#useMenus() }, "Use menus");
    this.#text = h(
      "textarea",
      { name: param, class: "code", rows: 2, spellcheck: "false", placeholder, "aria-label": label },
      value,
    );
    this.#typing = h("div", { class: "stack tight" }, this.#text, h("div", { class: "row" }, toMenus, this.#hint));

    this.element = this.#menus.element;
    this.element.append(this.#typing);
    this.#show(this.#form.read(subject, value));
  }

  /** The rule as an expression. */
  get value() {
    return this.#typing.hidden ? this.#form.write(this.#subject, this.#menus.rows) : this.#text.value.trim();
  }

  /** @param {Condition[] | undefined} conditions undefined to show the text */
  #show(conditions) {
    this.#typing.hidden = conditions !== undefined;
    this.#menus.body.hidden = conditions === undefined;

    this.#menus.rows = conditions ?? [];
    this.#menus.draw();
  }

  #useText() {
    this.#text.value = this.value;
    this.#hint.textContent = "";

    this.#show(undefined);
    this.#text.focus();
  }

  #useMenus() {
    const conditions = this.#form.read(this.#subject, this.value);
    if (!conditions) {
      this.#hint.textContent = "The menus cannot show this expression. Empty it to start afresh with them.";
      return;
    }

    this.#show(conditions);
    this.element.focus();
  }

  /**
   * A field's first test, with no value yet.
   * @param {string} field
   */
  #blank(field) {
    return { field, test: testsFor(this.#subject, field)[0]?.label ?? "", value: "" };
  }

  /**
   * @param {Condition} condition
   * @param {string} prefix
   */
  #controls(condition, prefix) {
    const tests = testsFor(this.#subject, condition.field);

    /** @param {string} label */
    const inputOf = (label) => tests.find((test) => test.label === label)?.input;
    const input = inputOf(condition.test);

    const fieldMenu = plainMenu(`${prefix}-field`, "Property", [...this.#subject.fields.keys()], condition.field);
    fieldMenu.oninput = () => {
      Object.assign(condition, this.#blank(fieldMenu.value));
      this.#menus.draw();
    };

    const testMenu = plainMenu(
      `${prefix}-test`,
      "Test",
      tests.map((test) => test.label),
      condition.test,
    );
    testMenu.oninput = () => {
      const value = inputOf(testMenu.value) === input ? condition.value : "";
      Object.assign(condition, { test: testMenu.value, value });
      this.#menus.draw();
    };

    const type = input === "days" ? "number" : input;
    const valueBox = h("input", {
      name: `${prefix}-value`,
      type,
      step: "any",
      value: condition.value,
      required: true,
      pattern: ".*\\S.*",
      autocomplete: "off",
      "aria-label": "Value",
    });
    valueBox.oninput = () => Object.assign(condition, { value: valueBox.value });

    const examples = h("datalist", { id: `${prefix}-values` });
    if (input === "text") {
      valueBox.setAttribute("list", examples.id);
      valueBox.placeholder = condition.test === "contains" ? "" : "Capitals matter";
      valueBox.onfocus = async () => {
        const values = await commonValues(this.#page, this.#subject.name, condition.field);
        update(
          examples,
          values.map((value) => h("option", { value })),
        );
      };
    }

    const factorBox = h("input", {
      name: `${prefix}-factor`,
      type: "number",
      min: 0,
      step: "any",
      value: condition.factor,
      required: true,
    });
    factorBox.oninput = () => Object.assign(condition, { factor: factorBox.value });

    return [
      fieldMenu,
      testMenu,
      input && [valueBox, examples],
      input === "days" && "days",
      this.#isBoost && inlineField("Score ×", factorBox),
    ];
  }
}

/**
 * A menu whose values are their own labels.
 * @param {string} name
 * @param {string} label
 * @param {string[]} values
 * @param {string} selected
 */
function plainMenu(name, label, values, selected) {
  const menu = select(name, plainChoices(values), selected);
  menu.ariaLabel = label;
  return menu;
}

/**
 * A filter that is bound to the parameter `filter` of the address.
 * @param {Page} page
 * @param {Subject} subject
 */
export function paramFilter(page, subject) {
  const editor = new RuleEditor({ page, param: "filter", label: "Filter", subject, value: page.get("filter") });

  const apply = debounced(() => page.set("filter", editor.value));
  editor.element.addEventListener("input", apply);

  return editor.element;
}
