// The building blocks of a view: its heading, cards, and panels, which are cards that show the answer to a call.
import { hasStatus, isTransient, send } from "../lib/api.js";
import { curl } from "../lib/curl.js";
import { h, update } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { failure, loading } from "./states.js";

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

/** The footer of a card, which shows the card's call as a curl command. */
export function curlFooter() {
  const code = h("code");

  const copyButton = h("button", { type: "button", class: "quiet", "aria-live": "polite" }, "Copy");
  copyButton.onblur = () => update(copyButton, "Copy");
  copyButton.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      update(copyButton, "Copied");
    } catch {
      update(copyButton, "Selected"); // There is no clipboard over plain HTTP.
    }
  };

  return {
    element: h("details", { class: "curl" }, h("summary", {}, "Show as curl"), h("div", {}, code, copyButton)),
    /** @param {Call} call */
    show: (call) => update(code, curl(call)),
  };
}

/**
 * A card that shows the answer to one call. It loads again when the dataset changes, when a change of the address
 * changes the call, and as often as `interval` says.
 * @template {Api.Route} Route
 * @param {Page} page
 * @param {object} options
 * @param {Child} [options.title]
 * @param {Child} [options.about]
 * @param {Child} [options.controls]
 * @param {number} [options.rows] how many rows to ask for at first
 * @param {() => Call<Route>} options.call
 * @param {(answer: Api.Answer<Route>) => Child} options.render
 * @param {() => Child} [options.notFound] what to show for a 404, in place of the error
 * @param {(answer: Api.Answer<Route>) => number | undefined} [options.interval] the milliseconds until the next load
 */
export function panel(page, options) {
  const body = h("div", { class: "body", "aria-busy": "true" }, loading());
  const footer = curlFooter();

  let limit = options.rows;
  /** The call that was sent last, as JSON so that it can be compared. */
  let sentCall = "";
  /**
   * The last answer, and the call that it was for.
   * @type {{ answer: Api.Answer<Route>, call: string } | undefined}
   */
  let lastSuccess;

  /** @returns {Call<Route>} */
  function currentCall() {
    const call = options.call();
    return { ...call, query: { ...call.query, limit } };
  }

  /** @param {Child[]} content */
  function show(...content) {
    update(body, content);
    body.removeAttribute("aria-busy");
  }

  function showMoreRows() {
    limit = Math.min(MAX_ROWS, 2 * (limit ?? 0) + 10);
    poller.restart();
  }

  /** @param {SendOptions} sendOptions */
  function load(sendOptions) {
    if (!sendOptions.background) body.setAttribute("aria-busy", "true");

    const call = currentCall();
    sentCall = JSON.stringify(call);
    footer.show(call);

    return send(call, sendOptions);
  }

  /** @param {Api.Answer<Route>} answer */
  function onAnswer(answer) {
    lastSuccess = { answer, call: sentCall };

    const mayHaveMore = limit !== undefined && limit < MAX_ROWS && rowCount(answer) === limit;
    const moreButton =
      mayHaveMore && h("button", { type: "button", class: "quiet more", onclick: showMoreRows }, "Show more");
    show(options.render(answer), moreButton);
  }

  /** @param {unknown} error */
  function onError(error) {
    if (options.notFound && hasStatus(error, 404)) {
      show(options.notFound());
    } else if (isTransient(error) && lastSuccess?.call === sentCall) {
      // During an outage, the last answer to the same call is better than none.
      show(failure(error), options.render(lastSuccess.answer));
    } else {
      show(failure(error));
    }
  }

  const poller = poll(page.signal, { load, onAnswer, onError, interval: options.interval });
  page.addEventListener("refresh", poller.refresh);
  page.addEventListener("params", () => {
    if (JSON.stringify(currentCall()) !== sentCall) poller.restart();
  });

  return card(options, body, footer.element);
}

/**
 * The number of rows in an answer, or undefined if it is not a list.
 * @param {unknown} answer
 */
function rowCount(answer) {
  if (answer instanceof Object && "results" in answer && Array.isArray(answer.results)) return answer.results.length;
  return undefined;
}
