// Edits a scenario, beside a preview of the draft and of the saved version.
import { apiCall, send } from "../../lib/api.js";
import { debounced, h, refill, update } from "../../lib/dom.js";
import { href } from "../../lib/route.js";
import { form } from "../../ui/controls.js";
import { confirmAction, confirmDiscard } from "../../ui/dialog.js";
import { Outcome } from "../../ui/outcome.js";
import { card, curlFooter } from "../../ui/panel.js";
import { notice } from "../../ui/states.js";
import { scenarioFields } from "./fields.js";
import { scenarioPreview } from "./preview.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Records, SavedScenario } from "../../ui/records.js" */

/**
 * @param {Page} page
 * @param {Records} records
 * @param {SavedScenario} saved
 */
export function scenarioEditor(page, records, saved) {
  return new Editor(page, records, saved).element;
}

class Editor {
  #page;
  #records;
  #path;

  /** The saved version that the draft started from. */
  #base;
  #fields;
  /** The draft as it was before the user's changes, as JSON. It may be spelled otherwise than the saved version. */
  #untouched = "";

  #controls = h("div", { class: "stack" });
  #notices = h("div", { class: "stack" });
  #buttons = h("div", { class: "row" });
  #outcome = new Outcome();
  #footer = curlFooter();
  #form;
  #preview;

  /**
   * @param {Page} page
   * @param {Records} records
   * @param {SavedScenario} saved
   */
  constructor(page, records, saved) {
    this.#page = page;
    this.#records = records;
    this.#path = { dataset: page.dataset, name: saved.name };
    this.#base = saved;
    this.#fields = scenarioFields(page, saved);

    const actions = h("div", { class: "actions" }, this.#outcome.element, this.#buttons);

    // Saving changes what visitors see, so only the button does it, and not Enter in a box.
    this.#form = form({ class: "body", id: "scenario" }, () => {}, this.#controls, actions);
    this.#startFrom(saved, this.#fields);

    const showDraft = debounced(() => page.choose());
    this.#form.addEventListener("input", () => {
      this.#showState();
      showDraft();
    });

    page.guard(`the scenario “${saved.name}”`, () => this.#isChanged());
    records.addEventListener("change", () => this.#onRecordsChange());

    this.#preview = scenarioPreview(page, {
      draft: () => this.#draft(),
      saved: () => this.#saved() ?? this.#base,
      form: this.#form,
    });
    const columns = h(
      "div",
      { class: "columns editor" },
      card({}, this.#form, this.#footer.element),
      this.#preview.element,
    );
    this.element = [this.#notices, columns];
  }

  /** The scenario as it is saved now, unless it has been deleted. */
  #saved() {
    return this.#records.scenario(this.#path.name);
  }

  #draft() {
    return { name: this.#path.name, ...this.#fields.read() };
  }

  #isChanged() {
    return JSON.stringify(this.#draft()) !== this.#untouched;
  }

  /** Whether somebody else has saved or deleted the scenario since the draft began. */
  #isOutdated() {
    return JSON.stringify(this.#saved()) !== JSON.stringify(this.#base);
  }

  /**
   * Drops the draft.
   * @param {SavedScenario} saved
   * @param {ReturnType<typeof scenarioFields>} [fields]
   */
  #startFrom(saved, fields = scenarioFields(this.#page, saved)) {
    this.#base = saved;
    this.#fields = fields;
    this.#untouched = JSON.stringify(this.#draft());

    refill(this.#controls, fields.content);
    this.#showState();
    this.#page.choose();
  }

  #onRecordsChange() {
    const saved = this.#saved();
    if (saved && this.#isOutdated() && !this.#isChanged()) {
      this.#startFrom(saved);
      return;
    }

    this.#showState();
    this.#page.choose();
  }

  #showState() {
    const experiment = this.#records.experimentOn(this.#path.name);
    const isChanged = this.#isChanged();

    const experimentLink =
      experiment &&
      h("a", { href: href(this.#page.dataset, "experiments", { name: experiment.name }) }, experiment.name);
    const outdated = this.#saved()
      ? "Somebody has saved another version of this scenario since you began."
      : "Somebody has deleted this scenario.";
    update(
      this.#notices,
      experimentLink &&
        notice(
          "plain",
          "The experiment ",
          experimentLink,
          " uses this scenario, so it cannot be changed until that stops.",
        ),
      this.#isOutdated() && notice("warn", outdated),
    );

    const save = () => this.#form.reportValidity() && this.#outcome.run("save the scenario", () => this.#save());
    const remove = () => this.#outcome.run("delete the scenario", () => this.#delete());
    update(
      this.#buttons,
      h("button", { type: "button", class: "primary", disabled: Boolean(experiment), onclick: save }, "Save"),
      h("button", { type: "button", disabled: !isChanged, onclick: () => this.#undo() }, "Undo"),
      h("button", { type: "button", class: "quiet apart", disabled: Boolean(experiment), onclick: remove }, "Delete"),
    );

    this.#footer.show(this.#saveCall());
  }

  async #undo() {
    if (!(await confirmDiscard("Go back to the saved version?", this.#page.unsaved()))) return;

    this.#startFrom(this.#saved() ?? this.#base);
    this.#buttons.querySelector("button")?.focus();
  }

  #saveCall() {
    return apiCall("PUT /v1/datasets/{dataset}/scenarios/{name}", { path: this.#path, json: this.#draft() });
  }

  async #save() {
    await this.#records.load(this.#page.dataset);
    if (this.#saved() && this.#isOutdated()) {
      const content = "Somebody has saved this scenario since you began. Their changes will be lost.";
      if (!(await confirmAction({ title: "Replace the newer version?", content, yes: "Replace it" }))) return null;
    }

    if (await this.#preview.empties()) {
      const content = "For the visitor of the preview, the saved version lists items and yours lists none.";
      if (!(await confirmAction({ title: "Save an empty list?", content, yes: "Save it" }))) return null;
    }

    await send(this.#saveCall());
    this.#untouched = JSON.stringify(this.#draft());
    await this.#records.load(this.#page.dataset);

    this.#showState();
    return notice("good", "Saved. Pages get this version from their next request.");
  }

  async #delete() {
    const { name } = this.#path;
    const content = "Pages that ask for it will get an error, and show their fallback.";
    if (!(await confirmAction({ title: `Delete the scenario “${name}”?`, content, yes: "Delete it" }))) return;

    await send(apiCall("DELETE /v1/datasets/{dataset}/scenarios/{name}", { path: this.#path }));
    this.#page.leaveFor(href(this.#page.dataset, "scenarios"), `Deleted ${name}.`);
  }
}
