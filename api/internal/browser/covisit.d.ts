// The types of covisit.js, the browser library. Save this file in a project, and map the library's URL to it under
// "paths" in tsconfig.json.

export interface Options {
  dataset: string;
  /** A key of the role `public`. A server without keys needs none. */
  key?: string;
  /** The server's URL. The default is the folder from which the library was loaded. */
  server?: string;
  /** The same as calling {@link consent} before anything is sent. */
  consent?: boolean;
  /** The token of the user who is logged in. */
  userToken?: UserToken;
  /** How long to wait for each answer. The default is 10,000. */
  timeoutMs?: number;
}

/**
 * A named user's token from the site's backend, or a function that fetches one and gives null if nobody is logged in.
 * The function is called again when its token has expired.
 */
export type UserToken = string | (() => Promise<string | null>);

export interface Query {
  /** The items that the list is about, such as the product on the page or those in the cart. */
  items?: string[];
  exclude?: string[];
  categories?: string[];
  /** Values for the scenario's expressions. A visitor can change them. */
  context?: Record<string, unknown>;
  limit?: number;
}

export interface Row {
  item: string;
  title?: string;
  score: number;
  source?: string;
  /** Those that the scenario names in `fields`. */
  properties?: Record<string, unknown>;
}

export interface List {
  results: Row[];
  /** Pass it to {@link track} with the impressions and clicks of these rows. */
  list_id: string;
  /** The user's variant, while an experiment runs on the scenario. */
  variant?: string;
}

/** Starts the library. Call it once on each page, and before any other function. */
export function configure(options: Options): void;

/**
 * Says whether the visitor agrees to be tracked. A yes is remembered on later pages, and sends the events that have
 * waited for it on this one. A no drops those, and removes all that the library has stored.
 */
export function consent(given: boolean): void;

/** Reports an event, such as `view` or `cart`. It does not fail if covisit is down, and the page may unload at once. */
export function track(type: string, item: string, listId?: string): void;

/** Gets a public scenario's list, for a site that draws the rows itself. It rejects if there is none to be had. */
export function list(scenario: string, query?: Query): Promise<List>;

/**
 * Gives what the site's backend needs to merge the visitor or to credit their order, after sending the events that
 * wait. It is null without consent, or if no visitor is known. It never rejects.
 */
export function visitorToken(): Promise<string | null>;

/** Goes on as a named user, once the backend has merged the visitor into them. */
export function login(token: UserToken): void;

/** Goes on as a new visitor. The promise resolves once the user's last events have been sent or given up. */
export function logout(): Promise<void>;

/** The element `<covisit-list>`. */
export interface CovisitList extends HTMLElement {
  /** Loads the list again. The promise resolves once the rows or the fallback are shown, and never rejects. */
  refresh(): Promise<void>;
}

declare global {
  interface HTMLElementTagNameMap {
    "covisit-list": CovisitList;
  }
  interface GlobalEventHandlersEventMap {
    "covisit-load": CustomEvent<List>;
  }
}
