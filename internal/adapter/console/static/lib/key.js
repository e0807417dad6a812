// Keeps the API key until the tab closes, and asks the user for one.
import { h } from "./dom.js";

const STORAGE_NAME = "covisit.key";

/** Fires `change` when the key changes. */
export const keyEvents = new EventTarget();

/**
 * The outcome of the dialog, while one is open.
 * @type {Promise<boolean> | undefined}
 */
let pendingAnswer;

/** The key, or "" if there is none. */
export function currentKey() {
  return sessionStorage.getItem(STORAGE_NAME) ?? "";
}

/** @param {string} key empty to forget the current one */
export function setKey(key) {
  if (key) sessionStorage.setItem(STORAGE_NAME, key);
  else sessionStorage.removeItem(STORAGE_NAME);

  keyEvents.dispatchEvent(new Event("change"));
}

/**
 * Asks the user for a key, and resolves to whether the key changed. Callers that ask meanwhile share the one dialog.
 * @param {boolean} [refused] whether the server has just refused the current key
 */
export function askForKey(refused = false) {
  pendingAnswer ??= new Promise((resolve) => {
    /** @type {string | undefined} */
    let newKey;

    const dialog = keyDialog(refused, (key) => {
      newKey = key;
      dialog.close();
    });
    dialog.onclose = () => {
      dialog.remove();
      pendingAnswer = undefined;

      resolve(newKey !== undefined);
      if (newKey !== undefined) setKey(newKey);
    };

    document.body.append(dialog);
    dialog.showModal();
  });

  return pendingAnswer;
}

/**
 * @param {boolean} refused
 * @param {(key: string) => void} onKey is given the new key, or "" to forget the current one
 */
function keyDialog(refused, onKey) {
  const dialog = h("dialog", { "aria-labelledby": "key-title" });
  const input = h("input", {
    id: "key",
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[ -~]+\\s*",
    title: "A key has only ASCII characters.",
  });

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    onKey(input.value.trim());
  }

  const buttons = h(
    "div",
    { class: "row" },
    h("button", { class: "primary" }, "Use this key"),
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
    currentKey() && h("button", { type: "button", onclick: () => onKey("") }, "Forget the key"),
  );
  const form = h(
    "form",
    { class: "stack", onsubmit },
    h("h2", { id: "key-title" }, "Enter an API key"),
    h(
      "p",
      { class: "muted" },
      "Use the server's COVISIT_ADMIN_KEY, or a key made with it. It is kept only until this tab closes.",
    ),
    refused &&
      h(
        "p",
        { class: "notice bad", role: "alert" },
        "The server does not know that key. It may be mistyped or revoked.",
      ),
    h("label", { class: "field" }, h("span", {}, "Key"), input),
    buttons,
  );

  dialog.append(form);
  return dialog;
}
