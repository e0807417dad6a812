// Shows a message of the server beside the field that it is about. A control says by which name the server knows it, in
// the attribute `data-param`, and stands in an element of the class `field`.
import { h } from "../lib/dom.js";
import { inScreenWords } from "../lib/wording.js";

let errorsMade = 0;

/**
 * Finds the control whose name comes first in a message.
 * @param {Element} form
 * @param {string} message
 */
export function controlNamedIn(form, message) {
  const mentions = [...form.querySelectorAll("[data-param]")].flatMap((control) => {
    const param = control.getAttribute("data-param") ?? "";
    const position = positionOf(param, message);
    return control instanceof HTMLElement && position >= 0 ? [{ control, param, position }] : [];
  });

  return mentions.sort((a, b) => a.position - b.position)[0];
}

/**
 * Where a message names a parameter, or -1. A name that is a plain word, such as "limit", counts only at the start.
 * @param {string} param
 * @param {string} message
 */
function positionOf(param, message) {
  const escaped = param.replace(/[^\w=]/g, "\\$&");
  const start = /[.=]/.test(param) ? "(?<![\\w.])" : "^";
  const end = param.endsWith("=") ? "" : "(?!\\w)";

  return message.search(new RegExp(`${start}${escaped}${end}`));
}

/**
 * Shows a message beside the field that it names. It stays until the user changes that field, or `clearFieldErrors`.
 * @param {Element} form
 * @param {string} message as the server wrote it
 * @returns {HTMLElement | undefined} the field's control, or undefined if the message names none
 */
export function markField(form, message) {
  clearFieldErrors(form);

  const { control, param } = controlNamedIn(form, message) ?? {};
  const field = control?.closest(".field");
  if (!control || !param || !field) return undefined;

  const label = field.querySelector(":scope > span, :scope > legend")?.textContent ?? "";
  const isPlainWord = !/[.=]/.test(param);
  const text = inScreenWords(isPlainWord ? message.replace(/^[\w.[\]]+/, () => `“${label}”`) : message);

  errorsMade++;
  const id = `field-error-${errorsMade}`;
  field.append(h("small", { id, class: "field-error", role: "alert" }, text));
  field.addEventListener("input", () => clearFieldErrors(field), { once: true });

  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", id);

  const folded = control.closest("details");
  if (folded) folded.open = true;

  return control;
}

/** @param {Element} form */
export function clearFieldErrors(form) {
  for (const error of form.querySelectorAll(".field-error")) {
    error.remove();
  }

  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}
