// Finds values that a field of a dataset's records has, to suggest in a condition.
import { apiCall, send } from "./api.js";

/** @import { Subject } from "./conditions.js" */
/** @import { Page } from "./route.js" */

/** It is the most that the API lists at once. */
const SAMPLE_SIZE = 1000;
const MAX_VALUES = 100;

/**
 * The commonest values of a field among the first records. It has none if those cannot be loaded.
 * @param {Page} page
 * @param {Subject["name"]} subject
 * @param {string} field
 */
export async function commonValues(page, subject, field) {
  const records = await sample(page, subject).catch(() => []);

  const values = records.flatMap((record) => record[field] ?? []).filter((value) => typeof value === "string");
  const groups = [...Map.groupBy(values, (value) => value)].sort(([, a], [, b]) => b.length - a.length);

  return groups.slice(0, MAX_VALUES).map(([value]) => value);
}

/**
 * Loads the first records, with their fields as an expression names them.
 * @param {Page} page
 * @param {Subject["name"]} subject
 * @returns {Promise<Record<string, unknown>[]>}
 */
async function sample({ dataset, signal }, subject) {
  const parts = { path: { dataset }, query: { limit: SAMPLE_SIZE } };
  const options = { signal, background: true };

  switch (subject) {
    case "item": {
      const { results } = await send(apiCall("GET /v1/datasets/{dataset}/items", parts), options);
      return results.map((row) => ({ ...row.properties, categories: row.categories }));
    }
    case "text": {
      const { results } = await send(apiCall("GET /v1/datasets/{dataset}/texts", parts), options);
      return results.map((row) => ({ ...row.properties, name: row.name }));
    }
    default: {
      const { results } = await send(apiCall("GET /v1/datasets/{dataset}/restaurants", parts), options);
      return results.map((row) => row.properties);
    }
  }
}
