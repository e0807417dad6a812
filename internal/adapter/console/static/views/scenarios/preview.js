// What a scenario's draft and its saved version would list, for a visitor of the user's choosing.
import { apiCall, send } from "../../lib/api.js";
import { debounced, h } from "../../lib/dom.js";
import { number, propertyText } from "../../lib/format.js";
import { isImageProperty } from "../../lib/images.js";
import { sourceLabel } from "../../lib/sources.js";
import { field, paramSearch } from "../../ui/controls.js";
import { clearFieldErrors, markField } from "../../ui/field-errors.js";
import { idOf, itemLink, itemView, reasonLine, withImage } from "../../ui/items.js";
import { card, panel } from "../../ui/panel.js";
import { exampleUsers, itemSet } from "../../ui/pickers.js";
import { empty, notice } from "../../ui/states.js";
import { badge, table } from "../../ui/table.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Page } from "../../lib/route.js" */
/** @import { Column } from "../../ui/table.js" */

/**
 * Both lists are asked for as scenarios that are not saved. The saved one's own route would give the user's variant
 * while an experiment runs.
 * @param {Page} page
 * @param {object} editor
 * @param {() => Api.Scenario} editor.draft
 * @param {() => Api.Scenario} editor.saved
 * @param {Element} editor.form
 */
export function scenarioPreview(page, { draft, saved, form }) {
  const visitor = visitorCard(page);

  /**
   * The IDs of the rows that each list shows.
   * @type {{ draft?: string[], saved?: string[] }}
   */
  const listed = {};

  /** @param {Api.Scenario} scenario */
  const rankCall = (scenario) =>
    apiCall("POST /v1/datasets/{dataset}/rank", {
      path: { dataset: page.dataset },
      query: { explain: true },
      json: { scenario, ...visitor.read() },
    });

  /**
   * @param {"draft" | "saved"} version
   * @param {string} title
   * @param {() => Api.Scenario} scenario
   * @param {(item: string, position: number) => Child} mark says how a row stands in the other list
   */
  function list(version, title, scenario, mark) {
    return panel(page, {
      title,
      call: () => rankCall(scenario()),
      form: version === "draft" ? form : undefined,
      onAnswer({ results }) {
        listed[version] = results.map(idOf);
        page.choose();
      },
      render: ({ results }) => [
        results.length > 0 ? previewTable(page, results, mark) : empty("The list is empty"),
        missingPins(scenario(), results),
      ],
    });
  }

  const draftList = list("draft", "With your changes", draft, (item, position) =>
    movement(listed.saved?.indexOf(item), position),
  );
  const savedList = list(
    "saved",
    "As saved",
    saved,
    (item) => listed.draft?.includes(item) === false && badge("bad", "Gone"),
  );
  draftList.id = "draft";
  savedList.id = "saved";

  /** Whether the draft lists nothing where the saved version lists something. It asks afresh, as the preview may lag. */
  async function empties() {
    if (!listed.saved?.length) return false;

    const { results } = await send(rankCall(draft()));
    return results.length === 0;
  }

  const versions = h("div", { class: "versions" }, draftList, savedList);
  return { element: h("div", { class: "stack preview-pane" }, visitor.element, versions), empties };
}

/**
 * Points out the pins that a list lacks.
 * @param {Api.Scenario} scenario
 * @param {Api.ScoredItem[]} rows
 */
function missingPins({ pins = [] }, rows) {
  const missing = pins.filter((pin) => !rows.some((row) => row.item === pin.item && row.source === "pin"));
  if (missing.length === 0) return null;

  const names = missing.map((pin, i) => [i > 0 && ", ", h("span", { class: "name" }, pin.item)]);
  const causes =
    "A pin is left out if its item is hidden, fails the filter or is the page's own, or if it is outside its time or the limit.";
  return notice("warn", "Pinned, but not listed: ", names, `. ${causes}`);
}

/**
 * @param {number | undefined} before the row's position in the saved list, -1 if it has none, or undefined if that is not known
 * @param {number} now
 */
function movement(before, now) {
  if (before === undefined || before === now) return null;
  if (before < 0) return badge("good", "New");

  return badge("plain", before > now ? `Up ${before - now}` : `Down ${now - before}`);
}

/**
 * @param {Page} page
 * @param {Api.ScoredItem[]} rows
 * @param {(item: string, position: number) => Child} mark
 */
function previewTable(page, rows, mark) {
  const types = page.settings?.items?.properties ?? {};

  /** @param {Api.ScoredItem} row */
  function describe(row) {
    const properties = Object.entries(row.properties ?? {}).filter(([name]) => !isImageProperty(name));
    const facts = properties.map(([name, value]) => `${name} ${propertyText(value, types[name])}`);
    const isBoosted = row.boost !== undefined && row.boost !== 1;

    const badges = [
      badge(row.source === "pin" || row.source === "explore" ? "warn" : "plain", sourceLabel(row.source)),
      isBoosted && badge("good", `Boost × ${number(row.boost ?? 1)}`),
      mark(row.item, rows.indexOf(row)),
    ];

    return withImage(
      row.properties,
      itemLink(page, row, itemView(page)),
      h("div", { class: "badges" }, badges),
      reasonLine(row, "Because of"),
      facts.length > 0 && h("div", { class: "reason name" }, facts.join(" · ")),
    );
  }

  /** @type {Column<Api.ScoredItem>[]} */
  const columns = [{ label: "Item, and why it is there", main: true, cell: describe }];
  return table(rows, columns, { ranked: true, key: idOf });
}

/**
 * The controls that say whom the preview is for, and on which page. They are kept in the address.
 * @param {Page} page
 */
function visitorCard(page) {
  const user = paramSearch(page, "user", "A stranger");
  user.ariaLabel = null;

  /** @param {string} id */
  function chooseUser(id) {
    user.value = id;
    page.set("user", id);
  }

  const items = itemSet(page, "item");

  const context = h(
    "textarea",
    {
      name: "context",
      "data-param": "context",
      class: "code",
      rows: 1,
      spellcheck: "false",
      placeholder: '{"region": "EU"}',
    },
    page.get("context"),
  );
  const contextField = field("Context", context, "What a page would send for typed rules to use.");
  context.oninput = debounced(() => {
    const text = context.value.trim();
    if (text && !objectIn(text)) {
      markField(contextField, 'context must be a JSON object, such as {"region": "EU"}');
      return;
    }

    clearFieldErrors(contextField);
    page.set("context", text);
  });

  const body = h(
    "div",
    { class: "body" },
    h(
      "div",
      { class: "fields" },
      field("User", user),
      h("div", { class: "field" }, h("span", {}, "The page's items"), items.elements),
    ),
    exampleUsers(page, { onChoose: chooseUser }),
    h("details", { open: Boolean(page.get("context")) }, h("summary", { class: "small" }, "Context"), contextField),
  );

  return {
    element: card({ title: "Preview", about: "Nothing here is stored or counted." }, body),
    read: () => ({ user: page.get("user") || undefined, items: items.items(), context: objectIn(page.get("context")) }),
  };
}

/**
 * The JSON object that a text holds, if it holds one.
 * @param {string} text
 * @returns {Record<string, unknown> | undefined}
 */
function objectIn(text) {
  try {
    const value = JSON.parse(text);
    return value instanceof Object && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
