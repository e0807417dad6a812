// Forms and their controls.
import { debounced, h } from "../lib/dom.js";

/** @import { Attributes, Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */

/** @typedef {[value: string, label: string]} Choice */

/**
 * Makes a form that calls `submit` instead of navigating.
 * @param {Attributes} attributes
 * @param {() => void} submit
 * @param {Child[]} content
 */
export function form(attributes, submit, ...content) {
  const element = h("form", attributes, content);
  element.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };

  return element;
}

/**
 * Puts a label above a control, and any help below it.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} [help]
 */
export function field(label, control, help) {
  return h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));
}

/**
 * Puts a label before a control, on the same line.
 * @param {string} label
 * @param {HTMLElement} control
 */
export function inlineField(label, control) {
  return h("label", { class: "inline" }, h("span", {}, label), control);
}

/**
 * Puts a label after a checkbox.
 * @param {string} label
 * @param {HTMLInputElement} checkbox
 */
export function checkboxField(label, checkbox) {
  return h("label", { class: "check" }, checkbox, label);
}

/**
 * A box for an ID, a name or other text that the browser must not complete or correct.
 * @param {Attributes} attributes
 */
export function textBox(attributes) {
  return h("input", { ...attributes, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
}

/**
 * Gives a menu other choices. Its value stays if it is among them.
 * @param {HTMLSelectElement} menu
 * @param {Choice[]} choices
 */
export function setChoices(menu, choices) {
  const { value } = menu;
  menu.replaceChildren(
    ...choices.map(([choice, label]) => h("option", { value: choice, selected: choice === value }, label)),
  );
}

/**
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} selected
 */
export function select(name, choices, selected) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === selected }, label));
  return h("select", { name }, options);
}

/**
 * A menu that is bound to a parameter of the address. A value that is none of its choices counts as the first, so that
 * a mistyped address still shows something.
 * @template {string} Value
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 * @param {[[Value, string], ...[Value, string][]]} choices
 */
export function paramMenu(page, name, label, choices) {
  const value = () => (choices.find(([choice]) => choice === page.get(name)) ?? choices[0])[0];

  const menu = select(name, choices, value());
  menu.onchange = () => page.set(name, menu.value);

  return { element: inlineField(label, menu), value };
}

/**
 * The choices of a menu whose values are their own labels.
 * @param {string[]} values
 * @returns {Choice[]}
 */
export function plainChoices(values) {
  return values.map((value) => [value, value]);
}

/**
 * The choices of a menu, from a table of what each value means.
 * @template {string} Value
 * @param {Record<Value, { label: string }>} table
 * @param {NoInfer<Value>} first
 * @returns {[[Value, string], ...[Value, string][]]}
 */
export function choicesOf(table, first) {
  const others = /** @type {Value[]} */ (Object.keys(table)).filter((value) => value !== first);
  return [
    [first, table[first].label],
    ...others.map((value) => /** @type {[Value, string]} */ ([value, table[value].label])),
  ];
}

/**
 * A box for a count that is bound to a parameter of the address. A value that is no count is left out.
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 */
export function paramCount(page, name, label) {
  const value = () => (/^\d{1,9}$/.test(page.get(name)) ? page.get(name) : "");

  const input = h("input", { name, type: "number", min: 1, value: value(), placeholder: "1" });
  input.oninput = () => {
    if (input.validity.valid) page.set(name, input.value);
  };

  return { element: inlineField(label, input), value };
}

/**
 * A search box that is bound to a parameter of the address, which follows the typing.
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 */
export function paramSearch(page, name, label) {
  const input = textBox({
    name,
    type: "search",
    value: page.get(name),
    placeholder: label,
    "aria-label": label,
    "data-param": name,
  });
  input.oninput = debounced(() => page.set(name, input.value.trim()));

  return input;
}

/**
 * A box for the name of a dataset, a scenario or an experiment.
 * @param {string} id
 * @param {string} [value]
 */
export function nameInput(id, value) {
  const pattern = "\\s*[a-z0-9][a-z0-9_\\-]{0,62}\\s*";
  const title = "Up to 63 small letters, digits, - and _.";

  return textBox({ id, value, required: true, pattern, title, "data-param": "name" });
}

/**
 * The lines of a box, without the spaces around them and without the empty ones.
 * @param {HTMLTextAreaElement} box
 */
export function linesOf(box) {
  const lines = box.value.split("\n").map((line) => line.trim());
  return lines.filter(Boolean);
}

/**
 * Links to the parts of a view.
 * @param {[text: string, href: string, isCurrent: boolean][]} links
 */
export function tabs(links) {
  const anchors = links.map(([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, text));
  return h("nav", { class: "tabs", "aria-label": "Parts of this view" }, anchors);
}

/**
 * A row of small links or buttons for examples, or nothing if there are none.
 * @param {string} label
 * @param {[text: string, target: string | (() => void)][]} examples each with its address, or with what a click does
 */
export function chips(label, examples) {
  if (examples.length === 0) return null;

  const controls = examples.map(([text, target]) =>
    typeof target === "string"
      ? h("a", { class: "chip name", href: target }, text)
      : h("button", { type: "button", class: "chip name", onclick: target }, text),
  );
  return h("div", { class: "chips" }, h("span", { class: "muted small" }, label), controls);
}
