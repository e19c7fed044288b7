// Adding a draft that someone has downloaded to an editor's own.

/** @import { LoadedDraft } from "../core/replies.js" */
/** @import { EntryContent, ItemKey, RuleItem } from "../core/types.js" */
import * as api from "../core/api.js";
import { diagnosticList } from "../core/diagnostics.js";
import { fileChooser } from "../core/file-chooser.js";
import { Refusal } from "../core/http.js";
import { navigation } from "../core/navigation.js";
import { busy, failed, note } from "../core/parts.js";
import { Action } from "../core/query.js";
import { addEntries } from "./aside.js";
import { contents } from "./contents.js";
import { say } from "./words.js";

const loading = new Action();
/** The visit to the tab in which the last file was chosen. */
let visit = -1;
/** @type {{name: string, list: EntryContent[], replaced: number} | null} */
let loaded = null;

export const loadButton = () => fileChooser("draft-zip", say("load"), ".zip", loading.isPending, load);

/** @param {File} zip */
function load(zip) {
  visit = navigation.visit;
  loaded = null;
  void loading.run(async () => {
    const list = entriesOf(await api.loadDraft(zip));
    loaded = { name: zip.name, list, replaced: addEntries(list) };
  });
}

/** @param {LoadedDraft} draft @returns {EntryContent[]} */
function entriesOf({ files, marks, routes, subjects, removed }) {
  return [
    ...removed.map(({ kind, key, before }) => ({ remove: /** @type {ItemKey} */ ({ kind, key }), removed: /** @type {RuleItem} */ (before) })),
    ...files.map(({ name, base, text }) => ({ file: { name, base: base ?? null, text } })),
    ...marks.map(({ cells, expected, checkedBy }) => ({ mark: { cells, expected, checkedBy } })),
    ...routes.map(({ words, subject, type }) => ({ route: { words, subject, type } })),
    ...subjects.map(({ id, name }) => ({ subject: { id, name } })),
  ];
}

export function loadingResult() {
  if (visit !== navigation.visit) return [];
  if (loading.isPending) return [busy()];
  const { failure } = loading;
  if (!loaded) return [failed(failure), failure instanceof Refusal && diagnosticList(failure.diagnostics, { canOpen: false })];
  const { name, list, replaced } = loaded;
  if (list.length === 0) return [note("info", say("loadedNothing", name))];
  return [note("good", say("loaded", name, contents(list)), replaced > 0 && say("loadedReplaced", replaced))];
}
