// The keys of the draft's entries. An entry replaces any other with its key.

/** @import { Cells, DraftRoute, EntryContent, ItemKey } from "../core/types.js" */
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

/** @param {string} name */
export const fileKey = (name) => `file:${name}`;

/** @param {DraftRoute} route */
export const routeKey = ({ words, subject }) => `route:${JSON.stringify([[...words].sort(), subject])}`;

/** @param {string} id */
export const nameKey = (id) => `subject:${id.toLowerCase()}`;

/** @param {Partial<ItemKey>} item */
export const removalKey = ({ kind, key }) => `remove:${kind}:${key}`;

/** @param {EntryContent} entry */
export function keyOf({ file, mark, route, subject, remove }) {
  if (file) return fileKey(file.name);
  if (mark) return markKey(mark.cells);
  if (route) return routeKey(route);
  return subject ? nameKey(subject.id) : removalKey({ ...remove });
}
