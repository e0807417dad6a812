// Shows a message of the server beside the field that it is about. A control says by which name the server knows it, in
// the attribute `data-param`, and stands in an element of the class `field` or `inline`.
import { Problem } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { fieldsByPath } from "../lib/settings.js";
import { inScreenWords } from "../lib/wording.js";

let errorsMade = 0;

/**
 * A refusal that the console finds by itself, in the form of the server's.
 * @param {string} detail starts with the `data-param` of the control that it is about
 */
export function refusal(detail) {
  return new Problem(422, { code: "bad_parameter", detail });
}

/**
 * Finds the control whose name comes first in a message. Of "pins" and "pins[0].until", it takes the longer.
 * @param {Element} form
 * @param {string} message
 */
function controlNamedIn(form, message) {
  const mentions = [...form.querySelectorAll("[data-param]")].flatMap((control) => {
    const param = control.getAttribute("data-param") ?? "";
    const position = positionOf(param, message);
    return control instanceof HTMLElement && position >= 0 ? [{ control, param, position }] : [];
  });

  return mentions.sort((a, b) => a.position - b.position || b.param.length - a.param.length)[0];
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

  const { control, param, position } = controlNamedIn(form, message) ?? {};
  const field = control?.closest(".field, .inline");
  if (!control || !param || !field) return undefined;

  // inScreenWords knows the labels of settings and of an upload's parameters. Any other name gets its field's.
  const label = control.dataset.label ?? field.querySelector(":scope > span, :scope > legend")?.textContent;
  const needsLabel = position === 0 && !param.endsWith("=") && !fieldsByPath.has(param);
  const text = inScreenWords(
    needsLabel ? `“${label}”${message.slice(param.length).replace(/^[\w.[\]]+/, "")}` : message,
  );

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

/**
 * Moves the focus to a marked control, and scrolls until its message can be seen.
 * @param {HTMLElement} control
 */
export function revealMark(control) {
  control.focus({ preventScroll: true });
  document.getElementById(control.getAttribute("aria-describedby") ?? "")?.scrollIntoView({ block: "nearest" });
}
