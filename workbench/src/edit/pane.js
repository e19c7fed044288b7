// What the edit tab shows beside its menu.

/** @import { ListedFile, Listing, Role } from "../core/replies.js" */
import { isGuest, mayDraftFiles } from "../core/access.js";
import { PUBLISHED } from "../core/parts.js";
import { server } from "../core/server.js";
import { wholeDraft } from "../draft/store.js";

/**
 * @typedef {{kind: "file", name: string, directory: number | null, line: number | null}} FilePane
 * @typedef {typeof FORMS[number]} Form
 * @typedef {FilePane | {kind: Form}} Pane
 */

/** The analysts' own files are in the server's store, and in no directory. */
export const OWN = null;
export const TERMS = "lists/terms.txt";
/** The files that the server makes from items, and the list in which those are edited. @type {Map<string, Form>} */
const GENERATED = new Map([
  ["words.rule", "keywords"],
  ["subjects.csv", "subjects"],
  ["examples/marks.csv", "marks"],
]);

const FORMS = /** @type {const} */ (["keywords", "marks", "secondLook", "terms", "subjects", "new"]);
/** @type {Form[]} */
const FOR_ALL_SUBJECTS = ["terms", "subjects", "new"];

export const offeredForms = () => FORMS.filter((kind) => (FOR_ALL_SUBJECTS.includes(kind) ? mayDraftFiles() : !isGuest()));

/** The list that stands in for one of the analysts' own files. Whoever can't change the terms reads them as a file. @param {string} name */
export const listFor = (name) => (name === TERMS && mayDraftFiles() ? "terms" : GENERATED.get(name));

/** @type {Pane} */
export let pane = { kind: "keywords" };

/** @param {Pane} next */
export const showPane = (next) => (pane = next);

/** @param {string} name @param {number | null} [directory] @param {number | null} [line] */
export function showFile(name, directory = OWN, line = null) {
  const kind = directory === OWN && listFor(name);
  showPane(kind ? { kind } : { kind: "file", name, directory, line });
}

/** @param {string} name @returns {Role} */
function roleOf(name) {
  /** @type {Record<string, Role>} */
  const byFolder = { after: "after", lists: "list", examples: "example", tests: "test" };
  if (name.includes("/")) return byFolder[name.slice(0, name.indexOf("/"))] ?? "rule";
  return name.startsWith("subjects.") ? "subjects" : "rule";
}

/** The files that serve, and those that the draft adds. @param {Listing} listing @returns {ListedFile[]} */
export function allFiles({ files }) {
  const listed = files.filter(({ name, directory }) => directory !== OWN || !listFor(name));
  const added = wholeDraft().files.map(({ name }) => name).filter((name) => !listFor(name) && !ownFile(listed, name));
  return [...listed, ...added.map((name) => ({ name, directory: OWN, role: roleOf(name), bytes: 0, hash: "", editable: true }))];
}

/** @param {ListedFile[]} files @param {string} name */
export const ownFile = (files, name) => files.find((file) => file.name === name && file.directory === OWN);

/**
 * Shows the file that a diagnostic or a decision names, by its name alone or by its path.
 * @param {ListedFile[]} files @param {string} path @param {number | null} line
 */
export function showPlace(files, path, line) {
  const dirs = server.status?.rulesDirs ?? [];
  const pathOf = (/** @type {ListedFile} */ { name, directory }) =>
    directory === OWN ? PUBLISHED + name : `${dirs[directory - 1]?.replace(/\/$/, "")}/${name}`;
  const isOwn = path.startsWith(PUBLISHED);
  const byName = isOwn || (path === TERMS && listFor(path)) ? [] : files.filter(({ name }) => `/${path}`.endsWith(`/${name}`));
  byName.sort((a, b) => b.name.length - a.name.length || (a.directory ?? 0) - (b.directory ?? 0));
  const file = files.find((file) => pathOf(file) === path) ?? byName[0];
  if (file) return showFile(file.name, file.directory, line);
  return showFile(isOwn ? path.slice(PUBLISHED.length) : path, OWN, line);
}
