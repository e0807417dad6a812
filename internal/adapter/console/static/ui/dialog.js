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
    // The question is about the view that the user is leaving.
    const decline = () => dialog.close();
    addEventListener("hashchange", decline);

    dialog.onclose = () => {
      removeEventListener("hashchange", decline);
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };

    document.body.append(dialog);
    dialog.showModal();
  });
}

/**
 * Asks before changes that are not saved are dropped.
 * @param {string} title
 * @param {string[]} subjects what has been changed
 */
export function confirmDiscard(title, subjects) {
  const content = `Your changes to ${subjects.join(" and ")} will be lost.`;
  return confirmAction({ title, content, yes: "Discard the changes", no: "Keep editing" });
}
