// One file in the editor, with what the server finds wrong with the draft.

/** @import { Check, FileText, Files, Listed } from "../core/types.js" */
/** @import { FilePane } from "./pane.js" */
import * as api from "../core/api.js";
import { confirmed } from "../core/confirm.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el, find } from "../core/dom.js";
import { actions, awaiting, button, failed, hint, note } from "../core/parts.js";
import { Query } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { connection, rulesState } from "../core/server.js";
import { draftFile, draftVersion, dropFile, putFile, wholeDraft } from "../draft/store.js";
import { changeText, draftedText, readFromDisk } from "./own-file.js";
import { OWN_DIRECTORY, allFiles, ownFile, showFile } from "./pane.js";
import { say } from "./words.js";

const TYPING_PAUSE_MS = 400;

/** @type {Query<typeof import("./editor.js")>} */
const editorModule = new Query();
/** @type {Query<FileText & {directory: number}>} */
const reading = new Query();
/** @type {Query<Check>} */
const checking = new Query(TYPING_PAUSE_MS);

/** @param {FilePane} pane @param {Files} listing */
export function filePane(pane, listing) {
  const { name, directory } = pane;
  const file = allFiles(listing).find((file) => file.name === name && file.directory === directory);
  const heading = el("h2", {}, el("code", {}, name));
  if (!file) return [heading, hint(say("noSuchFile"))];
  const isOwn = directory === OWN_DIRECTORY;
  const top = el("div.heading", {}, heading, isOwn && fileActions(file));
  if (isOwn && draftFile(name)?.text === null) return [top, note("warn", say("willBeDeleted"))];
  if (isOwn && !file.editable) return [top, note("info", say("notText"))];

  reading.need([name, directory, file.hash, connection()], async () => {
    return { ...(await (isOwn ? readFromDisk(listing, name) : api.file(name, directory))), name, directory };
  });
  editorModule.need([], () => import("./editor.js"));
  // An older text of the same file stays on show while the newer is read, so that the editor keeps its focus.
  const onDisk = reading.value?.name === name && reading.value.directory === directory ? reading.value : null;
  if (!onDisk) return [top, awaiting(reading)];
  if (!editorModule.value) return [top, awaiting(editorModule)];

  if (isOwn) checking.need([draftVersion, rulesState()], () => api.check(wholeDraft()));
  afterDraw(() => showEditor(pane, file, onDisk));
  return [
    top,
    isOwn ? hint(...withCode(say(`${file.role}Hint`))) : otherDirectoryNote(file, onDisk, listing),
    el("div", { id: "editor" }),
    isOwn && problems(),
  ];
}

/** @param {FilePane} pane @param {Listed} file @param {FileText} onDisk */
function showEditor(pane, { name, directory, role }, onDisk) {
  const host = find("#editor");
  const editor = editorModule.value;
  if (!host || !editor) return;
  const isOwn = directory === OWN_DIRECTORY;
  editor.showIn(host, {
    id: `${directory}/${name}`,
    name,
    role,
    text: isOwn ? draftedText(onDisk) : onDisk.text,
    isReadOnly: !isOwn,
    diagnostics: isOwn ? (checking.fresh?.diagnostics.filter((diagnostic) => diagnostic.name === name) ?? null) : [],
    onChange: (text) => changeText(onDisk, text),
  });
  if (pane.line !== null) editor.goToLine(pane.line);
  pane.line = null;
}

function problems() {
  const { value, failure, isPending } = checking;
  const verdict = !value?.ok ? "faulty" : value.diagnostics.length > 0 ? "warned" : "clean";
  return el(
    "div",
    { id: "problems", "aria-busy": isPending },
    failed(failure) || el(`p.check.${isPending ? "quiet" : verdict}`, { role: "status" }, say(isPending ? "checking" : verdict)),
    value && diagnosticList(value.diagnostics),
  );
}

/** @param {Listed} file */
function fileActions({ name, hash }) {
  const drafted = draftFile(name);
  const revert = async () => {
    if (drafted?.text === null || (await confirmed(say("revertQuestion", name), say("revert")))) dropFile(name);
  };
  const remove = async () => {
    if (await confirmed(say("deleteQuestion", name), say("delete"))) putFile({ name, base: drafted?.base ?? hash, text: null });
  };
  const isOnDisk = hash !== "";
  return actions(
    drafted && button(say(drafted.text === null ? "keepFile" : "revert"), revert),
    isOnDisk && drafted?.text !== null && button(say("delete"), remove),
  );
}

/** Another directory's file can't be edited, but one of the same name adds to it or replaces it. */
function otherDirectoryNote(/** @type {Listed} */ { name, role }, /** @type {FileText} */ { text }, /** @type {Files} */ listing) {
  const startOwn = () => {
    const isThere = ownFile(allFiles(listing), name);
    if (!isThere) putFile({ name, base: null, text: role === "list" ? `${say("listTemplate")}\n` : text });
    showFile(name);
  };
  const remedy = role === "list" ? "addToList" : role === "after" || role === "prompt" ? "replaceWithOwn" : null;
  return note("info", el("p", {}, say("notOwn")), remedy && actions(button(say(remedy), startOwn)));
}
