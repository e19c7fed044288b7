// The draft: edited files and marks that aren't published yet. It lives in localStorage, with a
// key for each file and each mark, so that two tabs never write over each other's changes.

/** @import { Cells, Draft, DraftFile, Mark } from "../core/types.js" */
import { redraw } from "../core/redraw.js";
import { store, stored, storedKeys } from "../core/storage.js";

const PREFIX = `intentgate.draft:${location.pathname}:`;

/** @typedef {{file?: DraftFile, mark?: Mark, time: number}} Entry */

/** @type {Map<string, Entry>} */
const entries = new Map();
/** The keys of the entries that storage had no room for, which only this tab has. @type {Set<string>} */
const unsaved = new Set();
/** Rises with each change. */
export let draftVersion = 0;

/** @param {string} name */
const fileKey = (name) => `${PREFIX}file:${name}`;

/** @param {Cells} cells @param {string} limit */
export const isLimitedTo = (cells, limit) => (cells.only ?? "").split(",").includes(limit);

/** @param {Cells} cells */
export const subjectOf = (cells) => cells["sentence.subjectId"] ?? cells["subject.name"];

/** The words and the turn before tell two marks apart, and so does a subject that one is limited to. @param {Cells} cells */
export function markKey(cells) {
  const subject = isLimitedTo(cells, "subject") ? [subjectOf(cells)] : [];
  return `${PREFIX}mark:${JSON.stringify([cells.query?.trim(), cells.previous || null, ...subject])}`;
}

export const draftSize = () => entries.size;
export const isUnsaved = () => unsaved.size > 0;

/** @returns {Draft} */
export function wholeDraft() {
  const oldestFirst = [...entries.values()].sort((a, b) => a.time - b.time);
  return { files: oldestFirst.flatMap(({ file }) => file ?? []), marks: oldestFirst.flatMap(({ mark }) => mark ?? []) };
}

/** @param {string} name */
export const draftFile = (name) => entries.get(fileKey(name))?.file ?? null;

/** @param {DraftFile} file */
export const putFile = (file) => put(fileKey(file.name), { file, time: Date.now() });

/** @param {string} name */
export const dropFile = (name) => put(fileKey(name), null);

/** The mark that speaks for a question: its subject's own, if there is one. @param {Cells} cells */
export function findMark(cells) {
  const inSubject = subjectOf(cells) ? entries.get(markKey({ ...cells, only: "subject" })) : undefined;
  return (inSubject ?? entries.get(markKey({ ...cells, only: "" })))?.mark ?? null;
}

/** @param {Cells} cells */
export const markOf = (cells) => findMark(cells)?.expected ?? null;

/** Another label keeps the limits that the mark had. @param {Cells} cells @param {string} expected */
export function putMark(cells, expected) {
  const only = cells.only ?? findMark(cells)?.cells.only;
  const marked = only ? { ...cells, only } : cells;
  put(markKey(marked), { mark: { cells: marked, expected }, time: Date.now() });
}

/** @param {Mark} mark @param {string} limit @param {boolean} isOn */
export function limitMark({ cells, expected }, limit, isOn) {
  const limits = ["subject", "previous"].filter((one) => (one === limit ? isOn : isLimitedTo(cells, one)));
  put(markKey(cells), null);
  putMark({ ...cells, only: limits.join(",") }, expected);
}

/** @param {Cells} cells */
export const dropMark = (cells) => put(markKey(findMark(cells)?.cells ?? cells), null);

/** Takes these out of the draft, but for any that have been changed since. @param {Draft} draft */
export function dropAll({ files, marks }) {
  for (const { name, text } of files) {
    if (draftFile(name)?.text === text) dropFile(name);
  }
  for (const { cells, expected } of marks) {
    if (markOf(cells) === expected) dropMark(cells);
  }
  for (const key of unsaved) save(key);
}

/** @param {string} key @param {Entry | null} entry */
function put(key, entry) {
  if (entry) entries.set(key, entry);
  else entries.delete(key);
  save(key);
  draftVersion++;
  redraw();
}

/** @param {string} key */
function save(key) {
  const entry = entries.get(key);
  const isSaved = store(key, entry ? JSON.stringify(entry) : null);
  if (isSaved || !entry) unsaved.delete(key);
  else unsaved.add(key);
}

/** @param {string} key */
function load(key) {
  if (unsaved.has(key)) return;
  const entry = parse(stored(key));
  if (entry) entries.set(key, entry);
  else entries.delete(key);
  draftVersion++;
}

/** @param {string | null} text @returns {Entry | null} */
function parse(text) {
  try {
    const entry = JSON.parse(text ?? "null");
    return entry?.file?.name || entry?.mark?.cells ? entry : null;
  } catch {
    return null;
  }
}

storedKeys(PREFIX).forEach(load);

addEventListener("storage", ({ key }) => {
  // There is no key when all of the storage was cleared.
  if (key === null) [...entries.keys()].forEach(load);
  else if (key.startsWith(PREFIX)) load(key);
  redraw();
});

addEventListener("beforeunload", (event) => {
  if (isUnsaved()) event.preventDefault();
});
