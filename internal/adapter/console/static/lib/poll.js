import { isPassing } from "./api.js";

const RETRY_MS = 2000;

/**
 * Keeps something loaded until a signal ends it. One request is under way at a time, and none while the tab is hidden.
 * @template Answer
 * @param {AbortSignal} until
 * @param {object} how
 * @param {(sending: import("./api.js").Sending) => Promise<Answer>} how.load
 * @param {(answer: Answer) => void} how.show
 * @param {(error: unknown) => void} how.fail
 * @param {(answer: Answer) => number | undefined} [how.every] the milliseconds until the next load, if there is to be one
 */
export function poll(until, { load, show, fail, every }) {
  /** @type {AbortController | undefined} */
  let running;
  let timer = 0;
  let owed = false;

  /** @param {boolean} quiet */
  async function run(quiet) {
    stop();
    if (until.aborted) return;
    running = new AbortController();
    const { signal } = running;
    let delay;
    try {
      const answer = await load({ signal, quiet });
      if (signal.aborted) return;
      show(answer);
      delay = every?.(answer);
    } catch (error) {
      if (signal.aborted) return;
      fail(error);
      if (isPassing(error)) delay = RETRY_MS;
    }
    if (signal.aborted) return;
    running = undefined;
    if (owed || delay) timer = setTimeout(refresh, owed ? 0 : delay);
  }

  function stop() {
    running?.abort();
    clearTimeout(timer);
    owed = false;
  }

  function refresh() {
    if (running || document.hidden) owed = true;
    else void run(true);
  }

  until.addEventListener("abort", stop);
  document.addEventListener("visibilitychange", () => owed && refresh(), { signal: until });
  void run(false);
  return {
    /** Loads at once because the question changed, and drops the answer to the old one. */
    restart: () => void run(false),
    /** Loads again because the answer may have changed. */
    refresh,
  };
}
