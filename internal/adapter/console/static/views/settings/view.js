// A dataset's settings, with a card for each section and one that deletes the dataset.
import { apiCall, send } from "../../lib/api.js";
import { h, refill } from "../../lib/dom.js";
import { count, dateTime } from "../../lib/format.js";
import { contentsOf } from "../../lib/kinds.js";
import { href } from "../../lib/route.js";
import { differences, isGroup, sections } from "../../lib/settings.js";
import { form } from "../../ui/controls.js";
import { confirmAction } from "../../ui/dialog.js";
import { Outcome } from "../../ui/outcome.js";
import { card, curlFooter, heading } from "../../ui/panel.js";
import { notice } from "../../ui/states.js";
import { changeTable } from "../../ui/table.js";
import { sectionEditor } from "./editor.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Section, Values } from "../../lib/settings.js" */

/** @param {Page} page */
export function settingsView(page) {
  /** @param {Section} section */
  const hasData = ({ name }) => name !== "" && Boolean(page.holdings?.[name]);

  const ordered = [...sections.filter(hasData), ...sections.filter((section) => !hasData(section))];
  const container = h(
    "div",
    { class: "stack" },
    ordered.map((section) => sectionCard(page, section)),
    deletionCard(page),
  );

  // The controls can take the focus only once they are on the screen.
  const wanted = container.querySelector(`[data-param="${CSS.escape(page.get("field"))}"]`);
  if (wanted instanceof HTMLElement) queueMicrotask(() => wanted.focus());

  return [
    heading("Settings", "Saving rebuilds the results from the stored data. The old ones serve meanwhile."),
    container,
  ];
}

/**
 * A section's values among a dataset's settings.
 * @param {Api.Settings | undefined} settings
 * @param {Section} section
 * @returns {Values}
 */
function valuesOf(settings, { name }) {
  if (name) return settings?.[name] ?? {};
  return Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => !isGroup(value)));
}

/**
 * The merge patch that restores a section's defaults. It spares the types of properties, which have none.
 * @param {Section} section
 * @param {Values} values
 * @returns {Values | null}
 */
function defaultsOf({ name, fields }, values) {
  const canGoWhole = name !== "" && !("properties" in values);
  return canGoWhole ? null : Object.fromEntries(fields.map((field) => [field.name, null]));
}

/**
 * Edits one section. Only what the user changed is sent, so that other people's changes stay.
 * @param {Page} page
 * @param {Section} section
 */
function sectionCard(page, section) {
  const { name, title, fields } = section;
  const path = { dataset: page.dataset };

  let values = valuesOf(page.settings, section);
  let editor = sectionEditor(name, fields, values);

  const controls = h("div", { class: "stack" }, editor.content);
  const outcome = new Outcome();
  const footer = curlFooter();

  /** @param {Values | null} changes */
  const patchOf = (changes) => (name ? { [name]: changes } : { ...changes });

  function showCall() {
    footer.show(apiCall("PATCH /v1/datasets/{dataset}/settings", { path, json: patchOf(editor.changes()) }));
  }

  /** @param {Values} edits the user's changes that are to stay in the controls */
  function showSettings(edits) {
    values = valuesOf(page.settings, section);
    editor = sectionEditor(name, fields, values, edits);

    refill(controls, editor.content);
    showCall();
  }

  /**
   * @param {Values | null} changes
   * @param {boolean} restoresDefaults
   */
  async function save(changes, restoresDefaults) {
    const json = patchOf(changes);
    const preview = await send(apiCall("POST /v1/datasets/{dataset}/settings/preview", { path, json }));

    if (restoresDefaults) {
      const lost = differences(values, valuesOf(preview.settings, section), name);
      if (lost.length === 0) {
        showSettings({});
        return notice("plain", "The saved settings are the defaults.");
      }

      const question = {
        title: `Restore the defaults under “${title}”?`,
        content: changeTable(lost),
        yes: "Restore them",
      };
      if (!(await confirmAction(question))) return null;
    }
    if (name === "events" && !(await confirmExpiry(page, preview))) return null;
    if (name === "items" && !(await confirmNewTypes(page, preview))) return null;

    page.settings = await send(apiCall("PATCH /v1/datasets/{dataset}/settings", { path, json }));
    showSettings({});

    return notice("good", "Saved. ", h("a", { href: href(page.dataset, "jobs") }, "Jobs"), " shows any rebuilding.");
  }

  page.guard(`the settings under “${title}”`, () => Object.keys(editor.changes()).length > 0);
  page.addEventListener("refresh", () => {
    const hasChanged = JSON.stringify(valuesOf(page.settings, section)) !== JSON.stringify(values);
    if (hasChanged) showSettings(editor.changes());
  });
  showCall();

  const restoreDefaults = () => outcome.run("change settings", () => save(defaultsOf(section, values), true));
  const buttons = h(
    "div",
    { class: "row" },
    h("button", { class: "primary" }, "Save"),
    h("button", { type: "button", class: "quiet", onclick: restoreDefaults }, "Restore defaults"),
  );

  const body = form(
    { class: "body", id: `settings-${name || "builds"}`, oninput: showCall },
    () => outcome.run("change settings", () => save(editor.changes(), false)),
    controls,
    buttons,
    outcome.element,
  );
  return card({ title }, body, footer.element);
}

