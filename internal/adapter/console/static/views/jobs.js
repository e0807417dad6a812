import { h } from "../lib/dom.js";
import { ago, count, duration } from "../lib/format.js";
import { kindNames, kinds } from "../lib/kinds.js";
import { href } from "../lib/route.js";
import { Outcome } from "../ui/controls.js";
import { isActive, jobState, jobTrouble } from "../ui/jobs.js";
import { heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";

/** @param {Api.Job} job */
function describe(job) {
  const kind = kindNames.find((name) => name === job.kind);
  const data = kind ? kinds[kind].label.toLowerCase() : job.kind;
  /** @param {string} text */
  const trial = (text) => h("a", { class: "name", href: href(job.dataset, "tuning", { job: job.id }) }, text);
  switch (job.type) {
    case "tune":
      return [trial("Tune recommendations"), job.result?.candidates && detail(`${count(job.result.candidates.length, "candidate")} tried`)];
    case "evaluate":
      return trial("Score the settings");
    case "erase":
      return h("span", { class: "name" }, "Erase records");
    default:
      return [
        h("span", { class: "name" }, `Build results from ${data}`),
        job.result?.milliseconds !== undefined && detail(`Took ${duration(job.result.milliseconds / 1000)}`),
      ];
  }
}

/** @param {string} text */
const detail = (text) => h("div", { class: "reason" }, text);

/** @param {import("../lib/route.js").Page} page @param {Api.Job} job @param {Outcome} outcome */
export function cancelButton(page, job, outcome) {
  const onclick = () => outcome.of("cancel jobs", { method: "DELETE", path: `jobs/${job.id}` }, () => page.refresh());
  return isActive(job) && h("button", { type: "button", "aria-label": `Cancel job ${job.id}`, onclick }, "Cancel");
}

/** @param {import("../lib/route.js").Page} page */
export function jobs(page) {
  const outcome = new Outcome();
  return [
    heading("Jobs", "Work in the background, newest first. The last results go on serving while a job runs."),
    outcome.element,
    panel(page, {
      rows: 20,
      call: () => ({ path: "jobs", query: { dataset: page.dataset } }),
      every: (/** @type {Api.List<Api.Job>} */ { results }) => (results.some(isActive) ? 1000 : 3000),
      render: ({ results }) =>
        results.length
          ? table(
              results,
              [
                { label: "ID", numeric: true, extra: true, cell: (job) => job.id },
                { label: "Job", main: true, cell: (job) => [describe(job), jobTrouble(job)] },
                { label: "Asked for", extra: true, cell: (job) => h("time", { title: job.created_at }, ago(job.created_at)) },
                { label: "State", cell: (job) => h("div", { class: "row state" }, jobState(job), cancelButton(page, job, outcome)) },
              ],
              { key: (job) => job.id },
            )
          : empty("No jobs", "An upload or a change of settings starts one. Finished jobs are kept for a week."),
    }),
  ];
}
