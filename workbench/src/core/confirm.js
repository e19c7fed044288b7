// Asks before something that is hard to take back.

import { el, render } from "./dom.js";
import { actions, button, primaryButton } from "./parts.js";
import { say } from "./words.js";

/**
 * Firefox 91 has no `showModal`, so the focus is kept inside by hand.
 * @param {string} question @param {string} yes The button's label. @returns {Promise<boolean>}
 */
export function confirmed(question, yes) {
  const opener = document.activeElement;
  const backdrop = document.body.appendChild(document.createElement("div"));
  backdrop.className = "backdrop";
  return new Promise((resolve) => {
    /** @param {boolean} answer */
    const close = (answer) => {
      removeEventListener("keydown", onKey, true);
      backdrop.remove();
      if (opener instanceof HTMLElement) opener.focus();
      resolve(answer);
    };
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const buttons = [...backdrop.querySelectorAll("button")];
      event.stopPropagation();
      if (event.key === "Escape") close(false);
      if (event.key !== "Tab") return;
      event.preventDefault();
      buttons.find((one) => one !== document.activeElement)?.focus();
    };
    const choices = actions(button(say("cancel"), () => close(false)), primaryButton(yes, () => close(true)));
    const attributes = { role: "alertdialog", "aria-modal": true, "aria-label": question };
    render(el("div.dialog", attributes, el("p", {}, question), choices), backdrop);
    addEventListener("keydown", onKey, true);
    backdrop.querySelector("button")?.focus();
  });
}
