// All that the pages do with covisit, but for the elements <covisit-list> in their HTML.
import { post, shop } from "./backend.js";

/** @typedef {typeof import("covisit")} Library */

/** How long a login or an order waits for the library to load. */
const libraryTimeoutMs = 2000;

/** @returns {Promise<string | null>} */
const fetchUserToken = async () => (await post("/api/token")).json();

/** The visitor's answer to the shop's banner, or undefined before they have given one. */
export function savedConsent() {
  const answer = localStorage.getItem("shop:consent");
  return answer === null ? undefined : answer === "true";
}

/**
 * Gives null if covisit is down. An import statement would stop the shop's own scripts in that case.
 * @returns {Promise<Library | null>}
 */
async function load() {
  /** @type {Library | null} */
  const covisit = await import(`${shop.covisit.server.replace(/\/$/, "")}/covisit.js`).catch(() => null);

  covisit?.configure({
    dataset: shop.covisit.dataset,
    key: shop.covisit.key,
    consent: savedConsent(),
    userToken: shop.user ? fetchUserToken : undefined,
  });
  return covisit;
}

const library = load();

/** @returns {Promise<Library | null>} */
const libraryInTime = () =>
  Promise.race([library, new Promise((resolve) => setTimeout(resolve, libraryTimeoutMs, null))]);

/** @param {boolean} given */
export async function saveConsent(given) {
  localStorage.setItem("shop:consent", String(given));
  (await library)?.consent(given);
}

/**
 * @param {"view" | "cart" | "click"} type
 * @param {string} item
 * @param {string} [listId]
 */
export async function track(type, item, listId) {
  (await library)?.track(type, item, listId);
}

/** Gives what tells the backend which visitor is logging in or ordering, or null. */
export async function visitorToken() {
  return (await libraryInTime())?.visitorToken() ?? null;
}

export async function afterLogin() {
  (await library)?.login(fetchUserToken);
}

export async function afterLogout() {
  (await library)?.logout();
}
