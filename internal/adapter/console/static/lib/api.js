// Describes calls to the API, and sends them.
import { askForKey, currentKey } from "./key.js";

/** How long a call may take, unless it uploads a file. */
const TIMEOUT_MS = 60_000;

/** An ID that is safe in a path. No path can carry "." or "..", and proxies rewrite some other characters. */
const SAFE_IN_PATH = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u;

/** @typedef {Record<string, string | string[] | number | boolean | undefined>} Query an array repeats its parameter */

/**
 * A request as plain data, so that it can be both sent and shown as a curl command. Make one with `apiCall`.
 * @template {Api.Route} [Route=Api.Route]
 * @typedef {object} Call
 * @property {Route} route
 * @property {string} path the route's path, with its placeholders filled in and escaped
 * @property {Query} query empty values are left out of the URL
 * @property {object} [json]
 * @property {File} [file]
 * @property {string} [formPartType] sends the file with its name, as the part of a form that has this media type
 * @property {Record<string, string>} [headers]
 */

/**
 * @typedef {object} SendOptions
 * @property {AbortSignal} [signal]
 * @property {boolean} [background] whether to fail rather than interrupt the user for a key
 * @property {string} [key] to send in place of the tab's
 * @property {number} [timeoutMs] how long the call may take, in place of a minute
 * @property {(share: number) => void} [onProgress] is told how much of the body has been sent, from 0 to 1
 */

/** A request that failed. The status is 0 if there was no answer. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {Pick<Api.Problem, "code" | "detail"> & Partial<Api.Problem>} body
   */
  constructor(status, body) {
    super(body.detail);
    this.status = status;
    this.code = body.code;
    this.rows = body.errors ?? [];
    this.requestID = body.request_id;
    this.suggestions = body.suggestions ?? [];
  }
}

/**
 * Whether the same request may succeed later.
 * @param {unknown} error
 */
export function isTransient(error) {
  return error instanceof Problem && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/**
 * Whether the server, or its database, cannot be reached at all.
 * @param {unknown} error
 */
export function isOutage(error) {
  return error instanceof Problem && ["no_answer", "database_unavailable", "shutting_down"].includes(error.code);
}

/**
 * Whether the server refused a request for its parameters or its body.
 * @param {unknown} error
 * @returns {error is Problem}
 */
export function isBadInput(error) {
  return hasStatus(error, 400) || hasStatus(error, 422);
}

/**
 * Whether the server answered with this status.
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof Problem && error.status === status;
}

/**
 * Describes a call. The type checker holds the route, its parameters, its body and its answer to openapi.yaml.
 * @template {Api.Route} Route
 * @param {Route} route
 * @param {{ path?: Api.PathParams<Route>, query?: Api.QueryParams<Route>, json?: Api.Body<Route> & object }} [parts]
 * @returns {Call<Route>}
 */
export function apiCall(route, parts = {}) {
  let path = route.slice(route.indexOf(" ") + 1);

  /** @type {Query} */
  const idsInQuery = {};
  for (const [name, value] of Object.entries(parts.path ?? {})) {
    // The IDs inside a dataset can be any text. For those, the API takes "-" in the path and the ID in the query.
    const isInsideDataset = route.includes("{dataset}") && name !== "dataset";
    if (isInsideDataset && !SAFE_IN_PATH.test(String(value))) {
      idsInQuery[name] = String(value);
      path = path.replace(`{${name}}`, "-");
    } else {
      path = path.replace(`{${name}}`, encodeURIComponent(String(value)));
    }
  }

  return { route, path, query: { ...idsInQuery, ...parts.query }, json: parts.json };
}

/** @param {Call} call */
export function methodOf(call) {
  return call.route.slice(0, call.route.indexOf(" "));
}

/**
 * The URL is relative to the page's, so that both can sit under a proxy's prefix.
 * @param {Call} call
 */
export function urlOf(call) {
  return new URL(`.${call.path}${queryString(call.query)}`, document.baseURI).href;
}

/**
 * Encodes the values that are not empty, after a "?" if there are any.
 * @param {Query} query
 */
export function queryString(query) {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value].flat()) {
      if (each !== undefined && each !== "") params.append(name, String(each));
    }
  }

  const encoded = params.toString();
  return encoded ? `?${encoded}` : "";
}

/**
 * Sends a call, asking the user for a key if the server wants one. It throws a `Problem` if the call fails.
 * @template {Api.Route} Route
 * @param {Call<Route>} call
 * @param {SendOptions} [options]
 * @returns {Promise<Api.Answer<Route>>}
 */
export async function send(call, options = {}) {
  while (true) {
    const key = options.key ?? currentKey();
    const { status, response } = await sendOnce(call, key, options);
    if (status === 204 || (status >= 200 && status < 300 && response)) return response;

    if (status === 401 && !options.background) {
      // The user may have entered a key for another call while this one was under way.
      if (key !== currentKey()) continue;

      const keyChanged = await askForKey(key !== "");
      if (keyChanged) continue;
    }

    if (response?.detail) throw new Problem(status, response);
    const detail = status
      ? `The server answered with status ${status}.`
      : "The server cannot be reached. Check that covisit is running.";
    throw new Problem(status, { code: "no_answer", detail });
  }
}

/**
 * Makes one request. It uses XMLHttpRequest because fetch cannot tell how much of a body has been sent.
 * @param {Call} call
 * @param {string} key
 * @param {SendOptions} options
 * @returns {Promise<XMLHttpRequest>}
 */
function sendOnce(call, key, { signal, onProgress, timeoutMs = TIMEOUT_MS }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();

    const request = new XMLHttpRequest();
    request.open(methodOf(call), urlOf(call));
    request.responseType = "json";
    if (!call.file) request.timeout = timeoutMs;
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);

    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (call.json) request.setRequestHeader("Content-Type", "application/json");
    for (const [name, value] of Object.entries(call.headers ?? {})) {
      request.setRequestHeader(name, value);
    }

    const abort = () => request.abort();
    signal?.addEventListener("abort", abort);
    request.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (signal?.aborted) reject(signal.reason);
      else resolve(request);
    };

    request.send(bodyOf(call));
  });
}

/** @param {Call} call */
function bodyOf({ file, formPartType, json }) {
  if (!file) return json && JSON.stringify(json);

  // A browser guesses a file's media type from its name, which may contradict the content. A slice has only the type
  // that it is given.
  if (!formPartType) return file.slice();

  const form = new FormData();
  form.append("file", file.slice(0, file.size, formPartType), file.name);
  return form;
}
