// A view's address is #/VIEW or #/d/DATASET/VIEW. IDs go in its query, where any text is safe.
import { queryString } from "./api.js";

/** @typedef {import("./api.js").Query} Query */

/** @param {string} dataset @param {string} [view] @param {Query} [query] */
export const href = (dataset, view = "", query = {}) =>
  `#/${[dataset && `d/${dataset}`, view].filter(Boolean).join("/")}${queryString(query)}`;

export function currentRoute() {
  const [, dataset = "", view = "", query = ""] = /^#\/?(?:d\/([^/?]+)\/?)?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { dataset, view, params: new URLSearchParams(query) };
}

/** What a view knows of its address, and how its parts learn of changes. It lasts until the user leaves. */
export class Page extends EventTarget {
  /** What the dataset holds, as last seen. @type {Api.Dataset | undefined} */
  held;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    super();
    const route = currentRoute();
    this.signal = signal;
    this.dataset = route.dataset;
    this.view = route.view;
    this.params = route.params;
  }

  /** @param {string} name */
  get(name) {
    return this.params.get(name) ?? "";
  }

  /** Changes the address in place, and has the panels follow. @param {string} name @param {string[]} values */
  set(name, ...values) {
    if (this.signal.aborted) return;
    this.params.delete(name);
    for (const value of values.filter(Boolean)) this.params.append(name, value);
    history.replaceState(null, "", `${href(this.dataset, this.view)}?${this.params}`.replace(/\?$/, ""));
    this.dispatchEvent(new Event("params"));
  }

  /** This view's address, with some parameters changed. @param {Query} changes */
  with(changes) {
    return href(this.dataset, this.view, { ...Object.fromEntries(this.params), ...changes });
  }

  /** Has the panels load again. */
  refresh() {
    this.dispatchEvent(new Event("refresh"));
  }
}

let message = "";

/** Goes to an address. @param {string} address @param {string} [news] to be shown there */
export function go(address, news = "") {
  message = news;
  location.hash = address;
}

export function takeNews() {
  const news = message;
  message = "";
  return news;
}
