import { h } from "./dom.js";

const STORED = "covisit.key";

/** Fires `change` when the key does. */
export const keyEvents = new EventTarget();

export const currentKey = () => sessionStorage.getItem(STORED) ?? "";

/** @type {Promise<boolean> | undefined} */
let asking;

/**
 * Asks for a key, once for all who need it, and resolves to whether it changed.
 * @param {boolean} [refused] whether the server has just refused the current one
 */
export function askForKey(refused = false) {
  asking ??= new Promise((resolve) => {
    const input = h("input", {
      id: "key",
      type: "password",
      required: true,
      autocomplete: "off",
      pattern: "\\s*[ -~]+\\s*",
      title: "A key has only ASCII characters.",
    });
    /** @param {string} key */
    const keep = (key) => {
      if (key) sessionStorage.setItem(STORED, key);
      else sessionStorage.removeItem(STORED);
      dialog.close("changed");
    };
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      keep(input.value.trim());
    };
    const dialog = h(
      "dialog",
      { "aria-labelledby": "key-title" },
      h(
        "form",
        { class: "stack", onsubmit },
        h("h2", { id: "key-title" }, "Enter an API key"),
        h("p", { class: "muted" }, "Use the server's COVISIT_ADMIN_KEY, or a key made with it. It is kept only until this tab closes."),
        refused && h("p", { class: "notice bad", role: "alert" }, "The server does not know that key. It may be mistyped or revoked."),
        h("label", { class: "field" }, h("span", {}, "Key"), input),
        h(
          "div",
          { class: "row" },
          h("button", { class: "primary" }, "Use this key"),
          h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
          currentKey() && h("button", { type: "button", onclick: () => keep("") }, "Forget the key"),
        ),
      ),
    );
    dialog.onclose = () => {
      const changed = dialog.returnValue === "changed";
      dialog.remove();
      asking = undefined;
      resolve(changed);
      if (changed) keyEvents.dispatchEvent(new Event("change"));
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
