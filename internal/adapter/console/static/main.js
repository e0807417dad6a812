// The console's entry point. It shows the view that the address names; views/index.js lists them.
import { apiCall, hasStatus, isTransient, send } from "./lib/api.js";
import { fill, h, update } from "./lib/dom.js";
import { keyEvents } from "./lib/key.js";
import { kinds } from "./lib/kinds.js";
import { poll } from "./lib/poll.js";
import { href, Page, takeFlash } from "./lib/route.js";
import { buildShell, datasetMenu } from "./shell.js";
import { heading } from "./ui/panel.js";
import { empty, failure, loading, notice } from "./ui/states.js";
import { acceptDrops } from "./upload/drop.js";
import { datasetViews, otherViews } from "./views/index.js";

/** @import { Child } from "./lib/dom.js" */
/** @import { View } from "./views/index.js" */

const DATASET_POLL_MS = 3000;

const shell = buildShell();

/** @type {Page | undefined} */
let currentPage;
/** Aborts whatever the current page has under way. */
let pageLifetime = new AbortController();

/** Leaves the current page, and opens the one that the address names. */
function openPage() {
  pageLifetime.abort();
  pageLifetime = new AbortController();

  const previous = currentPage;
  const page = new Page(pageLifetime.signal);
  if (previous?.dataset === page.dataset) page.holdings = previous.holdings;
  currentPage = page;

  const views = page.dataset ? datasetViews : otherViews;
  const view = Object.hasOwn(views, page.view) ? views[page.view] : undefined;

  document.title = [view?.title, page.dataset, "covisit"].filter(Boolean).join(" · ");
  shell.uploadLink.href = href("", "upload", { dataset: page.dataset });
  shell.menu.hidden = !page.dataset;
  update(shell.menu, page.dataset && datasetMenu(page));

  const show = contentSetter(page, previous);
  if (!view) show(notFound("No such page"));
  else if (page.dataset) showDatasetView(page, view, show);
  else show(view.render(page));
}

/**
 * Returns the function that puts a page's content on the screen. The first time after a navigation, it also moves the
 * focus: to the heading or, if the user submitted a form that led to the same view, back into that form.
 * @param {Page} page
 * @param {Page | undefined} previous
 * @returns {(content: Child) => void}
 */
function contentSetter(page, previous) {
  const flash = takeFlash();
  const isSameView = previous?.dataset === page.dataset && previous.view === page.view;
  let mustMoveFocus = previous !== undefined;

  return (content) => {
    const activeInputID = isSameView && document.activeElement?.closest("form")?.querySelector("input")?.id;
    fill(shell.main, flash && notice("good", flash), content);
    if (!mustMoveFocus) return;

    mustMoveFocus = false;
    scrollTo(0, 0);
    const input = activeInputID ? document.getElementById(activeInputID) : null;
    const target = input ?? shell.main.querySelector("h1");
    target?.focus({ preventScroll: true });
  };
}

/**
 * Shows a dataset's view, or an invitation to upload the data that it needs. It then polls the dataset, and has the
 * view load again whenever that changes.
 * @param {Page} page
 * @param {View} view
 * @param {(content: Child) => void} show
 */
function showDatasetView(page, view, show) {
  /** @type {"view" | "invitation" | "error" | undefined} */
  let showing;

  /** @param {Api.Dataset} holdings */
  function onAnswer(holdings) {
    const changed = JSON.stringify(holdings) !== JSON.stringify(page.holdings);
    page.holdings = holdings;
    update(shell.menu, datasetMenu(page));

    const missingKind = view.needs && !holdings[view.needs] ? view.needs : undefined;
    const wanted = missingKind ? "invitation" : "view";
    if (showing !== wanted) show(missingKind ? uploadInvitation(page, view, missingKind) : view.render(page));
    else if (changed) page.refresh();
    showing = wanted;
  }

  /** @param {unknown} error */
  function onError(error) {
    const isGone = hasStatus(error, 404);
    if (showing === "view" && !isGone) {
      // The view stays, with whatever is typed into it. Its panels will meet the error too, and show it.
      page.refresh();
      return;
    }

    const isFailedRetry = showing === "error" && isTransient(error);
    if (!isFailedRetry) show(isGone ? notFound("No such dataset") : [heading(view.title, ""), failure(error)]);
    showing = "error";
  }

  if (page.holdings) onAnswer(page.holdings);
  else fill(shell.main, loading());

  const call = apiCall("GET /v1/datasets/{dataset}", { path: { dataset: page.dataset } });
  const poller = poll(page.signal, {
    load: (options) => send(call, options),
    onAnswer,
    onError,
    interval: () => DATASET_POLL_MS,
  });
  keyEvents.addEventListener("change", poller.restart, { signal: page.signal });
}

/**
 * @param {Page} page
 * @param {View} view
 * @param {Api.Kind} kind
 */
function uploadInvitation(page, view, kind) {
  const { label, about } = kinds[kind];
  const address = href("", "upload", { dataset: page.dataset, kind });
  const link = h("a", { class: "button primary", href: address }, "Upload a file");

  return [
    heading(view.title, ""),
    h("section", { class: "card" }, empty(`This dataset has no ${label.toLowerCase()} yet`, about, link)),
  ];
}

/** @param {string} title */
function notFound(title) {
  return heading(title, ["Check the address, or see ", h("a", { href: "#/" }, "all datasets"), "."]);
}

addEventListener("hashchange", openPage);
keyEvents.addEventListener("change", () => currentPage?.refresh());
acceptDrops();
openPage();
