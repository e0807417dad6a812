// The server's keys, and the one that this tab uses.
import { apiCall, send } from "../lib/api.js";
import { findDataset } from "../lib/datasets.js";
import { h, update } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { askForKey, currentKey, keyEvents, setKey } from "../lib/key.js";
import { RECORD_POLL_MS } from "../lib/poll.js";
import { choicesOf, field, form, select, textBox } from "../ui/controls.js";
import { confirmAction } from "../ui/dialog.js";
import { Outcome } from "../ui/outcome.js";
import { card, copyable, curlFooter, heading, panel } from "../ui/panel.js";
import { empty, notice } from "../ui/states.js";
import { badge, table } from "../ui/table.js";

/** @import { Page } from "../lib/route.js" */
/** @import { Column } from "../ui/table.js" */

/** @type {Record<Api.Role, { label: string, about: string }>} */
const roles = {
  read: { label: "read", about: "Gets lists and reports." },
  write: { label: "write", about: "Also uploads and erases. For a shop's backend." },
  admin: { label: "admin", about: "Does everything. For running the shop from here." },
  public: { label: "public", about: "Only lets a new visitor see public scenarios. Safe to print in a page." },
};

/** The secret of the last key that was made. It cannot be shown again, so it stays here until the user hides it. */
const secret = h("div");

/** @param {Page} page */
export function keysView(page) {
  return [heading("Keys", "Who may do what on this server.", ownKeyButton(page)), keysPanel(page), creationCard()];
}

/** @param {Page} page */
function ownKeyButton(page) {
  const button = h("button", { type: "button", onclick: () => askForKey() });

  const label = () => update(button, currentKey() ? "Change this tab's key" : "Enter a key");
  keyEvents.addEventListener("change", label, { signal: page.signal });
  label();

  return button;
}

/** @param {Api.Key} key */
function nameOf(key) {
  return key.name || `Key ${key.id}`;
}

/** @param {Page} page */
function keysPanel(page) {
  const outcome = new Outcome();

  /** @param {Api.Key} key */
  async function revoke(key) {
    const content =
      "Whatever uses it is refused within a second, and so are the tokens that it has made. If this tab uses it, you will need another key to go on. This cannot be undone.";
    const isAgreed = await confirmAction({ title: `Revoke “${nameOf(key)}”?`, content, yes: "Revoke it" });
    if (isAgreed) await send(apiCall("DELETE /v1/keys/{id}", { path: { id: key.id } }));
  }

  /** @param {Api.Key} key */
  function revokeButton(key) {
    const onclick = () => outcome.run("revoke this key", () => revoke(key));
    return h("button", { type: "button", "aria-label": `Revoke ${nameOf(key)}`, onclick }, "Revoke");
  }

  /** @type {Column<Api.Key>[]} */
  const columns = [
    {
      label: "Key",
      main: true,
      cell: (key) => [
        h("span", { class: "name" }, nameOf(key)),
        h("div", { class: "reason" }, key.datasets?.join(", ") ?? "All datasets"),
      ],
    },
    { label: "Role", cell: (key) => badge(key.role === "admin" ? "warn" : "plain", key.role) },
    { label: "Made", extra: true, cell: (key) => h("time", { title: key.created_at }, ago(key.created_at)) },
    { label: "", cell: revokeButton },
  ];

  return [
    outcome.element,
    panel(page, {
      call: () => apiCall("GET /v1/keys"),
      render({ results }) {
        if (results.length > 0) return table(results, columns, { key: (key) => key.id });
        return empty(
          "No keys yet",
          "Anybody who can reach this server can do anything. Make an admin key for all datasets first.",
        );
      },
      interval: () => RECORD_POLL_MS,
    }),
  ];
}

function creationCard() {
  const name = h("input", {
    id: "key-name",
    autocomplete: "off",
    placeholder: "Such as “Storefront”",
    "data-param": "name",
  });
  const datasets = textBox({ id: "key-datasets", placeholder: "All", "data-param": "datasets" });
  const roleMenu = select("role", choicesOf(roles, "read"), currentKey() ? "read" : "admin");
  const roleHelp = h("span");

  const outcome = new Outcome();
  const footer = curlFooter();

  const role = () => /** @type {Api.Role} */ (roleMenu.value);
  const datasetNames = () => datasets.value.split(/[\s,]+/).filter(Boolean);

  function call() {
    const names = datasetNames();
    return apiCall("POST /v1/keys", {
      json: { name: name.value.trim(), role: role(), datasets: names.length > 0 ? names : undefined },
    });
  }

  function showChoice() {
    update(roleHelp, roles[role()].about);
    footer.show(call());
  }

  async function create() {
    const { results } = await send(apiCall("GET /v1/keys", { query: { limit: 1 } }));
    const isFirst = results.length === 0;
    if (isFirst && (role() !== "admin" || datasets.value.trim())) {
      return notice(
        "bad",
        "The first key must be an admin key for all datasets, so that somebody can still manage keys.",
      );
    }
    if (isFirst && !(await confirmFirstKey())) return null;
    if (!(await confirmUnknownDatasets(datasetNames()))) return null;

    const made = await send(call());
    if (isFirst && made.key) setKey(made.key);

    const headline = h("strong", {}, `Copy “${nameOf(made)}” now. It is shown only this once.`);
    const hideButton = h("button", { type: "button", onclick: () => secret.replaceChildren() }, "Hide it");
    secret.replaceChildren(notice("good", headline, copyable(h("code", { id: "secret" }, made.key)), hideButton));
    name.value = "";
    return null;
  }

  showChoice();

  const fields = h(
    "div",
    { class: "fields" },
    field("Name", name, "A note on what it is for."),
    field("Role", roleMenu, roleHelp),
    field("Datasets", datasets, "Their names, with commas between."),
  );
  const body = form(
    { class: "body", oninput: showChoice },
    () => outcome.run("make a key", create),
    fields,
    h("div", { class: "row" }, h("button", { class: "primary" }, "Make the key")),
    outcome.element,
    secret,
  );
  return card({ title: "New key" }, body, footer.element);
}

function confirmFirstKey() {
  return confirmAction({
    title: "Make the first key?",
    content:
      "From then on every request needs a key, so programs that call this server without one will be refused. This tab will use the new key.",
    yes: "Make it",
  });
}

/**
 * A key may be made before its dataset, but a name that no dataset has is more often a slip.
 * @param {string[]} names
 */
async function confirmUnknownDatasets(names) {
  const areUnknown = await Promise.all(names.map(isUnknownDataset));
  const unknown = names.filter((_, i) => areUnknown[i]);
  if (unknown.length === 0) return true;

  return confirmAction({
    title: `No dataset is named ${unknown.map((name) => `“${name}”`).join(" or ")}`,
    content: "Check the spelling, since a key's datasets cannot be changed. If the dataset is still to come, go on.",
    yes: "Make it anyway",
  });
}

/** @param {string} dataset */
async function isUnknownDataset(dataset) {
  try {
    return (await findDataset(dataset)) === undefined;
  } catch {
    // A failure, such as that of an impossible name, is reported when the key is made.
    return false;
  }
}
