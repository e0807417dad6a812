import { fill, h } from "../lib/dom.js";
import { kindNames, kinds } from "../lib/kinds.js";
import { go, href } from "../lib/route.js";
import { card, heading } from "../ui/panel.js";
import { loading, notice } from "../ui/states.js";
import { dropEvents, dropZone, takeFiles } from "../upload/drop.js";
import { stored, uploadSummary } from "../upload/preview.js";
import { review } from "../upload/review.js";
import { sampleOf } from "../upload/sample.js";
import { followBuild, transfer } from "../upload/transfer.js";

/** @typedef {{ file: File, dataset: string, kind: Api.Kind, report: Api.Report }} Uploaded */

/** @param {File} file */
function datasetFor(file) {
  const stem = file.name.toLowerCase().replace(/\..*/s, "");
  return (stem.match(/[a-z0-9]+/g)?.join("-") ?? "my-data").slice(0, 63);
}

const guide = () =>
  card(
    { title: "What a file can hold", about: "Columns may have their usual other names, such as userId or movieId, or no header at all." },
    h(
      "dl",
      { class: "body guide" },
      Object.values(kinds).map(({ label, about, fields }) =>
        h("div", {}, h("dt", {}, label), h("dd", {}, about, fields.length > 0 && h("code", {}, fields.join(", ")))),
      ),
    ),
  );

/** Takes the files one by one, and then leads to their results. @param {import("../lib/route.js").Page} page */
export function upload(page) {
  const [reports, place] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  /** @type {Uploaded[]} */
  const done = [];
  let queue = takeFiles();
  let step = new AbortController();
  let sending = false;

  async function next() {
    step.abort();
    step = new AbortController();
    const signal = AbortSignal.any([step.signal, page.signal]);
    const file = queue.shift();
    if (!file) return finish(signal);
    fill(place, loading());
    const sample = await sampleOf(file).catch(() => undefined);
    if (signal.aborted) return;
    if (!sample) return fill(place, notice("bad", `${file.name} cannot be opened. If it is a folder, drop the files in it.`), dropZone());
    /** @param {import("../upload/dry-run.js").Plan} plan @param {HTMLElement} outcome */
    const start = async (plan, outcome) => {
      sending = true;
      const report = await transfer(plan, file, outcome);
      sending = false;
      if (!report) return;
      const summary = uploadSummary(plan.kind, report, file);
      if (page.signal.aborted) return document.querySelector("main")?.prepend(h("div", { class: "stack" }, summary));
      done.push({ file, report, ...plan });
      reports.append(h("div", { class: "stack" }, summary));
      page.set("dataset", plan.dataset);
      page.set("kind");
      document.querySelector("h1")?.focus();
      void next();
    };
    const kind = kindNames.find((name) => name === page.get("kind")) ?? "";
    fill(
      place,
      review({ file, sample, kind, dataset: page.get("dataset") || datasetFor(file), signal, start, discard: next }),
      queue.length > 0 && h("p", { class: "muted" }, `Next: ${queue.map(({ name }) => name).join(", ")}`),
    );
  }

  /** @param {AbortSignal} signal */
  function finish(signal) {
    const main = done.findLast(({ kind }) => kind !== "items") ?? done.at(-1);
    if (!main) return fill(place, dropZone(), guide());
    const results = href(main.dataset, main.kind === "items" ? "" : kinds[main.kind].view);
    const news = done.map(({ kind, report, file }) => stored(kind, report, file)).join(" ");
    // Bad rows and advice stay until they have been read.
    const land = () => done.every(({ report }) => !report.skipped && !report.notes?.length) && go(results, news);
    const job = main.kind === "events" ? null : main.report.job; // Plays show before their job has run.
    const link = h("a", { class: "button primary", href: results }, "See the results");
    fill(place, card({}, h("div", { class: "body" }, job && followBuild(job, signal, land), h("div", {}, link))), dropZone());
    if (!job) land();
  }

  const onFiles = () => {
    queue = [...(sending ? queue : []), ...takeFiles()];
    if (!sending) void next();
  };
  dropEvents.addEventListener("files", onFiles, { signal: page.signal });
  void next();
  return [heading("Upload", "See how a file will be read, correct what is wrong, and store it."), reports, place];
}
