// covisit's browser library. /covisit.d.ts documents what it exports.
//
// Each part uses only those above it: the store (what is kept), the requests, the session (whose token is sent), the
// outbox (events on their way), the exported functions, templates, and the element <covisit-list>. A page has one
// configuration, and so one store, one session and one outbox.

/** @import * as Public from "./covisit.js" */

const second = 1000;
const day = 24 * 3600 * second;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** crypto.randomUUID would do, but pages on plain HTTP lack it. */
const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {unknown} error */
const warn = (error) => console.warn("covisit:", error);

/**
 * Returns what a function gives, or undefined if that is null or it throws.
 * @template T
 * @param {() => T | null} action
 */
function attempt(action) {
  try {
    return action() ?? undefined;
  } catch {
    return undefined;
  }
}

/** @type {(Public.Options & { timeoutMs: number }) | undefined} */
let options;

function configured() {
  if (!options) throw new Error("covisit: call configure({ dataset, key }) first.");
  return options;
}

/**
 * @typedef {{ item: string, type: string, list_id?: string }} TrackedEvent
 * @typedef {{ token: string, savedAt: number }} Visitor
 * @typedef {{ token: string, isNamed: boolean }} Credential
 *
 * @typedef {object} Batch The events of one request.
 * @property {TrackedEvent[]} events
 * @property {number} createdAt
 * @property {boolean} [isNamed] whether they are those of a user who was logged in
 *
 * @typedef {`batch:${string}`} BatchName
 * @typedef {{ consent: true, visitor: Visitor, logout: string, [name: BatchName]: Batch }} Stored
 */

/** @param {string} name */
const storageKey = (name) => `covisit:${configured().dataset}:${name}`;

/**
 * Keeps values in memory until the visitor consents, and from then on in localStorage, where other tabs and later
 * pages find them. Where that is blocked or full, they stay in memory.
 */
class Store {
  /** @type {Map<string, string>} */
  #memory = new Map();

  get hasConsent() {
    return this.get("consent") === true;
  }

  /**
   * @template {keyof Stored} Name
   * @param {Name} name
   * @returns {Stored[Name] | undefined}
   */
  get(name) {
    const json = this.#read(name) ?? this.#memory.get(name) ?? "null";
    return attempt(() => JSON.parse(json));
  }

  /**
   * @template {keyof Stored} Name
   * @param {Name} name
   * @param {Stored[Name]} value
   */
  set(name, value) {
    const json = JSON.stringify(value);
    this.#memory.set(name, json);
    if (this.hasConsent) this.#write(name, json);
  }

