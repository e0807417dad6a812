// The list of scenarios and, where the address names one, its editor, report or snippet.
import { apiCall, send } from "../../lib/api.js";
import { h, update } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { href } from "../../lib/route.js";
import { sources } from "../../lib/sources.js";
import { choicesOf, field, form, nameInput, select, setChoices, tabs } from "../../ui/controls.js";
import { refusal } from "../../ui/field-errors.js";
import { imageFields } from "../../ui/items.js";
import { Outcome } from "../../ui/outcome.js";
import { card, heading } from "../../ui/panel.js";
import { onceRecorded, withRecords } from "../../ui/records.js";
import { empty } from "../../ui/states.js";
import { badge, table } from "../../ui/table.js";
import { scenarioEditor } from "./editor.js";
import { scenarioReport } from "./report.js";
import { scenarioSnippet } from "./snippet.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Choice } from "../../ui/controls.js" */
/** @import { Column } from "../../ui/table.js" */
/** @import { Records, SavedScenario } from "../../ui/records.js" */

/**
 * What a new scenario can start as. It gets those of the sources that the dataset has the data for.
 * @type {Record<string, { label: string, sources: Api.Source[] }>}
 */
const templates = {
  home: { label: "For a home page", sources: ["for-you", "recommendations", "trending", "popular", "newest"] },
  product: { label: "For a product's page", sources: ["related", "similar", "alike", "trending", "popular"] },
  basket: { label: "For a basket", sources: ["bought-together", "similar", "alike", "trending", "popular"] },
};

/** Starts the value of a choice that is a scenario to copy, and no template. */
const COPY_PREFIX = "copy ";

const parts = {
  "": { label: "Rules", render: scenarioEditor },
  report: { label: "Report", render: scenarioReport },
  snippet: { label: "Snippet", render: scenarioSnippet },
};

/** @param {Page} page */
export function scenariosView(page) {
  const name = page.get("name");
  if (name) return scenarioDetail(page, name);

  return [
    heading("Scenarios", "One for each place on the site: which sources fill its list, and under which rules."),
    withRecords(page, (records) => [listCard(page, records), creationCard(page, records)]),
  ];
}

/**
 * @param {Page} page
 * @param {string} name
 */
function scenarioDetail(page, name) {
  const entries = Object.entries(parts);
  const [current, part] = entries.find(([tab]) => tab === page.get("tab")) ?? ["", parts[""]];

  const listLink = () => h("a", { class: "button", href: href(page.dataset, "scenarios") }, "All scenarios");

  /** @param {Records} records */
  function render(records) {
    const missing = card({}, empty("No such scenario", "It may have been deleted.", listLink()));

    return onceRecorded(records, missing, () => {
      const saved = records.scenario(name);
      return saved && part.render(page, records, saved);
    });
  }

  return [
    heading(name, "A scenario. Pages ask for it by this name.", listLink()),
    tabs(entries.map(([tab, { label }]) => [label, page.hrefWith({ tab }), tab === current])),
    withRecords(page, render),
  ];
}

/**
 * @param {Page} page
 * @param {Records} records
 */
function listCard(page, records) {
  /** @param {SavedScenario} scenario */
  const describe = (scenario) => [
    h("a", { class: "name", href: page.hrefWith({ name: scenario.name }) }, scenario.name),
    scenario.public && [" ", badge("plain", "Public")],
    records.experimentOn(scenario.name) && [" ", badge("warn", "In an experiment")],
    h("div", { class: "reason" }, summaryOf(scenario)),
  ];

  /** @type {Column<SavedScenario>[]} */
  const columns = [
    { label: "Scenario", main: true, cell: describe },
    {
      label: "",
      cell: ({ name }) =>
        h("a", { href: page.hrefWith({ name, tab: "report" }), "aria-label": `Report of ${name}` }, "Report"),
    },
  ];

  const body = h("div", { class: "body" });
  records.follow(() => {
    if (records.scenarios.length === 0)
      update(body, empty("No scenarios yet", "Make one for each place that shows a list, such as home or product."));
    else update(body, table(records.scenarios, columns, { key: (scenario) => scenario.name }));
  });

  return card({}, body);
}

/** @param {Api.Scenario} scenario */
function summaryOf(scenario) {
  const { filter, boost, max_per: caps = {}, pins = [] } = scenario;

  const facts = [
    scenario.sources.map((source) => sources[source].label).join(", then "),
    filter && "a filter",
    boost && "a boost",
    Object.keys(caps).length > 0 && count(Object.keys(caps).length, "cap"),
    pins.length > 0 && count(pins.length, "pin"),
  ];
  return facts.filter(Boolean).join(" · ");
}

/**
 * @param {Page} page
 * @param {Records} records
 */
function creationCard(page, records) {
  const name = nameInput("scenario-name");
  const start = select("start", choicesOf(templates, "home"), "home");
  start.dataset.param = "start";

  const outcome = new Outcome();

  records.follow(() => {
    /** @type {Choice[]} */
    const copies = records.scenarios.map((scenario) => [
      `${COPY_PREFIX}${scenario.name}`,
      `A copy of ${scenario.name}`,
    ]);
    setChoices(start, [...choicesOf(templates, "home"), ...copies]);
  });

  async function create() {
    const wanted = name.value.trim();
    const choice = start.value;

    // Saving would replace a scenario of the same name.
    await records.load(page.dataset);
    if (records.scenario(wanted)) throw refusal("name is taken by another scenario.");

    const isCopy = choice.startsWith(COPY_PREFIX);
    const original = isCopy ? records.scenario(choice.slice(COPY_PREFIX.length)) : fromTemplate(page, choice);
    if (!original) throw refusal("start named a scenario that has been deleted.");

    const path = { dataset: page.dataset, name: wanted };
    await send(apiCall("PUT /v1/datasets/{dataset}/scenarios/{name}", { path, json: { ...original, name: wanted } }));
    page.leaveFor(page.hrefWith({ name: wanted }));
  }

  const body = form(
    { class: "body" },
    () => outcome.run("make a scenario", create),
    h("div", { class: "fields" }, field("Name", name, "Small letters, digits, - and _."), field("Start with", start)),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Make the scenario")),
    outcome.element,
  );
  return card({ title: "New scenario" }, body);
}

/**
 * @param {Page} page
 * @param {string} template
 * @returns {Api.Scenario}
 */
function fromTemplate(page, template) {
  const possible = templates[template]?.sources.filter((source) => page.holdings?.[sources[source].needs]) ?? [];

  // The browser library's default rows show a price and an image.
  const { properties = {}, private: hidden = [] } = page.settings?.items ?? {};
  const hasPrice = Object.hasOwn(properties, "price") && !hidden.includes("price");
  const fields = [hasPrice ? "price" : "", ...imageFields(page).split(",")].filter(Boolean);

  return { sources: possible.length > 0 ? possible : ["trending"], fields };
}
