import { send } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { isActive, jobTrouble, progress } from "../ui/jobs.js";
import { failure, notice } from "../ui/states.js";
import { uploadCall } from "./dry-run.js";

/** Tells one tab's uploads from another's. */
const tabID = crypto.getRandomValues(new Uint32Array(3)).join("-");
/** The uploads whose answer never came. Sending one again under its key cannot store it twice. @type {WeakMap<File, Map<string, string>>} */
const unanswered = new WeakMap();
let uploads = 0;

/** @param {File} file @param {import("./dry-run.js").Plan} plan */
function idempotencyKey(file, plan) {
  const keys = unanswered.get(file) ?? new Map();
  const key = keys.get(JSON.stringify(plan)) ?? `console-${tabID}-${++uploads}`;
  unanswered.set(file, keys.set(JSON.stringify(plan), key));
  return key;
}

/**
 * Sends a file, showing the progress and any failure. It goes on if the user moves to another view.
 * @param {import("./dry-run.js").Plan} plan @param {File} file @param {HTMLElement} place
 * @returns {Promise<Api.Report | undefined>}
 */
export async function transfer(plan, file, place) {
  const [cancelling, ended] = [new AbortController(), new AbortController()];
  const status = h("div", { class: "stack tight" });
  const cancel = h("button", { type: "button", onclick: () => cancelling.abort() }, "Cancel");
  /** @param {number} share */
  const onProgress = (share) => {
    const sent = share >= 1;
    cancel.hidden = sent; // The server may store it from here on.
    const text = sent ? "Checking and storing the rows…" : `Sent ${bytes(share * file.size)} of ${bytes(file.size)}`;
    update(status, h("span", {}, text), progress(sent ? undefined : share, "Upload"));
  };
  fill(place, h("div", { class: "transfer" }, status, cancel));
  onProgress(0);
  cancel.focus();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
  const call = uploadCall(plan, file);
  try {
    const headers = { ...call.headers, "Idempotency-Key": idempotencyKey(file, plan) };
    return await send({ ...call, headers }, { signal: cancelling.signal, onProgress });
  } catch (error) {
    fill(place, cancelling.signal.aborted ? notice("plain", "The upload was cancelled.") : failure(error, `upload ${file.name}`));
    if (!place.isConnected) document.querySelector("main")?.prepend(place);
    place.scrollIntoView({ block: "nearest" });
    return undefined;
  } finally {
    ended.abort();
  }
}

/**
 * Shows a build's progress, and calls back if it ends well.
 * @param {Api.Job} job @param {AbortSignal} signal @param {() => void} done
 */
export function followBuild(job, signal, done) {
  const place = h("div", { class: "stack tight" }, "Building the results…", progress(undefined, "Build"));
  poll(signal, {
    load: (sending) => send({ path: `jobs/${job.id}` }, sending),
    show(/** @type {Api.Job} */ now) {
      if (isActive(now)) {
        update(place, "Building the results…", progress(now.state === "running" ? now.progress : undefined, "Build"), jobTrouble(now));
      } else if (now.state === "done") {
        update(place, "The results are ready.");
        done();
      } else
        update(
          place,
          notice(
            "bad",
            h("strong", {}, `The data is stored, but its build ${now.state === "failed" ? "failed" : "was cancelled"}`),
            jobTrouble(now),
          ),
        );
    },
    fail: (error) => update(place, failure(error)),
    every: (now) => (isActive(now) ? 400 : undefined),
  });
  return place;
}
