// Shows the state of a job, and reads its result.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, HOUR, MINUTE } from "../lib/format.js";
import { RECORD_POLL_MS } from "../lib/poll.js";
import { href } from "../lib/route.js";
import { inlineField, select } from "./controls.js";
import { panel } from "./panel.js";
import { empty, serverText } from "./states.js";
import { badge } from "./table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */
/** @import { Choice } from "./controls.js" */
/** @import { Outcome } from "./outcome.js" */

const ACTIVE_POLL_MS = 700;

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
      // A tuning that has applied its settings only waits for their build, so cancelling it then undoes nothing.
      return tuningOf(job)?.applied ? badge("good", "Done") : badge("plain", "Cancelled");
  }
}

/**
 * Says why a job failed, or what it waits for.
 * @param {Api.Job} job
 */
export function jobError(job) {
  if (!job.error) return null;

  const retry = job.retry_at && ` It will be tried again at ${new Date(job.retry_at).toLocaleTimeString()}.`;
  return h("p", { class: "reason" }, serverText(job.error, job.dataset), retry);
}

/**
 * A button that cancels a job, or nothing if it is too late for that.
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
export function cancelButton(job, outcome) {
  const isInForce = job.type === "erase" || job.type === "merge" || tuningOf(job)?.applied;
  if (!isActive(job) || isInForce) return null;

  const call = apiCall("DELETE /v1/jobs/{id}", { path: { id: job.id } });
  const onclick = () => outcome.send("cancel jobs", call);
  return h("button", { type: "button", "aria-label": `Cancel job ${job.id}`, onclick }, "Cancel");
}

/**
 * A button that starts a dataset's cancelled and failed builds again. Any patch of the settings does that.
 * @param {string} dataset
 * @param {Outcome} outcome
 */
export function buildAgainButton(dataset, outcome) {
  const call = apiCall("PATCH /v1/datasets/{dataset}/settings", { path: { dataset }, json: {} });
  return h("button", { type: "button", onclick: () => outcome.send("start builds", call) }, "Build again");
}

/**
 * Follows one job of the page's dataset until it ends.
 * @param {Page} page
 * @param {object} options
 * @param {() => string} options.id
 * @param {Record<string, string>} options.titles what to call each type of job that the view shows
 * @param {Outcome} options.outcome
 * @param {(job: Api.Job) => Child} options.renderResult
 * @param {(job: Api.Job) => void} [options.onAnswer]
 */
export function jobPanel(page, { id, titles, outcome, renderResult, onAnswer }) {
  const latestLink = () => h("a", { class: "button", href: href(page.dataset, page.view) }, "Show the latest");

  /** @param {Api.Job} job */
  function render(job) {
    if (job.dataset !== page.dataset) {
      const owner = h("a", { href: href(job.dataset, "jobs") }, job.dataset);
      return empty(`Job ${job.id} is another dataset's`, ["It belongs to ", owner, "."], latestLink());
    }
    if (!Object.hasOwn(titles, job.type)) return empty(`Job ${job.id} is of another type`, "", latestLink());

    const title = h("h2", {}, titles[job.type], ` · job ${job.id}`);
    const header = h(
      "div",
      { class: "row" },
      title,
      h("div", { class: "row apart" }, jobState(job), cancelButton(job, outcome)),
    );
    const waiting =
      isActive(job) &&
      empty(job.state === "queued" ? "Waiting for its turn" : "Working", "The figures show here as they come.");

    return [header, jobError(job), renderResult(job) || waiting];
  }

  return panel(page, {
    call: () => apiCall("GET /v1/jobs/{id}", { path: { id: id() } }),
    render,
    onAnswer,
    notFound: () => empty("This job is gone", "Finished jobs are kept for a week.", page.get("job") && latestLink()),
    interval: (job) => pollInterval([job]),
  });
}

/**
 * How soon to look at some jobs again.
 * @param {Api.Job[]} jobs
 */
export function pollInterval(jobs) {
  return jobs.some(isActive) ? ACTIVE_POLL_MS : RECORD_POLL_MS;
}

/** A menu of how long a tuning or a training may take. Its value is in seconds. */
export function budgetMenu() {
  /** @type {Choice[]} */
  const choices = [30, 2 * MINUTE, 10 * MINUTE, HOUR].map((seconds) => [String(seconds), duration(seconds)]);
  const menu = select("budget", choices, String(2 * MINUTE));

  return { element: inlineField("For at most", menu), value: () => menu.value };
}
