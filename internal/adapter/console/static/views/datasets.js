// The list of datasets, which is the home page, and the overview of one dataset.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, number } from "../lib/format.js";
import { contentsOf, DEMOS, kindNames, kinds } from "../lib/kinds.js";
import { RECORD_POLL_MS } from "../lib/poll.js";
import { href } from "../lib/route.js";
import { heading, panel } from "../ui/panel.js";
import { empty, notice, serverText } from "../ui/states.js";
import { badge, table } from "../ui/table.js";
import { dropZone } from "../upload/drop.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/** The overview also loads whenever the dataset changes, so this only keeps "Built … ago" current. */
const OVERVIEW_POLL_MS = 30_000;

/** @param {Page} page */
export function datasetsView(page) {
  return [
    heading(
      "What goes with what?",
      "Give covisit a catalog with events or ratings, or texts, or dishes, and it counts what occurs together.",
    ),
    dropZone(),
    panel(page, {
      title: "Datasets",
      rows: 50,
      call: () => apiCall("GET /v1/datasets"),
      render: ({ results }) => datasetTable(results),
      interval: () => RECORD_POLL_MS,
    }),
  ];
}

/** @param {Api.Dataset[]} datasets */
function datasetTable(datasets) {
  if (datasets.length === 0) {
    const command = h("code", {}, "covisit serve --demo");
    return empty("No datasets yet", ["Drop a file above to make one, or start with made-up data: ", command]);
  }

  /** @type {Column<Api.Dataset>[]} */
  const columns = [
    { label: "Dataset", main: true, cell: nameAndContents },
    { label: "Results", cell: (dataset) => freshness(dataset, kindNames) },
  ];
  return table(datasets, columns, { key: (dataset) => dataset.name });
}

/** @param {Api.Dataset} dataset */
function nameAndContents(dataset) {
  return [
    h("a", { class: "name", href: href(dataset.name) }, dataset.name),
    DEMOS.includes(dataset.name) && [" ", badge("plain", "Made-up data")],
    dataset.warning && [" ", badge("warn", "Needs attention")],
    h("div", { class: "reason" }, contentsOf(dataset).join(" · ")),
  ];
}

/**
 * Says whether the results for some kinds of data include every change.
 * @param {Api.Dataset} dataset
 * @param {Api.Kind[]} ofKinds
 */
function freshness(dataset, ofKinds) {
  const holdings = ofKinds.map((kind) => dataset[kind]).filter((holding) => holding !== null && holding !== undefined);
  if (holdings.length === 0) return badge("plain", "Empty");

  if (holdings.some((holding) => !holding.fresh)) {
    const title = "The results lack the latest changes. See the jobs.";
    return h("a", { href: href(dataset.name, "jobs"), title }, badge("warn", "Update due"));
  }

  const buildTimes = holdings.map((holding) => Date.parse(holding.built_at ?? dataset.created_at));
  const latest = new Date(Math.max(...buildTimes)).toISOString();
  return [badge("good", "Up to date"), h("div", { class: "reason nowrap" }, `Built ${ago(latest)}`)];
}

/** @param {Page} page */
export function overviewView(page) {
  const demoNotice = "Everything here is made up: none of these people, titles, names or figures is real.";

  return [
    heading(page.dataset, "What this dataset holds, and whether its results include every change."),
    DEMOS.includes(page.dataset) && notice("plain", demoNotice),
    panel(page, {
      call: () => apiCall("GET /v1/datasets/{dataset}", { path: { dataset: page.dataset } }),
      render(dataset) {
        const rows = kindNames.filter((kind) => dataset[kind]).map((kind) => holdingRow(dataset, kind));
        if (dataset.for_you) rows.push(modelRow(dataset.name, dataset.for_you));
        rows.push(...kindNames.filter((kind) => !dataset[kind]).map((kind) => holdingRow(dataset, kind)));

        return [dataset.warning && notice("warn", serverText(dataset.warning)), h("ul", { class: "holdings" }, rows)];
      },
      interval: () => OVERVIEW_POLL_MS,
    }),
    dropZone(),
  ];
}

/**
 * Shows how much data of one kind a dataset holds.
 * @param {Api.Dataset} dataset
 * @param {Api.Kind} kind
 */
function holdingRow(dataset, kind) {
  const holding = dataset[kind];
  if (!holding) return emptyHoldingRow(dataset, kind);

  const { label, about, view, noun, counts } = kinds[kind];
  const address = href(dataset.name, view);

  const [singular, plural] = noun;
  const size = [h("span", { class: "figure" }, number(holding.rows)), ` ${holding.rows === 1 ? singular : plural}`];

  const details = [];
  for (const name of counts) {
    // A count's name is a regular plural, such as "users".
    if (holding.counts[name] !== undefined) details.push(count(holding.counts[name], name.slice(0, -1)));
  }
  if (kind === "events" && dataset.impressions) details.push(count(dataset.impressions, "impression"));

  return h(
    "li",
    {},
    h("div", {}, h("a", { class: "name", href: address }, label), h("div", { class: "reason" }, about)),
    h("div", {}, size, h("div", { class: "reason" }, details.join(" · "))),
    h("div", {}, freshness(dataset, [kind])),
    h("a", { class: "button", href: address, "aria-label": `Explore ${label}` }, "Explore"),
  );
}

/**
 * Shows the for-you model. It lacks the newest events by design, so it is never marked as due for an update.
 * @param {string} dataset
 * @param {NonNullable<Api.Dataset["for_you"]>} model
 */
function modelRow(dataset, model) {
  const about = "Gives for-you, again and bought-together lists.";
  const size = [h("span", { class: "figure" }, number(model.rows)), h("div", { class: "reason" }, "events trained on")];

  const state = model.built_at
    ? [badge("good", "Serving"), h("div", { class: "reason nowrap" }, `Trained ${ago(model.built_at)}`)]
    : badge("warn", "Not trained yet");

  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("a", { class: "name", href: href(dataset, "training") }, "For-you model"),
      h("div", { class: "reason" }, about),
    ),
    h("div", {}, model.built_at && size),
    h("div", {}, state),
    h("a", { class: "button", href: href(dataset, "for-you"), "aria-label": "Explore For you" }, "Explore"),
  );
}

/**
 * Offers to upload a kind of data that the dataset lacks.
 * @param {Api.Dataset} dataset
 * @param {Api.Kind} kind
 */
function emptyHoldingRow(dataset, kind) {
  const { label, about } = kinds[kind];
  const address = href("", "upload", { dataset: dataset.name, kind });

  return h(
    "li",
    {},
    h("div", {}, h("strong", {}, label), h("div", { class: "reason" }, about)),
    h("div", {}, h("div", { class: "reason" }, "None yet")),
    h("div"),
    h("a", { class: "button quiet", href: address, "aria-label": `Upload ${label}` }, "Upload"),
  );
}
