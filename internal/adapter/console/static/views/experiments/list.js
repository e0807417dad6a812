// The list of experiments with the form that starts one and, where the address names one, its report.
import { apiCall, send } from "../../lib/api.js";
import { h, update } from "../../lib/dom.js";
import { ago } from "../../lib/format.js";
import { href } from "../../lib/route.js";
import { choicesOf, field, form, inlineField, nameInput, plainChoices, select, setChoices } from "../../ui/controls.js";
import { refusal } from "../../ui/field-errors.js";
import { Outcome } from "../../ui/outcome.js";
import { card, curlFooter, heading } from "../../ui/panel.js";
import { onceRecorded, withRecords } from "../../ui/records.js";
import { RowsField } from "../../ui/rows-field.js";
import { empty } from "../../ui/states.js";
import { table } from "../../ui/table.js";
import { experimentDetail, experimentState, metrics } from "./report.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */
/** @import { Records } from "../../ui/records.js" */

/** @param {Page} page */
export function experimentsView(page) {
  const name = page.get("name");
  if (name) return experimentDetail(page, name);

  return [
    heading("Experiments", "Shows each user one of several scenarios, and finds out which sells best."),
    withRecords(page, (records) => {
      const link = h("a", { class: "button", href: href(page.dataset, "scenarios") }, "Go to Scenarios");
      const tooFew = card({ title: "New experiment" }, empty("An experiment takes two scenarios", "", link));

      return [
        listCard(page, records),
        onceRecorded(records, tooFew, () => records.scenarios.length > 1 && startCard(page, records)),
      ];
    }),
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
 * Each variant is named after its scenario. The control has the scenario that the pages ask for.
 * @param {Page} page
 * @param {Records} records
 */
function startCard(page, records) {
  const names = () => records.scenarios.map((saved) => saved.name);

  const choices = () => plainChoices(names());

  const name = nameInput("experiment-name");
  const control = select("control", choices(), "home");
  control.dataset.param = "control";

  const metric = select("metric", choicesOf(metrics, "ctr"), "ctr");
  const share = h("input", { name: "share", type: "number", min: 1, max: 99, step: "any", placeholder: "Equal" });

  /** @type {RowsField<{ scenario: string }>} */
  const rivals = new RowsField({
    param: "variants",
    label: "Variants",
    help: "The scenarios to try against it.",
    noun: "variant",
    rows: /** @type {{ scenario: string }[]} */ ([]),
    make: nextRival,
    controls(row, prefix) {
      const menu = select(prefix, choices(), row.scenario);
      menu.oninput = () => Object.assign(row, { scenario: menu.value });
      return inlineField("Scenario", menu);
    },
  });

  const chosen = () => [control.value, ...rivals.rows.map((row) => row.scenario)];

  /**
   * A scenario that is not chosen yet, and if possible one whose name says that it is a copy of the control's.
   * @returns {{ scenario: string } | undefined}
   */
  function nextRival() {
    const free = names().filter((each) => !chosen().includes(each));
    const scenario = free.find((each) => each.startsWith(control.value)) ?? free[0];
    return scenario === undefined ? undefined : { scenario };
  }

  function call() {
    const otherShare = (100 - share.valueAsNumber) / rivals.rows.length;
    const shares = chosen().map((each) => [each, each === control.value ? share.valueAsNumber : otherShare]);

    return apiCall("PUT /v1/datasets/{dataset}/experiments/{name}", {
      path: { dataset: page.dataset, name: name.value.trim() || "NAME" },
      json: {
        scenario: control.value,
        variants: Object.fromEntries(chosen().map((each) => [each, each])),
        control: control.value,
        shares: share.value ? Object.fromEntries(shares) : null,
        metric: /** @type {Api.Metric} */ (metric.value),
      },
    });
  }

  async function start() {
    const running = records.experiments.find(({ scenario, stopped_at }) => scenario === control.value && !stopped_at);

    if (records.experiments.some((other) => other.name === name.value.trim()))
      throw refusal("name is taken by another experiment.");
    if (running) throw refusal(`control is in the experiment “${running.name}”. Stop that first.`);
    if (rivals.rows.length === 0) throw refusal("variants needs a scenario to try against the control.");
    if (new Set(chosen()).size < chosen().length)
      throw refusal("variants must differ from the control, and from each other.");

    const started = await send(call());
    page.leaveFor(page.hrefWith({ name: started.name }));
  }

  rivals.add(nextRival());
  records.follow(() => {
    setChoices(control, choices());
    rivals.draw();
  });
  page.guard("the new experiment", () => name.value.trim() !== "");

  const outcome = new Outcome();
  const footer = curlFooter();
  footer.show(call());

  const body = form(
    { class: "body", oninput: () => footer.show(call()) },
    () => outcome.run("start the experiment", start),
    h(
      "div",
      { class: "fields" },
      field("Name", name, "Small letters, digits, - and _."),
      field("Control", control, "The scenario that the pages ask for."),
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
