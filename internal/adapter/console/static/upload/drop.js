// Takes files, from anywhere on the page, to the upload view.
import { h } from "../lib/dom.js";
import { currentRoute, go, href } from "../lib/route.js";

/** @type {File[]} */
let waiting = [];

/** Fires `files` when some are dropped on the upload view. */
export const dropEvents = new EventTarget();

/** The files that wait for their turn. */
export const takeFiles = () => waiting.splice(0);

/** @param {FileList | null | undefined} files */
function offer(files) {
  if (!files?.length) return;
  waiting = [...files];
  const { dataset, view } = currentRoute();
  if (view === "upload") dropEvents.dispatchEvent(new Event("files"));
  else go(href("", "upload", { dataset }));
}

export function dropZone() {
  const input = h("input", { type: "file", multiple: true, class: "unseen" });
  input.onchange = () => offer(input.files);
  return h(
    "label",
    { class: "drop" },
    input,
    h("strong", {}, "Drop a file here, or ", h("u", {}, "choose one")),
    h(
      "span",
      { class: "muted small" },
      "CSV, JSON, Excel, Parquet, text or an access log. You will see how it is read before anything is stored.",
    ),
  );
}

export function acceptDrops() {
  const { classList } = document.body;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("dragging"));
  addEventListener("drop", (event) => {
    classList.remove("dragging");
    if (event.dataTransfer?.files.length) event.preventDefault();
    offer(event.dataTransfer?.files);
  });
}
