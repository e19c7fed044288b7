// What the edit tab shows beside its list of files.

/** @import { ListedFile, Listing, Role } from "../core/replies.js" */
import { isGuest, mayDraftFiles } from "../core/access.js";
import { PUBLISHED } from "../core/parts.js";
import { server } from "../core/server.js";
import { wholeDraft } from "../draft/store.js";

/**
 * @typedef {{kind: "file", name: string, directory: number | null, line: number | null}} FilePane
 * @typedef {FilePane | {kind: "keywords" | "subjects" | "marks" | "new"}} Pane
 */

/** The analysts' own files are in the server's store, and in no directory. */
export const OWN = null;
/** The glossary is listed before it exists, so that adding a term is one click. */
export const TERMS = "lists/terms.txt";
/** The files that the server makes from items, and the pane in which those are edited. @type {Map<string, Pane>} */
export const GENERATED = new Map([
  ["words.rule", { kind: "keywords" }],
  ["subjects.csv", { kind: "subjects" }],
  ["examples/marks.csv", { kind: "marks" }],
]);

const FORMS = /** @type {const} */ (["keywords", "subjects", "marks", "new"]);

export const offeredForms = () => FORMS.filter((kind) => (kind === "new" || kind === "subjects" ? mayDraftFiles() : !isGuest()));

/** @type {Pane} */
export let pane = { kind: "keywords" };

/** @param {Pane} next */
export const showPane = (next) => (pane = next);

/** @param {string} name @param {number | null} [directory] @param {number | null} [line] */
export const showFile = (name, directory = OWN, line = null) => showPane({ kind: "file", name, directory, line });

/** @param {string} name @returns {Role} */
function roleOf(name) {
  /** @type {Record<string, Role>} */
  const byFolder = { after: "after", lists: "list", examples: "example", tests: "test" };
  if (name.includes("/")) return byFolder[name.slice(0, name.indexOf("/"))] ?? "rule";
  return name.startsWith("subjects.") ? "subjects" : "rule";
}

/** The files that serve, and those that the draft adds. @param {Listing} listing @returns {ListedFile[]} */
export function allFiles({ files, names }) {
  const listed = files.filter(({ name, directory }) => directory !== OWN || !GENERATED.has(name));
  const wanted = new Set(wholeDraft().files.map(({ name }) => name));
  if (mayDraftFiles() && names.includes("list.terms")) wanted.add(TERMS);
  const added = [...wanted].filter((name) => !ownFile(listed, name));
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
  const byName = isOwn ? [] : files.filter(({ name }) => `/${path}`.endsWith(`/${name}`));
  byName.sort((a, b) => b.name.length - a.name.length || (a.directory ?? 0) - (b.directory ?? 0));
  const file = files.find((file) => pathOf(file) === path) ?? byName[0];
  if (file) return showFile(file.name, file.directory, line);
  const name = isOwn ? path.slice(PUBLISHED.length) : path;
  return showPane(GENERATED.get(name) ?? { kind: "file", name, directory: OWN, line });
}