  /** Moves what is in memory to localStorage, if the visitor has consented. What another tab has stored there wins. */
  persist() {
    if (!this.hasConsent) return;

    for (const [name, json] of this.#memory) this.#write(name, this.#read(name) ?? json);
  }

  /** @param {string} name */
  delete(name) {
    this.#memory.delete(name);
    attempt(() => localStorage.removeItem(storageKey(name)));
  }

  names() {
    const prefix = storageKey("");
    const keys = attempt(() => Object.keys(localStorage)) ?? [];
    const stored = keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    return [...new Set([...stored, ...this.#memory.keys()])];
  }

  /** @param {string} name */
  #read(name) {
    return attempt(() => localStorage.getItem(storageKey(name)));
  }

  /**
   * @param {string} name
   * @param {string} json
   */
  #write(name, json) {
    try {
      localStorage.setItem(storageKey(name), json);
      this.#memory.delete(name);
    } catch {
      // An older value there would hide the one in memory.
      attempt(() => localStorage.removeItem(storageKey(name)));
    }
  }
}

const store = new Store();

/** An answer that is no success. */
class Refusal extends Error {
  /**
   * @param {Response} response
   * @param {Api.Problem | undefined} problem
   */
  constructor(response, problem) {
    super(problem?.detail ?? `The server answered with the status ${response.status}.`);
    this.status = response.status;
    this.retryAfterMs = (Number(response.headers.get("Retry-After")) || 1) * second;
  }
}

/** The page's function has failed to say who is logged in. */
class UserTokenError extends Error {}

/**
 * @param {string} path
 * @param {string | undefined} bearer
 * @param {RequestInit} init
 */
async function request(path, bearer, init) {
  const { server, dataset, timeoutMs } = configured();
  const root = server ? new URL(server.replace(/\/?$/, "/"), document.baseURI) : new URL(".", import.meta.url);
  const url = `${root}v1/datasets/${encodeURIComponent(dataset)}/${path}`;

  const headers = new Headers(init.headers);
  if (bearer) headers.set("Authorization", `Bearer ${bearer}`);
  if (init.body) headers.set("Content-Type", "application/json");

  const response = await fetch(url, { ...init, headers, signal: AbortSignal.timeout(timeoutMs), credentials: "omit" });
  if (!response.ok) throw new Refusal(response, await response.json().catch(() => undefined));
  return response.json();
}

/**
 * @param {string | undefined} bearer the public key for a new visitor, or a visitor's token to renew it
 * @returns {Promise<Visitor>}
 */
async function requestVisitor(bearer) {
  /** @type {Api.Answer<"POST /v1/datasets/{dataset}/tokens">} */
  const { token } = await request("tokens", bearer, { method: "POST", body: "{}" });
  return { token, savedAt: Date.now() };
}

/**
 * @param {string} token
 * @param {string} scenario
 * @param {Public.Query} query
 * @returns {Promise<Api.Answer<"GET /v1/datasets/{dataset}/scenarios/{name}/items">>}
 */
function requestList(token, scenario, { items, exclude, categories, context, limit }) {
  /** @type {Omit<NonNullable<Api.Params<"GET /v1/datasets/{dataset}/scenarios/{name}/items">>, "user">} */
  const parameters = { item: items, exclude, category: categories, limit, context: JSON.stringify(context) };

  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(parameters)) {
    for (const value of [values ?? []].flat()) search.append(name, String(value));
  }
  return request(`scenarios/${encodeURIComponent(scenario)}/items?${search}`, token, { cache: "no-store" });
}

/** Browsers refuse to keep requests alive whose bodies add up to over 64 KiB, and a character can take three bytes. */
const maxKeepaliveLength = 20_000;

/**
 * The browser finishes this request, and its preflight, even if the page unloads.
 * @param {string} token
 * @param {TrackedEvent[]} events
 * @param {string} id makes a repeat harmless
 */
async function postEvents(token, events, id) {
  // Events with a list's ID count once anyway, so the server need not remember the request.
  const headers = events.every((event) => event.list_id) ? undefined : { "Idempotency-Key": id };

  const body = JSON.stringify(events);
  await request("events", token, { method: "POST", body, headers, keepalive: body.length <= maxKeepaliveLength });
}

/** Knows whose token to send: that of the user who is logged in, or else a visitor's. */
class Session {
  /** @type {Public.UserToken | undefined} */
  #userToken;
  /** @type {Promise<string | null> | undefined} What #userToken gave. It is never stored. */
  #named;
  /** @type {string | undefined} The mark of the last logout that this page knows of. */
  #logout;
  /** @type {Promise<Visitor> | undefined} All who need a visitor wait for this one request. */
  #minting;
  /** A renewal that is under way, or has failed, is not tried again on this page. */
  #mayRenew = true;

