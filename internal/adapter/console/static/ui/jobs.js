import { h } from "../lib/dom.js";
import { badge } from "./table.js";

/** @param {Api.Job} job */
export const isActive = (job) => job.state === "queued" || job.state === "running";

/** @param {number | undefined} share @param {string} label */
export const progress = (share, label) =>
  h(
    "div",
    { class: "progress" },
    h("progress", { value: share, "aria-label": label }),
    share !== undefined && h("span", { class: "small muted" }, `${Math.floor(100 * share)}%`),
  );

/** @param {Api.Job} job */
export function jobState(job) {
  switch (job.state) {
    case "running":
      return progress(job.progress, `Job ${job.id}`);
    case "queued":
      return badge("warn", job.error ? "Waiting" : "Queued");
    case "done":
      return badge("good", "Done");
    case "failed":
      return badge("bad", "Failed");
    default:
      return badge("plain", "Cancelled");
  }
}

/** Why a job failed, or what it waits for. @param {Api.Job} job */
export const jobTrouble = (job) =>
  job.error &&
  h("p", { class: "reason" }, job.error, job.retry_at && ` It will be tried again at ${new Date(job.retry_at).toLocaleTimeString()}.`);
