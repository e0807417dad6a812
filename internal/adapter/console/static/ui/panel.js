// The building blocks of a view: its heading, cards, and panels, which are cards that show the answer to a call.
import { isBadInput, isOutage, isTransient, Problem, send } from "../lib/api.js";
import { curl } from "../lib/curl.js";
import { h, update } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { href } from "../lib/route.js";
import { clearFieldErrors, markField, revealMark } from "./field-errors.js";
import { failure, loading, notice, serverText } from "./states.js";

/** @import { Call, SendOptions } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */

/** The most rows that the API lists at once. */
const MAX_ROWS = 1000;

/**
 * @param {string} title
 * @param {Child} about
 * @param {Child} [controls]
 */
export function heading(title, about, controls) {
  const text = h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, about));
  return h("header", { class: "heading" }, text, controls);
}

/**
 * @param {{ title?: Child, about?: Child, controls?: Child }} header is shown only if it has a title
 * @param {Child[]} content
 */
export function card({ title, about, controls }, ...content) {
  if (!title) return h("section", { class: "card" }, content);

  const text = h("div", {}, h("h2", {}, title), about && h("p", { class: "muted small" }, about));
  return h("section", { class: "card" }, h("header", {}, text, controls), content);
}

/**
 * Shows text that is meant to be copied, with a button that does so.
 * @param {HTMLElement} code
 */
export function copyable(code) {
  const button = h("button", { type: "button", class: "quiet", "aria-live": "polite" }, "Copy");
  button.onblur = () => update(button, "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      update(button, "Copied");
    } catch {
      update(button, "Selected"); // There is no clipboard over plain HTTP.
    }
  };

  return h("div", { class: "copyable" }, code, button);
}

/** The footer of a card, which shows the card's call as a curl command. */
export function curlFooter() {
  const code = h("code");

  return {
    element: h("details", { class: "curl" }, h("summary", {}, "Show as curl"), copyable(code)),
    /** @param {Call} call */
    show: (call) => update(code, curl(call)),
  };
}

/**
 * @template {Api.Route} Route
 * @typedef {object} PanelOptions
 * @property {Child} [title]
 * @property {Child} [about]
 * @property {Child} [controls]
 * @property {number | (() => number)} [rows] how many rows to ask for at first
 * @property {() => Call<Route>} call
 * @property {() => Child} [placeholder] while it returns something, that is shown and the call is not sent
 * @property {(answer: Api.Answer<Route>) => Child} render is called again whenever the user chooses something
 * @property {(answer: Api.Answer<Route>) => void} [onAnswer]
 * @property {(answer: Api.Answer<Route>) => boolean} [showsNotes] false where `render` says the same in its own words
 * @property {(answer: Api.Answer<Route>) => number} [countRows] for a list in which `limit` is not for all rows together
 * @property {(problem: Problem) => Child} [notFound] what to show for a 404, in place of the error
 * @property {Element} [form] has the controls that the call is made from, beside which a refusal is shown
 * @property {(answer: Api.Answer<Route>) => number | undefined} [interval] the milliseconds until the next load
 */

/**
 * A card that shows the answer to one call, with the server's notes. It loads again when the dataset changes, when a
 * choice of the user's changes the call, and as often as `interval` says.
 * @template {Api.Route} Route
 * @param {Page} page
 * @param {PanelOptions<Route>} options
 */
