// Shows the state of a job, and reads its result.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { badge } from "./table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Outcome } from "./controls.js" */

/** @param {Api.Job} job */
export function isActive(job) {
  return job.state === "queued" || job.state === "running";
}

// The shape of a job's result depends on the job's type, which openapi.yaml says only in prose. So these three cast.

/**
 * The result of a tuning job, or null if the job is of another type or has none yet.
 * @param {Api.Job} job
 */
export function tuningOf(job) {
  return job.type === "tune" ? /** @type {Api.Tuning | null} */ (job.result) : null;
}

/**
 * The result of an evaluation job, or null if the job is of another type or has none yet.
 * @param {Api.Job} job
 */
export function evaluationOf(job) {
  return job.type === "evaluate" ? /** @type {Api.Evaluation | null} */ (job.result) : null;
}

/**
 * The result of a training job, or null if the job is of another type or is not done.
 * @param {Api.Job} job
 */
export function trainingOf(job) {
  return job.type === "train" && job.state === "done" ? /** @type {Api.Training | null} */ (job.result) : null;
}

/**
 * @param {number | undefined} share from 0 to 1, or undefined if it is not known
 * @param {string} label
 */
export function progressBar(share, label) {
  const percentage = share !== undefined && h("span", { class: "small muted" }, `${Math.floor(100 * share)}%`);
  return h("div", { class: "progress" }, h("progress", { value: share, "aria-label": label }), percentage);
}

/** @param {Api.Job} job */
export function jobState(job) {
  switch (job.state) {
    case "running":
      return progressBar(job.progress, `Job ${job.id}`);
    case "queued":
      return badge("warn", job.error ? "Waiting" : "Queued");
    case "done":
      return badge("good", "Done");
    case "failed":
      return badge("bad", "Failed");
    default:
      return badge("plain", "Cancelled");
  }
}

/**
 * Says why a job failed, or what it waits for.
 * @param {Api.Job} job
 */
export function jobError(job) {
  if (!job.error) return null;

  const retry = job.retry_at && ` It will be tried again at ${new Date(job.retry_at).toLocaleTimeString()}.`;
  return h("p", { class: "reason" }, job.error, retry);
}

/**
 * A button that cancels a job, or nothing if the job has ended.
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
export function cancelButton(page, job, outcome) {
  if (!isActive(job)) return null;

  const call = apiCall("DELETE /v1/jobs/{id}", { path: { id: job.id } });
  const onclick = () => outcome.send("cancel jobs", call, () => page.refresh());
  return h("button", { type: "button", "aria-label": `Cancel job ${job.id}`, onclick }, "Cancel");
}
