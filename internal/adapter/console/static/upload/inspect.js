// Asks the server what a file holds and how it would be read. The console never looks inside a file itself.
import { apiCall, queryString, send } from "../lib/api.js";

/** @import { SendOptions } from "../lib/api.js" */

/** @typedef {Api.QueryParams<"POST /v1/inspect">} InspectQuery */

/** The server looks no further into a file than this, and copes with a cut anywhere. */
const START_BYTES = 256 * 1024;

/** xlsx, Parquet and zip files can be read only whole. A larger one would take too long to send for each correction. */
const MAX_WHOLE_BYTES = 32 * 1024 * 1024;

/** Inspects one file, as often as its form changes. */
export class Inspector {
  #file;

  /** Whether the server has said that it cannot read only the start of this file. */
  #needsWholeFile = false;

  /**
   * The answers so far, by query. Many changes to the form, such as to the dataset's name, ask nothing new.
   * @type {Map<string, Api.InspectedKind>}
   */
  #answers = new Map();

  /** @param {File} file */
  constructor(file) {
    this.#file = file;
  }

  /**
   * Returns how the file would be read as the query's kind or, without one, as the likeliest.
   * @param {InspectQuery} query
   * @param {SendOptions} options
   * @returns {Promise<Api.InspectedKind | undefined>} undefined if the file must be whole, and is too large for that
   */
  async inspect(query, options) {
    const known = this.#answers.get(keyOf(query));
    if (known) return known;

    const answer = await this.#ask(query, options);
    if (!answer) return undefined;

    // Asking for the likeliest kind by its name would give the same answer.
    this.#answers.set(keyOf(query), answer);
    this.#answers.set(keyOf({ ...query, kind: answer.kind }), answer);

    return answer;
  }

  /**
   * Sends the start of the file, and then all of it if the server needs that.
   * @param {InspectQuery} query
   * @param {SendOptions} options
   */
  async #ask(query, options) {
    const file = this.#file;

    if (file.size > START_BYTES && !this.#needsWholeFile) {
      const start = new File([file.slice(0, START_BYTES)], file.name);
      const answer = await likeliestKind(start, query, options);
      if (answer?.problem?.code !== "invalid_file") return answer;

      this.#needsWholeFile = true;
    }

    if (file.size > MAX_WHOLE_BYTES) return undefined;
    return likeliestKind(file, query, options);
  }
}

/**
 * @param {File} file
 * @param {InspectQuery} query
 * @param {SendOptions} options
 */
async function likeliestKind(file, query, options) {
  const call = apiCall("POST /v1/inspect", { query });
  const { kinds } = await send({ ...call, file, formPartType: "application/octet-stream" }, options);

  return kinds[0];
}

/**
 * Returns the same text for queries that differ only in their order and in empty values.
 * @param {InspectQuery} query
 */
function keyOf(query) {
  const params = new URLSearchParams(queryString(query));
  params.sort();

  return params.toString();
}
