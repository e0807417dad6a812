// Looks up a dataset that may not exist.
import { apiCall, hasStatus, send } from "./api.js";

/**
 * Returns undefined for a dataset that does not exist yet.
 * @param {string} dataset
 */
export async function findDataset(dataset) {
  try {
    return await send(apiCall("GET /v1/datasets/{dataset}", { path: { dataset } }));
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}
