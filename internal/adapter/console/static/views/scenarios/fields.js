// The controls for each member of a scenario.
import { subjectOf } from "../../lib/conditions.js";
import { h } from "../../lib/dom.js";
import { kinds } from "../../lib/kinds.js";
import { sourceNames, sources } from "../../lib/sources.js";
import { checkboxField, field, inlineField, plainChoices, select, setChoices } from "../../ui/controls.js";
import { itemName, propertyLabel } from "../../ui/items.js";
import { itemPicker } from "../../ui/pickers.js";
import { RowsField } from "../../ui/rows-field.js";
import { RuleEditor } from "../../ui/rules.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Page } from "../../lib/route.js" */
/** @import { Choice } from "../../ui/controls.js" */

const MAX_POSITION = 1000;

/**
 * @param {Page} page
 * @param {Api.Scenario} scenario
 * @returns {{ content: Child, read: () => Api.Scenario }}
 */
export function scenarioFields(page, scenario) {
  const subject = { ...subjectOf("item", page.settings), hasAnchor: true };

  const sourcesField = sourceRows(page, scenario.sources);
  const filter = new RuleEditor({
    page,
    param: "filter",
    label: "Filter",
    help: "Only items that meet every condition are listed.",
    subject,
    value: scenario.filter ?? "",
  });
  const boost = new RuleEditor({
    page,
    param: "boost",
    label: "Boost",
    help: "Moves items up within their source, or below 1, down.",
    subject,
    value: scenario.boost ?? "",
  });
  const caps = capRows(page, scenario.max_per ?? {});
  const pins = pinRows(page, scenario.pins ?? []);
  const shownFields = propertyBoxes(page, scenario.fields ?? []);
  const options = otherOptions(scenario);

  return {
    content: [
      sourcesField.element,
      filter.element,
      boost.element,
      caps.element,
      pins.element,
      shownFields.element,
      options.element,
    ],
    read: () => ({
      sources: sourcesField.rows.map((row) => row.source),
      filter: filter.value,
      boost: boost.value,
      max_per: Object.fromEntries(caps.rows.map(({ property, most }) => [property, most])),
      pins: pins.rows.map((pin) => ({ ...pin })),
      fields: shownFields.read(),
      ...options.read(),
    }),
  };
}

/**
 * A box for a whole number from 1, which reports each valid value.
 * @param {string} name
 * @param {number} value
 * @param {(value: number) => void} onValue
 */
function countBox(name, value, onValue) {
  const box = h("input", { name, type: "number", min: 1, max: MAX_POSITION, required: true, value });
  box.oninput = () => {
    if (box.validity.valid) onValue(box.valueAsNumber);
  };

  return box;
}

/**
 * @param {Page} page
 * @param {Api.Source[]} chosen
 */
function sourceRows(page, chosen) {
  /** @type {Choice[]} */
  const choices = sourceNames.map((name) => [name, sources[name].label]);

  /** @param {Api.Source} source */
  function describe(source) {
    const { startsFrom, needs } = sources[source];
    if (!page.holdings?.[needs])
      return `Gives nothing until the dataset has ${needs === "for_you" ? "been trained" : kinds[needs].noun[1]}.`;

    return { user: "Starts from the user.", items: "Starts from the page's items.", "": "The same for everybody." }[
      startsFrom
    ];
  }

  /** @type {RowsField<{ source: Api.Source }>} */
  const rowsField = new RowsField({
    param: "sources",
    label: "Sources",
    help: "They fill the list in turn. End with one that is the same for everybody, and a stranger's list is full too.",
    noun: "source",
    isOrdered: true,
    rows: chosen.map((source) => ({ source })),
    make() {
      const unused = sourceNames.filter((name) => !rowsField.rows.some((row) => row.source === name));
      return { source: unused.find((name) => page.holdings?.[sources[name].needs]) ?? unused[0] ?? "trending" };
    },
    controls(row, prefix) {
      const about = h("span", { class: "reason" }, describe(row.source));

      const menu = select(prefix, choices, row.source);
      menu.ariaLabel = "Source";
      menu.oninput = () => {
        row.source = /** @type {Api.Source} */ (menu.value);
        about.textContent = describe(row.source);
      };

      return [menu, about];
    },
  });

  return rowsField;
}

/**
 * @param {Page} page
 * @param {Record<string, number>} caps
 */
function capRows(page, caps) {
  const types = page.settings?.items?.properties ?? {};
  const names = [...new Set([...Object.keys(types), "categories", ...Object.keys(caps)])];

  /** A property can have only one cap. */
  const unused = () => names.filter((name) => !rowsField.rows.some((row) => row.property === name));

  /** @type {RowsField<{ property: string, most: number }>} */
  const rowsField = new RowsField({
    param: "max_per",
    label: "Caps",
    help: "Keeps one brand or category from filling the list.",
    noun: "cap",
    rows: Object.entries(caps).map(([property, most]) => ({ property, most })),
    make() {
      const property = unused().find((name) => types[name] === "text") ?? unused().at(-1);
      return property === undefined ? undefined : { property, most: 2 };
    },
    controls(row, prefix) {
      const most = countBox(`${prefix}-most`, row.most, (value) => Object.assign(row, { most: value }));

      const menu = select(`${prefix}-property`, plainChoices([row.property]), row.property);
      menu.onfocus = () => setChoices(menu, plainChoices([row.property, ...unused()]));
      menu.oninput = () => Object.assign(row, { property: menu.value });

      return [inlineField("At most", most), inlineField("for each value of", menu)];
    },
  });

  return rowsField;
}

