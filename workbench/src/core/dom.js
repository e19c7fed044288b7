// Describes elements for Preact. A string only ever becomes a text node, so no question can be markup.

/** @import { VNode } from "../vendor/preact.js" */
import { h } from "../vendor/preact.js";
import { redraw } from "./redraw.js";

export { render } from "../vendor/preact.js";

/**
 * @typedef {VNode | string | false | null | undefined} Child
 * @typedef {(event: any) => unknown} Handler
 * @typedef {Record<string, string | number | boolean | Handler | undefined>} Attributes
 */

/**
 * An attribute such as `onclick` takes a function, after which the page is drawn again.
 * An element's key is its `data-key`, id or first class, so that focus and scroll never pass to an unlike sibling.
 * @param {string} name A tag and its classes, as in `p.quiet`.
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(name, attributes = {}, ...children) {
  const [tag = "", ...classes] = name.split(".");
  /** @type {Attributes} */
  const props = { key: attributes["data-key"] ?? attributes.id ?? classes[0], class: classes.join(" ") || undefined };
  for (const [key, value] of Object.entries(attributes)) {
    props[key] = typeof value === "function" ? thenRedraw(value) : value;
  }
  return h(tag, props, ...children.map((child) => child || null));
}

/** @param {Handler} handler */
const thenRedraw = (handler) => (/** @type {Event} */ event) => {
  if (event.type === "submit") event.preventDefault();
  handler(event);
  redraw();
};

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector));

/**
 * Text with some stretches wrapped. Where two overlap, the earlier keeps the shared part.
 * @param {string[]} units The text, in the units that the stretches count.
 * @param {{start: number, end: number, wrap: (text: string) => Child}[]} stretches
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
