// A dataset's settings, with a card for each section, one for the engine, and one that deletes the dataset.
import { apiCall, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { href, navigate } from "../lib/route.js";
import { form, Outcome, select } from "../ui/controls.js";
import { card, curlFooter, heading } from "../ui/panel.js";
import { failure, loading, notice } from "../ui/states.js";
import { sectionEditor } from "./settings-editors.js";
import { sections } from "./settings-fields.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Values } from "./settings-editors.js" */
/** @import { Section } from "./settings-fields.js" */

/** @type {Record<Api.Settings["engine"], string>} */
const engines = { local: "On the server", spark: "On Spark" };

/**
 * The settings are loaded only once, so that nothing typed into the forms is overwritten.
 * @param {Page} page
 */
export function settingsView(page) {
  const container = h("div", { class: "stack" }, loading());

  /** @param {Api.Settings} settings */
  function onAnswer(settings) {
    const withData = sections.filter((section) => page.holdings?.[section.name]);
    const withoutData = sections.filter((section) => !page.holdings?.[section.name]);
    const sectionCards = [...withData, ...withoutData].map((section) => sectionCard(page, section, settings));
    fill(container, sectionCards, engineCard(page, settings.engine), deletionCard(page));

    document.getElementById(`settings-${page.get("section")}`)?.scrollIntoView({ block: "center" });
  }

  const call = apiCall("GET /v1/datasets/{dataset}/settings", { path: { dataset: page.dataset } });
  poll(page.signal, {
    load: (options) => send(call, options),
    onAnswer,
    onError: (error) => fill(container, failure(error)),
  });

  return [
    heading("Settings", "Saving rebuilds the results from the stored data. The old ones serve meanwhile."),
    container,
  ];
}

/**
 * @param {Page} page
 * @param {Values} patch a JSON merge patch
 */
function patchCall(page, patch) {
  return apiCall("PATCH /v1/datasets/{dataset}/settings", { path: { dataset: page.dataset }, json: patch });
}

/** @param {Page} page */
function savedNotice(page) {
  return notice("good", "Saved. ", h("a", { href: href(page.dataset, "jobs") }, "Jobs"), " shows any rebuilding.");
}

/**
 * Edits one section. Only what the user changed is sent, so that other people's changes stay.
 * @param {Page} page
 * @param {Section} section
 * @param {Api.Settings} settings
 */
function sectionCard(page, { name, title, fields }, settings) {
  let editor = sectionEditor(fields, settings[name] ?? {});
  const controls = h("div", { class: "stack" }, editor.content);
  const saveButton = h("button", { class: "primary" }, "Save");
  const outcome = new Outcome();
  const footer = curlFooter();

  function showCall() {
    footer.show(patchCall(page, { [name]: editor.changes() }));
  }

  /** @param {Api.Settings} saved */
  function onSaved(saved) {
    // The controls are about to be replaced, and the keyboard's focus would be lost with them.
    if (controls.contains(document.activeElement)) saveButton.focus();

    editor = sectionEditor(fields, saved[name] ?? {});
    fill(controls, editor.content);

    return savedNotice(page);
  }

  /** @param {Values | null} changes null restores every default */
  function save(changes) {
    void outcome.send("change settings", patchCall(page, { [name]: changes }), onSaved);
  }

  function restoreDefaults() {
    if (confirm(`Restore every default under “${title}”?`)) save(null);
  }

  showCall();

  const restoreButton = h("button", { type: "button", class: "quiet", onclick: restoreDefaults }, "Restore defaults");
  const body = form(
    { class: "body", id: `settings-${name}`, oninput: showCall },
    () => save(editor.changes()),
    controls,
    h("div", { class: "row" }, saveButton, restoreButton),
    outcome.element,
  );
  return card({ title }, body, footer.element);
}

/**
 * @param {Page} page
 * @param {Api.Settings["engine"]} engine
 */
function engineCard(page, engine) {
  const menu = select("engine", Object.entries(engines), engine);
  menu.ariaLabel = "Engine";
  const call = () => patchCall(page, { engine: menu.value });

  const footer = curlFooter();
  footer.show(call());

  const outcome = new Outcome();
  const body = form(
    { class: "body", oninput: () => footer.show(call()) },
    () => outcome.send("change settings", call(), () => savedNotice(page)),
    h("div", { class: "row" }, menu, h("button", { class: "primary" }, "Save")),
    outcome.element,
  );

  const about = "Where results are built. On Spark, a build waits until a covisit-spark worker takes it.";
  return card({ title: "Engine", about }, body, footer.element);
}

/** @param {Page} page */
function deletionCard(page) {
  const label = "Type its name to confirm";
  const nameInput = h("input", { name: "confirm", autocomplete: "off", placeholder: label, "aria-label": label });
  const deleteButton = h("button", { class: "danger", disabled: true }, "Delete");
  nameInput.oninput = () => {
    deleteButton.disabled = nameInput.value !== page.dataset;
  };

  const call = apiCall("DELETE /v1/datasets/{dataset}", { path: { dataset: page.dataset } });
  const footer = curlFooter();
  footer.show(call);

  const outcome = new Outcome();
  const body = form(
    { class: "body" },
    () => outcome.send("delete the dataset", call, () => navigate("#/", `Deleted ${page.dataset}.`)),
    h("div", { class: "picker" }, nameInput, deleteButton),
    outcome.element,
  );

  const about = "Its data, settings, results and jobs go for good.";
  return card({ title: "Delete this dataset", about }, body, footer.element);
}
