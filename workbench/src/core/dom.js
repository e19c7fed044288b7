// Builds and updates elements. A string only ever becomes a text node, so no question can be markup.

import { redraw } from "./redraw.js";

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {(event: any) => unknown} Handler
 * @typedef {Record<string, string | number | boolean | Handler | undefined>} Attributes
 */

const SVG_TAGS = ["svg", "g", "rect", "line", "circle", "text", "title"];
/** What a field holds is a property, and its attribute only the default. */
const PROPERTIES = ["value", "checked"];
/** The browser sets these as the reader unfolds a <details> or drags a field to another size. */
const READERS_OWN = ["open", "style"];

/** @type {WeakMap<EventTarget, Attributes>} */
const attributesOf = new WeakMap();

/**
 * An attribute such as `onclick` takes a function, after which the page is drawn again.
 * @param {string} name A tag and its classes, as in `p.quiet`.
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(name, attributes = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || typeof value === "function") continue;
    if (typeof value !== "boolean" || key.startsWith("aria-")) element.setAttribute(key, String(value));
    else element.toggleAttribute(key, value);
  }
  element.append(...nodes(children));
  adopt(element, attributes);
  return element;
}

/** Sets what attributes can't hold. @param {Element} element @param {Attributes} attributes */
function adopt(element, attributes) {
  attributesOf.set(element, attributes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), dispatch);
    // Setting even the same text again would end an input method's composition.
    if (PROPERTIES.includes(key) && Reflect.get(element, key) !== value) Reflect.set(element, key, value);
  }
}

/** @param {Event} event */
function dispatch(event) {
  const handler = event.currentTarget && attributesOf.get(event.currentTarget)?.[`on${event.type}`];
  if (typeof handler !== "function") return;
  if (event.type === "submit") event.preventDefault();
  handler(event);
  redraw();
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

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? (node.id || node.classList[0])}`;
}

/**
 * Gives `parent` these children, touching only what differs, so that focus, selection and scroll
 * outlive each poll. Children are paired by their tag and their `data-key`, id or first class.
 * @param {Node} parent @param {Child[]} children
 */
export function render(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const unpaired = new Map();
  for (const old of parent.childNodes) {
    const alike = unpaired.get(identity(old));
    if (alike) alike.push(old);
    else unpaired.set(identity(old), [old]);
  }
  const pairs = nodes(children).map((node) => ({ node, old: unpaired.get(identity(node))?.shift() }));
  for (const old of [...unpaired.values()].flat()) old.remove();

  let next = parent.firstChild;
  for (const { node, old } of pairs) {
    if (old) update(old, node);
    if (old && old === next) next = old.nextSibling;
    else parent.insertBefore(old ?? node, next);
  }
}

/** @param {Node} old @param {Node} node */
function update(old, node) {
  if (!(old instanceof Element && node instanceof Element)) {
    if (old.textContent !== node.textContent) old.textContent = node.textContent;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!READERS_OWN.includes(name) && !node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (!READERS_OWN.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  render(old, [...node.childNodes]);
  adopt(old, attributesOf.get(node) ?? {});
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
    const to = Math.min(end, units.length);
    if (to <= from) continue;
    parts.push(units.slice(at, from).join(""), wrap(units.slice(from, to).join("")));
    at = to;
  }
  return [...parts, units.slice(at).join("")];
}
