// The key of a mark's entry in the draft.

/** @import { Cells } from "../core/types.js" */
import { markableCells } from "../core/access.js";
import { isLimitedTo, subjectOf } from "../core/items.js";

/** The words and the turn before tell two marks apart, and so does a subject that one is limited to. @param {Cells} cells */
export function markKey(cells) {
  const subject = isLimitedTo(cells, "subject") ? [subjectOf(cells)] : [];
  return `mark:${JSON.stringify([cells.query?.trim(), cells.previous || null, ...subject])}`;
}

/** The keys of the marks that could speak for a question, with its subject's own first. @param {Cells} asked */
export function markKeys(asked) {
  const cells = markableCells(asked) ?? asked;
  return (subjectOf(cells) ? ["subject", ""] : [""]).map((only) => markKey({ ...cells, only }));
}
