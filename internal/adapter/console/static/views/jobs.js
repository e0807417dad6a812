// The list of a dataset's jobs.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, duration } from "../lib/format.js";
import { kindNamed, kinds } from "../lib/kinds.js";
import { href } from "../lib/route.js";
import { buildAgainButton, cancelButton, jobError, jobState, pollInterval, trainingOf, tuningOf } from "../ui/jobs.js";
import { Outcome } from "../ui/outcome.js";
import { heading, panel } from "../ui/panel.js";
import { empty, serverText } from "../ui/states.js";
import { table } from "../ui/table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/** @param {Page} page */
export function jobsView(page) {
  const outcome = new Outcome();

  /** @type {Column<Api.Job>[]} */
  const columns = [
    { label: "ID", numeric: true, extra: true, cell: (job) => job.id },
    { label: "Job", main: true, cell: (job) => [describe(job), jobError(job)] },
    { label: "Asked for", extra: true, cell: (job) => h("time", { title: job.created_at }, ago(job.created_at)) },
    {
      label: "State",
      cell: (job) =>
        h("div", { class: "row state" }, jobState(job), cancelButton(job, outcome), retryControl(page, job, outcome)),
    },
  ];

  return [
    heading("Jobs", "Work in the background, newest first. The last results go on serving while a job runs."),
    outcome.element,
    panel(page, {
      rows: 20,
      call: () => apiCall("GET /v1/jobs", { query: { dataset: page.dataset } }),
      render({ results }) {
        if (results.length === 0) {
          return empty("No jobs", "An upload or a change of settings starts one. Finished jobs are kept for a week.");
        }
        return table(results, columns, { key: (job) => job.id });
      },
      interval: ({ results }) => pollInterval(results),
    }),
  ];
}

/**
 * A way to start again a job that has not done its work, unless a later job has taken that over.
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
function retryControl(page, job, outcome) {
  if (job.state !== "cancelled" && job.state !== "failed") return null;

  if (job.id === page.holdings?.for_you?.job_id) {
    return h("a", { class: "button", href: href(page.dataset, "training") }, "Train again");
  }

  const kind = kindNamed(job.kind);
  const holding = kind && page.holdings?.[kind];
  return holding?.job_id === job.id && !holding.fresh && buildAgainButton(page.dataset, outcome);
}

/**
 * Says what a job does.
 * @param {Api.Job} job
 */
function describe(job) {
  switch (job.type) {
    case "tune": {
      const candidates = tuningOf(job)?.candidates;
      const tried = candidates && detail(`${count(candidates.length, "candidate")} tried`);
      return [resultLink(job, "tuning", "Tune recommendations"), tried];
    }
    case "evaluate":
      return resultLink(job, "tuning", "Evaluate the settings");
    case "train":
      return [resultLink(job, "training", "Train the for-you model"), describeTraining(trainingOf(job))];
    case "erase":
      return h("span", { class: "name" }, "Erase records");
    case "merge":
      return h("span", { class: "name" }, "Merge users");
    default:
      return describeBuild(job);
  }
}

/**
 * Says how a model scored, and then what the server has to say of it, such as that the former one stays.
 * @param {Api.Training | null} training
 */
function describeTraining(training) {
  if (!training) return null;

  const facts = [count(training.events, "event")];
  if (training.milliseconds !== undefined) facts.push(`took ${duration(training.milliseconds / 1000)}`);

  const { model, baselines } = training;
  if (model && baselines?.popular) {
    const popular = baselines.popular.hit_rate.toFixed(3);
    facts.push(`hit rate ${model.hit_rate.toFixed(3)} in the top ${training.k}, against ${popular} for popular items`);
  }

  return [facts.join(" · "), ...training.notes.map((note) => serverText(note))].map(detail);
}

/** @param {Api.Job} job */
function describeBuild(job) {
  const kind = kindNamed(job.kind);
  const data = kind ? kinds[kind].label.toLowerCase() : job.kind;

  const milliseconds = job.result?.milliseconds;
  const took = typeof milliseconds === "number" && detail(`Took ${duration(milliseconds / 1000)}`);

  return [h("span", { class: "name" }, `Build results from ${data}`), took];
}

/**
 * @param {Api.Job} job
 * @param {string} view the one that shows its result
 * @param {string} text
 */
function resultLink(job, view, text) {
  return h("a", { class: "name", href: href(job.dataset, view, { job: job.id }) }, text);
}

/** @param {Child} text */
function detail(text) {
  return h("div", { class: "reason" }, text);
}
