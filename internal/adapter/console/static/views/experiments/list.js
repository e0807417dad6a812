// The list of experiments with the form that starts one and, where the address names one, its report.
import { apiCall } from "../../lib/api.js";
import { h, update } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { href, navigate } from "../../lib/route.js";
import { choicesOf, field, form, inlineField, nameInput, select } from "../../ui/controls.js";
import { Outcome } from "../../ui/outcome.js";
import { card, curlFooter, heading } from "../../ui/panel.js";
import { RowsField } from "../../ui/rows-field.js";
import { empty } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { withRecords } from "../scenarios/records.js";
import { experimentDetail, experimentState, metrics } from "./report.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Choice } from "../../ui/controls.js" */
/** @import { Column } from "../../ui/table.js" */
/** @import { Records } from "../scenarios/records.js" */

/** @param {Page} page */
export function experimentsView(page) {
  const name = page.get("name");
  if (name) return experimentDetail(page, name);

  return [
    heading("Experiments", "Shows each user one of several scenarios, and finds out which sells best."),
    withRecords(page, (records) => [listCard(page, records), startCard(page, records)]),
  ];
}

/**
 * @param {Page} page
 * @param {Records} records
 */
function listCard(page, records) {
  /** @param {Api.Experiment} experiment */
  const describe = ({ name, variants, metric }) => [
    h("a", { class: "name", href: page.hrefWith({ name }) }, name),
    h(
      "div",
      { class: "reason name" },
      `${Object.values(variants).join(" against ")}, by ${metrics[metric].label.toLowerCase()}`,
    ),
  ];

  /** @type {Column<Api.Experiment>[]} */
  const columns = [
    { label: "Experiment", main: true, cell: describe },
    { label: "Started", extra: true, cell: ({ started_at }) => h("time", { title: started_at }, ago(started_at)) },
    { label: "State", cell: experimentState },
  ];

  const body = h("div", { class: "body" });
  records.follow(() => {
    if (records.experiments.length === 0)
      update(body, empty("No experiments yet", "Copy a scenario, change the copy, and try it against the original."));
    else update(body, table(records.experiments, columns, { key: (experiment) => experiment.name }));
  });

  return card({}, body);
}

/**
 * The variants are named a, b and so on. The first is the control, and has the scenario that the pages ask for.
 * @param {Page} page
 * @param {Records} records
 */
function startCard(page, records) {
  const names = records.scenarios.map((scenario) => scenario.name);
  const [first = "", second] = names.toSorted((a, b) => Number(b === "home") - Number(a === "home"));

  if (!second) {
    const link = h("a", { class: "button", href: href(page.dataset, "scenarios") }, "Go to Scenarios");
    return card({ title: "New experiment" }, empty("An experiment takes two scenarios", "", link));
  }

  /** @type {Choice[]} */
  const choices = names.map((name) => [name, name]);
  const likeliestRival = names.find((name) => name !== first && name.startsWith(first)) ?? second;

  const name = nameInput("experiment-name");
  const scenario = select("scenario", choices, first);
  const metric = select("metric", choicesOf(metrics, "ctr"), "ctr");
  const share = h("input", { name: "share", type: "number", min: 1, max: 99, step: "any", placeholder: "Equal" });

  /** @type {RowsField<{ scenario: string }>} */
  const rivals = new RowsField({
    param: "variants",
    label: "Variants",
    help: "The scenarios to try against it.",
    noun: "variant",
    rows: [{ scenario: likeliestRival }],
    make: () => ({ scenario: second }),
    controls(row, prefix) {
      const menu = select(prefix, choices, row.scenario);
      menu.oninput = () => Object.assign(row, { scenario: menu.value });
      return inlineField("Scenario", menu);
    },
  });

  function call() {
    const scenarios = [scenario.value, ...rivals.rows.map((row) => row.scenario)];
    const letters = scenarios.map((_, i) => String.fromCharCode("a".charCodeAt(0) + i));

    const controlShare = share.valueAsNumber;
    const otherShare = (100 - controlShare) / rivals.rows.length;

    return apiCall("PUT /v1/datasets/{dataset}/experiments/{name}", {
      path: { dataset: page.dataset, name: name.value.trim() || "NAME" },
      json: {
        scenario: scenario.value,
        variants: Object.fromEntries(letters.map((letter, i) => [letter, scenarios[i] ?? ""])),
        control: "a",
        shares: share.value
          ? Object.fromEntries(letters.map((letter, i) => [letter, i === 0 ? controlShare : otherShare]))
          : null,
        metric: /** @type {Api.Metric} */ (metric.value),
      },
    });
  }

  const outcome = new Outcome();
  const footer = curlFooter();
  footer.show(call());

  const body = form(
    { class: "body", oninput: () => footer.show(call()) },
    () => outcome.send("start the experiment", call(), (started) => navigate(page.hrefWith({ name: started.name }))),
    h(
      "div",
      { class: "fields" },
      field("Name", name, "Small letters, digits, - and _."),
      field("Control", scenario, "The scenario that the pages ask for."),
      field("Metric", metric, "What decides the winner."),
      field("The control's share, in %", share, "The variants split the other users."),
    ),
    rivals.element,
    h("div", { class: "row" }, h("button", { class: "primary" }, "Start the experiment")),
    outcome.element,
  );

  const about = "It applies to the next request. Its scenarios cannot be changed while it runs.";
  return card({ title: "New experiment", about }, body, footer.element);
}
