// The boxes in which the user finds an item or a user.
import { apiCall, send } from "../lib/api.js";
import { fill, h, update } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { navigate } from "../lib/route.js";
import { combobox } from "./combobox.js";
import { chips } from "./controls.js";
import { itemName, nameOf } from "./items.js";
import { loading } from "./states.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */
/** @import { ComboboxOptions, Match } from "./combobox.js" */

const MAX_MATCHES = 20;
const EXAMPLE_USERS = 6;

/**
 * The example users of each dataset. Listing users reads all of a dataset's events, so a tab does that only once.
 * @type {Map<string, string[]>}
 */
const knownExamples = new Map();

/**
 * A box that finds an item by its title or its ID.
 * @param {Page} page
 * @param {Pick<ComboboxOptions, "onPick" | "button" | "clears"> & { id?: string }} options
 */
export function itemPicker(page, options) {
  return combobox({
    id: "item",
    label: "Title or item ID",
    search: (text) => findItems(page, text),
    // Only the catalog, the ratings and the events within the horizon can be searched.
    noMatch: page.holdings?.events ? "No such item in the catalog or the recent events." : "No such item.",
    mayMiss: Boolean(page.holdings?.events),
    most: MAX_MATCHES,
    ...options,
  });
}

/**
 * Searches the whole catalog and, since an item need not be in it, the IDs of the rated and the played items.
 * @param {Page} page
 * @param {string} text
 * @returns {Promise<Match[]>}
 */
async function findItems(page, text) {
  const { items, ratings, events } = page.holdings ?? {};
  const path = { dataset: page.dataset };
  const options = { signal: page.signal, background: true };

  // Without a catalog, the IDs are all that a user knows the items by.
  const literal = JSON.stringify(text);
  const filters = [`item.id == ${literal}`];
  if (!items) filters.push(`lower(item.id) contains lower(${literal})`);

  /** @type {Promise<{ results: (Api.Item & { hidden?: boolean })[] }>[]} */
  const searches = [];
  if (items) {
    searches.push(
      send(apiCall("GET /v1/datasets/{dataset}/items", { path, query: { q: text, limit: MAX_MATCHES } }), options),
    );
  }
  for (const filter of filters) {
    const query = { filter, limit: MAX_MATCHES };
    if (ratings?.built_at) searches.push(send(apiCall("GET /v1/datasets/{dataset}/popular", { path, query }), options));
    if (events) searches.push(send(apiCall("GET /v1/datasets/{dataset}/trending", { path, query }), options));
  }

  const answers = await Promise.all(searches);
  const rowsByID = new Map(answers.flatMap(({ results }) => results.map((row) => [row.item, row])));

  return [...rowsByID.values()].map((row) => ({
    id: row.item,
    label: nameOf(row),
    detail: [row.title && `ID ${row.item}`, row.hidden && "Hidden"].filter(Boolean).join(" · "),
  }));
}

/**
 * A list of items that the user adds to and removes from. It is kept in a parameter of the address.
 * @param {Page} page
 * @param {string} param
 */
export function itemSet(page, param) {
  const list = h("ul", { class: "basket" });
  const picker = itemPicker(page, { button: "Add", clears: true, onPick: add });

  const items = () => [...new Set(page.params.getAll(param).filter(Boolean))];

  /** @param {string} item */
  function add(item) {
    if (items().includes(item)) return;

    list.append(row(item));
    page.set(param, ...items(), item);
  }

  /** @param {string} item */
  function row(item) {
    const element = h("li", {}, itemName(page, item));

    function remove() {
      // The focus is in the row, and must go somewhere nearby before the row does.
      const neighbor = element.nextElementSibling ?? element.previousElementSibling ?? picker;
      neighbor.querySelector("button")?.focus();

      element.remove();
      page.set(param, ...items().filter((other) => other !== item));
    }

    element.append(h("button", { type: "button", class: "quiet", onclick: remove }, "Remove"));
    return element;
  }

  fill(list, items().map(row));
  return { elements: [picker, list], items, add };
}

/**
 * A box for a user's ID, which leads to the same view for that user.
 * @param {Page} page
 * @param {(user: string) => string} [addressOf]
 */
export function userPicker(page, addressOf = (user) => page.hrefWith({ user })) {
  return combobox({
    id: "user",
    label: "User ID",
    value: page.get("user"),
    onPick: (user) => navigate(addressOf(user)),
  });
}

/**
 * Links to a few of the dataset's users. Only an admin key may list users, so for any other there are none.
 * @param {Page} page
 * @param {object} [options]
 * @param {(user: string) => string} [options.addressOf]
 * @param {(user: string) => void} [options.onChoose] is called in place of following a link
 * @param {(users: string[]) => void} [options.onUsers]
 */
export function exampleUsers(page, { addressOf = (user) => page.hrefWith({ user }), onChoose, onUsers } = {}) {
  const container = h("div");

  /** @type {string[]} */
  let examples = [];

  function draw() {
    update(
      container,
      chips(
        "Try a user",
        examples.map((user) => [user, onChoose ? () => onChoose(user) : addressOf(user)]),
      ),
    );
  }

  /** @param {string[]} users */
  function show(users) {
    examples = users;
    draw();
    onUsers?.(users);
  }

  poll(page.signal, { load: ({ signal }) => loadExamples(page, signal), onAnswer: show, onError: () => show([]) });
  page.addEventListener("choice", draw);

  return container;
}

/**
 * @param {Page} page
 * @param {AbortSignal | undefined} signal
 */
async function loadExamples({ dataset, holdings }, signal) {
  // A dataset that was deleted and made again has other users.
  const key = `${dataset} ${holdings?.created_at}`;
  const known = knownExamples.get(key);
  if (known) return known;

  const call = apiCall("GET /v1/datasets/{dataset}/users", { path: { dataset }, query: { limit: EXAMPLE_USERS } });
  const { results } = await send(call, { signal, background: true });

  // A dataset with fewer users is small, and may soon have more.
  const users = results.map((row) => row.user);
  if (users.length === EXAMPLE_USERS) knownExamples.set(key, users);

  return users;
}

/**
 * Shows something for the user that the address names or else for the dataset's first, below links to some others.
 * @param {Page} page
 * @param {(user: string) => Child} render is given "" if no user is known
 */
export function forChosenUser(page, render) {
  const container = h("div", { class: "stack" }, loading());

  /** @type {string | undefined} */
  let shown;

  /** @param {string} user */
  function show(user) {
    if (shown || shown === user) return;

    shown = user;
    page.set("user", user);
    fill(container, render(user));
  }

  if (page.get("user")) show(page.get("user"));
  return [exampleUsers(page, { onUsers: ([first = ""]) => show(first) }), container];
}
