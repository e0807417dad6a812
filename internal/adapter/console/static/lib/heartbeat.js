// The one mechanism by which every view notices that it is out of date, or that the server is gone or back.
import { apiCall, isTransient, send } from "./api.js";
import { keyEvents } from "./key.js";
import { poll, RECORD_POLL_MS, reloadAll } from "./poll.js";

/** @import { SendOptions } from "./api.js" */
/** @import { Page } from "./route.js" */

/** A server that takes longer over these small answers counts as out of reach. */
const TIMEOUT_MS = 15_000;

/** Whether the last load failed. It outlasts a page, as the files that wait for their upload do. */
let isFailing = false;

/**
 * Keeps a page's `holdings` and `settings` current for as long as it is open, whatever the server answers meanwhile.
 * The page's panels load again when those change, and when the server fails or recovers.
 * @param {Page} page
 * @param {{ onAnswer: () => void, onError: (error: unknown) => void }} handlers
 */
export function watchServer(page, handlers) {
  /** @param {{ holdings?: Api.Dataset, settings?: Api.Settings }} state */
  function onAnswer({ holdings, settings }) {
    const hasChanged = JSON.stringify([holdings, settings]) !== JSON.stringify([page.holdings, page.settings]);
    const hasRecovered = isFailing;

    page.holdings = holdings;
    page.settings = settings;
    isFailing = false;

    if (hasChanged) page.refresh();
    if (hasRecovered) reloadAll();
    handlers.onAnswer();
  }

  /** @param {unknown} error */
  function onError(error) {
    // What the key may no longer read must leave the screen. During an outage, the last answers are better than none.
    if (!isFailing && !isTransient(error)) page.refresh();

    isFailing = true;
    handlers.onError(error);
  }

  const poller = poll(page.signal, {
    load: (options) => load(page.dataset, { ...options, timeoutMs: TIMEOUT_MS }),
    onAnswer,
    onError,
    interval: () => RECORD_POLL_MS,
    retries: () => true,
  });

  function onKeyChange() {
    reloadAll();
    poller.restart(); // This one load may ask for another key, if the server refuses the new one.
  }

  keyEvents.addEventListener("change", onKeyChange, { signal: page.signal });
}

/**
 * @param {string} dataset empty for a view outside any dataset, which only needs to know that the server answers
 * @param {SendOptions} options
 */
async function load(dataset, options) {
  if (!dataset) {
    await send(apiCall("GET /v1/datasets", { query: { limit: 1 } }), options);
    return {};
  }

  const path = { dataset };
  const [holdings, settings] = await Promise.all([
    send(apiCall("GET /v1/datasets/{dataset}", { path }), options),
    send(apiCall("GET /v1/datasets/{dataset}/settings", { path }), options),
  ]);

  return { holdings, settings };
}
