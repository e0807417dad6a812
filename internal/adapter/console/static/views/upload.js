// The upload view. It takes the dropped files one by one through review and transfer, and then leads to their results.
import { fill, h } from "../lib/dom.js";
import { kindNamed, kinds } from "../lib/kinds.js";
import { href, navigate } from "../lib/route.js";
import { card, heading } from "../ui/panel.js";
import { loading, notice } from "../ui/states.js";
import { dropEvents, dropZone, takeFiles } from "../upload/drop.js";
import { notReadSentence, uploadHeadline, uploadSummary } from "../upload/report.js";
import { Review } from "../upload/review.js";
import { buildProgress, transfer } from "../upload/transfer.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Plan } from "../upload/dry-run.js" */

/** @typedef {{ file: File, dataset: string, kind: Api.Kind, report: Api.Report }} FinishedUpload */

const MAX_DATASET_NAME_LENGTH = 63;

/** @param {Page} page */
export function uploadView(page) {
  const summaries = h("div", { class: "stack" });
  const currentStep = h("div", { class: "stack" });

  let queue = takeFiles();
  /** @type {FinishedUpload[]} */
  const finished = [];
  let isTransferring = false;
  /** Aborts whatever the current step has under way. */
  let stepLifetime = new AbortController();

  /** Shows the review of the next file or, if there is none, the last step. */
  async function nextStep() {
    stepLifetime.abort();
    stepLifetime = new AbortController();
    const signal = AbortSignal.any([stepLifetime.signal, page.signal]);

    const file = queue.shift();
    if (!file) {
      fill(currentStep, lastStep(finished, signal));
      return;
    }

    fill(currentStep, loading());
    const isReadable = await canOpen(file);
    if (signal.aborted) return;
    if (!isReadable) {
      const text = `${file.name} cannot be opened. If it is a folder, drop the files in it.`;
      fill(currentStep, notice("bad", text), dropZone());
      return;
    }

    const review = new Review({
      file,
      dataset: page.get("dataset") || datasetNameFor(file),
      kind: kindNamed(page.get("kind")),
      signal,
      onUpload: (plan, status) => upload(plan, file, status),
      onDiscard: nextStep,
    });
    const waiting = queue.map(({ name }) => name).join(", ");
    fill(currentStep, review.element, queue.length > 0 && h("p", { class: "muted" }, `Next: ${waiting}`));
  }

  /**
   * @param {Plan} plan
   * @param {File} file
   * @param {HTMLElement} status
   */
  async function upload(plan, file, status) {
    isTransferring = true;
    const report = await transfer(plan, file, status);
    isTransferring = false;
    if (!report) return;

    const summary = h("div", { class: "stack" }, uploadSummary(plan.kind, report, file));
    if (page.signal.aborted) {
      // The user has moved to another view meanwhile, so the summary is shown there.
      document.querySelector("main")?.prepend(summary);
      return;
    }

    finished.push({ file, dataset: plan.dataset, kind: plan.kind, report });
    summaries.append(summary);

    // The next file goes to the same dataset, and its kind is guessed afresh.
    page.set("dataset", plan.dataset);
    page.set("kind");
    document.querySelector("h1")?.focus();
    void nextStep();
  }

  /** New files replace those under review, but wait behind an upload that has begun. */
  function onFiles() {
    if (isTransferring) {
      queue.push(...takeFiles());
    } else {
      queue = takeFiles();
      void nextStep();
    }
  }

  dropEvents.addEventListener("files", onFiles, { signal: page.signal });
  void nextStep();

  return [
    heading("Upload", "See how a file will be read, correct what is wrong, and store it."),
    summaries,
    currentStep,
  ];
}

/**
 * Whether the browser can open a file. A dropped folder looks like a file until then, and sending it would fail as if the
 * server were down.
 * @param {File} file
 */
async function canOpen(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
    return true;
  } catch {
    return false;
  }
}

/**
 * Proposes a valid name for a dataset, from a file's name without its extensions.
 * @param {File} file
 */
function datasetNameFor(file) {
  const stem = file.name.toLowerCase().replace(/\..*/s, "");
  const words = stem.match(/[a-z0-9]+/g);
  if (!words) return "my-data";

  return words.join("-").slice(0, MAX_DATASET_NAME_LENGTH);
}

/**
 * What is shown when no file is waiting. After an upload it follows the build, and then moves on to the results,
 * unless there are bad rows or notes for the user to read first.
 * @param {FinishedUpload[]} finished
 * @param {AbortSignal} signal
 */
function lastStep(finished, signal) {
  // A catalog has no results of its own, so it decides where to go only if nothing else was uploaded.
  const main = finished.findLast(({ kind }) => kind !== "items") ?? finished.at(-1);
  if (!main) return [dropZone(), fileGuide()];

  const resultsAddress = href(main.dataset, main.kind === "items" ? "" : kinds[main.kind].view);
  const sentences = finished.flatMap(({ kind, report, file }) => [
    uploadHeadline(kind, report, file),
    notReadSentence(report),
  ]);
  const flash = sentences.filter(Boolean).join(" ");

  function goToResults() {
    const hasWarnings = finished.some(({ report }) => report.skipped || report.notes?.some(isWarning));
    if (!hasWarnings) navigate(resultsAddress, flash);
  }

  // Live lists include new events at once, without waiting for their build.
  const job = main.kind === "events" ? null : main.report.job;
  if (!job) goToResults();

  const progress = job && buildProgress(job.id, signal, goToResults);
  const link = h("a", { class: "button primary", href: resultsAddress }, "See the results");
  return [card({}, h("div", { class: "body" }, progress, h("div", {}, link))), dropZone()];
}

/**
 * Whether a report's note is a reason to stay on this page. The advice to tune comes with any first ratings, and is none.
 * @param {string} note
 */
function isWarning(note) {
  return !note.startsWith("Plain counts");
}

/** A card that lists the kinds of data, with their columns. */
function fileGuide() {
  const entries = Object.values(kinds).map(({ label, about, fields }) => {
    const columns = fields.length > 0 && h("code", {}, fields.join(", "));
    return h("div", {}, h("dt", {}, label), h("dd", {}, about, columns));
  });

  const about = "Columns may have their usual other names, such as userId or movieId, or no header at all.";
  return card({ title: "What a file can hold", about }, h("dl", { class: "body guide" }, entries));
}
