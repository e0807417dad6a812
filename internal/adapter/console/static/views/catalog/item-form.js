// The form that edits an item's title, categories and properties.
import { h } from "../../lib/dom.js";
import { field, form, linesOf, select } from "../../ui/controls.js";
import { Outcome } from "../../ui/outcome.js";
import { card } from "../../ui/panel.js";

/** @import { Page } from "../../lib/route.js" */

/** @typedef {string | number | boolean | string[] | null} Value null clears a property */

/**
 * The control for a value of some type, and a function that reads it.
 * @param {string} name
 * @param {Api.PropertyType} type
 * @param {unknown} value
 * @returns {{ control: HTMLElement, read: () => Value }}
 */
function valueEditor(name, type, value) {
  if (type === "list") {
    const control = h(
      "textarea",
      { name, rows: 2, placeholder: "One a line" },
      Array.isArray(value) && value.join("\n"),
    );
    return { control, read: () => linesOf(control) };
  }

  if (type === "boolean") {
    const control = select(
      name,
      [
        ["", "No value"],
        ["true", "yes"],
        ["false", "no"],
      ],
      String(value ?? ""),
    );
    return { control, read: () => (control.value ? control.value === "true" : null) };
  }

  const control = h("input", { name, value: String(value ?? ""), autocomplete: "off" });
  if (type === "number") {
    Object.assign(control, { type: "number", step: "any" });
    return { control, read: () => (control.value ? control.valueAsNumber : null) };
  }

  if (type === "time") {
    // The server would clear a time that it cannot read, so only what it can read is let through.
    Object.assign(control, {
      type: "datetime-local",
      step: "any",
      value: String(value ?? "").slice(0, "2027-01-31T09:00:00".length),
    });
    return { control, read: () => (control.value ? new Date(`${control.value}Z`).toISOString() : null) };
  }

  return { control, read: () => control.value.trim() || null };
}

/**
 * Only what the user changes is saved, so that a feed's changes to the rest stay.
 * @param {Page} page
 * @param {Api.CatalogItem} record
 * @param {{ save: (changes: Partial<Api.CatalogItem>) => Promise<void>, cancel: () => void }} actions
 */
export function itemForm(page, record, { save, cancel }) {
  const stored = new Map(Object.entries(record.properties ?? {}));

  /**
   * @param {string} name
   * @param {Api.PropertyType} type
   * @param {unknown} value
   */
  function tracked(name, type, value) {
    const { control, read } = valueEditor(name, type, value);
    const initial = JSON.stringify(read());

    const element = field(name, control, type === "time" && "In UTC.");
    return { name, read, element, isChanged: () => JSON.stringify(read()) !== initial };
  }

  const own = [tracked("title", "text", record.title), tracked("categories", "list", record.categories)];
  const types = Object.entries(page.settings?.items?.properties ?? {});
  const properties = types.map(([name, type]) => tracked(name, type, stored.get(name)));
  const all = [...own, ...properties];

  /** @param {typeof all} editors */
  const changesOf = (editors) =>
    Object.fromEntries(editors.filter((editor) => editor.isChanged()).map(({ name, read }) => [name, read()]));

  const outcome = new Outcome();
  const body = form(
    { class: "body" },
    () => outcome.run("change the catalog", () => save({ ...changesOf(own), properties: changesOf(properties) })),
    h(
      "div",
      { class: "fields" },
      all.map((editor) => editor.element),
    ),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Save"),
      h("button", { type: "button", onclick: cancel }, "Cancel"),
    ),
    outcome.element,
  );

  const about = "A later upload of the catalog overwrites what it has a column for.";
  return {
    element: card({ title: "Edit the item", about }, body),
    isChanged: () => all.some((editor) => editor.isChanged()),
  };
}
