// A button that asks for a file.

import { el } from "./dom.js";

/** @param {string} id @param {string} label @param {string} accept @param {boolean} disabled @param {(file: File) => void} choose */
export function fileChooser(id, label, accept, disabled, choose) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const file = target.files?.[0];
    // So that choosing the same file again, once it is mended, is a change too.
    target.value = "";
    if (file) choose(file);
  };
  return el("label.chooser", { "aria-disabled": disabled }, label, el("input", { id, type: "file", accept, disabled, onchange }));
}
