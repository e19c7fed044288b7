// One of the analysts' own files, as the draft has it.

/** @import { FileText, Listing } from "../core/replies.js" */
import * as api from "../core/api.js";
import { draftFile, dropFile, putFile } from "../draft/store.js";
import { OWN, ownFile } from "./pane.js";

/** @typedef {Omit<FileText, "hash"> & {hash: string | null}} LiveText Its hash is null if there is no such file. */

/** @param {Listing} listing @param {string} name @returns {Promise<LiveText>} */
export async function readPublished({ files }, name) {
  return ownFile(files, name) ? api.file(name, OWN) : { name, hash: null, text: "" };
}

/** @param {LiveText} live */
export function draftedText({ name, text }) {
  const drafted = draftFile(name);
  return drafted ? (drafted.text ?? "") : text;
}

/** Puts a change in the draft, or takes the file out if it is back as it was published. */
export function changeText(/** @type {LiveText} */ live, /** @type {string} */ text) {
  const { name, hash } = live;
  const drafted = draftFile(name);
  if (text === live.text && hash !== null) dropFile(name);
  // The first change's base stays, so that the server can merge what others have published since.
  else putFile({ name, base: drafted ? drafted.base : hash, text });
}
