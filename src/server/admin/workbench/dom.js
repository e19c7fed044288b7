// Builds and updates elements. A string only ever becomes a text node, so no question can be markup.

/** @typedef {Node | string | false | null | undefined} Child */

const SVG_TAGS = ["svg", "rect"];

/**
 * @param {string} name A tag and its classes, as in `p.quiet`.
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {Child[]} children
 */
export function el(name, attributes = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(key, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((child) => (!child ? [] : typeof child === "string" ? new Text(child) : child));
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Gives `parent` these children, touching only what differs, so that focus, selection and scroll
 * outlive each poll. Children are paired by `data-key`, or else by position.
 * @param {Node} parent @param {Child[]} children
 */
export function render(parent, children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(keyOf)).add(null);
  for (const old of [...parent.childNodes]) {
    if (!keys.has(keyOf(old))) old.remove();
  }
  let old = parent.firstChild;
  for (const node of wanted) {
    if (old?.nodeName === node.nodeName && keyOf(old) === keyOf(node)) {
      update(old, node);
      old = old.nextSibling;
    } else {
      parent.insertBefore(node, old);
    }
  }
  while (parent.childNodes[wanted.length]) parent.lastChild?.remove();
}

/** @param {Node} old @param {Node} node */
function update(old, node) {
  if (old.isEqualNode(node)) return;
  if (!(old instanceof Element && node instanceof Element)) {
    old.textContent = node.textContent;
    return;
  }
  for (const name of old.getAttributeNames()) {
    // Whether a <details> is open is the reader's business.
    if (name !== "open" && !node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  render(old, [...node.childNodes]);
}

/**
 * Text with some stretches wrapped. Where two overlap, the earlier keeps the shared part.
 * @param {string[]} units The text, in the units that the stretches count.
 * @param {{start: number, end: number, wrap: (text: string) => Node}[]} stretches
 */
export function highlight(units, stretches) {
  /** @type {Child[]} */
  const parts = [];
  let at = 0;
  for (const { start, end, wrap } of [...stretches].sort((a, b) => a.start - b.start)) {
    const from = Math.max(at, start);
    if (end <= from) continue;
    parts.push(units.slice(at, from).join(""), wrap(units.slice(from, end).join("")));
    at = end;
  }
  return [...parts, units.slice(at).join("")];
}
