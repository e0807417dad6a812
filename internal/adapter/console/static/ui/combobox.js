// A search box with a list of matches below it.
import { debounced, h, update } from "../lib/dom.js";
import { textBox } from "./controls.js";

/**
 * @typedef {object} Match
 * @property {string} id
 * @property {string} label
 * @property {string} [detail]
 */

/**
 * @typedef {object} ComboboxOptions
 * @property {string} id the input's
 * @property {string} label
 * @property {string} [value]
 * @property {string} [button] the text of the submit button
 * @property {(text: string) => Promise<Match[]>} [search]
 * @property {string} [noMatch] what to say if nothing is found. With it only a match can be picked, and without it any text
 * @property {boolean} [mayMiss] whether the search can miss an ID, so that the user may insist on one
 * @property {number} [most] how many matches a search returns at most
 * @property {boolean} [clears] whether to empty the box after a pick
 * @property {(id: string) => void} onPick
 */

/**
 * The one match that a text stands for, unless the user has to choose. That is the only match, or else the only one
 * with exactly this label. An exact ID is enough only if no label matches too: "300" is one film's ID and another's title.
 * @param {string} text
 * @param {Match[]} matches
 */
function certainMatch(text, matches) {
  if (matches.length === 1) return matches[0];

  const wanted = text.toLowerCase();
  const exact = matches.filter(({ id, label }) => id === text || label.toLowerCase() === wanted);
  const [only] = exact;
  if (!only || exact.length > 1) return undefined;
  if (only.label.toLowerCase() === wanted) return only;

  const hasRival = matches.some(
    (match) => match !== only && match.label !== match.id && match.label.toLowerCase().includes(wanted),
  );
  return hasRival ? undefined : only;
}

/**
 * Makes a search box with its button. What is typed is trimmed. It is no form, since it may stand inside one.
 * @param {ComboboxOptions} options
 */
export function combobox({ id, label, value, button = "Show", search, noMatch, mayMiss, most, clears, onPick }) {
  const listbox = h("ul", { id: `${id}-matches`, role: "listbox", "aria-label": "Matches" });
  const status = h("p", { class: "reason", role: "status" });
  const popup = h("div", { class: "popup", hidden: true }, status, listbox);
  const input = textBox({
    id,
    value,
    role: search && "combobox",
    "aria-controls": search && listbox.id,
    "aria-expanded": search && "false",
    "aria-label": label,
    placeholder: label,
    form: "", // Enter must not submit a form around the box.
    enterkeyhint: "search",
  });

  /** @type {Match[]} */
  let matches = [];
  /** The position of the match that Enter picks, or -1. */
  let active = -1;
  /** Rises with whatever makes a search that is under way out of date. */
  let generation = 0;

  /**
   * @param {Match[]} found
   * @param {string} message
   * @param {number} [position]
   */
  function show(found, message, position = -1) {
    matches = found;
    active = position;

    update(status, message);
    update(listbox, found.map(option));
    popup.hidden = found.length === 0 && !message;

    input.ariaExpanded = search ? String(found.length > 0) : null;
    input.setAttribute("aria-activedescendant", active < 0 ? "" : `${id}-match-${active}`);
    listbox.children[active]?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Match[]} found
   * @param {string} prompt
   * @param {number} [position]
   */
  function showFound(found, prompt, position) {
    const text = input.value.trim();

    if (found.length === 0) show(mayMiss ? [{ id: text, label: `Use the ID “${text}” anyway` }] : [], noMatch ?? "");
    else if (most && found.length >= most)
      show(found, `${prompt} There may be more, so type on to narrow them.`, position);
    else show(found, prompt, position);
  }

  function close() {
    generation++;
    show([], "");
  }

  /**
   * @param {Match} match
   * @param {number} position
   */
  function option(match, position) {
    const attributes = {
      id: `${id}-match-${position}`,
      role: "option",
      "aria-selected": String(position === active),
      onclick: () => pick(match.id),
    };
    return h(
      "li",
      attributes,
      h("span", { class: "name" }, match.label),
      match.detail && h("span", { class: "reason name" }, match.detail),
    );
  }

  /** @param {string} picked */
  function pick(picked) {
    close();
    if (clears) input.value = "";
    onPick(picked);
  }

  /** Returns undefined if the user has gone on meanwhile, or if the search failed, which it shows. */
  async function find() {
    generation++;
    const mine = generation;

    try {
      const found = (await search?.(input.value.trim())) ?? [];
      return mine === generation ? found : undefined;
    } catch {
      if (mine === generation && noMatch) show([], "The search failed. Try again.");
      return undefined;
    }
  }

  /** The generation in which the user last typed. A later one has submitted or closed the box since. */
  let typedIn = 0;

  const suggest = debounced(async () => {
    if (typedIn !== generation || !input.value.trim()) return;

    const found = await find();
    if (found) showFound(found, "");
  });

  async function submit() {
    if (!input.value.trim()) {
      input.focus();
      return;
    }

    const chosen = matches[active];
    if (chosen || !noMatch) {
      pick(chosen?.id ?? input.value.trim());
      return;
    }

    const found = await find();
    if (!found) return;

    const certain = certainMatch(input.value.trim(), found);
    if (certain) {
      pick(certain.id);
      return;
    }

    input.focus();
    showFound(found, "Choose one of these.", 0);
  }

  input.oninput = (event) => {
    event.stopPropagation(); // Searching changes nothing in a form around the box.

    generation++;
    typedIn = generation;
    show(input.value.trim() ? matches : [], "");
    suggest();
  };

  input.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      void submit();
    }

    if (event.key === "Escape") close();
    if (matches.length === 0 || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return;

    event.preventDefault();
    const next = event.key === "ArrowDown" ? active + 1 : Math.max(active, 0) - 1 + matches.length;
    show(matches, status.textContent, next % matches.length);
  };

  input.onblur = close;
  popup.onmousedown = (event) => event.preventDefault(); // The box would lose the focus, and close before the click.

  // A box that starts with a value hides its placeholder, and so needs a visible label.
  const visibleLabel = value && h("label", { for: id, class: "muted small" }, label);
  const box = h("div", { class: "combobox" }, input, popup);
  return h(
    "div",
    { class: "picker", role: "search" },
    visibleLabel,
    box,
    h("button", { type: "button", onclick: submit }, button),
  );
}
