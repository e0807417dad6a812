// A view's address is #/VIEW or #/d/DATASET/VIEW. IDs go in its query, where any text is safe.
import { queryString } from "./api.js";
import { replaceAddress } from "./history.js";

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
 * @param {URLSearchParams} params
 * @returns {Record<string, string[]>}
 */
function asQuery(params) {
  return Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
}

/**
 * @param {string} dataset
 * @param {string} view
 */
function storageName(dataset, view) {
  return `covisit.view.${dataset}.${view}`;
}

/**
 * The parameters with which this tab last showed a view, such as the items of the basket.
 * @param {string} dataset
 * @param {string} view
 */
export function lastParams(dataset, view) {
  return new URLSearchParams(sessionStorage.getItem(storageName(dataset, view)) ?? "");
}

/**
 * One visit to a view, which lasts until the user navigates away. It fires `choice` when the user has chosen something
 * that its panels depend on, and `refresh` when the dataset or its settings have changed.
 */
export class Page extends EventTarget {
  /**
   * What the dataset holds, as last loaded.
   * @type {Api.Dataset | undefined}
   */
  holdings;

  /**
   * The dataset's settings, as last loaded.
   * @type {Api.Settings | undefined}
   */
  settings;

  /**
   * How many rows each list has been lengthened to, by its route.
   * @type {Map<string, number>}
   */
  rows = new Map();

  /** @type {{ label: string, isChanged: () => boolean }[]} */
  #forms = [];

  /** @param {AbortSignal} signal aborts when the user navigates away */
  constructor(signal) {
    super();

    const route = currentRoute();
    this.signal = signal;
    this.dataset = route.dataset;
    this.view = route.view;
    this.params = route.params;
    this.#remember();
  }

  #remember() {
    sessionStorage.setItem(storageName(this.dataset, this.view), this.params.toString());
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

    replaceAddress(this.hrefWith({}));
    this.#remember();
    this.choose();
  }

  /**
   * This view's address, with some parameters changed.
   * @param {Query} changes
   */
  hrefWith(changes) {
    return href(this.dataset, this.view, { ...asQuery(this.params), ...changes });
  }

  /**
   * Goes on to another address after an action, unless the user has gone elsewhere meanwhile.
   * @param {string} address
   * @param {string} [flash] a message to show there
   */
  leaveFor(address, flash) {
    if (this.signal.aborted) return;

    this.dropGuards();
    navigate(address, flash);
  }

  /** Has each panel load again if its call is now another, and otherwise draw its answer again. */
  choose() {
    this.dispatchEvent(new Event("choice"));
  }

  /** Has the view's panels load again. */
  refresh() {
    this.dispatchEvent(new Event("refresh"));
  }

  /**
   * Has the user confirm before leaving, for as long as a form has changes that are not saved.
   * @param {string} label names the form
   * @param {() => boolean} isChanged
   */
  guard(label, isChanged) {
    this.#forms.push({ label, isChanged });
  }

  /** Lets the user leave without being asked, as when what the forms edit has been deleted. */
  dropGuards() {
    this.#forms = [];
  }

  /** The labels of the forms that have changes which are not saved. */
  unsaved() {
    return this.#forms.filter((form) => form.isChanged()).map((form) => form.label);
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
