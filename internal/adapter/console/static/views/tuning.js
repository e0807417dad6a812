// Starts tunings and evaluations, and shows the one that the address names or else the latest.
import { apiCall, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll, RECORD_POLL_MS } from "../lib/poll.js";
import { differences } from "../lib/settings.js";
import { bestOf, evaluationResult, tuningResult } from "../ui/accuracy.js";
import { checkboxField, form } from "../ui/controls.js";
import { confirmAction } from "../ui/dialog.js";
import { budgetMenu, evaluationOf, isActive, jobPanel, tuningOf } from "../ui/jobs.js";
import { Outcome } from "../ui/outcome.js";
import { card, curlFooter, heading } from "../ui/panel.js";
import { empty, failure, loading, notice } from "../ui/states.js";
import { changeTable } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */

const titles = { tune: "Tuning", evaluate: "Evaluation" };

/** The first look for a trial takes the API's whole first page of jobs. After it, only one among the newest can be later. */
const NEWEST_JOBS = 20;

/** @param {Page} page */
export function tuningView(page) {
  const container = h("div", { class: "stack" }, loading());
  const outcome = new Outcome();
  const start = startCard(page, (job) => {
    page.set("job");
    show(job.id);
  });

  /** The trial that is shown, or "". */
  let shownID = "";

  /** @param {string} id */
  function show(id) {
    const isFirst = !shownID;
    shownID = id;
    if (!isFirst) {
      page.choose();
      return;
    }

    const trial = jobPanel(page, {
      id: () => shownID,
      titles,
      outcome,
      renderResult: (job) => trialResult(page, job, outcome),
      onAnswer: (job) => start.disable(job.dataset === page.dataset && job.type === "tune" && isActive(job)),
    });
    fill(container, outcome.element, trial);
  }

  /** @param {Api.Job | undefined} latest */
  function onLatest(latest) {
    if (page.get("job")) return;

    const advice = "Plain counts mostly recommend what is popular. A search often finds settings that do much better.";
    if (latest) show(latest.id);
    else if (!shownID) fill(container, card({}, empty("No recent tuning", advice)));
  }

  /** @type {number | undefined} */
  let limit;
  poll(page.signal, {
    load: (options) => send(apiCall("GET /v1/jobs", { query: { dataset: page.dataset, limit } }), options),
    onAnswer({ results }) {
      limit = NEWEST_JOBS;
      onLatest(results.find((job) => Object.hasOwn(titles, job.type)));
    },
    onError(error) {
      if (!shownID) fill(container, failure(error));
    },
    interval: () => RECORD_POLL_MS,
  });
  if (page.get("job")) show(page.get("job"));

  return [
    heading("Tuning", "Hides some of each user's ratings, and looks for the settings that guess them best."),
    start.element,
    container,
  ];
}

/**
 * The form that starts a trial.
 * @param {Page} page
 * @param {(job: Api.Job) => void} onStart
 */
function startCard(page, onStart) {
  const budget = budgetMenu();
  const apply = h("input", { type: "checkbox", name: "apply", checked: true });
  const startButton = h("button", { class: "primary" }, "Start tuning");
  const outcome = new Outcome();

  const path = { dataset: page.dataset };
  const evaluateCall = apiCall("POST /v1/datasets/{dataset}/evaluate", { path });
  const tuneCall = () =>
    apiCall("POST /v1/datasets/{dataset}/tune", { path, query: { budget: budget.value(), apply: apply.checked } });

  const tune = () => outcome.send("tune", tuneCall(), onStart);
  const evaluate = () => outcome.send("evaluate the settings", evaluateCall, onStart);

  const footer = curlFooter();
  footer.show(tuneCall());

  const controls = h(
    "div",
    { class: "row" },
    startButton,
    budget.element,
    checkboxField("Apply the best settings", apply),
    h("button", { type: "button", class: "apart", onclick: evaluate }, "Only evaluate the current ones"),
  );
  const body = form({ class: "body", onchange: () => footer.show(tuneCall()) }, tune, controls, outcome.element);

  return {
    element: card({}, body, footer.element),
    /** @param {boolean} isTuning */
    disable: (isTuning) => startButton.toggleAttribute("disabled", isTuning),
  };
}

/**
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Outcome} outcome
 */
function trialResult(page, job, outcome) {
  const evaluation = evaluationOf(job);
  if (evaluation) return evaluationResult(evaluation);

  const tuning = tuningOf(job);
  const result = tuning && tuningResult(tuning);
  return result && [settingsNotice(page, job, tuning, outcome), result];
}

/**
 * Says whether a tuning's best settings are the dataset's now and, if not, offers to make them so.
 * @param {Page} page
 * @param {Api.Job} job
 * @param {Api.Tuning} tuning
 * @param {Outcome} outcome
 */
function settingsNotice(page, job, tuning, outcome) {
  const best = bestOf(tuning);
  const { applied } = tuning;
  if (!best) return null;

  if (isActive(job))
    return applied && notice("good", "The best settings have been applied, and their results are being built.");

  const current = page.settings?.ratings ?? {};
  const isInUse = differences(current, { ...current, ...best.settings }).length === 0;
  if (isInUse) return notice("good", "The best settings are in use.");

  const text = applied
    ? "The best settings were applied, but have been changed since."
    : "The best settings are not in use.";
  const onclick = () => outcome.run("change settings", () => applyBest(page, best));
  return notice("plain", h("p", {}, text), h("button", { type: "button", onclick }, "Apply the best"));
}

/**
 * Asks first, since the best settings replace all of the section, with whatever has been saved there since the search.
 * @param {Page} page
 * @param {Api.Candidate} best
 */
async function applyBest(page, best) {
  const path = { dataset: page.dataset };
  const json = { ratings: best.settings };

  const current = await send(apiCall("GET /v1/datasets/{dataset}/settings", { path }));
  const preview = await send(apiCall("POST /v1/datasets/{dataset}/settings/preview", { path, json }));
  const changes = differences(current.ratings, preview.settings.ratings, "ratings");

  const isAgreed = await confirmAction({
    title: "Apply the best settings?",
    content: changeTable(changes),
    yes: "Apply them",
  });
  if (isAgreed) await send(apiCall("PATCH /v1/datasets/{dataset}/settings", { path, json }));
}
