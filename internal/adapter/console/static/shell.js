// The frame around every view: the top bar, a dataset's menu, and the notices that concern all views.
import { isTransient } from "./lib/api.js";
import { h, update } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { href, lastParams } from "./lib/route.js";
import { failure, notice } from "./ui/states.js";
import { uploads } from "./upload/queue.js";
import { datasetViews, lacksData } from "./views/index.js";

/** @import { Page } from "./lib/route.js" */
/** @import { View } from "./views/index.js" */

const THEME_STORAGE_NAME = "covisit.theme";

export class Shell {
  main = h("main");

  #menu = h("nav", { class: "menu", "aria-label": "Dataset" });
  #uploadLink = h("a", { class: "button" }, "Upload");
  #outage = h("div", { class: "outage" });
  #uploadsNotice = h("div");

  /** @type {Page | undefined} */
  #page;
  /** Whether the user has opened the menu, which a small screen otherwise folds away. */
  #isMenuOpen = false;

  /** Adds the frame to the page. */
  constructor() {
    document.documentElement.dataset.theme = localStorage.getItem(THEME_STORAGE_NAME) ?? "";

    const focusHeading = () => this.main.querySelector("h1")?.focus();
    const skipButton = h("button", { type: "button", class: "skip", onclick: focusHeading }, "Skip to the content");

    const content = h("div", { class: "content" }, this.#outage, this.#uploadsNotice, this.main);
    document.body.append(skipButton, topBar(this.#uploadLink), h("div", { class: "frame" }, this.#menu, content));

    uploads.addEventListener("change", () => this.#showUploads());
  }

  /**
   * Brings the frame up to date with a page and what its dataset holds.
   * @param {Page} page
   */
  showPage(page) {
    if (page !== this.#page) this.#isMenuOpen = false;
    this.#page = page;

    this.#uploadLink.href = href("", "upload", { dataset: page.dataset || page.get("dataset") });
    this.#showMenu(page);
    this.#showUploads();
  }

  /**
   * Says that the view is not being kept current, or takes that back.
   * @param {unknown} error undefined once the server answers again
   */
  showOutage(error) {
    document.body.classList.toggle("offline", error !== undefined);

    if (error === undefined) {
      update(this.#outage);
    } else if (isTransient(error)) {
      const advice = "What you see may be out of date. This page recovers by itself once the server is back.";
      update(this.#outage, notice("warn", h("strong", {}, "The server does not answer"), h("p", {}, advice)));
    } else {
      update(this.#outage, failure(error));
    }
  }

  /** @param {Page} page */
  #showMenu(page) {
    const toggle = () => {
      this.#isMenuOpen = !this.#isMenuOpen;
      this.#showMenu(page);
    };
    const button = h("button", { type: "button", "aria-expanded": String(this.#isMenuOpen), onclick: toggle }, "Menu");

    this.#menu.hidden = !page.dataset;
    update(this.#menu, page.dataset && [h("div", {}, h("strong", {}, page.dataset), button), menuEntries(page)]);
  }

  /** Reminds the user of the files that wait, and of uploads that have ended since they left the upload view. */
  #showUploads() {
    const isOnUploadView = this.#page?.view === "upload" && !this.#page.dataset;
    const news = [
      uploads.news,
      uploads.waiting > 0 && `${count(uploads.waiting, "file waits", "files wait")} to be uploaded.`,
    ];
    const text = news.filter(Boolean).join(" ");

    const link = h("a", { href: href("", "upload") }, "Go to the uploads");
    update(this.#uploadsNotice, text && !isOnUploadView && notice("plain", text, " ", link));
  }
}

/** @param {HTMLElement} uploadLink */
function topBar(uploadLink) {
  const logo = h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 });
  const themeLabel = "Switch between light and dark";

  return h(
    "header",
    { class: "top" },
    h("a", { class: "brand", href: "#/", "aria-label": "covisit" }, logo, h("span", {}, "covisit")),
    h("a", { class: "button quiet extra", href: "#/" }, "Datasets"),
    h("a", { class: "button quiet", href: "docs" }, "API"),
    h("a", { class: "button quiet", href: href("", "keys") }, "Keys"),
    h("button", {
      type: "button",
      class: "quiet theme",
      "aria-label": themeLabel,
      title: themeLabel,
      onclick: toggleTheme,
    }),
    uploadLink,
  );
}

/**
 * Switches between light and dark. Switching to the system's theme clears the choice, so the page follows the system.
 */
function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = root.dataset.theme || system;
  const other = current === "dark" ? "light" : "dark";

  root.dataset.theme = other === system ? "" : other;
  localStorage.setItem(THEME_STORAGE_NAME, root.dataset.theme);
}

/**
 * Links to those of a dataset's views that have something to show. The overview offers the other kinds of data.
 * @param {Page} page
 */
function menuEntries(page) {
  const views = Object.entries(datasetViews).filter(
    ([name, view]) => name === page.view || !lacksData(view, page.holdings),
  );

  const entries = views.map(([name, view], i) => {
    const startsGroup = view.group !== views[i - 1]?.[1].group;
    const link = h(
      "a",
      { href: menuAddress(page.dataset, name, view), "aria-current": name === page.view && "page" },
      view.title,
    );
    return h("li", { "data-key": name, "data-group": startsGroup && view.group }, link);
  });

  return h("ul", {}, entries);
}

/**
 * A view's address, with what the user last chose there.
 * @param {string} dataset
 * @param {string} name
 * @param {View} view
 */
function menuAddress(dataset, name, { keeps = [] }) {
  const last = lastParams(dataset, name);
  return href(dataset, name, Object.fromEntries(keeps.map((param) => [param, last.getAll(param)])));
}
