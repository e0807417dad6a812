// The frame around every view: the top bar, and a dataset's menu.
import { h } from "./lib/dom.js";
import { askForKey } from "./lib/key.js";
import { href } from "./lib/route.js";
import { datasetViews } from "./views/index.js";

const THEME = "covisit.theme";

function themeButton() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem(THEME) ?? "";
  const onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = other === system ? "" : other;
    localStorage.setItem(THEME, root.dataset.theme);
  };
  const label = "Switch between light and dark";
  return h("button", { type: "button", class: "quiet theme", "aria-label": label, title: label, onclick });
}

export function buildShell() {
  const main = h("main");
  const menu = h("nav", { class: "menu", "aria-label": "Dataset" });
  const upload = h("a", { class: "button" }, "Upload");
  document.body.append(
    h("button", { type: "button", class: "skip", onclick: () => main.querySelector("h1")?.focus() }, "Skip to the content"),
    h(
      "header",
      { class: "top" },
      h("a", { class: "brand", href: "#/" }, h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }), "covisit"),
      h("a", { class: "button quiet extra", href: "#/" }, "Datasets"),
      h("a", { class: "button quiet", href: "docs" }, "API"),
      h("button", { type: "button", class: "quiet", onclick: () => askForKey() }, "Key"),
      themeButton(),
      upload,
    ),
    h("div", { class: "frame" }, menu, main),
  );
  return { main, menu, upload };
}

/** @param {import("./lib/route.js").Page} page */
export const menuOf = (page) => [
  h("strong", {}, page.dataset),
  h(
    "ul",
    {},
    Object.entries(datasetViews).map(([name, view]) => {
      const unused = view.needs && page.held && !page.held[view.needs];
      const link = { href: href(page.dataset, name), class: unused && "unused", "aria-current": name === page.view && "page" };
      return h("li", { "data-group": view.group }, h("a", link, view.title));
    }),
  ),
];
