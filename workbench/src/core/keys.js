// Tells a key that is a command from one that is typing.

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
