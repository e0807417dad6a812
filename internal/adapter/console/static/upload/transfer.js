// Sends a file to the server, and follows the build that the upload starts.
import { apiCall, send } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { kindNamed } from "../lib/kinds.js";
import { poll } from "../lib/poll.js";
import { buildAgainButton, isActive, jobError, progressBar } from "../ui/jobs.js";
import { Outcome } from "../ui/outcome.js";
import { failure, notice } from "../ui/states.js";
import { uploadCall } from "./dry-run.js";

/** @import { SendOptions } from "../lib/api.js" */
/** @import { Plan } from "./dry-run.js" */

const BUILD_POLL_MS = 400;

/** Tells this tab's idempotency keys from another's. */
const tabID = crypto.getRandomValues(new Uint32Array(3)).join("-");

/**
 * The idempotency keys that each file has been sent under, by plan.
 * @type {WeakMap<File, Map<string, string>>}
 */
const keysByFile = new WeakMap();
let keysMade = 0;

/**
 * Returns the same key whenever a file is sent with the same plan. If the answer to an upload is lost, sending it again
 * then cannot store the file twice.
 * @param {File} file
 * @param {Plan} plan
 */
function idempotencyKey(file, plan) {
  /** @type {Map<string, string>} */
  const keysByPlan = keysByFile.get(file) ?? new Map();
  keysByFile.set(file, keysByPlan);

  const planJSON = JSON.stringify(plan);
  let key = keysByPlan.get(planJSON);
  if (!key) {
    keysMade++;
    key = `console-${tabID}-${keysMade}`;
    keysByPlan.set(planJSON, key);
  }

  return key;
}

/**
 * Uploads a file, showing the progress and any failure. It goes on if the user moves to another view.
 * @param {Plan} plan
 * @param {File} file
 * @param {HTMLElement} container
 * @returns {Promise<Api.Report | undefined>} undefined if the upload failed or was cancelled
 */
export async function transfer(plan, file, container) {
  const cancellation = new AbortController();
  const cancelButton = h("button", { type: "button", onclick: () => cancellation.abort() }, "Cancel");
  const status = h("div", { class: "stack tight" });

  /** @param {number} share */
  function onProgress(share) {
    const isSent = share >= 1;
    cancelButton.hidden = isSent; // The server may store the file from here on.

    if (isSent) {
      update(status, h("span", {}, "Checking and storing the rows…"), progressBar(undefined, "Upload"));
    } else {
      const text = `Sent ${bytes(share * file.size)} of ${bytes(file.size)}`;
      update(status, h("span", {}, text), progressBar(share, "Upload"));
    }
  }

  fill(container, h("div", { class: "transfer" }, status, cancelButton));
  onProgress(0);
  cancelButton.focus();

  const call = uploadCall(plan, file);
  call.headers = { ...call.headers, "Idempotency-Key": idempotencyKey(file, plan) };

  try {
    return await send(call, { signal: cancellation.signal, onProgress });
  } catch (error) {
    if (cancellation.signal.aborted) fill(container, notice("plain", "The upload was cancelled."));
    else fill(container, failure(error, `upload ${file.name}`));

    container.scrollIntoView({ block: "nearest" });
    return undefined;
  }
}

/**
 * Returns an element that shows a build's progress.
 * @param {string} id the job's
 * @param {AbortSignal} signal
 * @param {() => void} onSuccess
 */
export function buildProgress(id, signal, onSuccess) {
  const container = h("div", { class: "stack tight" }, "Building the results…", progressBar(undefined, "Build"));
  const outcome = new Outcome();

  /**
   * Loads the job or, if a later one has taken over from it, that one.
   * @param {SendOptions} options
   */
  async function load(options) {
    for (;;) {
      const job = await send(apiCall("GET /v1/jobs/{id}", { path: { id } }), options);
      const successor = await successorOf(job, options);
      if (!successor) return job;

      id = successor;
    }
  }

  /** @param {Api.Job} job */
  function onAnswer(job) {
    if (isActive(job)) {
      const share = job.state === "running" ? job.progress : undefined;
      update(container, "Building the results…", progressBar(share, "Build"), jobError(job));
    } else if (job.state === "done") {
      update(container, "The results are ready.");
      onSuccess();
    } else {
      const ending = job.state === "failed" ? "failed" : "was cancelled";
      update(
        container,
        notice(
          "bad",
          h("strong", {}, `The data is stored, but its build ${ending}`),
          jobError(job),
          buildAgainButton(job.dataset, outcome),
        ),
        outcome.element,
      );
    }
  }

  poll(signal, {
    load,
    onAnswer,
    onError: (error) => update(container, failure(error)),
    interval: (job) => (isActive(job) ? BUILD_POLL_MS : undefined),
  });

  return container;
}

/**
 * The ID of the build that does a cancelled or failed one's work, if there is one.
 * @param {Api.Job} job
 * @param {SendOptions} options
 */
async function successorOf(job, options) {
  const kind = kindNamed(job.kind);
  if (!kind || isActive(job) || job.state === "done") return undefined;

  const dataset = await send(apiCall("GET /v1/datasets/{dataset}", { path: { dataset: job.dataset } }), options);
  const newest = dataset[kind]?.job_id;
  return newest === job.id ? undefined : newest;
}
