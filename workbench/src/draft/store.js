// The draft: the marks, routes, names, removals and edited files that aren't published yet.

/** @import { Keyed, Mark, Route } from "../core/replies.js" */
/** @import { Cells, Draft, DraftEntry, DraftFile, DraftMark, DraftRoute, EntryContent, ItemKey, RuleItem, TermChanges } from "../core/types.js" */
import { markableCells } from "../core/access.js";
import { isLimitedTo } from "../core/items.js";
import { server } from "../core/server.js";
import { putAside } from "./aside.js";
import { entries, nextTime } from "./entries.js";
import { fileKey, keyOf, markKey, markKeys, nameKey, removalKey, routeKey } from "./entry-keys.js";

/** @param {EntryContent} entry */
const put = (entry) => entries.put(keyOf(entry), { ...entry, time: nextTime() });

/** @param {string} key */
export function drop(key) {
  if (entries.all.has(key)) entries.put(key, null);
}

export const draftSize = () => entries.all.size;

/** Each with its key, oldest first. */
export const draftEntries = () => [...entries.all].sort(([, a], [, b]) => a.time - b.time);

/** @returns {Draft} */
export function wholeDraft() {
  const all = draftEntries().map(([, entry]) => entry);
  return {
    files: all.flatMap(({ file }) => file ?? []),
    marks: all.flatMap(({ mark }) => mark ?? []),
    routes: all.flatMap(({ route }) => route ?? []),
    subjects: all.flatMap(({ subject }) => subject ?? []),
    remove: all.flatMap(({ remove }) => remove ?? []),
  };
}

/** Takes these out of the draft, but for any that have been changed since. @param {[string, DraftEntry][]} earlier */
export function dropAll(earlier) {
  for (const [key, { time }] of earlier) {
    if (entries.all.get(key)?.time === time) drop(key);
  }
}

/** @param {string} name */
export const draftFile = (name) => entries.all.get(fileKey(name))?.file ?? null;

/** @param {string} name */
export const draftedTerms = (name) => entries.all.get(fileKey(name))?.terms;

/** @param {DraftFile} file @param {TermChanges} [terms] */
export const putFile = (file, terms) => put({ file, terms });

/** For a file that is back as it was published, so that nothing is lost. @param {string} name */
export const dropFile = (name) => drop(fileKey(name));

/** Its changes can be brought back. @param {string} name */
export const discardFile = (name) => putAside([fileKey(name)], "dropped");

/** @param {string} name @param {string | null} base Null if it was never published. */
export function deleteFile(name, base) {
  const drafted = draftFile(name);
  if (base === null) discardFile(name);
  else if (drafted?.text !== null) put({ file: { name, base, text: null }, typed: drafted ?? undefined });
}

/** Takes a deletion back. @param {string} name */
export function keepFile(name) {
  const typed = entries.all.get(fileKey(name))?.typed;
  if (typed) putFile(typed);
  else dropFile(name);
}

/** The mark that speaks for a question. @param {Cells} cells */
export const findMark = (cells) => markKeys(cells).flatMap((key) => entries.all.get(key)?.mark ?? [])[0] ?? null;

/** @param {Cells} cells */
export const markOf = (cells) => findMark(cells)?.expected ?? null;

/** Another label keeps the limits that the mark had, and what it replaces. @param {Cells} cells @param {string} expected */
export function putMark(cells, expected) {
  const only = cells.only ?? findMark(cells)?.cells.only;
  const marked = markableCells(only ? { ...cells, only } : cells);
  if (marked) put({ mark: { cells: marked, expected }, remove: entries.all.get(markKey(marked))?.remove });
}

/** @param {DraftMark} mark @param {string} limit @param {boolean} isOn */
export function limitMark({ cells, expected }, limit, isOn) {
  const limits = ["subject", "previous"].filter((one) => (one === limit ? isOn : isLimitedTo(cells, one)));
  const limited = markableCells({ ...cells, only: limits.join(",") });
  if (!limited) return;
  const remove = entries.all.get(markKey(cells))?.remove ?? entries.all.get(markKey(limited))?.remove;
  drop(markKey(cells));
  put({ mark: { cells: limited, expected }, remove });
}

/** @param {Cells} cells */
export const dropMark = (cells) => drop(markKey(findMark(cells)?.cells ?? cells));

/** The label that the draft gives a published mark. @param {Keyed<Mark>} published */
export function relabelOf({ key, cells }) {
  const entry = entries.all.get(markKey(cells));
  return entry?.remove?.key === key ? entry.mark?.expected : undefined;
}

/**
 * The old mark is removed by its key, since a label that confirms the user's pick is narrower, and wouldn't replace it.
 * @param {Keyed<Mark>} published @param {string} expected
 */
export function relabel(published, expected) {
  const { key, cells } = published;
  if (expected !== published.expected) put({ mark: { cells, expected }, remove: { kind: "mark", key } });
  else if (relabelOf(published)) drop(markKey(cells));
}

/** @param {DraftMark} published */
export const confirmMark = ({ cells, expected }) => put({ mark: { cells, expected, checkedBy: server.session?.user ?? "" } });

/** @param {DraftMark} published */
export function isConfirmed({ cells, expected }) {
  const mark = entries.all.get(markKey(cells))?.mark;
  return mark?.checkedBy !== undefined && mark.expected === expected;
}

/** @param {DraftMark} published */
export function unconfirmMark(published) {
  if (isConfirmed(published)) drop(markKey(published.cells));
}

/** It keeps what an earlier route with these words replaces. @param {DraftRoute} route */
export const putRoute = (route) => put({ route, remove: entries.all.get(routeKey(route))?.remove });

/** @param {Keyed<Route>} published @param {DraftRoute} route */
export function replaceRoute({ key }, route) {
  dropAll(draftEntries().filter(([, { remove }]) => remove?.kind === "route" && remove.key === key));
  put({ route, remove: { kind: "route", key } });
}

/** @param {string} id */
export const draftName = (id) => entries.all.get(nameKey(id))?.subject?.name;

/** @param {string} id @param {string | null} name Null takes it out of the draft. */
export const putName = (id, name) => (name === null ? drop(nameKey(id)) : put({ subject: { id, name } }));

/** @param {ItemKey} item */
export const isRemoved = (item) => entries.all.has(removalKey(item));

/** @param {ItemKey} remove @param {RuleItem | null} removed Null keeps it after all. */
export const putRemoval = (remove, removed) => (removed ? put({ remove, removed }) : drop(removalKey(remove)));
