// Shows the view that the address names.
import { inDataset, isPassing, Problem, send } from "./lib/api.js";
import { fill, h, update } from "./lib/dom.js";
import { keyEvents } from "./lib/key.js";
import { kinds } from "./lib/kinds.js";
import { poll } from "./lib/poll.js";
import { href, Page, takeNews } from "./lib/route.js";
import { buildShell, menuOf } from "./shell.js";
import { heading } from "./ui/panel.js";
import { empty, failure, loading, notice } from "./ui/states.js";
import { acceptDrops } from "./upload/drop.js";
import { datasetViews, otherViews } from "./views/index.js";

/** @typedef {import("./views/index.js").View} View */

const DATASET_POLL_MS = 3000;

const { main, menu, upload } = buildShell();
let leaving = new AbortController();
/** @type {Page | undefined} */
let current;

function open() {
  leaving.abort();
  leaving = new AbortController();
  const previous = current;
  const page = new Page(leaving.signal);
  current = page;
  const views = page.dataset ? datasetViews : otherViews;
  const view = Object.hasOwn(views, page.view) ? views[page.view] : undefined;
  const sameView = previous?.dataset === page.dataset && previous.view === page.view;
  if (previous?.dataset === page.dataset) page.held = previous.held;

  document.title = [view?.title, page.dataset, "covisit"].filter(Boolean).join(" · ");
  upload.href = href("", "upload", { dataset: page.dataset });
  menu.hidden = !page.dataset;
  update(menu, page.dataset && menuOf(page));

  const news = takeNews();
  let moveFocus = previous !== undefined;
  /** @param {import("./lib/dom.js").Child} content */
  const show = (content) => {
    const typingIn = sameView && document.activeElement?.closest("form")?.querySelector("input")?.id;
    fill(main, news && notice("good", news), content);
    if (!moveFocus) return;
    moveFocus = false;
    scrollTo(0, 0);
    ((typingIn && document.getElementById(typingIn)) || main.querySelector("h1"))?.focus({ preventScroll: true });
  };
  if (!view) show(notFound("No such page"));
  else if (page.dataset) follow(page, view, show);
  else show(view.render(page));
}

/**
 * Shows a dataset's view, and has it load again whenever the dataset changes.
 * @param {Page} page @param {View} view @param {(content: import("./lib/dom.js").Child) => void} show
 */
function follow(page, view, show) {
  /** @type {"view" | "invitation" | "error" | undefined} */
  let showing;
  /** @param {Api.Dataset} held */
  const present = (held) => {
    const changed = JSON.stringify(held) !== JSON.stringify(page.held);
    const lacking = view.needs && !held[view.needs] ? view.needs : undefined;
    const wanted = lacking ? "invitation" : "view";
    page.held = held;
    update(menu, menuOf(page));
    if (showing !== wanted) show(lacking ? invitation(page, view, lacking) : view.render(page));
    else if (changed) page.refresh();
    showing = wanted;
  };
  if (page.held) present(page.held);
  else fill(main, loading());

  const loader = poll(page.signal, {
    load: (sending) => send(inDataset(page.dataset), sending),
    show: present,
    fail(error) {
      const gone = error instanceof Problem && error.status === 404;
      // A view stays, with whatever is typed into it, and its panels say what is wrong.
      if (showing === "view" && !gone) return page.refresh();
      if (showing !== "error" || !isPassing(error)) show(gone ? notFound("No such dataset") : [heading(view.title, ""), failure(error)]);
      showing = "error";
    },
    every: () => DATASET_POLL_MS,
  });
  keyEvents.addEventListener("change", loader.restart, { signal: page.signal });
}

/** @param {Page} page @param {View} view @param {Api.Kind} kind */
const invitation = (page, view, kind) => [
  heading(view.title, ""),
  h(
    "section",
    { class: "card" },
    empty(
      `This dataset has no ${kinds[kind].label.toLowerCase()} yet`,
      kinds[kind].about,
      h("a", { class: "button primary", href: href("", "upload", { dataset: page.dataset, kind }) }, "Upload a file"),
    ),
  ),
];

/** @param {string} title */
const notFound = (title) => heading(title, ["Check the address, or see ", h("a", { href: "#/" }, "all datasets"), "."]);

addEventListener("hashchange", open);
keyEvents.addEventListener("change", () => current?.refresh());
acceptDrops();
open();
