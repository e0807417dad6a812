import { inDataset, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll } from "../lib/poll.js";
import { go, href } from "../lib/route.js";
import { form, Outcome, select } from "../ui/controls.js";
import { card, curlLine, heading } from "../ui/panel.js";
import { failure, loading, notice } from "../ui/states.js";
import { editors } from "./settings-editors.js";
import { sections } from "./settings-fields.js";

/** @typedef {import("../lib/route.js").Page} Page */
/** @typedef {import("../lib/api.js").Call} Call */

/** @param {Page} page */
const savedNotice = (page) => notice("good", "Saved. ", h("a", { href: href(page.dataset, "jobs") }, "Jobs"), " shows any rebuilding.");

/** @param {Page} page @param {(typeof sections)[number]} section @param {Api.Settings} loaded */
function sectionCard(page, { name, title, fields }, loaded) {
  const [outcome, foot, place] = [new Outcome(), curlLine(), h("div", { class: "stack" })];
  let editing = editors(fields, loaded[name]);
  /** Only what was changed is sent, so that others' changes stay. @param {object | null} changes @returns {Call} */
  const patch = (changes) => ({ ...inDataset(page.dataset, "/settings"), method: "PATCH", json: { [name]: changes } });
  const showCall = () => foot.show(patch(editing.changes()));
  /** @param {object | null} changes */
  const save = (changes) =>
    outcome.of("change settings", patch(changes), (/** @type {Api.Settings} */ saved) => {
      editing = editors(fields, saved[name]);
      if (place.contains(document.activeElement)) button.focus();
      fill(place, editing.element);
      return savedNotice(page);
    });
  const button = h("button", { class: "primary" }, "Save");
  const restore = () => confirm(`Restore every default under “${title}”?`) && save(null);
  fill(place, editing.element);
  showCall();
  return card(
    { title },
    form(
      { class: "body", id: `settings-${name}`, oninput: showCall },
      () => save(editing.changes()),
      place,
      h("div", { class: "row" }, button, h("button", { type: "button", class: "quiet", onclick: restore }, "Restore defaults")),
      outcome.element,
    ),
    foot.element,
  );
}

/** @param {Page} page @param {string} engine */
function engineCard(page, engine) {
  const [outcome, foot] = [new Outcome(), curlLine()];
  /** @type {import("../ui/controls.js").Choice[]} */
  const engines = [
    ["local", "On the server"],
    ["spark", "On Spark"],
  ];
  const menu = Object.assign(select("engine", engines, engine), { ariaLabel: "Engine" });
  /** @returns {Call} */
  const patch = () => ({ ...inDataset(page.dataset, "/settings"), method: "PATCH", json: { engine: menu.value } });
  foot.show(patch());
  return card(
    { title: "Engine", about: "Where results are built. On Spark, a build waits until a covisit-spark worker takes it." },
    form(
      { class: "body", oninput: () => foot.show(patch()) },
      () => outcome.of("change settings", patch(), () => savedNotice(page)),
      h("div", { class: "row" }, menu, h("button", { class: "primary" }, "Save")),
      outcome.element,
    ),
    foot.element,
  );
}

/** @param {Page} page */
function deletion(page) {
  const [outcome, foot] = [new Outcome(), curlLine()];
  /** @type {Call} */
  const call = { ...inDataset(page.dataset), method: "DELETE" };
  const label = "Type its name to confirm";
  const name = h("input", { name: "confirm", autocomplete: "off", placeholder: label, "aria-label": label });
  const button = h("button", { class: "danger", disabled: true }, "Delete");
  name.oninput = () => button.toggleAttribute("disabled", name.value !== page.dataset);
  foot.show(call);
  return card(
    { title: "Delete this dataset", about: "Its data, settings, results and jobs go for good." },
    form(
      { class: "body" },
      () => outcome.of("delete the dataset", call, () => go("#/", `Deleted ${page.dataset}.`)),
      h("div", { class: "picker" }, name, button),
      outcome.element,
    ),
    foot.element,
  );
}

/** The forms are loaded once, so that nothing typed is overwritten. @param {Page} page */
export function settings(page) {
  const place = h("div", { class: "stack" }, loading());
  poll(page.signal, {
    load: (sending) => send(inDataset(page.dataset, "/settings"), sending),
    show(/** @type {Api.Settings} */ loaded) {
      const heldFirst = sections.toSorted((a, b) => Number(!page.held?.[a.name]) - Number(!page.held?.[b.name]));
      fill(
        place,
        heldFirst.map((section) => sectionCard(page, section, loaded)),
        engineCard(page, loaded.engine),
        deletion(page),
      );
      document.getElementById(`settings-${page.get("section")}`)?.scrollIntoView({ block: "center" });
    },
    fail: (error) => fill(place, failure(error)),
  });
  return [heading("Settings", "Saving rebuilds the results from the stored data. The old ones serve meanwhile."), place];
}