  /**
   * Makes a request with the present token, and once more with a new one if that has ended.
   * @template T
   * @param {(credential: Credential) => Promise<T>} send
   */
  async authorized(send) {
    const named = this.#namedToken();
    const credential = await this.#credential(named);
    try {
      return await send(credential);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
    }

    // Of several requests that fail with one token, only the first has it replaced.
    if (credential.isNamed && this.#named === named) this.#dropNamedToken();
    if (store.get("visitor")?.token === credential.token) store.delete("visitor");
    return send(await this.#credential(this.#namedToken()));
  }

  /** @param {Public.UserToken | undefined} userToken */
  setUser(userToken) {
    this.#userToken = userToken;
    this.#named = undefined;
    this.#logout = store.get("logout");
  }

  /** Has the next request ask the page's function again who is logged in. */
  recheckUser() {
    this.#named = undefined;
  }

  /** A function can give another token. One that was given as text has no successor, so a visitor takes over. */
  #dropNamedToken() {
    this.#named = undefined;
    if (typeof this.#userToken === "string") this.#userToken = undefined;
  }

  #namedToken() {
    // The user may have logged out on another page.
    const logout = store.get("logout");
    if (logout && logout !== this.#logout) this.#dropNamedToken();
    this.#logout = logout;

    this.#named ??= this.#fetchNamedToken();
    return this.#named;
  }

  async #fetchNamedToken() {
    if (typeof this.#userToken !== "function") return this.#userToken ?? null;

    const giveUp = () => Promise.reject(new Error("It gave no answer in time."));
    return Promise.race([this.#userToken(), sleep(configured().timeoutMs).then(giveUp)]);
  }

  /**
   * @param {Promise<string | null>} named
   * @returns {Promise<Credential>}
   */
  async #credential(named) {
    const token = await named.catch((cause) => {
      // The failure is not kept, so that the next request asks again.
      if (this.#named === named) this.#named = undefined;
      throw new UserTokenError(`The function userToken has failed: ${cause}`, { cause });
    });
    if (token) return { token, isNamed: true };

    const visitor = store.get("visitor");
    if (!visitor?.token) {
      this.#minting ??= this.#mint();
      return { token: (await this.#minting).token, isNamed: false };
    }

    // A token lasts 30 days. It is renewed daily, so that those count from the last visit.
    if (Math.abs(Date.now() - visitor.savedAt) > day) this.#renew(visitor);
    return { token: visitor.token, isNamed: false };
  }

  async #mint() {
    try {
      const minted = await requestVisitor(configured().key);

      // Another tab may have been quicker.
      const other = store.get("visitor");
      const visitor = other?.token ? other : minted;
      store.set("visitor", visitor);
      return visitor;
    } finally {
      this.#minting = undefined;
    }
  }

  /**
   * Nothing waits for this, since the old token still works.
   * @param {Visitor} visitor
   */
  async #renew(visitor) {
    if (!this.#mayRenew) return;

    this.#mayRenew = false;
    const renewed = await requestVisitor(visitor.token).catch(warn);
    this.#mayRenew = renewed !== undefined;

    if (renewed && store.get("visitor")?.token === visitor.token) store.set("visitor", renewed);
  }
}

const session = new Session();

/** The server takes so many events in a request. */
const maxBatchEvents = 100;
/** No more batches wait than fit in a visitor's burst of requests, with room left for the lists. */
const maxBatches = 30;
/** The server stamps an event as it arrives and recognizes a repeat for a day, so an older batch is dropped. */
const maxBatchAge = day;

/**
 * Keeps each batch of events in the store until the server has answered it. So a later page sends what an earlier
 * one could not. Each batch has an entry of its own, so that tabs never overwrite each other's.
 */
class Outbox {
  /** @type {TrackedEvent[]} Those that are in no batch yet. */
  #events = [];
  /** @type {Map<BatchName, Promise<boolean>>} */
  #sending = new Map();
  #timer = 0;
  #failures = 0;

  /** @param {TrackedEvent[]} events */
  add(...events) {
    this.#events.push(...events);
    this.#events = this.#events.slice(-maxBatches * maxBatchEvents);

    // Rows come into view together, so their impressions wait a moment to share a request.
    if (events.every((event) => event.type === "impression")) {
      this.#timer ||= setTimeout(() => this.flush(), 100);
      return;
    }

    this.sendNew();
  }

  /** Sends all that waits, oldest first, and stops at a failure. It never rejects. */
  async flush() {
    clearTimeout(this.#timer);
    this.#timer = 0;

    this.#seal();
    for (const name of this.#waiting()) {
      const succeeded = await this.#send(name);
      if (!succeeded) return;
    }
  }

  /** Sends the new events without waiting for the answers to older ones, since the page may be about to unload. */
  sendNew() {
    for (const name of this.#seal()) this.#send(name);
  }

  clear() {
    this.#events = [];
    for (const name of this.#waiting()) store.delete(name);
  }

  /** Puts the new events into batches, if the visitor has consented, and returns the names of those. */
  #seal() {
    /** @type {BatchName[]} */
    const names = [];
    while (this.#events.length > 0 && store.hasConsent) {
      /** @type {BatchName} */
      const name = `batch:${randomId()}`;
      store.set(name, { events: this.#events.splice(0, maxBatchEvents), createdAt: Date.now() });
      names.push(name);
    }

    for (const name of this.#waiting().slice(0, -maxBatches)) store.delete(name);
    return names;
  }

  /** Returns the names of the batches, oldest first. */
  #waiting() {
    const names = /** @type {BatchName[]} */ (store.names().filter((name) => name.startsWith("batch:")));
    const createdAt = (/** @type {BatchName} */ name) => store.get(name)?.createdAt ?? 0;
    return names.sort((a, b) => createdAt(a) - createdAt(b));
  }

  /**
   * Sends a batch unless this page is doing so already, and resolves to false if it must be tried again.
   * @param {BatchName} name
   */
  #send(name) {
    const sending = this.#sending.get(name) ?? this.#deliver(name).finally(() => this.#sending.delete(name));
    this.#sending.set(name, sending);
    return sending;
  }

  /** @param {BatchName} name */
  async #deliver(name) {
    try {
      await session.authorized((credential) => this.#post(name, credential));
      this.#failures = 0;
      return true;
    } catch (error) {
      warn(error);
      if (error instanceof UserTokenError) this.#markNamed(name);
      this.#retryLater(error instanceof Refusal ? error.retryAfterMs : second);
      return false;
    }
  }

  /**
   * @param {BatchName} name
   * @param {Credential} credential
   */
  async #post(name, { token, isNamed }) {
    // While the token was fetched, another tab may have sent the batch, or the visitor may have withdrawn consent.
    const batch = store.get(name);
    if (!batch?.events || !store.hasConsent || Date.now() - batch.createdAt > maxBatchAge) {
      store.delete(name);
      return;
    }

    if (batch.isNamed && !isNamed) return;
    if (isNamed) this.#markNamed(name);

    try {
      await postEvents(token, batch.events, name);
    } catch (error) {
      const isFinal = error instanceof Refusal && error.status < 500 && ![401, 408, 429].includes(error.status);
      if (!isFinal) throw error;
      warn(error);
    }
    store.delete(name);
  }

  /**
   * Keeps what a user did from counting for whoever is at this browser after their session has run out.
   * @param {BatchName} name
   */
  #markNamed(name) {
    const batch = store.get(name);
    if (batch) store.set(name, { ...batch, isNamed: true });
  }

  /** @param {number} leastMs */
  #retryLater(leastMs) {
    const backoffMs = Math.min(2 ** this.#failures, 60) * second;
    this.#failures++;

    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), Math.max(leastMs, backoffMs));
  }
}

const outbox = new Outbox();

/** @type {boolean | undefined} The visitor's last answer that this page knows of. Until there is one, events wait. */
let consented;

/** @type {Set<CovisitList>} Those that are in the document. */
const elements = new Set();

/** @type {typeof Public.configure} */
export function configure(given) {
  if (options) throw new Error("covisit: configure has been called on this page already.");
  if (!given?.dataset) throw new TypeError("covisit: configure needs a dataset.");

  options = { ...given, timeoutMs: given.timeoutMs ?? 10 * second };
  session.setUser(given.userToken);

  // A yes is only noted here, since catchUp sends what waits. Anything else that the page has given is a no.
  if (given.consent === true) store.set("consent", true);
  else if (given.consent !== undefined) consent(false);

  // A page is hidden before it unloads.
  document.addEventListener("visibilitychange", () => outbox.sendNew());
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) catchUp();
  });
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    const isRenewal = key === storageKey("visitor") && oldValue !== null && newValue !== null;
    if (!isRenewal && ["consent", "visitor", "logout"].some((name) => key === storageKey(name))) catchUp();
  });