/**
 * @param {Page} page
 * @param {Api.Pin[]} pins
 */
function pinRows(page, pins) {
  /** @param {string} item */
  function add(item) {
    const position = Math.max(0, ...rowsField.rows.map((pin) => pin.position)) + 1;
    if (!rowsField.rows.some((pin) => pin.item === item))
      rowsField.add({ item, position: Math.min(position, MAX_POSITION), from: null, until: null });
  }

  /** @type {RowsField<Api.Pin>} */
  const rowsField = new RowsField({
    param: "pins",
    label: "Pins",
    help: "Items at fixed positions. A pin must pass the filter too.",
    noun: "pin",
    rows: pins.map((pin) => ({ ...pin })),
    adder: itemPicker(page, { id: "pin", button: "Pin", clears: true, onPick: add }),
    controls(pin, prefix, index) {
      const position = countBox(`${prefix}-position`, pin.position, (value) => Object.assign(pin, { position: value }));

      const until = timeBox(pin, "until", prefix);
      until.dataset.param = `pins[${index}].until`;

      const times = h(
        "div",
        { class: "row" },
        inlineField("From", timeBox(pin, "from", prefix)),
        inlineField("Until", until),
      );
      const schedule = h(
        "details",
        { open: Boolean(pin.from || pin.until) },
        h("summary", { class: "small" }, "Only for a time"),
        times,
      );

      return [h("strong", {}, itemName(page, pin.item)), inlineField("at position", position), schedule];
    },
  });

  return rowsField;
}

/**
 * A box for the start or the end of a pin, in the reader's time zone.
 * @param {Api.Pin} pin
 * @param {"from" | "until"} end
 * @param {string} prefix
 */
function timeBox(pin, end, prefix) {
  const box = h("input", { name: `${prefix}-${end}`, type: "datetime-local", step: "any" });

  const time = pin[end];
  if (time) box.valueAsNumber = Date.parse(time) - new Date(time).getTimezoneOffset() * 60_000;

  box.oninput = () => {
    pin[end] = box.value ? new Date(box.value).toISOString() : null;
  };
  return box;
}

/**
 * @param {Page} page
 * @param {string[]} chosen
 */
function propertyBoxes(page, chosen) {
  const names = [...new Set([...chosen, ...Object.keys(page.settings?.items?.properties ?? {})])];
  const boxes = names.map((name) =>
    h("input", { type: "checkbox", name: `fields-${name}`, value: name, checked: chosen.includes(name) }),
  );

  const element = h(
    "fieldset",
    { class: "field", "data-param": "fields", tabindex: -1, hidden: names.length === 0 },
    h("legend", {}, "Fields"),
    h("small", {}, "The properties that a page gets with each row. It never gets a private one."),
    h(
      "div",
      { class: "row" },
      boxes.map((box) => checkboxField(propertyLabel(page, box.value), box)),
    ),
  );

  return { element, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

/** @param {Api.Scenario} scenario */
function otherOptions(scenario) {
  const limit = h("input", {
    name: "limit",
    "data-param": "limit",
    type: "number",
    min: 1,
    max: MAX_POSITION,
    placeholder: "10",
    value: scenario.limit,
  });

  // Multiplying by 100 can leave a stray last digit.
  const share = Number((100 * (scenario.explore ?? 0)).toPrecision(12));
  const explore = h("input", {
    name: "explore",
    "data-param": "explore",
    type: "number",
    min: 0,
    max: 100,
    step: "any",
    placeholder: "0",
    value: share || "",
  });

  const shown = h("input", {
    name: "fatigue-shown",
    "data-param": "fatigue",
    type: "number",
    min: 1,
    max: 1000,
    placeholder: "Off",
    value: scenario.fatigue?.shown,
  });
  const days = h("input", {
    name: "fatigue-days",
    "data-param": "fatigue.days",
    "data-label": "Days",
    type: "number",
    min: 0,
    max: 365,
    step: "any",
    required: true,
    value: scenario.fatigue?.days ?? 14,
    "aria-label": "Days of fatigue",
  });

  const includeSeen = h("input", { type: "checkbox", name: "include_seen", checked: scenario.include_seen });
  const isPublic = h("input", { type: "checkbox", name: "public", checked: scenario.public });

  const element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "fields narrow top" },
      field("Limit", limit, "How many rows a list has."),
      field("Explore, in %", explore, "The places that go to seldom-shown items."),
    ),
    field(
      "Fatigue",
      h("div", { class: "sentence" }, shown, "times within", days, "days"),
      "Drops an item that the user was shown so often without a click.",
    ),
    checkboxField("Include what the user has seen", includeSeen),
    checkboxField("Public: visitors' browsers may ask for it", isPublic),
  );

  const read = () => ({
    include_seen: includeSeen.checked,
    explore: (explore.valueAsNumber || 0) / 100,
    fatigue: shown.value && days.value ? { shown: shown.valueAsNumber, days: days.valueAsNumber } : null,
    limit: limit.valueAsNumber || undefined,
    public: isPublic.checked,
  });

  return { element, read };
}
