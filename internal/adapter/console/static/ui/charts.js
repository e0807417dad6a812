// Charts. Each also gives its figures as text, for those who cannot hover over a mark or see it.
import { barMark, h } from "../lib/dom.js";
import { signedPercent } from "../lib/format.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {object} ChartColumn
 * @property {number} value
 * @property {string} title says what the column is, and its value
 * @property {[low: number, high: number]} [interval]
 * @property {string} [highlight] a class
 */

/** An early interval can reach very far, and would squeeze everything else into the start of the axis. */
const MAX_LIFT_SHOWN = 3;

/**
 * The smallest round number that is at least a value, and whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  if (value <= 0) return 2;

  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * Draws values as columns on one axis.
 * @param {ChartColumn[]} columns
 * @param {object} options
 * @param {(value: number) => string} options.format writes the axis's values
 * @param {string} options.summary stands for the chart where it cannot be seen
 * @param {Child} options.caption
 * @param {string[]} [options.ends] the labels of the first and the last column
 */
export function columnChart(columns, { format, summary, caption, ends }) {
  const top = roundUp(Math.max(...columns.map(({ value, interval }) => interval?.[1] ?? value)));
  const ticks = [top, top / 2, 0].map((value) => h("span", {}, format(value)));
  const axis = h("div", { class: "axis", "aria-hidden": "true" }, ticks);

  const marks = columns.map(({ value, title, interval, highlight }) =>
    h(
      "div",
      { title, class: highlight },
      barMark(value / top),
      interval && barMark(interval[1] / top, { class: "whisker" }, interval[0] / top),
    ),
  );
  const plot = h("div", { class: "plot", role: "img", "aria-label": summary }, marks);
  plot.style.setProperty("--columns", String(columns.length));

  const labels =
    ends &&
    h(
      "div",
      { class: "ends", "aria-hidden": "true" },
      ends.map((text) => h("span", {}, text)),
    );
  return h("figure", { class: "column-chart" }, axis, plot, labels, h("figcaption", {}, caption));
}

/**
 * Draws relative changes with their intervals, on one axis that has a line at no change.
 * @param {{ label: Child, lift: Api.Lift }[]} rows
 */
export function intervalChart(rows) {
  const figures = rows.flatMap(({ lift }) => [lift.estimate, lift.low, lift.high]);
  const largest = Math.max(0.01, ...figures.map((figure) => Math.abs(figure ?? 0)));
  const reach = Math.min(MAX_LIFT_SHOWN, roundUp(largest));

  // Nothing can fall by more than all of it.
  const floor = -Math.min(1, reach);

  /** @param {number} change */
  const shareOf = (change) => (change - floor) / (reach - floor);

  const entries = rows.map(({ label, lift: { estimate, low, high } }) => {
    const isAbove = low !== null && low > 0;
    const isBelow = high !== null && high < 0;
    const classes = [
      "range",
      isAbove && "above",
      isBelow && "below",
      low === null && "open-start",
      (high === null || high > reach) && "open-end",
    ];

    const track = h(
      "div",
      { class: classes.filter(Boolean).join(" "), "aria-hidden": "true" },
      estimate !== null && [
        barMark(shareOf(high ?? reach), {}, shareOf(low ?? floor)),
        barMark(shareOf(estimate), { class: "point" }),
      ],
    );
    const text = h(
      "div",
      { class: "numeric" },
      h("strong", {}, signedPercent(estimate)),
      h("div", { class: "reason" }, intervalText({ estimate, low, high })),
    );

    return h("li", {}, h("div", {}, label), track, text);
  });

  const ticks = [
    h("span", {}, signedPercent(floor)),
    h("span", { class: "zero" }, "0"),
    h("span", {}, signedPercent(reach)),
  ];
  const axis = h("li", { "aria-hidden": "true" }, h("div"), h("div", { class: "ends" }, ticks), h("div"));

  const chart = h("ul", { class: "interval-chart" }, entries, axis);
  chart.style.setProperty("--zero", `${100 * shareOf(0)}%`);
  return chart;
}

/** @param {Api.Lift} lift */
function intervalText({ estimate, low, high }) {
  if (estimate === null) return "the control has none";
  if (low === null && high === null) return "too early to bound";
  if (low === null) return `at most ${signedPercent(high)}`;
  if (high === null) return `at least ${signedPercent(low)}`;

  return `${signedPercent(low)} to ${signedPercent(high)}`;
}