  catchUp();
}

/** @type {typeof Public.consent} */
export function consent(given) {
  configured();

  // Only true is a yes, so that the text "false" cannot pass for one.
  consented = given === true;
  if (consented) {
    store.set("consent", true);
    store.persist();
    outbox.flush();
    return;
  }

  outbox.clear();
  if (store.hasConsent) {
    for (const name of store.names()) store.delete(name);
    refreshElements();
  }
}

/** @type {typeof Public.track} */
export function track(type, item, listId) {
  configured();
  if (consented === false && !store.hasConsent) return;

  const event = { item: String(item ?? ""), type, list_id: listId };
  if (!event.item) {
    warn(`An event of the type ${type} was dropped. Give track the item's ID.`);
  } else if (type === "click" && listId) {
    // What was clicked was seen, however briefly. The server counts a row's impression once.
    outbox.add({ ...event, type: "impression" }, event);
  } else {
    outbox.add(event);
  }
}

/** @type {typeof Public.list} */
export async function list(scenario, query = {}) {
  const { timeoutMs } = configured();
  const ask = () => session.authorized(({ token }) => requestList(token, scenario, query));

  // The list should know of what the visitor has just done, also on the page before.
  await flushBriefly();

  try {
    return await ask();
  } catch (error) {
    const isWorthWaiting = error instanceof Refusal && error.status === 429 && error.retryAfterMs <= timeoutMs;
    if (!isWorthWaiting) throw error;

    await sleep(error.retryAfterMs);
    return ask();
  }
}

