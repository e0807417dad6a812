// Asks before an upload that would delete stored data, or could count it twice.
import { apiCall, send } from "../lib/api.js";
import { findDataset } from "../lib/datasets.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { kinds } from "../lib/kinds.js";
import { confirmAction } from "../ui/dialog.js";

/** @import { Plan } from "./dry-run.js" */
/** @import { Verdict } from "./review.js" */

/** How many of a user's newest events are searched for one of the file's. It is the most that the API lists at once. */
const EVENTS_SEARCHED = 1000;

/**
 * Resolves to whether to go on with an upload.
 * @param {Plan} plan
 * @param {Verdict} verdict
 */
export async function confirmUpload(plan, verdict) {
  const replaces = plan.query.mode === "replace";
  const adds = plan.kind === "events" || ("on_repeat" in plan.query && plan.query.on_repeat === "sum");
  if (!replaces && !adds) return true;

  const dataset = await findDataset(plan.dataset);
  const rows = dataset?.[plan.kind]?.rows ?? 0;
  if (rows === 0) return true;

  const { noun } = kinds[plan.kind];
  const stored = count(rows, ...noun);
  const coming = verdict.report ? `this file's ${number(verdict.report.stored)}` : "those of this file";

  if (replaces) {
    const impressions =
      plan.kind === "events" && dataset?.impressions ? ` and ${count(dataset.impressions, "impression")}` : "";
    return confirmAction({
      title: `Delete ${stored}?`,
      content: `“${plan.dataset}” has ${stored}${impressions}. They all go for good, and only ${coming} remain.`,
      yes: "Replace them",
    });
  }

  const isRepeat = plan.kind === "events" && (await isStored(plan.dataset, verdict.inspected?.rows[0]));
  const unless = plan.kind === "events" ? ", unless they have IDs" : "";
  return confirmAction({
    title: isRepeat ? "Upload this file again?" : `Add to ${stored}?`,
    content: [
      isRepeat && h("strong", {}, "The file's first event is there already."),
      h(
        "p",
        {},
        `“${plan.dataset}” has ${stored}, and ${coming} are added. Any that were uploaded before will count twice${unless}.`,
      ),
    ],
    yes: "Add them",
  });
}

/**
 * Whether a dataset is known to have an event with the same user, item and time.
 * @param {string} dataset
 * @param {Api.InspectedRow | undefined} row
 */
async function isStored(dataset, { user, item, time } = {}) {
  if (!user || !item || !time) return false;

  const call = apiCall("GET /v1/datasets/{dataset}/users/{user}/events", {
    path: { dataset, user },
    query: { filter: `item.id == ${JSON.stringify(item)}`, limit: EVENTS_SEARCHED },
  });

  // The question is asked with or without this hint.
  const answer = await send(call).catch(() => undefined);
  return answer?.results.some((event) => Date.parse(event.time) === Date.parse(time)) ?? false;
}
