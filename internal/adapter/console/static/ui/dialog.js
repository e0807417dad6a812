// Asks before something is lost.
import { h } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Shows a question in a dialog, and resolves to whether the user agrees. Enter and Escape both decline.
 * @param {object} question
 * @param {string} question.title
 * @param {Child} question.content says how much will go, or what is there already
 * @param {string} question.yes names the action
 * @param {string} [question.no]
 * @returns {Promise<boolean>}
 */
export function confirmAction({ title, content, yes, no = "Cancel" }) {
  const dialog = h("dialog", { role: "alertdialog", "aria-labelledby": "question", "aria-describedby": "consequence" });

  const buttons = h(
    "div",
    { class: "row" },
    h("button", { type: "button", class: "danger", onclick: () => dialog.close("yes") }, yes),
    h("button", { type: "button", autofocus: true, onclick: () => dialog.close() }, no),
  );
  const consequence = h("div", { id: "consequence", class: "stack" }, content);
  dialog.append(h("div", { class: "stack" }, h("h2", { id: "question" }, title), consequence, buttons));

  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };

    document.body.append(dialog);
    dialog.showModal();
  });
}