/** @type {typeof Public.visitorToken} */
export async function visitorToken() {
  await flushBriefly();
  return store.hasConsent ? (store.get("visitor")?.token ?? null) : null;
}

/** @type {typeof Public.login} */
export function login(token) {
  configured();
  store.delete("visitor");
  session.setUser(token);
  refreshElements();
}

/** @type {typeof Public.logout} */
export async function logout() {
  await flushBriefly();

  outbox.clear();
  store.delete("visitor");
  store.set("logout", randomId());
  session.setUser(undefined);
  refreshElements();
}

/** Sends the events that wait, but does not let a slow server hold up what the visitor is waiting for. */
function flushBriefly() {
  const { timeoutMs } = configured();
  return Promise.race([outbox.flush(), sleep(timeoutMs / 5)]);
}

function refreshElements() {
  for (const element of elements) element.refresh();
}

/** Follows what the visitor has done on other pages: earlier, in other tabs, or while this one was cached. */
function catchUp() {
  if (store.hasConsent) consented = true;
  else if (consented) consent(false);

  store.persist();
  session.recheckUser();
  outbox.flush();
  refreshElements();
}

/** Matches `{title}`, or `{price:EUR}` for an amount of money. */
const placeholder = /\{([^{}]+?)(?::([A-Z]{3}))?\}/g;

/**
 * What a template can bind, by the name after `data-`, and on which elements. Nothing else is ever set from a row, so
 * the catalog cannot reach an event handler, a style or a frame.
 * @type {Record<string, { on: string, bind: (element: Element, pattern: string, values: Values) => void }>}
 * @typedef {Map<string, unknown>} Values
 */
