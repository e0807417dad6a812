// The files that wait for their upload. They are taken one by one through review and transfer, whichever view is open.
import { h } from "../lib/dom.js";
import { reloadAll } from "../lib/poll.js";
import { loading, notice } from "../ui/states.js";
import { uploadHeadline, uploadSummary } from "./report.js";
import { Review } from "./review.js";
import { transfer } from "./transfer.js";

/** @import { Plan } from "./dry-run.js" */

/**
 * @typedef {object} Entry
 * @property {File} file
 * @property {string} dataset empty if the user has named none
 * @property {Api.Kind} [kind] absent to take the likeliest
 */

/** @typedef {{ file: File, dataset: string, kind: Api.Kind, report: Api.Report }} FinishedUpload */

const MAX_DATASET_NAME_LENGTH = 63;

/** Fires `change` when a file comes or goes, and when an upload fails. */
class UploadQueue extends EventTarget {
  /**
   * The first is under review, or on its way.
   * @type {Entry[]}
   */
  entries = [];

  /** @type {FinishedUpload[]} */
  finished = [];

  /** How each finished upload went. */
  summaries = h("div", { class: "stack" });

  /** The review of the first file. */
  review = h("div", { class: "stack" });

  /** How the last upload ended, until the user has seen that in the upload view. */
  news = "";

  #reviewLifetime = new AbortController();

  /** How many files are not stored yet. */
  get waiting() {
    return this.entries.length;
  }

  /**
   * @param {File[]} files
   * @param {string} dataset
   * @param {Api.Kind | undefined} kind is taken to be that of the first file only
   */
  add(files, dataset, kind) {
    const wasIdle = this.entries.length === 0;
    this.entries.push(...files.map((file, i) => ({ file, dataset, kind: wasIdle && i === 0 ? kind : undefined })));

    if (wasIdle) void this.#reviewFirst();
    this.#announce();
  }

  /** @param {Entry} entry */
  remove(entry) {
    const wasFirst = entry === this.entries[0];
    this.entries = this.entries.filter((other) => other !== entry);

    if (wasFirst) void this.#reviewFirst();
    this.#announce();
  }

  /** Forgets the uploads that have ended. */
  clearFinished() {
    this.finished = [];
    this.summaries.replaceChildren();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }

  async #reviewFirst() {
    this.#reviewLifetime.abort();
    this.#reviewLifetime = new AbortController();
    const { signal } = this.#reviewLifetime;

    const [entry] = this.entries;
    this.review.replaceChildren(...(entry ? [loading()] : []));
    if (!entry) return;

    const { file, dataset, kind } = entry;
    const isReadable = await canOpen(file);
    if (signal.aborted) return;

    if (!isReadable) {
      this.summaries.append(notice("bad", `${file.name} cannot be opened. If it is a folder, drop the files in it.`));
      this.remove(entry);
      return;
    }

    const review = new Review({
      file,
      dataset: dataset || datasetNameFor(file),
      kind,
      signal,
      onUpload: (plan, status) => this.#upload(entry, plan, status),
      onDiscard: () => this.remove(entry),
    });
    this.review.replaceChildren(review.element);
  }

  /**
   * @param {Entry} entry
   * @param {Plan} plan
   * @param {HTMLElement} status
   */
  async #upload(entry, plan, status) {
    const { file } = entry;

    const report = await transfer(plan, file, status);
    if (!report) {
      this.news = `The upload of ${file.name} did not go through.`;
      this.#announce();
      return;
    }

    this.finished.push({ file, dataset: plan.dataset, kind: plan.kind, report });
    this.summaries.append(h("div", { class: "stack" }, uploadSummary(plan, report, file)));
    this.news = uploadHeadline(plan.kind, report, file);

    // The files that were meant for the same dataset follow this one to wherever it went.
    const meantFor = entry.dataset;
    for (const other of this.entries) {
      if (other.dataset === meantFor) other.dataset = plan.dataset;
    }

    reloadAll();
    this.remove(entry);
  }
}

export const uploads = new UploadQueue();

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
