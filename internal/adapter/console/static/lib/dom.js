// Builds and updates the page. Strings only ever become text nodes and attribute values, never markup.

/**
 * Content for an element. Falsy values are left out, so `condition && h(…)` is an optional child.
 * @typedef {Node | string | false | null | undefined | Children} Child
 */
/** @typedef {{ readonly [index: number]: Child, readonly length: number }} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Makes an element. A function among the attributes is a handler, such as `onclick`. An attribute that is false or
 * undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);

  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) continue;

    if (typeof value === "function") Reflect.set(element, name, value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }

  element.append(...toNodes(children));
  return element;
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function toNodes(child) {
  if (!child) return [];
  if (typeof child === "string") return [new Text(child)];
  if (child instanceof Node) return [child];
  return Array.from(child).flatMap(toNodes);
}

/**
 * Replaces an element's content.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...toNodes(children));
}

/**
 * Makes an element's content look like the children. It touches only what differs, so that focus and selection survive
 * a poll. Old and new siblings are paired by `data-key`, or else in order. Of the handlers only `onclick` is carried
 * over, so forms need `fill`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, toNodes(children));

  // Moving a row takes the focus away from the link in it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * An old node is reused for a new one that has the same key.
 * @param {Node} node
 */
function keyOf(node) {
  return node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? ""}` : "";
}

/**
 * @param {Element} parent
 * @param {Node[]} wanted
 */
function patchChildren(parent, wanted) {
  /**
   * The old children that have not been reused yet, by key.
   * @type {Map<string, ChildNode[]>}
   */
  const unused = new Map();
  for (const node of parent.childNodes) {
    const withSameKey = unused.get(keyOf(node)) ?? [];
    withSameKey.push(node);
    unused.set(keyOf(node), withSameKey);
  }

  const children = [];
  for (const node of wanted) {
    const old = unused.get(keyOf(node))?.shift();
    if (old) patch(old, node);
    children.push(old ?? node);
  }

  for (const node of [...unused.values()].flat()) {
    node.remove();
  }

  // Only the children that are out of place are moved.
  let next = parent.firstChild;
  for (const node of children) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Makes an old node look like the wanted one.
 * @param {Node} old
 * @param {Node} wanted
 */
function patch(old, wanted) {
  if (!(old instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }

  for (const name of old.getAttributeNames()) {
    // Whether a <details> element is open is the user's choice.
    if (!wanted.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }

  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) === value) continue;

    // The content security policy forbids setting the style attribute itself.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }

  old.onclick = wanted.onclick;
  patchChildren(old, [...wanted.childNodes]);
}

/**
 * Makes a mark of a chart, which the style sheet draws from the variables `--share` and `--start`.
 * @param {number} share where it ends, from 0 to 1
 * @param {Attributes} [attributes]
 * @param {number} [start] where it starts, if not at 0
 */
export function barMark(share, attributes = {}, start = 0) {
  /** @param {number} value */
  const asPercentage = (value) => `${(100 * Math.min(1, Math.max(0, value || 0))).toFixed(1)}%`;

  const mark = h("i", attributes);
  mark.style.setProperty("--share", asPercentage(share));
  if (start) mark.style.setProperty("--start", asPercentage(start));

  return mark;
}

/**
 * Replaces an element's content, and moves the focus to the control that has the same name as the one that had it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function refill(parent, ...children) {
  const focusedName = parent.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  fill(parent, children);
  if (!focusedName) return;

  const successor = parent.querySelector(`[name="${CSS.escape(focusedName)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
}

/**
 * Returns a function that calls `action` once it has not been called for a moment, as after the last keystroke.
 * @param {() => void} action
 */
export function debounced(action) {
  const delayMs = 250;
  let timer = 0;

  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  };
}
