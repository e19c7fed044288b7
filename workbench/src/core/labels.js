// The buttons and keys with which a person says what a question should have been.

import { el } from "./dom.js";
import { keyCap } from "./keys.js";
import { LABELS, typeName } from "./parts.js";
import { say } from "./words.js";

const KEYS = { DataQuery: "1", AnalysisBreak: "2", Knowledge: "3", none: "0" };

/** A key that is held down would mark a whole queue unread. @param {KeyboardEvent} event */
export const labelOfKey = ({ key, repeat }) => (repeat ? undefined : LABELS.find((label) => KEYS[label] === key));

/** @param {string | null} chosen @param {(label: string) => void} choose @param {boolean} [disabled] */
export function labelButtons(chosen, choose, disabled = false) {
  return LABELS.map((label) => {
    const title = label === "none" ? say("noneMeans") : undefined;
    return labelButton(typeName(label), KEYS[label], label === chosen, () => choose(label), { "data-type": label, title, disabled });
  });
}

/**
 * @param {string} text @param {string} key @param {boolean} isChosen @param {() => void} choose
 * @param {import("./dom.js").Attributes} [attributes]
 */
export function labelButton(text, key, isChosen, choose, attributes) {
  // The second click of a double click would mark the next question unread.
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && choose();
  return el(
    "button.label",
    { type: "button", "aria-pressed": isChosen, "aria-keyshortcuts": key, onclick, ...attributes },
    keyCap(key),
    text,
  );
}
