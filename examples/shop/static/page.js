// What all pages share: the header, the consent banner and the cart.
import { fetchShop, post, shop } from "./backend.js";
import { afterLogin, afterLogout, saveConsent, savedConsent, visitorToken } from "./recommendations.js";

/** @import { Product } from "./backend.js" */

/**
 * @param {string} selector
 * @param {ParentNode} [parent]
 */
export function find(selector, parent = document) {
  const element = parent.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`The page lacks ${selector}.`);
  return element;
}

/** @param {number} amount */
export const money = (amount) => amount.toLocaleString("en", { style: "currency", currency: "EUR" });

/** @param {Product} product */
export const pictureOf = (product) => `/picture?item=${encodeURIComponent(product.item)}`;

/**
 * Returns a copy of a template with a product's link, picture, title and price.
 * @param {string} selector
 * @param {Product} product
 */
export function productRow(selector, product) {
  const row = document.importNode(/** @type {HTMLTemplateElement} */ (find(selector)).content, true);
  find("a", row).setAttribute("href", `/product.html?item=${encodeURIComponent(product.item)}`);
  find("img", row).setAttribute("src", pictureOf(product));
  find(".title", row).textContent = product.title;
  find("b", row).textContent = money(product.price);
  return row;
}

/** @returns {Product[]} */
export function cart() {
  /** @type {string[]} */
  const items = JSON.parse(localStorage.getItem("shop:cart") ?? "[]");
  return items.flatMap((item) => shop.products.find((product) => product.item === item) ?? []);
}

/** @param {Product[]} products */
export function setCart(products) {
  localStorage.setItem("shop:cart", JSON.stringify(products.map((product) => product.item)));
  showHeader();
}

function showHeader() {
  find("#cart-link").textContent = `Cart (${cart().length})`;
  find("#user").textContent = shop.user;
  find("#login").hidden = shop.user !== "";
  find("#logout").hidden = shop.user === "";
}

find("#login").addEventListener("submit", async (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (find("#login input"));
  const user = input.value;

  await post("/api/login", { user, visitorToken: await visitorToken() });
  input.value = "";
  shop.user = user;
  showHeader();
  afterLogin();
});

find("#logout").addEventListener("submit", async (event) => {
  event.preventDefault();

  await post("/api/logout");
  shop.user = "";
  showHeader();
  afterLogout();
});

const banner = find("#consent");
banner.hidden = savedConsent() !== undefined;

/** @param {boolean} given */
function answerBanner(given) {
  banner.hidden = true;
  saveConsent(given);
}

find("#agree").addEventListener("click", () => answerBanner(true));
find("#refuse").addEventListener("click", () => answerBanner(false));
find("#privacy").addEventListener("click", () => {
  banner.hidden = false;
});

// The back button can show a page as it was left. The cart may have changed since, and so may who is logged in.
addEventListener("pageshow", async ({ persisted }) => {
  showHeader();
  if (persisted && (await fetchShop()).user !== shop.user) location.reload();
});
showHeader();
