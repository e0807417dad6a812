// How often a scenario's lists were seen, clicked and bought from, in all and by day.
import { apiCall } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, DAY, money, number, percent } from "../../lib/format.js";
import { RECORD_POLL_MS } from "../../lib/poll.js";
import { columnChart } from "../../ui/charts.js";
import { choicesOf, paramMenu } from "../../ui/controls.js";
import { panel } from "../../ui/panel.js";
import { empty } from "../../ui/states.js";
import { legend, scrollable, stats, table } from "../../ui/table.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */
/** @import { Records, SavedScenario } from "../../ui/records.js" */

/** @typedef {Exclude<keyof Api.ScenarioDay, "day">} Figure */

/** @type {Record<Figure, { label: string, format: (value: number) => string }>} */
const figures = {
  ctr: { label: "Click-through rate", format: percent },
  revenue: { label: "Revenue", format: money },
  purchases: { label: "Purchases", format: number },
  clicks: { label: "Clicks", format: number },
  impressions: { label: "Impressions", format: number },
  users: { label: "Users", format: number },
};
const figureNames = /** @type {Figure[]} */ (Object.keys(figures));

/** More columns than this would be too thin to see. The table has the earlier days too. */
const MAX_CHART_DAYS = 366;

const DAY_MS = DAY * 1000;

/**
 * @param {Page} page
 * @param {Records} _records
 * @param {SavedScenario} scenario
 */
export function scenarioReport(page, _records, { name }) {
  const span = paramMenu(page, "days", "For", [
    ["30", "The last 30 days"],
    ["7", "The last 7 days"],
    ["90", "The last 90 days"],
    ["all", "All time"],
  ]);
  const figure = paramMenu(page, "figure", "Chart", choicesOf(figures, "ctr"));

  const from = () => (span.value() === "all" ? "" : dateOf(Date.now() - (Number(span.value()) - 1) * DAY_MS));

  return panel(page, {
    title: "What it sells",
    controls: h("div", { class: "row" }, span.element, figure.element),
    call: () =>
      apiCall("GET /v1/datasets/{dataset}/scenarios/{name}/report", {
        path: { dataset: page.dataset, name },
        query: { from: from() },
      }),
    showsNotes: ({ days }) => days.length > 0,
    render(report) {
      if (report.days.length > 0) return [totals(report), dayChart(report, figure.value()), dayTable(report.days)];

      const link = h("a", { class: "button", href: page.hrefWith({ tab: "snippet" }) }, "Get the snippet");
      return empty(
        "Nothing was counted in this time",
        "Impressions and clicks show here once a page shows the list and reports them.",
        link,
      );
    },
    interval: () => RECORD_POLL_MS,
  });
}

/**
 * A time's day in UTC, as in "2027-01-31".
 * @param {number} milliseconds
 */
function dateOf(milliseconds) {
  return new Date(milliseconds).toISOString().slice(0, "2027-01-31".length);
}

/**
 * Wilson's 95% interval for a click-through rate. There is none where clicks outnumber impressions.
 * @param {{ clicks: number, impressions: number }} counts
 * @returns {[low: number, high: number] | undefined}
 */
function ctrInterval({ clicks, impressions }) {
  if (impressions === 0 || clicks > impressions) return undefined;

  const z = 1.96;
  const center = clicks + z ** 2 / 2;
  const margin = z * Math.sqrt((clicks * (impressions - clicks)) / impressions + z ** 2 / 4);
  const total = impressions + z ** 2;

  return [Math.max(0, (center - margin) / total), (center + margin) / total];
}

/** @param {{ clicks: number, impressions: number }} counts */
function intervalText(counts) {
  return ctrInterval(counts)?.map(percent).join(" to ") ?? "";
}

/** @param {Api.ScenarioReport} report */
function totals(report) {
  return stats([
    ["Users", number(report.users), "Were shown a row"],
    ["Impressions", number(report.impressions), "Rows that were seen"],
    ["Clicks", number(report.clicks), "On those rows"],
    ["Click-through rate", percent(report.ctr), intervalText(report) && `Likely ${intervalText(report)}`],
    ["Purchases", number(report.purchases), "Of an item that was clicked here"],
    ["Revenue", money(report.revenue), "From those purchases"],
  ]);
}

/**
 * Every day of the report's span up to today, with zeros for those on which nothing was counted.
 * @param {Api.ScenarioReport} report
 * @returns {Api.ScenarioDay[]}
 */
function everyDay({ days, from }) {
  const byDate = new Map(days.map((day) => [day.day, day]));
  const times = days.map(({ day }) => Date.parse(day));

  const last = from ? Math.max(Date.parse(dateOf(Date.now())), ...times) : Math.max(...times);
  const first = Math.max(from ? Date.parse(from) : Math.min(...times), last - (MAX_CHART_DAYS - 1) * DAY_MS);

  return Array.from({ length: Math.round((last - first) / DAY_MS) + 1 }, (_, i) => {
    const day = dateOf(first + i * DAY_MS);
    return byDate.get(day) ?? { day, users: 0, impressions: 0, clicks: 0, ctr: 0, purchases: 0, revenue: 0 };
  });
}

/**
 * @param {Api.ScenarioReport} report
 * @param {Figure} figure
 */
function dayChart(report, figure) {
  const { label, format } = figures[figure];
  const hasIntervals = figure === "ctr";
  const days = everyDay(report);

  const columns = days.map((day) => ({
    value: day[figure],
    interval: hasIntervals ? ctrInterval(day) : undefined,
    title: [`${day.day}: ${format(day[figure])}`, hasIntervals && intervalText(day)].filter(Boolean).join("\n"),
  }));

  const chart = columnChart(columns, {
    format,
    summary: `${label} on each of ${count(days.length, "day")}. The table below has the figures.`,
    caption: `${label} by day, in UTC`,
    ends: [...new Set([days[0]?.day ?? "", days.at(-1)?.day ?? ""])],
  });
  const about =
    "The lines are 95% intervals. They take every impression as independent, so to compare two scenarios, run an experiment.";

  return [chart, hasIntervals && legend(about)];
}

/** @param {Api.ScenarioDay[]} days */
function dayTable(days) {
  /** @type {Column<Api.ScenarioDay>[]} */
  const columns = [
    { label: "Day", cell: ({ day }) => h("time", {}, day) },
    ...figureNames.toReversed().map((name) => ({
      label: figures[name].label,
      numeric: true,
      cell: (/** @type {Api.ScenarioDay} */ day) => figures[name].format(day[name]),
    })),
    { label: "95% interval", numeric: true, cell: intervalText },
  ];

  const rows = table(days.toReversed(), columns, { key: ({ day }) => day });
  return h("details", {}, h("summary", {}, "Show the days as a table"), scrollable("Days", rows));
}
