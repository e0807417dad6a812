import { inDataset } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { picker } from "../ui/controls.js";
import { itemName, itemSuggestions, nameOf, scoredTable } from "../ui/items.js";
import { card, heading, panel } from "../ui/panel.js";
import { empty } from "../ui/states.js";

/** @param {import("../lib/route.js").Page} page */
export function basket(page) {
  const items = new Set(page.params.getAll("item").filter(Boolean));
  const list = h("ul", { class: "basket" });
  const nothing = empty("The basket is empty", "Add an item from the list, or by its title or ID.");
  const changed = () => {
    nothing.hidden = items.size > 0;
    page.set("item", ...items);
  };

  /** @param {string} item */
  const line = (item) => {
    const remove = () => {
      (row.nextElementSibling ?? row.previousElementSibling ?? adder).querySelector("button")?.focus();
      row.remove();
      items.delete(item);
      changed();
    };
    const row = h("li", {}, itemName(page, item), h("button", { type: "button", class: "quiet", onclick: remove }, "Remove"));
    return row;
  };
  /** @param {string} item */
  const add = (item) => {
    if (!items.has(item)) list.append(line(item));
    items.add(item);
    changed();
  };
  /** @param {Api.Scored} row */
  const addButton = (row) => {
    /** @param {Event} event */
    const onclick = ({ target }) => {
      // This row is about to leave the list, and would take the keyboard's place with it.
      if (target instanceof HTMLElement) target.closest("section")?.focus({ preventScroll: true });
      add(row.item);
    };
    return h("button", { type: "button", "aria-label": `Add ${nameOf(row)}`, onclick }, "Add");
  };
  const adder = picker({
    id: "item",
    label: "Title or item ID",
    button: "Add",
    suggest: itemSuggestions(page, "/popular"),
    pick(item, input) {
      input.value = "";
      add(item);
    },
  });
  list.append(...[...items].map(line));
  changed();

  const suggested = panel(page, {
    title: "Goes with this basket",
    about: "The list follows each change.",
    rows: 10,
    call: () => ({
      ...inDataset(page.dataset, "/recommendations", { explain: true }),
      method: "POST",
      json: { items: [...items].map((item) => ({ item })) },
    }),
    render: (/** @type {Api.List<Api.Scored>} */ { results }) =>
      results.length ? scoredTable(page, results, { action: addButton }) : empty("Nothing left to recommend"),
  });
  suggested.tabIndex = -1;
  return [
    heading("Basket", "Play a visitor who has no history. Nothing here is stored."),
    h(
      "div",
      { class: "columns wide-last" },
      card({ title: "In the basket" }, h("div", { class: "body" }, adder, list, nothing)),
      suggested,
    ),
  ];
}
