// Recommendations for a visitor's basket, which is kept in the address.
import { apiCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { nameOf, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { itemSet } from "../ui/pickers.js";
import { empty } from "../ui/states.js";

/** @import { Page } from "../lib/route.js" */

/** @param {Page} page */
export function basketView(page) {
  const basket = itemSet(page, "item");

  const emptyNotice = empty("The basket is empty", "Add an item from the list, or by its title or ID.");
  const showWhetherEmpty = () => emptyNotice.toggleAttribute("hidden", basket.items().length > 0);
  page.addEventListener("choice", showWhetherEmpty);
  showWhetherEmpty();

  const basketCard = card({ title: "In the basket" }, h("div", { class: "body" }, basket.elements, emptyNotice));
  return [
    heading("Basket", "Play a visitor who has no history. Nothing here is stored."),
    h("div", { class: "columns wide-last" }, basketCard, recommendationsPanel(page, basket)),
  ];
}

/**
 * @param {Page} page
 * @param {ReturnType<typeof itemSet>} basket
 */
function recommendationsPanel(page, basket) {
  /** @param {Api.ScoredItem} row */
  function addButton(row) {
    function onclick() {
      // The row is about to leave the list, and the keyboard's focus would be lost with it.
      element.focus({ preventScroll: true });
      basket.add(row.item);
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
        json: { items: basket.items().map((item) => ({ item })) },
      }),
    render({ results }) {
      if (results.length === 0) return empty("Nothing left to recommend");
      return scoredTable(page, results, { action: addButton });
    },
  });
  element.tabIndex = -1;

  return element;
}
