// The frame around every view: the top bar, and a dataset's menu.
import { h } from "./lib/dom.js";
import { askForKey } from "./lib/key.js";
import { href } from "./lib/route.js";
import { datasetViews } from "./views/index.js";

/** @import { Page } from "./lib/route.js" */

const THEME_STORAGE_NAME = "covisit.theme";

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

/** Adds the frame to the page, and returns the parts of it that change with the view. */
export function buildShell() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME_STORAGE_NAME) ?? "";

  const main = h("main");
  const menu = h("nav", { class: "menu", "aria-label": "Dataset" });
  const uploadLink = h("a", { class: "button" }, "Upload");

  const themeLabel = "Switch between light and dark";
  const topBar = h(
    "header",
    { class: "top" },
    h(
      "a",
      { class: "brand", href: "#/" },
      h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }),
      "covisit",
    ),
    h("a", { class: "button quiet extra", href: "#/" }, "Datasets"),
    h("a", { class: "button quiet", href: "docs" }, "API"),
    h("button", { type: "button", class: "quiet", onclick: () => askForKey() }, "Key"),
    h("button", {
      type: "button",
      class: "quiet theme",
      "aria-label": themeLabel,
      title: themeLabel,
      onclick: toggleTheme,
    }),
    uploadLink,
  );

  const focusHeading = () => main.querySelector("h1")?.focus();
  const skipButton = h("button", { type: "button", class: "skip", onclick: focusHeading }, "Skip to the content");

  document.body.append(skipButton, topBar, h("div", { class: "frame" }, menu, main));
  return { main, menu, uploadLink };
}

/**
 * Links to each of a dataset's views. Those that have no data to show are marked as unused.
 * @param {Page} page
 */
export function datasetMenu(page) {
  const entries = Object.entries(datasetViews).map(([name, view]) => {
    const lacksData = view.needs && page.holdings && !page.holdings[view.needs];
    const attributes = {
      href: href(page.dataset, name),
      class: lacksData && "unused",
      "aria-current": name === page.view && "page",
    };
    return h("li", { "data-group": view.group }, h("a", attributes, view.title));
  });

  return [h("strong", {}, page.dataset), h("ul", {}, entries)];
}
