import { askForKey, currentKey } from "./key.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Query */
/**
 * A request, described so that it can be both sent and shown.
 * @typedef {object} Call
 * @property {string} path under /v1, escaped
 * @property {"POST" | "PATCH" | "DELETE"} [method]
 * @property {Query} [query] empty values are left out
 * @property {object} [json]
 * @property {File} [file]
 * @property {Record<string, string>} [headers]
 */
/**
 * @typedef {object} Sending
 * @property {AbortSignal} [signal]
 * @property {boolean} [quiet] fail rather than interrupt the user for a key
 * @property {(share: number) => void} [onProgress]
 */

/** A request that failed. The status is 0 if there was no answer. */
export class Problem extends Error {
  /** @param {number} status @param {Api.Problem} body */
  constructor(status, body) {
    super(body.detail);
    this.status = status;
    this.code = body.code;
    this.rows = body.errors ?? [];
    this.requestID = body.request_id;
  }
}

/** Whether the same request may succeed later. @param {unknown} error */
export const isPassing = (error) => error instanceof Problem && (error.status === 0 || error.status === 429 || error.status >= 500);

/** @param {string} dataset @param {string} route @param {Query} [query] @returns {Call} */
export const inDataset = (dataset, route = "", query = {}) => ({ path: `datasets/${encodeURIComponent(dataset)}${route}`, query });

/**
 * A call to a route such as `/users/{user}/ratings`.
 * @param {string} dataset @param {string} route @param {string} id @param {Query} [query]
 */
export function aboutID(dataset, route, id, query = {}) {
  const [blank = "", name = ""] = /\{(\w+)\}/.exec(route) ?? [];
  // No path can carry "." or "..", and proxies rewrite some other characters.
  const plain = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(id);
  return inDataset(dataset, route.replace(blank, plain ? encodeURIComponent(id) : "-"), plain ? query : { [name]: id, ...query });
}

/** @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** The address is relative to the page's, so that both can sit under a proxy's prefix. @param {Call} call */
export const urlOf = (call) => new URL(`v1/${call.path}${queryString(call.query ?? {})}`, document.baseURI).href;

/**
 * Sends a call, asking for a key if the server wants one.
 * @template Answer
 * @param {Call} call @param {Sending} [options] @returns {Promise<Answer>}
 */
export async function send(call, options = {}) {
  for (;;) {
    const key = currentKey();
    const { status, response } = await exchange(call, key, options);
    if (status === 204 || (status >= 200 && status < 300 && response)) return response;
    if (status === 401 && !options.quiet && (key !== currentKey() || (await askForKey(key !== "")))) continue;
    const detail = status ? `The server answered with status ${status}.` : "The server cannot be reached. Check that covisit is running.";
    throw new Problem(status, response?.detail ? response : { code: "no_answer", detail });
  }
}

/**
 * Unlike fetch, XMLHttpRequest tells how much of a body has been sent.
 * @param {Call} call @param {string} key @param {Sending} options @returns {Promise<XMLHttpRequest>}
 */
function exchange(call, key, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(call.method ?? "GET", urlOf(call));
    request.responseType = "json";
    if (!call.file) request.timeout = 60_000;
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (call.json) request.setRequestHeader("Content-Type", "application/json");
    for (const [name, value] of Object.entries(call.headers ?? {})) request.setRequestHeader(name, value);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (signal?.aborted) reject(signal.reason);
      else resolve(request);
    };
    signal?.addEventListener("abort", abort);
    // A slice has no type. The one that a browser guesses from a name may contradict the content.
    request.send(call.file?.slice() ?? (call.json && JSON.stringify(call.json)));
  });
}
