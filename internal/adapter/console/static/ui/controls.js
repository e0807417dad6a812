// Forms and their controls.
import { send } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { failure } from "./states.js";

/** @import { Call } from "../lib/api.js" */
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
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} selected
 */
export function select(name, choices, selected) {
  const options = choices.map(([value, label]) => h("option", { value, selected: value === selected }, label));
  return h("select", { name }, options);
}

/**
 * A menu that is bound to a parameter of the address.
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 * @param {Choice[]} choices
 */
export function paramMenu(page, name, label, choices) {
  const menu = select(name, choices, page.get(name));
  menu.onchange = () => page.set(name, menu.value);

  return inlineField(label, menu);
}

/**
 * A box for a count that is bound to a parameter of the address.
 * @param {Page} page
 * @param {string} name
 * @param {string} label
 */
export function paramCount(page, name, label) {
  const input = h("input", { name, type: "number", min: 1, value: page.get(name), placeholder: "1" });
  input.oninput = () => {
    if (input.validity.valid) page.set(name, input.value);
  };

  return inlineField(label, input);
}

/**
 * A search box for an ID. Typing the label of a suggestion, such as an item's title, picks that suggestion's ID.
 * @param {object} options
 * @param {string} options.id the element's ID
 * @param {string} options.label
 * @param {string} [options.value]
 * @param {string} [options.button] the text of the submit button
 * @param {(text: string) => Promise<Choice[]>} [options.suggest]
 * @param {(id: string, input: HTMLInputElement) => void} options.onPick
 */
export function picker({ id, label, value, button = "Show", suggest, onPick }) {
  const datalist = h("datalist", { id: `${id}-list` });
  const input = h("input", {
    id,
    value,
    list: suggest && datalist.id,
    required: true,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });

  /** @type {Choice[]} */
  let suggestions = [];

  async function updateSuggestions() {
    if (!suggest) return;

    const typed = input.value;
    const found = await suggest(typed).catch(() => []); // The box works without suggestions.
    if (typed !== input.value) return; // The user has typed on, so these are out of date.

    suggestions = found;
    const options = found.map(([value, label]) => h("option", { value }, label));
    update(datalist, options);
  }

  function submit() {
    const typed = input.value;
    const matchByID = suggestions.find(([value]) => value === typed);
    const match = matchByID ?? suggestions.find(([, label]) => label.toLowerCase() === typed.toLowerCase());
    onPick(match?.[0] ?? typed, input);
  }

  input.onfocus = updateSuggestions;
  input.oninput = updateSuggestions;

  // A box that starts with a value hides its placeholder, and so needs a visible label.
  const visibleLabel = value && h("label", { for: id, class: "muted small" }, label);
  const submitButton = h("button", { class: "primary" }, button);
  return form({ class: "picker", role: "search" }, submit, visibleLabel, input, datalist, submitButton);
}

/**
 * A row of small links to examples, or nothing if there are none.
 * @param {string} label
 * @param {[text: string, href: string][]} links
 */
export function chips(label, links) {
  if (links.length === 0) return null;

  const anchors = links.map(([text, href]) => h("a", { class: "chip name", href }, text));
  return h("div", { class: "chips" }, h("span", { class: "muted small" }, label), anchors);
}

/** Sends the calls that change something, one at a time, and shows in its element how each ended. */
export class Outcome {
  element = h("div", { class: "outcome" });

  /**
   * Sends a call, unless the last one is still under way.
   * @template {Api.Route} Route
   * @param {string} action what is tried, as in "This key may not …"
   * @param {Call<Route>} call
   * @param {(answer: Api.Answer<Route>) => Child | void} onSuccess returns what to show
   */
  async send(action, call, onSuccess) {
    if (this.element.ariaBusy) return;

    this.element.ariaBusy = "true";
    this.element.replaceChildren();

    try {
      const answer = await send(call);
      const content = onSuccess(answer);
      fill(this.element, content ?? null);
    } catch (error) {
      fill(this.element, failure(error, action));
    }

    this.element.ariaBusy = null;
  }
}
