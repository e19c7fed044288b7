// Asks before something that is hard to take back.

import { el, render } from "./dom.js";
import { actions, button, primaryButton } from "./parts.js";
import { say } from "./words.js";

/** @param {string} question @param {string} yes The button's label. @returns {Promise<boolean>} */
export function confirmed(question, yes) {
  const dialog = document.createElement("dialog");
  dialog.ariaLabel = question;
  const cancel = button(say("cancel"), () => dialog.close(), { autofocus: true });
  render([el("p", {}, question), actions(cancel, primaryButton(yes, () => dialog.close("yes")))], dialog);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
