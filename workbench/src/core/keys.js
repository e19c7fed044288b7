// Tells a key that is a command from one that is typing, and shows a command's key on its button.

import { el } from "./dom.js";

/** In a Chinese input method, Enter and digits pick a candidate. Safari shows that only by the key code. */
export const isComposing = (/** @type {KeyboardEvent} */ event) => event.isComposing || event.keyCode === 229;

/** @param {KeyboardEvent} event */
export function isShortcut(event) {
  if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return false;
  // The editor is in a shadow root, which `target` doesn't see into.
  const [target] = event.composedPath();
  if (!(target instanceof HTMLElement)) return true;
  return !target.isContentEditable && !target.closest("input:not([type=checkbox]):not([type=file]), textarea, select");
}

/** A letter in either case, pressed and not held down. @param {KeyboardEvent} event @param {string} key */
export const isKey = (event, key) => event.key.toLowerCase() === key && !event.repeat;

/** @param {string} key */
export const keyCap = (key) => el("kbd", { "aria-hidden": true }, key);
