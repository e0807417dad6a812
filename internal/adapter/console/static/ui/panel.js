import { isPassing, Problem, send } from "../lib/api.js";
import { curl } from "../lib/curl.js";
import { h, update } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { failure, loading } from "./states.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/api.js").Call} Call */

const MAX_ROWS = 1000;

/** @param {string} title @param {Child} about @param {Child} [controls] */
export const heading = (title, about, controls) =>
  h("header", { class: "heading" }, h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, about)), controls);

/** @param {{ title?: Child, about?: Child, controls?: Child }} head @param {Child[]} content */
export const card = ({ title, about, controls }, ...content) =>
  h(
    "section",
    { class: "card" },
    title && h("header", {}, h("div", {}, h("h2", {}, title), about && h("p", { class: "muted small" }, about)), controls),
    content,
  );

/** The foot of a card, which shows the call behind it. */
export function curlLine() {
  const code = h("code");
  const copy = h("button", { type: "button", class: "quiet", "aria-live": "polite" }, "Copy");
  copy.onblur = () => update(copy, "Copy");
  copy.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      update(copy, "Copied");
    } catch {
      update(copy, "Selected"); // There is no clipboard over plain HTTP.
    }
  };
  return {
    element: h("details", { class: "curl" }, h("summary", {}, "Show as curl"), h("div", {}, code, copy)),
    /** @param {Call} call */
    show: (call) => update(code, curl(call)),
  };
}

/**
 * A card that shows one call's answer, and keeps it current.
 * @template {object} Answer
 * @param {import("../lib/route.js").Page} page
 * @param {object} how
 * @param {Child} [how.title]
 * @param {Child} [how.about]
 * @param {Child} [how.controls]
 * @param {number} [how.rows] how many rows to ask for at first
 * @param {() => Call} how.call
 * @param {(answer: Answer) => Child} how.render
 * @param {() => Child} [how.missing] stands in for a 404
 * @param {(answer: Answer) => number | undefined} [how.every] without it, the card loads when the dataset changes
 */
export function panel(page, how) {
  let limit = how.rows;
  let asked = "";
  /** The last answer, and the call that it was for. @type {{ answer: Answer, to: string } | undefined} */
  let last;
  const body = h("div", { class: "body", "aria-busy": "true" }, loading());
  const foot = curlLine();
  const call = () => {
    const wanted = how.call();
    return { ...wanted, query: { ...wanted.query, limit } };
  };
  const more = () => {
    limit = Math.min(MAX_ROWS, 2 * (limit ?? 0) + 10);
    loader.restart();
  };
  /** @param {Child[]} content */
  const settle = (...content) => {
    update(body, content);
    body.removeAttribute("aria-busy");
  };

  const loader = poll(page.signal, {
    /** @returns {Promise<Answer>} */
    load(sending) {
      if (!sending.quiet) body.setAttribute("aria-busy", "true");
      asked = JSON.stringify(call());
      foot.show(call());
      return send(call(), sending);
    },
    show(answer) {
      last = { answer, to: asked };
      const full = "results" in answer && Array.isArray(answer.results) && answer.results.length === limit && limit < MAX_ROWS;
      settle(how.render(answer), full && h("button", { type: "button", class: "quiet more", onclick: more }, "Show more"));
    },
    fail(error) {
      if (how.missing && error instanceof Problem && error.status === 404) settle(how.missing());
      else settle(failure(error), isPassing(error) && last?.to === asked && how.render(last.answer));
    },
    every: how.every,
  });
  page.addEventListener("refresh", loader.refresh);
  page.addEventListener("params", () => asked !== JSON.stringify(call()) && loader.restart());
  return card(how, body, foot.element);
}
