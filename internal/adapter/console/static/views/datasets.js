import { inDataset } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, count, number } from "../lib/format.js";
import { kindNames, kinds } from "../lib/kinds.js";
import { href } from "../lib/route.js";
import { DEMO } from "../lib/starters.js";
import { heading, panel } from "../ui/panel.js";
import { empty, notice } from "../ui/states.js";
import { badge, table } from "../ui/table.js";
import { dropZone } from "../upload/drop.js";

/** @typedef {import("../lib/route.js").Page} Page */

/** @param {Api.Dataset} dataset @param {Api.Kind[]} of */
function freshness(dataset, of) {
  const holdings = of.flatMap((kind) => dataset[kind] ?? []);
  if (!holdings.length) return badge("plain", "Empty");
  if (holdings.some((holding) => !holding.fresh)) {
    return h(
      "a",
      { href: href(dataset.name, "jobs"), title: "The results lack the latest changes. See the jobs." },
      badge("warn", "Update due"),
    );
  }
  const built = Math.max(...holdings.map((holding) => Date.parse(holding.built_at ?? dataset.created_at)));
  return [badge("good", "Up to date"), h("div", { class: "reason nowrap" }, `Built ${ago(new Date(built).toISOString())}`)];
}

/** @param {Api.Dataset} dataset */
const contents = (dataset) =>
  kindNames.flatMap((kind) => (dataset[kind] ? count(dataset[kind].rows, ...kinds[kind].noun) : [])).join(" · ");

/** @param {Api.List<Api.Dataset>} list */
function datasetTable({ results }) {
  if (!results.length) {
    return empty("No datasets yet", ["Drop a file above to make one, or start with made-up data: ", h("code", {}, "covisit serve --demo")]);
  }
  /** @param {Api.Dataset} dataset */
  const name = (dataset) => [
    h("a", { class: "name", href: href(dataset.name) }, dataset.name),
    dataset.name === DEMO && [" ", badge("plain", "Made-up data")],
    h("div", { class: "reason" }, contents(dataset)),
  ];
  return table(
    results,
    [
      { label: "Dataset", main: true, cell: name },
      { label: "Results", cell: (dataset) => freshness(dataset, kindNames) },
    ],
    { key: (dataset) => dataset.name },
  );
}

/** @param {Page} page */
export const datasets = (page) => [
  heading("What goes with what?", "Give covisit ratings, texts, dishes or plays, and it counts what occurs together."),
  dropZone(),
  panel(page, { title: "Datasets", rows: 50, call: () => ({ path: "datasets" }), render: datasetTable, every: () => 3000 }),
];

/** @param {Api.Dataset} dataset @param {Api.Kind} kind */
function holdingRow(dataset, kind) {
  const { label, about, view, noun, counts } = kinds[kind];
  const holding = dataset[kind];
  const counted = counts.flatMap((name) => (holding?.counts[name] === undefined ? [] : count(holding.counts[name], name.slice(0, -1))));
  return h(
    "li",
    {},
    h(
      "div",
      {},
      holding ? h("a", { class: "name", href: href(dataset.name, view) }, label) : h("strong", {}, label),
      h("div", { class: "reason" }, about),
    ),
    h(
      "div",
      {},
      holding && [h("span", { class: "figure" }, number(holding.rows)), ` ${noun[holding.rows === 1 ? 0 : 1]}`],
      h("div", { class: "reason" }, holding ? counted.join(" · ") : "None yet"),
    ),
    h("div", {}, holding && freshness(dataset, [kind])),
    holding
      ? h("a", { class: "button", href: href(dataset.name, view), "aria-label": `Explore ${label}` }, "Explore")
      : h(
          "a",
          { class: "button quiet", href: href("", "upload", { dataset: dataset.name, kind }), "aria-label": `Upload ${label}` },
          "Upload",
        ),
  );
}

/** @param {Page} page */
export const overview = (page) => [
  heading(page.dataset, "What this dataset holds, and whether its results include every change."),
  page.dataset === DEMO && notice("plain", "Everything here is made up: the films, people, restaurants and sentences do not exist."),
  panel(page, {
    call: () => inDataset(page.dataset),
    render: (/** @type {Api.Dataset} */ dataset) =>
      h(
        "ul",
        { class: "holdings" },
        kindNames.map((kind) => holdingRow(dataset, kind)),
      ),
    every: () => 30_000,
  }),
  dropZone(),
];
