// The console's entry point. It shows the view that the address names; views/index.js lists them.
import { hasStatus } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { watchServer } from "./lib/heartbeat.js";
import { followHistory } from "./lib/history.js";
import { kindNames, kinds } from "./lib/kinds.js";
import { href, Page, takeFlash } from "./lib/route.js";
import { Shell } from "./shell.js";
import { confirmDiscard } from "./ui/dialog.js";
import { heading } from "./ui/panel.js";
import { empty, failure, loading, notice } from "./ui/states.js";
import { acceptDrops } from "./upload/drop.js";
import { uploads } from "./upload/queue.js";
import { datasetViews, lacksData, otherViews } from "./views/index.js";

/** @import { Child } from "./lib/dom.js" */
/** @import { Visit } from "./lib/history.js" */
/** @import { View } from "./views/index.js" */

const shell = new Shell();

/** @type {Page | undefined} */
let currentPage;
/** Aborts whatever the current page has under way. */
let pageLifetime = new AbortController();

/**
 * Leaves the current page, and opens the one that the address names.
 * @param {Visit} [visit] how the user left that page, if they have come back to it
 */
function openPage(visit) {
  pageLifetime.abort();
  pageLifetime = new AbortController();

  const previous = currentPage;
  const page = new Page(pageLifetime.signal);
  currentPage = page;

  if (previous?.dataset === page.dataset) {
    page.holdings = previous.holdings;
    page.settings = previous.settings;
  }

  // A list that the user has lengthened stays so while they follow its links.
  const isSameView = previous?.dataset === page.dataset && previous.view === page.view;
  page.rows = new Map(visit?.rows ?? (isSameView ? previous.rows : []));

  const views = page.dataset ? datasetViews : otherViews;
  const view = Object.hasOwn(views, page.view) ? views[page.view] : undefined;

  document.title = [view?.title, page.dataset, "covisit"].filter(Boolean).join(" · ");
  shell.showPage(page);

  const show = contentSetter({ isFirst: !previous, isSameView, visit });
  if (view) showView(page, view, show);
  else show(heading("No such page", ["Check the address, or see ", allDatasetsLink(), "."]));
}

/**
 * Returns the function that puts a page's content on the screen. The first time after a navigation, it also scrolls, and
 * moves the focus: to the heading or, if a search box led to the same view, back into that box.
 * @param {{ isFirst: boolean, isSameView: boolean, visit: Visit | undefined }} navigation
 * @returns {(content: Child) => void}
 */
function contentSetter({ isFirst, isSameView, visit }) {
  const flash = takeFlash();
  let mustMoveFocus = !isFirst;

  // The view's panels are empty at first. Its old height lets the page scroll to where they will be.
  shell.main.style.minHeight = visit ? `${visit.height}px` : "";

  return (content) => {
    const activeInputID = isSameView && document.activeElement?.closest(".picker")?.querySelector("input")?.id;
    fill(shell.main, flash && notice("good", flash), content);
    if (!mustMoveFocus) return;

    mustMoveFocus = false;
    scrollTo(0, visit?.scroll ?? 0);
    const input = activeInputID ? document.getElementById(activeInputID) : null;
    const target = input ?? shell.main.querySelector("h1");
    target?.focus({ preventScroll: true });
  };
}

/**
 * Shows a view or, for as long as that cannot be shown, why not.
 * @param {Page} page
 * @param {View} view
 * @param {(content: Child) => void} show
 */
function showView(page, view, show) {
  /** "view", or else a description of what is shown in its place. */
  let showing = "";

  /**
   * @param {string} wanted
   * @param {() => Child} render
   */
  function switchTo(wanted, render) {
    if (showing === wanted) return;

    // Only leaving a page ends what its view has under way.
    if (showing === "view") {
      openPage();
      return;
    }

    showing = wanted;
    show(render());
  }

  /** The outline of the dataset when the view was rendered. */
  let renderedFor = "";

  function showCurrentView() {
    const isOutdated = showing === "view" && view.followsOutline && renderedFor !== outlineOf(page);
    if (isOutdated && page.unsaved().length === 0) {
      openPage();
      return;
    }

    switchTo("view", () => {
      renderedFor = outlineOf(page);
      return view.render(page);
    });
  }

  function onAnswer() {
    shell.showPage(page);
    shell.showOutage(undefined);

    if (lacksData(view, page.holdings)) switchTo("invitation", () => uploadInvitation(page, view));
    else showCurrentView();
  }

  /** @param {unknown} error */
  function onError(error) {
    const isGone = page.dataset !== "" && hasStatus(error, 404);

    // A view stays through an outage, with whatever is typed into it.
    const viewStays = showing === "view" && !isGone;
    shell.showOutage(viewStays ? error : undefined);
    if (viewStays) return;

    page.holdings = undefined;
    shell.showPage(page);
    switchTo(String(error), () => (isGone ? noSuchDataset(page) : [heading(view.title, ""), failure(error)]));
  }

  if (page.holdings || !page.dataset) onAnswer();
  else fill(shell.main, loading());

  watchServer(page, { onAnswer, onError });
}

/**
 * Which kinds of data and which properties a dataset has, as a text that can be compared.
 * @param {Page} page
 */
function outlineOf({ holdings, settings }) {
  const held = [...kindNames.map((kind) => holdings?.[kind]), holdings?.for_you].map(Boolean);
  return JSON.stringify([
    held,
    settings?.items?.properties,
    settings?.texts.properties,
    settings?.restaurants.properties,
  ]);
}

/**
 * @param {Page} page
 * @param {View} view
 */
function uploadInvitation(page, view) {
  const [kind = "ratings"] = view.needs ?? [];
  const { label, about } = kinds[kind];
  const address = href("", "upload", { dataset: page.dataset, kind });
  const link = h("a", { class: "button primary", href: address }, "Upload a file");

  return [
    heading(view.title, ""),
    h("section", { class: "card" }, empty(`This dataset has no ${label.toLowerCase()} yet`, about, link)),
  ];
}

/** @param {Page} page */
function noSuchDataset(page) {
  const uploadLink = h("a", { href: href("", "upload", { dataset: page.dataset }) }, "upload a file");

  return heading("No such dataset", [
    "This page opens as soon as it has data. Meanwhile, ",
    uploadLink,
    " or see ",
    allDatasetsLink(),
    ".",
  ]);
}

function allDatasetsLink() {
  return h("a", { href: "#/" }, "all datasets");
}

function mayLeave() {
  const unsaved = currentPage?.unsaved() ?? [];
  if (unsaved.length === 0) return true;

  return confirmDiscard("Leave without saving?", unsaved);
}

/**
 * Makes a double click one action. Its second click would otherwise go to whatever the first has put under the pointer.
 * @param {MouseEvent} event
 */
function dropRepeatedClick(event) {
  const isOnAction = event.target instanceof Element && event.target.closest("button, a, [role=option]");
  if (event.detail < 2 || !isOnAction) return;

  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", dropRepeatedClick, { capture: true });
addEventListener("beforeunload", (event) => {
  if (currentPage?.unsaved().length || uploads.waiting > 0) event.preventDefault();
});
acceptDrops();
followHistory({
  mayLeave,
  leave: () => ({ scroll: scrollY, height: shell.main.offsetHeight, rows: currentPage?.rows ?? new Map() }),
  open: openPage,
});
