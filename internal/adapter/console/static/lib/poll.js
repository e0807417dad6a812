// Loads an answer, and keeps it current.
import { isTransient } from "./api.js";

/** @import { SendOptions } from "./api.js" */

const RETRY_MS = 2000;

/** How often a record that somebody else may change, such as a scenario, is loaded again. */
export const RECORD_POLL_MS = 3000;

const everyPoller = new EventTarget();

/**
 * Has everything on the screen load again, and drops the answers that are under way. It is for when all of them may be
 * out of date: the server is back, the key has changed, or this tab has changed something.
 */
export function reloadAll() {
  everyPoller.dispatchEvent(new Event("reload"));
}

/**
 * Loads an answer now, and again on `reloadAll` and as often as `interval` says, until the signal aborts.
 * Only one request is under way at a time, and none is repeated while the tab is hidden.
 * @template Answer
 * @param {AbortSignal} until
 * @param {object} handlers
 * @param {(options: SendOptions) => Promise<Answer>} handlers.load
 * @param {(answer: Answer) => void} handlers.onAnswer
 * @param {(error: unknown) => void} handlers.onError
 * @param {(answer: Answer) => number | undefined} [handlers.interval] the milliseconds until the next load, if any
 * @param {(error: unknown) => boolean} [handlers.retries] which failures are tried again; by default, transient ones
 */
export function poll(until, { load, onAnswer, onError, interval, retries = isTransient }) {
  /**
   * Aborts the load that is under way, if there is one.
   * @type {AbortController | undefined}
   */
  let inFlight;
  /** Whether a refresh had to be put off, because a load was under way or the tab was hidden. */
  let refreshPending = false;
  let timer = 0;

  /** @param {boolean} background whether the load is one that the user did not ask for */
  async function run(background) {
    stop();
    if (until.aborted) return;

    inFlight = new AbortController();
    const { signal } = inFlight;

    let delay;
    try {
      const answer = await load({ signal, background });
      if (signal.aborted) return;

      onAnswer(answer);
      delay = interval?.(answer);
    } catch (error) {
      if (signal.aborted) return;

      onError(error);
      if (retries(error)) delay = RETRY_MS;
    }

    // A handler may itself have restarted or ended the polling.
    if (signal.aborted) return;

    inFlight = undefined;
    if (refreshPending) timer = setTimeout(refresh, 0);
    else if (delay) timer = setTimeout(refresh, delay);
  }

  function stop() {
    inFlight?.abort();
    clearTimeout(timer);
    refreshPending = false;
  }

  /** Loads at once because the request has changed, and drops the answer to the old one. */
  function restart() {
    void run(false);
  }

  /** Loads again, as soon as that is possible, because the answer may have changed. */
  function refresh() {
    if (inFlight || document.hidden) refreshPending = true;
    else void run(true);
  }

  function onVisibilityChange() {
    if (refreshPending) refresh();
  }

  until.addEventListener("abort", stop);
  document.addEventListener("visibilitychange", onVisibilityChange, { signal: until });
  everyPoller.addEventListener("reload", () => void run(true), { signal: until });
  restart();

  return { restart, refresh };
}
