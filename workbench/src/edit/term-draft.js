// The draft's changes to the glossary, which travel as a change of its file.

/** @import { Terms } from "../core/replies.js" */
/** @import { TermChanges } from "../core/types.js" */
import { draftFile, draftedTerms, dropFile, putFile } from "../draft/store.js";
import { TERMS } from "./pane.js";

/** @param {string} text */
const linesOf = (text) => (text.trim() === "" ? [] : text.trimEnd().split(/\r\n|\r|\n/));

/** @param {string} term */
export const isComment = (term) => term.startsWith("#");

/** @param {string} text */
const termsIn = (text) => new Set(linesOf(text).map((line) => line.trim()).filter((line) => line !== "" && !isComment(line)));

/** What the draft would add to the published terms, and remove. @param {Terms} live @returns {TermChanges} */
export function termChanges(live) {
  const file = draftFile(TERMS);
  if (!file) return { added: [], removed: [] };
  const [published, drafted] = [termsIn(live.text), termsIn(file.text ?? "")];
  // A term that a colleague has published since is missing from the drafted text too, and is no removal.
  const meant = file.base === live.hash ? { added: [...drafted], removed: [...published] } : draftedTerms(TERMS);
  return {
    added: (meant?.added ?? [...drafted]).filter((term) => !published.has(term)),
    removed: (meant?.removed ?? []).filter((term) => published.has(term) && !drafted.has(term)),
  };
}

/**
 * Drafts all changes afresh on the latest text, whose comments and order stay.
 * @param {Terms} live @param {Partial<TermChanges>} more
 */
export function changeTerms(live, more) {
  const [published, earlier] = [termsIn(live.text), termChanges(live)];
  const [adding, removing] = [new Set(more.added), new Set(more.removed)];
  const added = [...new Set([...earlier.added, ...adding])].filter((term) => !published.has(term) && !removing.has(term));
  const removed = new Set([...earlier.removed, ...removing].filter((term) => published.has(term) && !adding.has(term)));
  if (added.length === 0 && removed.size === 0) return dropFile(TERMS);
  const lines = [...linesOf(live.text).filter((line) => !removed.has(line.trim())), ...added];
  putFile({ name: TERMS, base: live.hash, text: lines.map((line) => `${line}\n`).join("") }, { added, removed: [...removed] });
}