const bindings = {
  if: {
    on: "*",
    bind(element, name, values) {
      if (!values.get(name)) element.remove();
    },
  },
  text: {
    on: ":not(script, style)",
    bind(element, pattern, values) {
      element.textContent = fillText(pattern, values);
    },
  },
  href: {
    on: "a",
    bind(element, pattern, values) {
      const url = fillUrl(pattern, values);
      if (url) element.setAttribute("href", url);
    },
  },
  src: {
    on: "img",
    bind(element, pattern, values) {
      const url = fillUrl(pattern, values);
      if (url) element.setAttribute("src", url);
      if (!element.hasAttribute("src")) element.remove();
    },
  },
  alt: { on: "img", bind: (element, pattern, values) => element.setAttribute("alt", fillText(pattern, values)) },
  value: {
    on: "button, input",
    bind: (element, pattern, values) => element.setAttribute("value", fillText(pattern, values)),
  },
};

/**
 * @param {string} pattern
 * @param {Values} values
 */
function fillText(pattern, values) {
  return pattern.replace(placeholder, (_, name, currency) => {
    const value = values.get(name) ?? "";
    if (!currency || typeof value !== "number") return [value].flat().join(", ");

    const locale = attempt(() => Intl.getCanonicalLocales(document.documentElement.lang));
    return value.toLocaleString(locale, { style: "currency", currency });
  });
}

/**
 * Returns an http or https URL, or undefined if the pattern makes none. A value is a whole URL if it stands alone.
 * Otherwise it is escaped, so that it cannot leave its place in the pattern.
 * @param {string} pattern
 * @param {Values} values
 */
function fillUrl(pattern, values) {
  const parts = (pattern.match(placeholder) ?? []).map((part) => fillText(part, values));
  if (parts.includes("")) return undefined;

  const url = attempt(() => {
    const filled = pattern.replace(placeholder, (part) => {
      const text = fillText(part, values);
      return part === pattern ? text : encodeURIComponent(text);
    });
    return new URL(filled, document.baseURI);
  });
  return url && ["http:", "https:"].includes(url.protocol) ? url.href : undefined;
}

/**
 * Returns the element for a row. That is the template's own if it has just one, and none if `data-if` has removed it.
 * @param {Node[]} template
 * @param {Public.Row} row
 */
function renderRow(template, { item, title, properties }) {
  const values = new Map(Object.entries({ ...properties, item, title: title ?? item }));

  const wrapper = document.createElement("div");
  wrapper.append(...template.map((node) => document.importNode(node, true)));
  const hasOneRoot = wrapper.childElementCount === 1;

  for (const [name, { on, bind }] of Object.entries(bindings)) {
    for (const element of wrapper.querySelectorAll(`[data-${name}]`)) {
      const pattern = element.getAttribute(`data-${name}`) ?? "";

      // The pattern does not stay, since scripts that load images lazily would take data-src for a URL.
      element.removeAttribute(`data-${name}`);
      if (element.matches(on)) bind(element, pattern, values);
    }
  }

  const element = hasOneRoot ? wrapper.firstElementChild : wrapper;
  element?.setAttribute("data-item", item);
  return element;
}

/**
 * It is built without markup, which a page's policy may forbid.
 * @param {string | null} link a pattern
 * @param {string | null} currency
 */
function defaultTemplate(link, currency) {
  const create = (/** @type {string} */ tag, /** @type {Record<string, string>} */ attributes) => {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };

  const price = currency ? `{price:${currency.toUpperCase()}}` : "{price}";
  const anchor = create("a", { class: "covisit-row", "data-href": link ?? "{url}" });
  anchor.append(
    create("img", { class: "covisit-image", "data-src": "{image}", alt: "", loading: "lazy" }),
    create("span", { class: "covisit-title", "data-text": "{title}" }),
    create("span", { class: "covisit-price", "data-text": price, "data-if": "price" }),
  );
  return [anchor];
}

/** :where gives these no weight, so that any rule of the site's wins. */
const defaultStyle = `
:where(covisit-list:has(> .covisit-row):not([hidden])) {
  display: grid; gap: 1em; grid-template-columns: repeat(auto-fill, minmax(9em, 1fr));
}
:where(.covisit-row) {
  display: flex; flex-direction: column; gap: 0.4em; padding: 0.75em; overflow-wrap: anywhere;
  border: 1px solid #8884; border-radius: 0.5em; color: inherit; text-decoration: none;
}
:where(.covisit-image) { width: 100%; aspect-ratio: 1; object-fit: contain; }
:where(.covisit-price) { margin-top: auto; font-weight: 600; }`;

