// The markup that shows a scenario's list on a shop's page, and what else that needs.
import { apiCall, hasStatus, send } from "../../lib/api.js";
import { debounced, h, update } from "../../lib/dom.js";
import { currentKey } from "../../lib/key.js";
import { href } from "../../lib/route.js";
import { sources } from "../../lib/sources.js";
import { field, textBox } from "../../ui/controls.js";
import { clearFieldErrors, markField } from "../../ui/field-errors.js";
import { Outcome } from "../../ui/outcome.js";
import { card, copyable } from "../../ui/panel.js";
import { notice } from "../../ui/states.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Records, SavedScenario } from "../../ui/records.js" */

/**
 * @typedef {object} SnippetOptions
 * @property {string} dataset
 * @property {string} server
 * @property {string} key
 * @property {string} link
 * @property {string} currency
 */

const CURRENCY = /^\s*([A-Za-z]{3})\s*$/;

/**
 * @param {Page} page
 * @param {Records} records
 * @param {SavedScenario} first the scenario as it was when the view opened
 */
export function scenarioSnippet(page, records, first) {
  const server = optionBox(page, "server", new URL(".", document.baseURI).href);
  const link = optionBox(page, "link", "/products/{item}");
  const currency = optionBox(page, "currency", "EUR");
  currency.pattern = CURRENCY.source;

  const key = publicKeyField(page, () => draw());
  const code = h("code", { id: "snippet" });
  const warning = h("div");

  function draw() {
    const scenario = records.scenario(first.name) ?? first;

    const rulesLink = h("a", { href: page.hrefWith({ tab: "" }) }, "Rules");
    const advice = [
      "This scenario is not public, so visitors' browsers will be refused. Tick “Public” under ",
      rulesLink,
      ".",
    ];
    update(warning, !scenario.public && notice("warn", advice));

    const options = {
      dataset: page.dataset,
      server: server.value.trim(),
      key: key.value() || (currentKey() ? "PUBLIC_KEY" : ""),
      link: link.value.trim(),
      currency: CURRENCY.exec(currency.value)?.[1] ?? "",
    };
    update(code, snippet(scenario, options));
  }

  page.addEventListener("choice", draw);
  records.follow(draw);

  const fields = h(
    "div",
    { class: "fields" },
    field("Server", server, "Its address as visitors' browsers reach it."),
    key.element,
    field("Link of a row", link, "{item} stands for the ID, and {url} for a property among the fields."),
    field("Currency", currency, "Three letters, such as USD, for the property price."),
  );

  const body = h("div", { class: "body" }, fields, key.outcome, copyable(code));
  return [warning, card({ title: "Paste this into the page" }, body), stepsCard()];
}

/**
 * A box whose value is kept in the address.
 * @param {Page} page
 * @param {string} name
 * @param {string} byDefault
 */
function optionBox(page, name, byDefault) {
  const box = textBox({ name, value: page.get(name) || byDefault });
  box.oninput = () => page.set(name, box.value.trim());

  return box;
}

/**
 * The field for the key that goes into a page. Anybody can read it there, so it has a value only once the server has
 * shown that the key may not read. The tab remembers it, since a new key is shown only once.
 * @param {Page} page
 * @param {() => void} onChange
 */
function publicKeyField(page, onChange) {
  const storageName = `covisit.public-key.${page.dataset}`;
  const box = textBox({ name: "public-key", value: sessionStorage.getItem(storageName) ?? "", "data-param": "key" });
  const outcome = new Outcome();

  let checked = "";

  async function check() {
    const key = box.value.trim();
    const objection = key ? await objectionTo(key) : "";
    if (key !== box.value.trim()) return;

    if (objection) markField(element, `key ${objection}`);
    checked = objection ? "" : key;
    sessionStorage.setItem(storageName, checked);
    onChange();
  }

  function makeKey() {
    const call = apiCall("POST /v1/keys", {
      json: { role: "public", datasets: [page.dataset], name: `Pages of ${page.dataset}` },
    });

    return outcome.run("make a key", async () => {
      const made = await send(call);
      box.value = made.key ?? "";
      clearFieldErrors(element);
      await check();

      return notice(
        "good",
        "The new key is in the snippet, and serves for all of this dataset's scenarios. Copy it before you close this tab.",
      );
    });
  }

  const makeButton = h("button", { type: "button", onclick: makeKey }, "Make one");
  const keysLink = h("a", { href: href("", "keys") }, "no keys");
  const element = currentKey()
    ? field(
        "Public key",
        h("div", { class: "pair" }, box, makeButton),
        "Only a key of the role public is safe in a page.",
      )
    : field("Public key", box, ["A server with ", keysLink, " needs none, but must not face the Internet."]);

  box.oninput = debounced(check);
  if (box.value) void check();

  return { element, outcome: outcome.element, value: () => checked };
}

/**
 * Says why a key must not go into a page, or returns "" for a public key, which is refused the list of datasets.
 * @param {string} key
 */
async function objectionTo(key) {
  try {
    await send(apiCall("GET /v1/datasets", { query: { limit: 1 } }), { key, background: true });
    return "can read this server's data. It must never be in a page, so the snippet leaves it out.";
  } catch (error) {
    if (hasStatus(error, 403)) return "";
    return hasStatus(error, 401) ? "is not one that the server knows." : "could not be checked. Type it again.";
  }
}

/**
 * Writes the attributes that have a value, as HTML.
 * @param {Record<string, string | false>} attributes
 */
function markup(attributes) {
  const written = Object.entries(attributes).flatMap(([name, value]) =>
    value ? [`${name}="${value.replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;")}"`] : [],
  );

  return written.join(" ");
}

/**
 * @param {SavedScenario} scenario
 * @param {SnippetOptions} options
 */
function snippet(scenario, { dataset, server, key, link, currency }) {
  const src = `${server.replace(/\/+$/, "")}/covisit.js`;
  const needsItem = scenario.sources.some((source) => sources[source].startsFrom === "items");
  const hasPrice = scenario.fields?.includes("price") ?? false;

  return [
    `<script type="module" async ${markup({ src, "data-dataset": dataset, "data-key": key })}></script>`,
    "",
    needsItem ? "<!-- Put the ID of this page's product in place of ITEM_ID. -->" : undefined,
    `<covisit-list ${markup({ scenario: scenario.name, item: needsItem && "ITEM_ID", link, currency: hasPrice && currency })}>`,
    "  <!-- What stands here is shown until the rows come, and if there are none. -->",
    "</covisit-list>",
  ]
    .filter((line) => line !== undefined)
    .join("\n");
}

function stepsCard() {
  /** @param {string} text */
  const code = (text) => h("code", { class: "name" }, text);

  const steps = h(
    "ol",
    { class: "steps" },
    h(
      "li",
      {},
      "Start the server with ",
      code("--cors-origin https://your.shop"),
      ", so that the shop's pages may call it.",
    ),
    h(
      "li",
      {},
      "Nothing is reported until the visitor consents. Once they have, add ",
      code('data-consent="true"'),
      " to the script's tag.",
    ),
    h("li", {}, "On a product's page, add ", code('data-view="ITEM_ID"'), " to that tag, so that the view counts."),
    h(
      "li",
      {},
      "Have the shop's backend upload each order as events of the type ",
      code("purchase"),
      ", so that the report shows revenue.",
    ),
  );
  return card({ title: "What else it takes" }, h("div", { class: "body" }, steps));
}
