// A view's address is #/VIEW or #/d/DATASET/VIEW. IDs go in its query, where any text is safe.
import { queryString } from "./api.js";

/** @import { Query } from "./api.js" */

/** Captures an address's dataset, view and query. */
const ADDRESS = /^#\/?(?:d\/([^/?]+)\/?)?([^?]*)\??(.*)$/s;

/**
 * The address of a view.
 * @param {string} dataset empty for a view outside any dataset
 * @param {string} [view]
 * @param {Query} [query]
 */
export function href(dataset, view = "", query = {}) {
  const segments = [];
  if (dataset) segments.push("d", dataset);
  if (view) segments.push(view);

  return `#/${segments.join("/")}${queryString(query)}`;
}

export function currentRoute() {
  const [, dataset = "", view = "", query = ""] = ADDRESS.exec(location.hash) ?? [];
  return { dataset, view, params: new URLSearchParams(query) };
}

/**
 * One visit to a view, which lasts until the user navigates away. It fires `params` when a parameter of the address
 * changes in place, and `refresh` when the view's answers may be out of date.
 */
export class Page extends EventTarget {
  /**
   * What the dataset holds, as last loaded.
   * @type {Api.Dataset | undefined}
   */
  holdings;

  /** @param {AbortSignal} signal aborts when the user navigates away */
  constructor(signal) {
    super();

    const route = currentRoute();
    this.signal = signal;
    this.dataset = route.dataset;
    this.view = route.view;
    this.params = route.params;
  }

  /**
   * A parameter of the address, or "" if it is absent.
   * @param {string} name
   */
  get(name) {
    return this.params.get(name) ?? "";
  }

  /**
   * Changes a parameter of the address without navigating. With no values, it removes the parameter.
   * @param {string} name
   * @param {string[]} values
   */
  set(name, ...values) {
    if (this.signal.aborted) return;

    this.params.delete(name);
    for (const value of values) {
      if (value) this.params.append(name, value);
    }

    const address = href(this.dataset, this.view);
    const query = this.params.toString();
    history.replaceState(null, "", query ? `${address}?${query}` : address);
    this.dispatchEvent(new Event("params"));
  }

  /**
   * This view's address, with some parameters changed.
   * @param {Query} changes
   */
  hrefWith(changes) {
    return href(this.dataset, this.view, { ...Object.fromEntries(this.params), ...changes });
  }

  /** Has the view's panels load again. */
  refresh() {
    this.dispatchEvent(new Event("refresh"));
  }
}

/** A flash message: one that is shown once, at the top of the next view. */
let pendingFlash = "";

/**
 * @param {string} address
 * @param {string} [flash] a message to show there
 */
export function navigate(address, flash = "") {
  pendingFlash = flash;
  location.hash = address;
}

/** Returns the message that `navigate` was given, and forgets it. */
export function takeFlash() {
  const flash = pendingFlash;
  pendingFlash = "";
  return flash;
}
