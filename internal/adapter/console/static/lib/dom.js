// Builds and updates the page. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {{ readonly [index: number]: Child, readonly length: number }} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Makes an element. A function among the attributes is a handler, such as `onclick`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (!child) return [];
  if (typeof child === "string") return [new Text(child)];
  return child instanceof Node ? [child] : Array.from(child).flatMap(nodes);
}

/** Replaces an element's content. @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

/**
 * Makes an element's content look like the children, touching only what differs, so that focus and selection survive a poll.
 * Siblings are paired by `data-key`, or else in order. Of the handlers only `onclick` is carried over, so forms do not belong here.
 * @param {Element} parent @param {Child[]} children
 */
export function update(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, nodes(children));
  // Moving a row takes the focus from its link.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Node} node */
const identity = (node) => (node instanceof HTMLElement ? `${node.tagName} ${node.dataset.key ?? ""}` : "");

/** @param {Element} parent @param {Node[]} wanted */
function patchChildren(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(identity(node), [...(spare.get(identity(node)) ?? []), node]);
  const kept = wanted.map((node) => {
    const old = spare.get(identity(node))?.shift();
    return old ? patch(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of kept) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} old @param {Node} wanted */
function patch(old, wanted) {
  if (!(old instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content security policy forbids setting the attribute itself.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  old.onclick = wanted.onclick;
  patchChildren(old, [...wanted.childNodes]);
  return old;
}

/** Tells the style sheet how long to draw an element, from 0 to 1. @param {HTMLElement} element @param {number} share */
export function sized(element, share) {
  element.style.setProperty("--share", `${(100 * Math.min(1, Math.max(0, share || 0))).toFixed(1)}%`);
  return element;
}
