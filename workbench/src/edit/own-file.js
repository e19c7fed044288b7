// A file of the site's own directory, as the draft has it.

/** @import { FileText, Files } from "../core/types.js" */
import * as api from "../core/api.js";
import { draftFile, dropFile, putFile } from "../draft/store.js";
import { OWN_DIRECTORY, ownFile } from "./pane.js";

/** Its hash is null if there is no such file. @param {Files} listing @param {string} name @returns {Promise<FileText>} */
export async function readFromDisk({ files }, name) {
  return ownFile(files, name) ? api.file(name, OWN_DIRECTORY) : { name, hash: null, text: "" };
}

/** @param {FileText} onDisk */
export function draftedText({ name, text }) {
  const drafted = draftFile(name);
  return drafted ? (drafted.text ?? "") : text;
}

/** Puts a change in the draft, or takes the file out if it is back as it is on disk. */
export function changeText(/** @type {FileText} */ onDisk, /** @type {string} */ text) {
  const { name, hash } = onDisk;
  const drafted = draftFile(name);
  // The first change's base stays, so that what others have saved since is seen as a conflict.
  if (hash !== null && text === onDisk.text) dropFile(name);
  else putFile({ name, base: drafted ? drafted.base : hash, text });
}
