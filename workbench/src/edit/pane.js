// What the edit tab shows beside its list of files.

/** @import { Files, Listed, Role } from "../core/types.js" */
import { server } from "../core/server.js";
import { wholeDraft } from "../draft/store.js";

/**
 * @typedef {{kind: "file", name: string, directory: number, line: number | null}} FilePane
 * @typedef {FilePane | {kind: "keywords" | "subjects" | "new"}} Pane
 */

export const OWN_DIRECTORY = 1;

/** @type {Pane} */
export let pane = { kind: "keywords" };

/** @param {Pane} next */
export const showPane = (next) => (pane = next);

/** @param {string} name @param {number} [directory] @param {number | null} [line] */
export const showFile = (name, directory = OWN_DIRECTORY, line = null) => showPane({ kind: "file", name, directory, line });

/** @param {string} name @returns {Role} */
export function roleOf(name) {
  /** @type {Record<string, Role>} */
  const byFolder = { after: "after", lists: "list", examples: "example", tests: "test" };
  if (name.includes("/")) return byFolder[name.slice(0, name.indexOf("/"))] ?? "rule";
  if (name.endsWith(".prompt")) return "prompt";
  return name.startsWith("subjects.") ? "subjects" : "rule";
}

/** The files on disk, and those that the draft adds. @param {Files} listing @returns {Listed[]} */
export function allFiles({ files }) {
  const added = wholeDraft().files.filter(({ name }) => !ownFile(files, name));
  const asListed = added.map(({ name }) => {
    return { name, directory: OWN_DIRECTORY, role: roleOf(name), hash: "", editable: true };
  });
  return [...files, ...asListed];
}

/** @param {Listed[]} files @param {string} name */
export const ownFile = (files, name) => files.find((file) => file.name === name && file.directory === OWN_DIRECTORY);

/** The file that a diagnostic or a decision names, by its name alone or by its path. */
export function fileAt(/** @type {Listed[]} */ files, /** @type {string} */ path) {
  const dirs = server.status?.rulesDirs ?? [];
  const byPath = files.find(({ name, directory }) => path === `${dirs[directory - 1]?.replace(/\/$/, "")}/${name}`);
  const byName = files.filter(({ name }) => `/${path}`.endsWith(`/${name}`));
  return byPath ?? byName.sort((a, b) => b.name.length - a.name.length || a.directory - b.directory)[0];
}
