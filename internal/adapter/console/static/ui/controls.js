import { send } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { failure } from "./states.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/route.js").Page} Page */
/** @typedef {[value: string, label: string]} Choice */

/** @param {string} label @param {HTMLElement} control @param {Child} [help] */
export const field = (label, control, help) => h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

/** @param {string} label @param {HTMLInputElement} box */
export const check = (label, box) => h("label", { class: "check" }, box, label);

/** @param {string} name @param {Choice[]} choices @param {string} chosen */
export const select = (name, choices, chosen) =>
  h(
    "select",
    { name },
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A menu that is bound to a parameter of the address. @param {Page} page @param {string} name @param {string} label @param {Choice[]} choices */
export function paramMenu(page, name, label, choices) {
  const menu = select(name, choices, page.get(name));
  menu.onchange = () => page.set(name, menu.value);
  return h("label", { class: "inline" }, h("span", {}, label), menu);
}

/** A count that is bound to a parameter of the address. @param {Page} page @param {string} name @param {string} label */
export function paramCount(page, name, label) {
  const input = h("input", { name, type: "number", min: 1, value: page.get(name), placeholder: "1" });
  input.oninput = () => input.validity.valid && page.set(name, input.value);
  return h("label", { class: "inline" }, h("span", {}, label), input);
}

/**
 * A box to type an ID into.
 * @param {object} how
 * @param {string} how.id
 * @param {string} how.label
 * @param {string} [how.value]
 * @param {string} [how.button]
 * @param {(text: string) => Promise<Choice[]>} [how.suggest]
 * @param {(id: string, input: HTMLInputElement) => void} how.pick
 */
export function picker({ id, label, value, button = "Show", suggest, pick }) {
  const list = h("datalist", { id: `${id}-list` });
  const input = h("input", {
    id,
    value,
    list: suggest && list.id,
    required: true,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  /** @type {Choice[]} */
  let choices = [];
  const offer = async () => {
    const typed = input.value;
    const found = await suggest?.(typed).catch(() => []); // The box works without suggestions.
    if (!found || typed !== input.value) return;
    choices = found;
    update(
      list,
      found.map(([value, label]) => h("option", { value }, label)),
    );
  };
  const submit = () => {
    const typed = input.value;
    const match = choices.find(([id]) => id === typed) ?? choices.find(([, name]) => name.toLowerCase() === typed.toLowerCase());
    pick(match?.[0] ?? typed, input);
  };
  input.onfocus = offer;
  input.oninput = offer;
  return form(
    { class: "picker", role: "search" },
    submit,
    value && h("label", { for: id, class: "muted small" }, label),
    input,
    list,
    h("button", { class: "primary" }, button),
  );
}

/** @param {import("../lib/dom.js").Attributes} attributes @param {() => void} submit @param {Child[]} content */
export function form(attributes, submit, ...content) {
  const element = h("form", attributes, content);
  element.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return element;
}

/** Links to start from. @param {string} label @param {[text: string, href: string][]} links */
export const chips = (label, links) =>
  links.length > 0 &&
  h(
    "div",
    { class: "chips" },
    h("span", { class: "muted small" }, label),
    links.map(([text, href]) => h("a", { class: "chip name", href }, text)),
  );

/** Where a change's outcome is shown. It lets one change be under way at a time. */
export class Outcome {
  element = h("div", { class: "outcome" });

  /**
   * @template Answer
   * @param {string} action what is tried, as in "This key may not …"
   * @param {import("../lib/api.js").Call} call @param {(answer: Answer) => Child | void} done
   */
  async of(action, call, done) {
    if (this.element.ariaBusy) return;
    this.element.ariaBusy = "true";
    fill(this.element);
    try {
      fill(this.element, done(await send(call)) ?? null);
    } catch (error) {
      fill(this.element, failure(error, action));
    }
    this.element.ariaBusy = null;
  }
}
