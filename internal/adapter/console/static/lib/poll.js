// Loads an answer, and keeps it current.
import { isTransient } from "./api.js";

/** @import { SendOptions } from "./api.js" */

const RETRY_MS = 2000;

/**
 * Loads an answer now, and again as often as `interval` says, until the signal aborts. A transient failure is retried.
 * Only one request is under way at a time, and none is repeated while the tab is hidden.
 * @template Answer
 * @param {AbortSignal} until
 * @param {object} handlers
 * @param {(options: SendOptions) => Promise<Answer>} handlers.load
 * @param {(answer: Answer) => void} handlers.onAnswer
 * @param {(error: unknown) => void} handlers.onError
 * @param {(answer: Answer) => number | undefined} [handlers.interval] the milliseconds until the next load, if any
 */
export function poll(until, { load, onAnswer, onError, interval }) {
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
      if (isTransient(error)) delay = RETRY_MS;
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
  restart();

  return { restart, refresh };
}
