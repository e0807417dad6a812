// One experiment: its verdict, each variant's figures, and each lift with its interval.
import { apiCall, send } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, dateTime, money, number, percent } from "../../lib/format.js";
import { RECORD_POLL_MS } from "../../lib/poll.js";
import { href } from "../../lib/route.js";
import { intervalChart } from "../../ui/charts.js";
import { confirmAction } from "../../ui/dialog.js";
import { Outcome } from "../../ui/outcome.js";
import { heading, panel } from "../../ui/panel.js";
import { empty, notice } from "../../ui/states.js";
import { badge, legend, scrollable, table } from "../../ui/table.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

/** @type {Record<Api.Metric, { label: string, format: (value: number) => string }>} */
export const metrics = {
  ctr: { label: "Click-through rate", format: percent },
  conversion: { label: "Conversion", format: percent },
  revenue_per_user: { label: "Revenue per user", format: money },
};
const metricNames = /** @type {Api.Metric[]} */ (Object.keys(metrics));

/** @param {{ stopped_at: string | null }} experiment */
export function experimentState({ stopped_at }) {
  return stopped_at ? badge("plain", "Stopped") : badge("good", "Running");
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function experimentDetail(page, name) {
  const outcome = new Outcome();
  const listLink = () => h("a", { class: "button", href: href(page.dataset, "experiments") }, "All experiments");

  /** @param {Api.ExperimentReport} report */
  function render(report) {
    const { started_at, stopped_at, winner, sample_ratio_mismatch: isBroken } = report;
    const span = stopped_at
      ? `From ${dateTime(started_at)} to ${dateTime(stopped_at)}`
      : `Since ${dateTime(started_at)}`;

    return [
      h(
        "div",
        { class: "row" },
        experimentState(report),
        h("span", { class: "muted small" }, span),
        h("div", { class: "row apart" }, actions(page, report, outcome)),
      ),
      notice(isBroken ? "bad" : winner ? "good" : "plain", h("strong", {}, report.verdict)),
      variantTable(page, report),
      liftCharts(report),
      legend(
        "Each bar is a 95% interval for how far a variant is above the control. While it spans 0, the difference may be chance. ",
        "The intervals stay valid however often you look.",
      ),
    ];
  }

  return [
    heading(name, "An experiment. Each user keeps one variant.", listLink()),
    outcome.element,
    panel(page, {
      call: () =>
        apiCall("GET /v1/datasets/{dataset}/experiments/{name}/report", { path: { dataset: page.dataset, name } }),
      render,
      notFound: () => empty("No such experiment", "It may have been deleted.", listLink()),
      interval: () => RECORD_POLL_MS,
    }),
  ];
}

/**
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 */
function variantTable(page, { variants, control, winner }) {
  /** @param {Api.VariantReport} row */
  const describe = (row) => [
    h("span", { class: "name" }, row.variant),
    row.variant === control && [" ", badge("plain", "Control")],
    row.variant === winner && [" ", badge("good", "Winner")],
    h(
      "div",
      { class: "reason" },
      h("a", { href: href(page.dataset, "scenarios", { name: row.scenario }) }, row.scenario),
      ` · ${percent(row.share)} of users`,
    ),
  ];

  /** @type {Column<Api.VariantReport>[]} */
  const columns = [
    { label: "Variant", main: true, cell: describe },
    { label: "Users", numeric: true, cell: (row) => number(row.users) },
    { label: "Impressions", numeric: true, cell: (row) => number(row.impressions) },
    { label: "Clicks", numeric: true, cell: (row) => number(row.clicks) },
    ...metricNames.map((name) => ({
      label: metrics[name].label,
      numeric: true,
      cell: (/** @type {Api.VariantReport} */ row) => metrics[name].format(row[name]),
    })),
  ];
  return scrollable("Variants", table(variants, columns, { key: (row) => row.variant }));
}

/**
 * A chart for each metric, starting with the one that decides.
 * @param {Api.ExperimentReport} report
 */
function liftCharts({ variants, metric: deciding }) {
  return [deciding, ...metricNames.filter((name) => name !== deciding)].map((metric) => {
    const rows = variants.flatMap(({ variant, scenario, lift }) => {
      const label = [
        h("span", { class: "name" }, variant),
        scenario !== variant && h("div", { class: "reason name" }, scenario),
      ];
      return lift ? [{ label, lift: lift[metric] }] : [];
    });

    const title = h(
      "h3",
      {},
      metrics[metric].label,
      metric === deciding && [" ", badge("plain", "Decides the winner")],
    );
    return h("section", { "data-key": metric }, title, intervalChart(rows));
  });
}

/**
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 * @param {Outcome} outcome
 */
function actions(page, report, outcome) {
  /**
   * @param {string} text
   * @param {string} action
   * @param {(page: Page, report: Api.ExperimentReport) => Promise<Node | void>} steps
   */
  const button = (text, action, steps) =>
    h(
      "button",
      { type: "button", "data-key": text, onclick: () => outcome.run(action, () => steps(page, report)) },
      text,
    );

  const hasBetterVariant = report.winner !== null && report.winner !== report.control;
  return [
    hasBetterVariant && button("Use the winner", "use the winner", useWinner),
    !report.stopped_at && button("Stop", "stop the experiment", stop),
    button("Delete", "delete the experiment", remove),
  ];
}

/**
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 */
function pathOf(page, report) {
  return { dataset: page.dataset, name: report.experiment };
}

/**
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 */
async function stop(page, report) {
  const content =
    "Every user gets the scenario that the pages ask for again. The report stays, but the experiment cannot be resumed.";
  const isAgreed = await confirmAction({ title: `Stop “${report.experiment}”?`, content, yes: "Stop it" });
  if (isAgreed)
    await send(apiCall("POST /v1/datasets/{dataset}/experiments/{name}/stop", { path: pathOf(page, report) }));
}

/**
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 */
async function remove(page, report) {
  const users = report.variants.reduce((sum, variant) => sum + variant.users, 0);
  const content = `Its report on ${count(users, "user")} goes for good. The scenarios stay.`;
  if (!(await confirmAction({ title: `Delete “${report.experiment}”?`, content, yes: "Delete it" }))) return;

  await send(apiCall("DELETE /v1/datasets/{dataset}/experiments/{name}", { path: pathOf(page, report) }));
  page.leaveFor(href(page.dataset, "experiments"), `Deleted ${report.experiment}.`);
}

/**
 * Stops the experiment, and gives the scenario that the pages ask for the winner's sources and rules.
 * @param {Page} page
 * @param {Api.ExperimentReport} report
 */
async function useWinner(page, report) {
  const { dataset } = page;
  const path = pathOf(page, report);

  const { scenario: name, variants } = await send(apiCall("GET /v1/datasets/{dataset}/experiments/{name}", { path }));
  const winner = variants[report.winner ?? ""] ?? name;

  /** @param {string} scenario */
  const load = (scenario) =>
    send(apiCall("GET /v1/datasets/{dataset}/scenarios/{name}", { path: { dataset, name: scenario } }));
  const [current, winning] = await Promise.all([load(name), load(winner)]);

  // Whether browsers may ask for the scenario is no part of what was tried.
  const json = { ...winning, name, public: current.public };
  const done = notice("good", `“${name}” now has the sources and rules of “${winner}”.`);
  if (report.stopped_at && JSON.stringify(json) === JSON.stringify(current)) return done;

  const stops = report.stopped_at ? "" : "The experiment stops. ";
  const content = `${stops}“${name}” gets the sources, rules and pins that “${winner}” has now, and its own are lost.`;
  if (!(await confirmAction({ title: `Show “${winner}” to everybody?`, content, yes: "Use it" }))) return;

  await send(apiCall("POST /v1/datasets/{dataset}/experiments/{name}/stop", { path }));
  await send(apiCall("PUT /v1/datasets/{dataset}/scenarios/{name}", { path: { dataset, name }, json }));

  return done;
}
