// Recommendations for a visitor's cart, which the page and the API call a basket. The cart is kept in the address.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { picker } from "../ui/controls.js";
import { itemName, itemSuggestions, nameOf, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";

/** @import { Page } from "../lib/route.js" */

/** @param {Page} page */
export function cartView(page) {
  const cart = new Set(page.params.getAll("item").filter(Boolean));

  const list = h("ul", { class: "basket" });
  const emptyNotice = empty("The basket is empty", "Add an item from the list, or by its title or ID.");
  const itemPicker = picker({
    id: "item",
    label: "Title or item ID",
    button: "Add",
    suggest: itemSuggestions(page, "popular"),
    onPick(item, input) {
      input.value = "";
      add(item);
    },
  });

  /** Writes the cart to the address, which makes the recommendations load again. */
  function onCartChange() {
    emptyNotice.hidden = cart.size > 0;
    page.set("item", ...cart);
  }

  /** @param {string} item */
  function add(item) {
    if (!cart.has(item)) list.append(cartRow(item));
    cart.add(item);
    onCartChange();
  }

  /**
   * @param {string} item
   * @param {HTMLElement} row
   */
  function remove(item, row) {
    // The focus is in the row, and must go somewhere nearby before the row does.
    const neighbor = row.nextElementSibling ?? row.previousElementSibling ?? itemPicker;
    neighbor.querySelector("button")?.focus();

    row.remove();
    cart.delete(item);
    onCartChange();
  }

  /** @param {string} item */
  function cartRow(item) {
    const row = h("li", {}, itemName(page, item));
    row.append(h("button", { type: "button", class: "quiet", onclick: () => remove(item, row) }, "Remove"));
    return row;
  }

  for (const item of cart) {
    list.append(cartRow(item));
  }
  onCartChange();

  const cartCard = card({ title: "In the basket" }, h("div", { class: "body" }, itemPicker, list, emptyNotice));
  return [
    heading("Basket", "Play a visitor who has no history. Nothing here is stored."),
    h("div", { class: "columns wide-last" }, cartCard, recommendationsPanel(page, cart, add)),
  ];
}

/**
 * @param {Page} page
 * @param {Set<string>} cart
 * @param {(item: string) => void} add
 */
function recommendationsPanel(page, cart, add) {
  /** @param {Api.ScoredItem} row */
  function addButton(row) {
    function onclick() {
      // The row is about to leave the list, and the keyboard's focus would be lost with it.
      element.focus({ preventScroll: true });
      add(row.item);
    }

    return h("button", { type: "button", "aria-label": `Add ${nameOf(row)}`, onclick }, "Add");
  }

  const element = panel(page, {
    title: "Goes with this basket",
    about: "The list follows each change.",
    rows: 10,
    call: () =>
      apiCall("POST /v1/datasets/{dataset}/recommendations", {
        path: { dataset: page.dataset },
        query: { explain: true },
        json: { items: [...cart].map((item) => ({ item })) },
      }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing left to recommend");
      return scoredTable(page, results, { action: addButton });
    },
  });
  element.tabIndex = -1;

  return element;
}
