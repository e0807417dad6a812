// Takes files that are dropped anywhere on the page, or chosen in a dialog, to the upload view.
import { h } from "../lib/dom.js";
import { kindNamed } from "../lib/kinds.js";
import { currentRoute, href, navigate } from "../lib/route.js";
import { uploads } from "./queue.js";

/**
 * Queues files for the dataset and the kind that the address names, and opens the upload view.
 * @param {FileList | null | undefined} files
 */
function receiveFiles(files) {
  if (!files?.length) return;

  const { dataset, view, params } = currentRoute();
  const isOnUploadView = view === "upload" && !dataset;

  if (isOnUploadView) {
    uploads.add([...files], params.get("dataset") ?? "", kindNamed(params.get("kind") ?? ""));
  } else {
    uploads.add([...files], dataset, undefined);
    navigate(href("", "upload", { dataset }));
  }
}

/** A box that invites a drop, and opens the file dialog when it is clicked. */
export function dropZone() {
  const input = h("input", { type: "file", multiple: true, class: "unseen" });
  input.onchange = () => {
    receiveFiles(input.files);
    input.value = ""; // Choosing the same file again would otherwise be no change.
  };

  const help =
    "CSV, JSON, Excel, Parquet, text or an access log, zipped or not. You will see how it is read before anything is stored.";
  return h(
    "label",
    { class: "drop" },
    input,
    h("strong", {}, "Drop a file here, or ", h("u", {}, "choose one")),
    h("span", { class: "muted small" }, help),
  );
}

/** Makes the whole page a drop target. */
export function acceptDrops() {
  const { classList } = document.body;

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;

    event.preventDefault();
    classList.add("dragging");
  });

  addEventListener("dragleave", (event) => {
    // The event also fires between elements. It has no related target only when the pointer leaves the window.
    if (!event.relatedTarget) classList.remove("dragging");
  });

  addEventListener("drop", (event) => {
    classList.remove("dragging");
    if (event.dataTransfer?.files.length) event.preventDefault();
    receiveFiles(event.dataTransfer?.files);
  });
}
