// The upload view. It shows the files that wait, and after the last it leads to their results.
import { fill, h, update } from "../lib/dom.js";
import { kinds } from "../lib/kinds.js";
import { href, navigate } from "../lib/route.js";
import { card, heading } from "../ui/panel.js";
import { dropZone } from "../upload/drop.js";
import { uploads } from "../upload/queue.js";
import { notReadSentence, uploadHeadline } from "../upload/report.js";
import { buildProgress } from "../upload/transfer.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Entry, FinishedUpload } from "../upload/queue.js" */

/** @param {Page} page */
export function uploadView(page) {
  const waiting = h("div");
  const ending = h("div", { class: "stack" });
  const guide = fileGuide();

  /** How many uploads had finished when the view was last drawn. */
  let seen = uploads.finished.length;
  /** Whether one has finished before the user's eyes. Only then does the view move on by itself. */
  let mayMoveOn = false;
  /** Ends the following of a build. */
  let endingLifetime = new AbortController();

  function draw() {
    uploads.news = "";

    const last = uploads.finished.at(-1);
    if (last && uploads.finished.length > seen) {
      seen = uploads.finished.length;
      mayMoveOn = true;

      // A further file goes to the same dataset, and its kind is guessed afresh.
      page.set("dataset", last.dataset);
      page.set("kind");
      document.querySelector("h1")?.focus();
    }

    endingLifetime.abort();
    endingLifetime = new AbortController();
    const signal = AbortSignal.any([endingLifetime.signal, page.signal]);

    update(waiting, waitingCard(uploads.entries.slice(1)));
    fill(ending, uploads.waiting === 0 && lastStep(uploads.finished, signal, mayMoveOn));
    guide.hidden = uploads.waiting > 0 || seen > 0;
  }

  uploads.addEventListener("change", draw, { signal: page.signal });
  page.signal.addEventListener("abort", () => {
    if (uploads.waiting === 0) uploads.clearFinished();
  });
  draw();

  return [
    heading("Upload", "See how a file will be read, correct what is wrong, and store it."),
    uploads.summaries,
    uploads.review,
    waiting,
    ending,
    dropZone(),
    guide,
  ];
}

/** @param {Entry[]} entries those behind the file under review */
function waitingCard(entries) {
  if (entries.length === 0) return null;

  const rows = entries.map((entry) => {
    const attributes = {
      type: "button",
      class: "quiet",
      "aria-label": `Leave ${entry.file.name} out`,
      onclick: () => uploads.remove(entry),
    };
    return h("li", {}, h("span", { class: "name" }, entry.file.name), h("button", attributes, "Leave out"));
  });
  return card({ title: "Next" }, h("div", { class: "body" }, h("ul", { class: "basket" }, rows)));
}

/**
 * What is shown when no file is waiting. After an upload it follows the build, and then moves on to the results,
 * unless there are bad rows or notes for the user to read first.
 * @param {FinishedUpload[]} finished
 * @param {AbortSignal} signal
 * @param {boolean} mayMoveOn
 */
function lastStep(finished, signal, mayMoveOn) {
  // A catalog mostly describes other data, so it decides where to go only if nothing else was uploaded.
  const main = finished.findLast(({ kind }) => kind !== "items") ?? finished.at(-1);
  if (!main) return null;

  const resultsAddress = href(main.dataset, kinds[main.kind].view);
  const sentences = finished.flatMap(({ kind, report, file }) => [
    uploadHeadline(kind, report, file),
    notReadSentence(report),
  ]);
  const flash = sentences.filter(Boolean).join(" ");

  function goToResults() {
    const hasWarnings = finished.some(({ report }) => report.skipped || report.notes?.some(isWarning));
    if (mayMoveOn && !hasWarnings) navigate(resultsAddress, flash);
  }

  // Live lists include new events at once, without waiting for their build.
  const job = main.kind === "events" ? null : main.report.job;
  if (!job) goToResults();

  const progress = job && buildProgress(job.id, signal, goToResults);
  const link = h("a", { class: "button primary", href: resultsAddress }, "See the results");
  return card({}, h("div", { class: "body" }, progress, h("div", {}, link)));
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