/**
 * Asks before a change of the settings deletes events, and resolves to whether to go on.
 * @param {Page} page
 * @param {Api.SettingsPreview} preview
 */
async function confirmExpiry(page, { expiring }) {
  if (!expiring || expiring.events + expiring.impressions === 0) return true;

  const amounts = [
    count(expiring.events, "event"),
    expiring.impressions > 0 && count(expiring.impressions, "impression"),
  ];
  const all = count(page.holdings?.events?.rows ?? 0, "event");

  return confirmAction({
    title: `Delete ${amounts.filter(Boolean).join(" and ")}?`,
    content: `The dataset has ${all}. With these settings, all from before ${dateTime(expiring.before)} go for good, and later ones as they grow old.`,
    yes: "Save, and delete them",
  });
}

/**
 * Asks before a property that scenarios' rules name gets another type, and resolves to whether to go on.
 * @param {Page} page
 * @param {Api.SettingsPreview} preview
 */
async function confirmNewTypes(page, preview) {
  const types = Object.entries(preview.settings.items?.properties ?? {});
  const changed = types
    .filter(([name, type]) => type !== page.settings?.items?.properties?.[name])
    .map(([name]) => name);
  if (changed.length === 0) return true;

  const { results } = await send(apiCall("GET /v1/datasets/{dataset}/scenarios", { path: { dataset: page.dataset } }));
  const affected = results.filter(({ filter, boost }) => changed.some((name) => `${filter} ${boost}`.includes(name)));
  if (affected.length === 0) return true;

  const names = affected.map((scenario) => `“${scenario.name}”`).join(", ");
  return confirmAction({
    title: `Change a type that ${count(affected.length, "scenario uses", "scenarios use")}?`,
    content: `The rules of ${names} name this property. If a rule does not fit the new type, its scenario lists nothing until you mend it.`,
    yes: "Change the type",
  });
}

/** @param {Page} page */
function deletionCard(page) {
  const label = "Type its name to confirm";
  const nameInput = h("input", { name: "confirm", autocomplete: "off", placeholder: label, "aria-label": label });
  const deleteButton = h("button", { class: "danger", disabled: true }, "Delete");
  nameInput.oninput = () => {
    deleteButton.disabled = nameInput.value.trim() !== page.dataset;
  };

  const call = apiCall("DELETE /v1/datasets/{dataset}", { path: { dataset: page.dataset } });
  const footer = curlFooter();
  footer.show(call);

  const about = h("span");
  function describe() {
    const contents = page.holdings ? contentsOf(page.holdings) : [];
    about.textContent = `These go for good: ${[...contents, "its settings, scenarios, reports and jobs"].join(", ")}.`;
  }
  page.addEventListener("refresh", describe);
  describe();

  const outcome = new Outcome();
  const body = form(
    { class: "body" },
    () => outcome.send("delete the dataset", call, () => page.leaveFor("#/", `Deleted ${page.dataset}.`)),
    h("div", { class: "picker" }, nameInput, deleteButton),
    outcome.element,
  );

  return card({ title: "Delete this dataset", about }, body, footer.element);
}
