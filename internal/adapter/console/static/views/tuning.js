import { inDataset, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { go } from "../lib/route.js";
import { evaluationResult, tuningResult } from "../ui/accuracy.js";
import { check, form, Outcome, select } from "../ui/controls.js";
import { isActive, jobState, jobTrouble } from "../ui/jobs.js";
import { card, curlLine, heading, panel } from "../ui/panel.js";
import { empty, failure, loading, notice } from "../ui/states.js";
import { cancelButton } from "./jobs.js";

/** @typedef {import("../lib/route.js").Page} Page */

/** @param {Page} page */
function starter(page) {
  /** @type {import("../ui/controls.js").Choice[]} */
  const budgets = [
    ["30", "30 seconds"],
    ["120", "2 minutes"],
    ["600", "10 minutes"],
    ["3600", "1 hour"],
  ];
  const budget = select("budget", budgets, "120");
  const apply = h("input", { type: "checkbox", name: "apply", checked: true });
  const [outcome, foot] = [new Outcome(), curlLine()];
  /** @returns {import("../lib/api.js").Call} */
  const tune = () => ({ ...inDataset(page.dataset, "/tune", { budget: budget.value, apply: apply.checked }), method: "POST" });
  /** @param {Api.Job} job */
  const follow = (job) => {
    if (!page.signal.aborted) go(page.with({ job: job.id }));
  };
  const evaluate = () => outcome.of("score the settings", { ...inDataset(page.dataset, "/evaluate"), method: "POST" }, follow);
  foot.show(tune());
  return card(
    {},
    form(
      { class: "body", onchange: () => foot.show(tune()) },
      () => outcome.of("tune", tune(), follow),
      h(
        "div",
        { class: "row" },
        h("button", { class: "primary" }, "Start tuning"),
        h("label", { class: "inline" }, h("span", {}, "For at most"), budget),
        check("Apply the best settings", apply),
        h("button", { type: "button", class: "apart", onclick: evaluate }, "Only score the current ones"),
      ),
      outcome.element,
    ),
    foot.element,
  );
}

/** @param {Page} page @param {string} id */
function trial(page, id) {
  const outcome = new Outcome();
  /** @param {Api.Candidate} best */
  const applyButton = (best) => {
    /** @type {import("../lib/api.js").Call} */
    const patch = { ...inDataset(page.dataset, "/settings"), method: "PATCH", json: { ratings: best.settings } };
    const onclick = () => outcome.of("change settings", patch, () => notice("good", "Applied. The results are being rebuilt."));
    return h("button", { type: "button", onclick }, "Apply the best");
  };
  return [
    outcome.element,
    panel(page, {
      call: () => ({ path: `jobs/${encodeURIComponent(id)}` }),
      every: (/** @type {Api.Job} */ job) => (isActive(job) ? 700 : undefined),
      render: (job) => [
        h(
          "div",
          { class: "row" },
          h("h2", {}, job.type === "tune" ? "Tuning" : "Scoring", ` · job ${job.id}`),
          h(
            "div",
            { class: "row apart" },
            jobState(job),
            cancelButton(page, job, outcome),
            job.type === "tune" && job.state === "done" && job.result?.best && !job.result.applied && applyButton(job.result.best),
          ),
        ),
        jobTrouble(job),
        job.type === "tune" && job.result && tuningResult(job.result),
        job.type === "evaluate" && job.result && evaluationResult(job.result),
        !job.result &&
          isActive(job) &&
          empty(job.state === "queued" ? "Waiting for its turn" : "Working", "The figures show here as they come."),
      ],
      missing: () => empty("This job is gone", "Finished jobs are kept for a week."),
    }),
  ];
}

/** @param {Page} page */
function latestTrial(page) {
  const place = h("div", { class: "stack" }, loading());
  poll(page.signal, {
    load: (sending) => send({ path: "jobs", query: { dataset: page.dataset } }, sending),
    show(/** @type {Api.List<Api.Job>} */ { results }) {
      const job = results.find((job) => job.type === "tune" || job.type === "evaluate");
      const advice = "Plain counts mostly recommend what is popular. A search often finds settings that do much better.";
      if (job) page.set("job", job.id);
      fill(place, job ? trial(page, job.id) : card({}, empty("No recent tuning", advice)));
    },
    fail: (error) => fill(place, failure(error)),
  });
  return place;
}

/** @param {Page} page */
export const tuning = (page) => [
  heading("Tuning", "Hides some of each user's ratings, and looks for the settings that guess them best."),
  starter(page),
  page.get("job") ? trial(page, page.get("job")) : latestTrial(page),
];
