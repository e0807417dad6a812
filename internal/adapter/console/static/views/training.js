// Starts a training of the for-you model, and shows the one that the address names or else the latest.
import { apiCall } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { ago, count, duration, percent, signedPercent } from "../lib/format.js";
import { href } from "../lib/route.js";
import { checkboxField, form } from "../ui/controls.js";
import { budgetMenu, isActive, jobPanel, trainingOf } from "../ui/jobs.js";
import { Outcome } from "../ui/outcome.js";
import { card, curlFooter, heading } from "../ui/panel.js";
import { empty, notice, serverText } from "../ui/states.js";
import { badge, legend, stats, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/** @typedef {{ label: string, about: string, accuracy: Api.NextItemAccuracy, isModel?: boolean }} ScoreRow */

/** @type {Record<keyof NonNullable<Api.Training["baselines"]>, { label: string, about: string }>} */
const baselines = {
  fixed_sum: { label: "Fixed sum", about: "The model's signals, added up without learning" },
  followers: { label: "Followers", about: "What most often follows the user's last item" },
  own_history: { label: "Own history", about: "The user's own items again" },
  popular: { label: "Popular", about: "The same list for everyone" },
};
const baselineNames = /** @type {(keyof typeof baselines)[]} */ (Object.keys(baselines));

/** @param {Page} page */
export function trainingView(page) {
  const trainButton = h("button", { class: "primary" }, "Train now");
  const outcome = new Outcome();

  const advice = "A training learns from the events, the ratings and the catalog. The lists go on serving meanwhile.";
  const container = h("div", { class: "stack" }, card({}, empty("Not trained yet", advice)));

  const jobID = () => page.get("job") || page.holdings?.for_you?.job_id || "";
  let hasPanel = false;

  function showLatest() {
    if (hasPanel || !jobID()) return;

    hasPanel = true;
    const training = jobPanel(page, {
      id: jobID,
      titles: { train: "Training" },
      outcome,
      renderResult: trainingResult,
      onAnswer: (job) =>
        trainButton.toggleAttribute("disabled", job.id === page.holdings?.for_you?.job_id && isActive(job)),
    });
    fill(container, outcome.element, training);
  }

  page.addEventListener("refresh", showLatest);
  showLatest();

  return [
    heading(
      "Training",
      "Teaches the for-you model what users want next, and scores it on events that it has not seen.",
    ),
    startCard(page, trainButton),
    container,
  ];
}

/**
 * @param {Page} page
 * @param {HTMLElement} trainButton
 */
function startCard(page, trainButton) {
  const budget = budgetMenu();
  const force = h("input", { type: "checkbox", name: "force" });
  const outcome = new Outcome();

  const call = () =>
    apiCall("POST /v1/datasets/{dataset}/train", {
      path: { dataset: page.dataset },
      query: { budget: budget.value(), force: force.checked || undefined },
    });
  const footer = curlFooter();
  footer.show(call());

  const state = legend(modelState(page));
  page.addEventListener("refresh", () => update(state, modelState(page)));

  const body = form(
    { class: "body", onchange: () => footer.show(call()) },
    () => outcome.send("train", call(), () => page.set("job")),
    h(
      "div",
      { class: "row" },
      trainButton,
      budget.element,
      checkboxField("Replace the model even if the new one is worse", force),
    ),
    state,
    outcome.element,
  );
  return card({}, body, footer.element);
}

/**
 * Says which model serves, what it predicts, and when it is trained again.
 * @param {Page} page
 */
function modelState({ dataset, holdings, settings }) {
  const builtAt = holdings?.for_you?.built_at;
  const { goal, retrain_seconds: pause } = settings?.for_you ?? {};

  return [
    builtAt && `The model that serves was trained ${ago(builtAt)}. `,
    `The goal is the next ${goal ? goal.join(" or ") : "event of any type"}. `,
    pause ? `Once trained, a dataset with new data trains again every ${duration(pause)}. ` : "Retraining is off. ",
    h("a", { href: href(dataset, "settings", { field: "for_you.goal" }) }, "Change that"),
  ];
}

/** @param {Api.Job} job */
function trainingResult(job) {
  const training = trainingOf(job);
  if (!training) return null;

  const { model, k, cases } = training;
  const took = training.milliseconds !== undefined && ` in ${duration(training.milliseconds / 1000)}`;
  const remarks = [
    !training.replaced && notice("warn", "This model is not in use. The one before it goes on serving."),
    training.notes.map((note) => notice("plain", serverText(note))),
  ];
  const size = legend(
    `Trained on ${count(training.events, "event")} of ${count(training.users, "user")} and ${count(training.items, "item")}`,
    took,
    ".",
  );
  if (!model) return [remarks, size];

  const rows = scoreRows(training, model);
  const popular = training.baselines?.popular;

  return [
    stats([
      ["Hit rate", percent(model.hit_rate), `The next item was in the top ${k}`],
      ["NDCG", model.ndcg.toFixed(3), "1 would put it first every time"],
      ["Gain", signedPercent(popular ? model.ndcg / popular.ndcg - 1 : null), "In NDCG, over listing what is popular"],
    ]),
    remarks,
    table(rows, scoreColumns, { key: (row) => row.label }),
    legend(
      `Each was asked for a list of ${k} before ${count(cases, "held-out event")}. MRR is the mean of 1 divided by the right item's rank.`,
    ),
    comparisonText(training),
    size,
  ];
}

/**
 * The model and its baselines, best first.
 * @param {Api.Training} training
 * @param {Api.NextItemAccuracy} model
 */
function scoreRows(training, model) {
  /** @type {ScoreRow[]} */
  const rows = [{ label: "For you", about: "What this training made", accuracy: model, isModel: true }];

  for (const name of baselineNames) {
    const accuracy = training.baselines?.[name];
    if (accuracy) rows.push({ ...baselines[name], accuracy });
  }

  return rows.sort((a, b) => b.accuracy.ndcg - a.accuracy.ndcg);
}

/** @type {Column<ScoreRow>[]} */
const scoreColumns = [
  {
    label: "List",
    main: true,
    cell: (row) => [
      h("span", { class: "name" }, row.label),
      row.isModel && [" ", badge("good", "The model")],
      h("div", { class: "reason" }, row.about),
    ],
  },
  { label: "MRR", numeric: true, extra: true, cell: (row) => row.accuracy.mrr.toFixed(3) },
  {
    label: "Hit rate",
    numeric: true,
    extra: true,
    bar: (row) => row.accuracy.hit_rate,
    cell: (row) => percent(row.accuracy.hit_rate),
  },
  { label: "NDCG", numeric: true, bar: (row) => row.accuracy.ndcg, cell: (row) => row.accuracy.ndcg.toFixed(3) },
];

/** @param {Api.Training} training */
function comparisonText({ previous: comparison }) {
  if (!comparison?.model || !comparison.previous) return null;

  const { cases, model, previous } = comparison;
  return legend(
    `On the same ${count(cases, "event")}, this model has an NDCG of ${model.ndcg.toFixed(3)}, and the one before it ${previous.ndcg.toFixed(3)}.`,
  );
}