export function panel(page, options) {
  const body = h("div", { class: "body", "aria-busy": "true" }, loading());
  const footer = curlFooter();
  const { route } = options.call();

  /** The call that was sent last, as JSON so that it can be compared. */
  let sentCall = "";
  /**
   * The answer that is shown, with its call and the most rows that this asked for.
   * @type {{ answer: Api.Answer<Route>, call: string, limit: number | undefined } | undefined}
   */
  let shown;

  /**
   * The control that the last refusal was about.
   * @type {HTMLElement | undefined}
   */
  let marked;

  function limit() {
    const first = typeof options.rows === "function" ? options.rows() : options.rows;
    return first && (page.rows.get(route) ?? first);
  }

  /** @returns {Call<Route>} */
  function currentCall() {
    const call = options.call();
    return { ...call, query: { ...call.query, limit: limit() } };
  }

  /** @param {Child[]} content */
  function show(...content) {
    update(body, content);
    body.removeAttribute("aria-busy");
  }

  function showMoreRows() {
    page.rows.set(route, Math.min(MAX_ROWS, 2 * (limit() ?? 0) + 10));
    poller.restart();
  }

  /** @param {SendOptions} sendOptions */
  async function load(sendOptions) {
    const call = currentCall();
    sentCall = JSON.stringify(call);
    footer.show(call);

    if (options.placeholder?.()) return undefined;
    if (!sendOptions.background) body.setAttribute("aria-busy", "true");

    return send(call, sendOptions);
  }

  /** @param {Child} [warning] */
  function draw(warning) {
    if (!shown) return;

    const { answer } = shown;
    const rows = options.countRows?.(answer) ?? listIn(answer, "results").length;
    const mayHaveMore = rows === shown.limit && rows < MAX_ROWS && rows !== totalOf(answer);

    const showsNotes = options.showsNotes?.(answer) ?? true;
    const notes = showsNotes && listIn(answer, "notes").map((note) => notice("plain", serverText(String(note))));
    const moreButton =
      mayHaveMore && h("button", { type: "button", class: "quiet more", onclick: showMoreRows }, "Show more");
    show(warning, options.render(answer), notes, moreButton);
  }

  /** @param {Api.Answer<Route> | undefined} answer */
  function onAnswer(answer) {
    unmark();

    if (answer === undefined) {
      shown = undefined;
      show(options.placeholder?.());
      return;
    }

    shown = { answer, call: sentCall, limit: limit() };
    options.onAnswer?.(answer);
    draw();
  }

  /** @param {unknown} error */
  function onError(error) {
    // During an outage, the last answer to the same call is better than none. The frame tells of a server that is gone.
    if (isTransient(error) && shown?.call === sentCall) {
      draw(!isOutage(error) && failure(error));
      return;
    }

    shown = undefined;
    unmark();

    marked = isBadInput(error) && options.form ? markField(options.form, error.message) : undefined;
    show(marked ? markNotice(marked) : errorContent(page, options, error));
  }

  /** Takes back the panel's own mark. One that a refused save has made stays. */
  function unmark() {
    if (marked?.ariaInvalid && options.form) clearFieldErrors(options.form);
    marked = undefined;
  }

  const interval = () => shown && options.interval?.(shown.answer);
  const poller = poll(page.signal, { load, onAnswer, onError, interval });
  page.addEventListener("refresh", poller.refresh);
  page.addEventListener("choice", () => {
    if (JSON.stringify(currentCall()) !== sentCall) poller.restart();
    else if (shown?.call === sentCall && !body.ariaBusy) draw();
  });

  return card(options, body, footer.element);
}

/** @param {HTMLElement} control */
function markNotice(control) {
  const button = h("button", { type: "button", onclick: () => revealMark(control) }, "Go to the field");
  return notice("plain", h("p", {}, "The list comes back once the marked field is mended."), button);
}

/**
 * What a panel shows in place of an answer. Each refusal comes with a way on.
 * @param {Page} page
 * @param {Pick<PanelOptions<Api.Route>, "notFound">} options
 * @param {unknown} error
 */
function errorContent(page, { notFound }, error) {
  if (!(error instanceof Problem)) return failure(error);
  if (notFound && error.status === 404) return notFound(error);

  const mayBeTheAddress = error.status === 400 && page.params.size > 0;
  const awaitsBuild = error.code === "not_built";
  return [
    failure(error),
    mayBeTheAddress && h("a", { class: "button more", href: href(page.dataset, page.view) }, "Start afresh"),
    awaitsBuild && h("a", { class: "button more", href: href(page.dataset, "jobs") }, "See the jobs"),
  ];
}

/**
 * A member of an answer that is a list, or an empty list if the answer has no such member.
 * @param {unknown} answer
 * @param {string} name
 * @returns {unknown[]}
 */
function listIn(answer, name) {
  const member = answer instanceof Object && Reflect.get(answer, name);
  return Array.isArray(member) ? member : [];
}

/**
 * How many rows an answer says that there are on all pages.
 * @param {unknown} answer
 */
function totalOf(answer) {
  return answer instanceof Object && "total" in answer ? answer.total : undefined;
}