/** @type {CSSStyleSheet | undefined} A policy that forbids inline styles still allows a sheet that is made this way. */
let defaultSheet;

/** @param {Node} root a document or a shadow root */
function adoptDefaultStyle(root) {
  if (!defaultSheet) {
    defaultSheet = new CSSStyleSheet();
    defaultSheet.replaceSync(defaultStyle);
  }

  const canAdopt = root instanceof Document || root instanceof ShadowRoot;
  if (canAdopt && !root.adoptedStyleSheets.includes(defaultSheet)) root.adoptedStyleSheets.push(defaultSheet);
}

/** A row is seen once this share of it has been on screen for this long without a break. */
const seenShare = 0.5;
const seenAfter = second;

/**
 * Reports a row's impression and its clicks. It returns a function that gives up on the impression.
 * @param {Element} row
 * @param {string} item
 * @param {string} listId
 */
function trackRow(row, item, listId) {
  let isInView = false;
  let timer = 0;

  const observer = new IntersectionObserver(noteMoves, { threshold: seenShare });
  observer.observe(row);
  document.addEventListener("visibilitychange", restartTimer);

  // In the capture phase, a handler within the row cannot keep a click from being reported. These listeners are
  // never removed, since the very click may have taken the list off the page by the time that it arrives here.
  row.addEventListener("click", noteClick, { capture: true });
  row.addEventListener("auxclick", noteClick, { capture: true });

  /** @param {IntersectionObserverEntry[]} entries */
  function noteMoves(entries) {
    isInView = (entries.at(-1)?.intersectionRatio ?? 0) >= seenShare;
    restartTimer();
  }

  function restartTimer() {
    clearTimeout(timer);
    if (isInView && !document.hidden) timer = setTimeout(noteDwell, seenAfter);
  }

  function noteDwell() {
    // The observer does not know of a row that is in its place but transparent, as in a closed menu.
    if (row.checkVisibility?.({ visibilityProperty: true, opacityProperty: true }) === false) {
      restartTimer();
      return;
    }

    stop();
    track("impression", item, listId);
  }

  /** @param {Event} event Enter makes a click too. The middle button makes an auxclick, and so does the right one. */
  function noteClick(event) {
    const isMiddle = event instanceof MouseEvent && event.button === 1;
    if (event.type === "auxclick" && !isMiddle) return;

    // The path also has what is in a component's shadow root.
    const controls = isMiddle ? "a[href]" : "a[href], button, input[type=submit]";
    if (!event.composedPath().some((node) => node instanceof Element && node.matches(controls))) return;

    stop();
    track("click", item, listId);
  }

  function stop() {
    clearTimeout(timer);
    observer.disconnect();
    document.removeEventListener("visibilitychange", restartTimer);
  }

  return stop;
}

/**
 * Hides a node of the fallback, and returns a function that shows it again. The node stays in its place, since a
 * framework that has made it would fail if it were gone.
 * @param {Node} node
 */
function hide(node) {
  if (node instanceof HTMLElement || node instanceof SVGElement) {
    const { display } = node.style;
    node.style.setProperty("display", "none", "important");
    return () => node.style.setProperty("display", display);
  }

  const text = node.nodeValue;
  if (node instanceof Text) node.nodeValue = "";
  return () => {
    node.nodeValue ||= text;
  };
}

/** @implements {Public.CovisitList} */
class CovisitList extends HTMLElement {
  static observedAttributes = ["scenario", "item", "exclude", "category", "context", "limit"];

  /** Counts the calls of refresh, so that an answer which a newer call has overtaken is ignored. */
  #turn = 0;
  /** @type {(() => void)[]} Together these take the rows away, and show the fallback again. */
  #undo = [];

