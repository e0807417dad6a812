// Starts trials, which are tuning and evaluation jobs, and shows the one that the address names or else the latest.
import { apiCall, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { navigate } from "../lib/route.js";
import { evaluationResult, tuningResult } from "../ui/accuracy.js";
import { checkboxField, form, inlineField, Outcome, select } from "../ui/controls.js";
import { cancelButton, evaluationOf, isActive, jobError, jobState, tuningOf } from "../ui/jobs.js";
import { card, curlFooter, heading, panel } from "../ui/panel.js";
import { empty, failure, loading, notice } from "../ui/states.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Choice } from "../ui/controls.js" */

const POLL_MS = 700;

/**
 * How long a search may take, in seconds.
 * @type {Choice[]}
 */
const budgets = [
  ["30", "30 seconds"],
  ["120", "2 minutes"],
  ["600", "10 minutes"],
  ["3600", "1 hour"],
];

/** @param {Page} page */
export function tuningView(page) {
  const jobID = page.get("job");

  return [
    heading("Tuning", "Hides some of each user's ratings, and looks for the settings that guess them best."),
    startCard(page),
    jobID ? trialPanel(page, jobID) : latestTrial(page),
  ];
}

/**
 * The form that starts a trial.
 * @param {Page} page
 */
function startCard(page) {
  const budget = select("budget", budgets, "120");
  const apply = h("input", { type: "checkbox", name: "apply", checked: true });
  const outcome = new Outcome();

  const path = { dataset: page.dataset };
  const evaluateCall = apiCall("POST /v1/datasets/{dataset}/evaluate", { path });
  const tuneCall = () =>
    apiCall("POST /v1/datasets/{dataset}/tune", { path, query: { budget: budget.value, apply: apply.checked } });

  /** @param {Api.Job} job */
  function showJob(job) {
    if (!page.signal.aborted) navigate(page.hrefWith({ job: job.id }));
  }

  const tune = () => outcome.send("tune", tuneCall(), showJob);
  const evaluate = () => outcome.send("score the settings", evaluateCall, showJob);

  const footer = curlFooter();
  footer.show(tuneCall());

  const controls = h(
    "div",
    { class: "row" },
    h("button", { class: "primary" }, "Start tuning"),
    inlineField("For at most", budget),
    checkboxField("Apply the best settings", apply),
    h("button", { type: "button", class: "apart", onclick: evaluate }, "Only score the current ones"),
  );
  const body = form({ class: "body", onchange: () => footer.show(tuneCall()) }, tune, controls, outcome.element);

  return card({}, body, footer.element);
}

/**
 * Looks for the dataset's latest trial, and shows it.
 * @param {Page} page
 */
function latestTrial(page) {
  const container = h("div", { class: "stack" }, loading());

  /** @param {Api.Job[]} jobs newest first */
  function showLatest(jobs) {
    const trial = jobs.find((job) => job.type === "tune" || job.type === "evaluate");
    if (!trial) {
      const advice =
        "Plain counts mostly recommend what is popular. A search often finds settings that do much better.";
      fill(container, card({}, empty("No recent tuning", advice)));
      return;
    }

    page.set("job", trial.id);
    fill(container, trialPanel(page, trial.id));
  }

  const call = apiCall("GET /v1/jobs", { query: { dataset: page.dataset } });
  poll(page.signal, {
    load: (options) => send(call, options),
    onAnswer: ({ results }) => showLatest(results),
    onError: (error) => fill(container, failure(error)),
  });

  return container;
}

/**
 * Follows a trial until it ends.
 * @param {Page} page
 * @param {string} id
 */
function trialPanel(page, id) {
  const outcome = new Outcome();

  return [
    outcome.element,
    panel(page, {
      call: () => apiCall("GET /v1/jobs/{id}", { path: { id } }),
      render: (job) => [trialHeader(page, job, outcome), jobError(job), trialResult(job)],
      notFound: () => empty("This job is gone", "Finished jobs are kept for a week."),
      interval: (job) => (isActive(job) ? POLL_MS : undefined),
    }),
  ];
}

/**
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
function trialHeader(page, job, outcome) {
  const title = h("h2", {}, job.type === "tune" ? "Tuning" : "Scoring", ` · job ${job.id}`);
  const actions = [cancelButton(page, job, outcome), applyButton(page, job, outcome)];

  return h("div", { class: "row" }, title, h("div", { class: "row apart" }, jobState(job), actions));
}

/**
 * A button that applies the best settings of a finished tuning, unless the job has done so itself.
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
function applyButton(page, job, outcome) {
  const tuning = tuningOf(job);
  if (job.state !== "done" || !tuning?.best || tuning.applied) return null;

  const call = apiCall("PATCH /v1/datasets/{dataset}/settings", {
    path: { dataset: page.dataset },
    json: { ratings: tuning.best.settings },
  });
  const appliedNotice = () => notice("good", "Applied. The results are being rebuilt.");
  const onclick = () => outcome.send("change settings", call, appliedNotice);

  return h("button", { type: "button", onclick }, "Apply the best");
}

/** @param {Api.Job} job */
function trialResult(job) {
  const tuning = tuningOf(job);
  if (tuning) return tuningResult(tuning);

  const evaluation = evaluationOf(job);
  if (evaluation) return evaluationResult(evaluation);

  if (job.result || !isActive(job)) return null;
  return empty(job.state === "queued" ? "Waiting for its turn" : "Working", "The figures show here as they come.");
}
