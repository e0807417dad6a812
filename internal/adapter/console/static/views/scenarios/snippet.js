// The markup that shows a scenario's list on a shop's page, and what else that needs.
import { apiCall } from "../../lib/api.js";
import { h, update } from "../../lib/dom.js";
import { currentKey } from "../../lib/key.js";
import { href } from "../../lib/route.js";
import { sources } from "../../lib/sources.js";
import { field } from "../../ui/controls.js";
import { Outcome } from "../../ui/outcome.js";
import { card, copyable } from "../../ui/panel.js";
import { notice } from "../../ui/states.js";

/** @import { Page } from "../../lib/route.js" */
/** @import { Records, SavedScenario } from "./records.js" */

/**
 * @typedef {object} SnippetOptions
 * @property {string} dataset
 * @property {string} server
 * @property {string} key
 * @property {string} link
 * @property {string} currency
 */

/**
 * @param {Page} page
 * @param {Records} records
 * @param {SavedScenario} first the scenario as it was when the view opened
 */
export function scenarioSnippet(page, records, first) {
  /**
   * @param {string} name
   * @param {string} value
   */
  const box = (name, value) =>
    h("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });

  const server = box("server", new URL(".", document.baseURI).href);
  const key = box("public-key", "");
  const link = box("link", "/products/{item}");
  const currency = box("currency", "EUR");

  const code = h("code", { id: "snippet" });
  const warnings = h("div", { class: "stack" });

  function draw() {
    const scenario = records.scenario(first.name) ?? first;
    const rulesLink = h("a", { href: page.hrefWith({ tab: "" }) }, "Rules");

    // The box is for a key that anybody may read, and the tab's own key would give them the whole server.
    const isOwnKey = key.value.trim() !== "" && key.value.trim() === currentKey();
    const publicKey = isOwnKey || !key.value.trim() ? "PUBLIC_KEY" : key.value.trim();

    update(
      warnings,
      !scenario.public &&
        notice(
          "warn",
          "This scenario is not public, so visitors' browsers will be refused. Tick “Public” under ",
          rulesLink,
          ".",
        ),
      isOwnKey &&
        notice(
          "bad",
          "That is the key which this console uses. It must never be in a page, so the snippet leaves it out.",
        ),
    );
    update(
      code,
      snippet(scenario, {
        dataset: page.dataset,
        server: server.value.trim(),
        key: currentKey() ? publicKey : key.value.trim(),
        link: link.value.trim(),
        currency: currency.value.trim(),
      }),
    );
  }

  const outcome = new Outcome();
  const keyCall = apiCall("POST /v1/keys", {
    json: { role: "public", datasets: [page.dataset], name: `Pages of ${page.dataset}` },
  });
  const makeKey = () =>
    outcome.send("make a key", keyCall, (made) => {
      key.value = made.key ?? "";
      draw();
      return notice(
        "good",
        "The new key is in the snippet. Copy it now, since it is shown only this once. It serves for all of this dataset's scenarios.",
      );
    });

  const keysLink = h("a", { href: href("", "keys") }, "no keys");
  const keyField = currentKey()
    ? field(
        "Public key",
        h("div", { class: "pair" }, key, h("button", { type: "button", onclick: makeKey }, "Make one")),
        "Only a key of the role public is safe in a page.",
      )
    : field("Public key", key, ["A server with ", keysLink, " needs none, but must not face the Internet."]);

  const fields = h(
    "div",
    { class: "fields", oninput: draw },
    field("Server", server, "Its address as visitors' browsers reach it."),
    keyField,
    field("Link of a row", link, "{item} stands for the ID, and {url} for a property among the fields."),
    field("Currency", currency, "For the property price."),
  );
  records.follow(draw);

  return [
    warnings,
    card({ title: "Paste this into the page" }, h("div", { class: "body" }, fields, outcome.element, copyable(code))),
    stepsCard(),
  ];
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