  connectedCallback() {
    if (elements.has(this)) return;

    elements.add(this);
    this.refresh();
  }

  async disconnectedCallback() {
    // An element that is only being moved is back by then. It keeps its list, whose rows would otherwise count twice.
    await Promise.resolve();
    if (this.isConnected) return;

    elements.delete(this);
    this.#turn++;
    this.#showFallback();
  }

  /**
   * @param {string} _name
   * @param {string | null} before
   * @param {string | null} after
   */
  attributeChangedCallback(_name, before, after) {
    if (before !== after) this.refresh();
  }

  async refresh() {
    const turn = ++this.#turn;

    // The template may not have been parsed yet. Waiting also lets several changes of attributes share a request.
    await documentParsed;
    const scenario = this.getAttribute("scenario");
    if (turn !== this.#turn || !elements.has(this) || !options) return;

    if (!scenario) {
      this.#showFallback();
      this.dataset.state = "empty";
      return;
    }

    this.dataset.state = "loading";
    try {
      const answer = await list(scenario, this.#query());
      if (turn !== this.#turn) return;

      this.#show(answer);
      this.dispatchEvent(new CustomEvent("covisit-load", { detail: answer, bubbles: true }));
    } catch (error) {
      if (turn !== this.#turn) return;

      // Rows from before would be those of another item or another user.
      warn(error);
      this.#showFallback();
      this.dataset.state = "error";
    }
  }

  /** @returns {Public.Query} */
  #query() {
    const context = this.getAttribute("context");
    const limit = this.getAttribute("limit");
    return {
      items: this.#values("item"),
      exclude: this.#values("exclude"),
      categories: this.#values("category"),
      context: context ? JSON.parse(context) : undefined,
      limit: limit ? Number(limit) : undefined,
    };
  }

  /**
   * Reads an attribute that has one value or a JSON array. No separator would do, since an ID may hold any.
   * @param {string} name
   * @returns {string[]}
   */
  #values(name) {
    const text = this.getAttribute(name);
    if (!text) return [];

    const parsed = attempt(() => JSON.parse(text));
    return Array.isArray(parsed) ? parsed : [text];
  }

  /** @param {Public.List} answer */
  #show({ results, list_id }) {
    this.#showFallback();

    // The parser puts a template's nodes in its content, but a script such as React makes them its children.
    const template = this.querySelector("template");
    const nodes = template
      ? [...template.content.childNodes, ...template.childNodes]
      : defaultTemplate(this.getAttribute("link"), this.getAttribute("currency"));
    if (!template) adoptDefaultStyle(this.getRootNode());

    const container = template?.parentElement ?? this;
    const fallback = [...container.childNodes];

    for (const result of results) {
      const row = renderRow(nodes, result);
      if (!row) continue;

      container.append(row);
      this.#undo.push(trackRow(row, result.item, list_id), () => row.remove());
    }

    const hasRows = container.childNodes.length > fallback.length;
    if (hasRows) this.#undo.push(...fallback.filter((node) => node !== template).map(hide));
    this.dataset.state = hasRows ? "ready" : "empty";
  }

  #showFallback() {
    for (const undo of this.#undo.splice(0)) undo();
  }
}

const documentParsed = new Promise((resolve) => {
  if (document.readyState !== "loading") resolve(undefined);
  document.addEventListener("readystatechange", resolve, { once: true });
});

/** Lets a page that has no script of its own configure the library, by the attributes of the tag that loads it. */
function configureFromTag() {
  const tag = [...document.scripts].find((script) => script.src === import.meta.url && script.dataset.dataset);
  if (!tag) return;

  const { dataset = "", key, server, userToken, consent, view } = tag.dataset;
  configure({ dataset, key, server, userToken, consent: consent ? consent === "true" : undefined });
  if (view) track("view", view);
}

configureFromTag();
if (!customElements.get("covisit-list")) customElements.define("covisit-list", CovisitList);
