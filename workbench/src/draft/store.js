// The draft: the marks, routes, names, removals and edited files that aren't published yet.

/** @import { Keyed, Mark } from "../core/replies.js" */
/** @import { Cells, Draft, DraftEntry, DraftFile, DraftMark, DraftRoute, ItemKey, RuleItem } from "../core/types.js" */
import { markableCells } from "../core/access.js";
import { isLimitedTo } from "../core/items.js";
import { entries } from "./entries.js";
import { markKey, markKeys } from "./mark-key.js";

/** An entry's time tells its versions apart, so it rises even within a millisecond. */
let lastTime = 0;

/** @param {string} key @param {Omit<DraftEntry, "time">} entry */
function put(key, entry) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  entries.put(key, { ...entry, time: lastTime });
}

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
export const draftFile = (name) => entries.all.get(`file:${name}`)?.file ?? null;

/** @param {DraftFile} file */
export const putFile = (file) => put(`file:${file.name}`, { file });

/** @param {string} name */
export const dropFile = (name) => drop(`file:${name}`);

/** The mark that speaks for a question. @param {Cells} cells */
export const findMark = (cells) => markKeys(cells).flatMap((key) => entries.all.get(key)?.mark ?? [])[0] ?? null;

/** @param {Cells} cells */
export const markOf = (cells) => findMark(cells)?.expected ?? null;

/** Another label keeps the limits that the mark had, and what it replaces. @param {Cells} cells @param {string} expected */
export function putMark(cells, expected) {
  const only = cells.only ?? findMark(cells)?.cells.only;
  const marked = markableCells(only ? { ...cells, only } : cells);
  if (marked) put(markKey(marked), { mark: { cells: marked, expected }, remove: entries.all.get(markKey(marked))?.remove });
}

/** @param {DraftMark} mark @param {string} limit @param {boolean} isOn */
export function limitMark({ cells, expected }, limit, isOn) {
  const limits = ["subject", "previous"].filter((one) => (one === limit ? isOn : isLimitedTo(cells, one)));
  drop(markKey(cells));
  putMark({ ...cells, only: limits.join(",") }, expected);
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
  if (expected !== published.expected) put(markKey(cells), { mark: { cells, expected }, remove: { kind: "mark", key } });
  else if (relabelOf(published)) drop(markKey(cells));
}

/** @param {DraftRoute} route */
export const putRoute = (route) => put(`route:${JSON.stringify([[...route.words].sort(), route.subject])}`, { route });

/** @param {string} id */
const nameKey = (id) => `subject:${id.toLowerCase()}`;

/** @param {string} id */
export const draftName = (id) => entries.all.get(nameKey(id))?.subject?.name;

/** @param {string} id @param {string | null} name Null takes it out of the draft. */
export const putName = (id, name) => (name === null ? drop(nameKey(id)) : put(nameKey(id), { subject: { id, name } }));

/** @param {ItemKey} item */
const removalKey = ({ kind, key }) => `remove:${kind}:${key}`;

/** @param {ItemKey} item */
export const isRemoved = (item) => entries.all.has(removalKey(item));

/** @param {ItemKey} remove @param {RuleItem | null} removed Null keeps it after all. */
export const putRemoval = (remove, removed) => (removed ? put(removalKey(remove), { remove, removed }) : drop(removalKey(remove)));
