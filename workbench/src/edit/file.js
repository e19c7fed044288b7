// One file in the editor, with what the server finds wrong with the draft.

/** @import { ListedFile, Listing, Preview } from "../core/replies.js" */
/** @import { LiveText } from "./own-file.js" */
/** @import { FilePane } from "./pane.js" */
import { isGuest, mayDraftFiles } from "../core/access.js";
import * as api from "../core/api.js";
import { confirmed } from "../core/confirm.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el, find } from "../core/dom.js";
import { actions, awaiting, button, failed, hint, note } from "../core/parts.js";
import { Query } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { connection, rulesState } from "../core/server.js";
import { draftVersion } from "../draft/entries.js";
import { deleteFile, discardFile, draftFile, keepFile, putFile, wholeDraft } from "../draft/store.js";
import { changeText, draftedText, readPublished } from "./own-file.js";
import { OWN, allFiles, listFor, ownFile, showFile } from "./pane.js";
import { say } from "./words.js";

const TYPING_PAUSE_MS = 400;

/** @type {Query<typeof import("./editor.js")>} */
const editorModule = new Query();
/** @type {Query<LiveText & {directory: number | null}>} */
const reading = new Query();
/** @type {Query<Preview>} */
const checking = new Query(TYPING_PAUSE_MS);

/** @param {ListedFile} file */
const mayWrite = ({ directory }) => directory === OWN && mayDraftFiles();

/** @param {FilePane} pane @param {Listing} listing */
export function filePane(pane, listing) {
  const { name, directory } = pane;
  const file = allFiles(listing).find((file) => file.name === name && file.directory === directory);
  const heading = el("h2", {}, el("code", {}, name));
  if (!file) return [heading, hint(say("noSuchFile"))];
  const isWritable = mayWrite(file);
  const top = el("div.heading", {}, heading, isWritable && fileActions(file));
  if (isWritable && draftFile(name)?.text === null) return [top, note("warn", say("willBeDeleted"))];
  if (isWritable && !file.editable) return [top, note("info", say("notText"))];

  reading.need([name, directory, file.hash, connection()], async () => {
    return { ...(await (directory === OWN ? readPublished(listing, name) : api.file(name, directory))), name, directory };
  });
  editorModule.need([], () => import("./editor.js"));
  // An older text of the same file stays on show while the newer is read, so that the editor keeps its focus.
  const live = reading.value?.name === name && reading.value.directory === directory ? reading.value : null;
  if (!live) return [top, !isWritable && readOnlyNote(file, listing), awaiting(reading)];
  if (!editorModule.value) return [top, awaiting(editorModule)];

  if (isWritable) checking.need([draftVersion, rulesState()], () => api.check(wholeDraft()));
  afterDraw(() => showEditor(pane, file, live));
  return [
    top,
    isWritable ? hint(...withCode(say(`${file.role}Hint`))) : readOnlyNote(file, listing),
    el("div", { id: "editor" }),
    isWritable && problems(),
  ];
}

/** @param {FilePane} pane @param {ListedFile} file @param {LiveText} live */
function showEditor(pane, file, live) {
  const { name, directory, role } = file;
  const host = find("#editor");
  const editor = editorModule.value;
  if (!host || !editor) return;
  const isWritable = mayWrite(file);
  editor.showIn(host, {
    id: `${directory}/${name}`,
    name,
    role,
    text: isWritable ? draftedText(live) : live.text,
    isReadOnly: !isWritable,
    diagnostics: isWritable ? (checking.fresh?.diagnostics.filter((diagnostic) => diagnostic.name === name) ?? null) : [],
    onChange: (text) => changeText(live, text),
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

/** @param {ListedFile} file */
function fileActions({ name, hash }) {
  const drafted = draftFile(name);
  const revert = async () => {
    if (await confirmed(say("revertQuestion", name), say("revert"))) discardFile(name);
  };
  const remove = async () => {
    if (await confirmed(say("deleteQuestion", name), say("delete"))) deleteFile(name, drafted?.base ?? hash);
  };
  if (drafted?.text === null) return actions(button(say("keepFile"), () => keepFile(name)));
  const isPublished = hash !== "";
  return actions(drafted && button(say("revert"), revert), isPublished && button(say("delete"), remove));
}

/** An operator's file can't be edited, but a list of the same name adds to it. @param {ListedFile} file @param {Listing} listing */
function readOnlyNote({ name, role }, listing) {
  if (!mayDraftFiles()) return note("info", say(isGuest() ? "guestReadsOnly" : "limitedReadsOnly"));
  const addWords = () => {
    const own = name.replace(/\.\w+$/, ".txt");
    if (!listFor(own) && !ownFile(allFiles(listing), own)) putFile({ name: own, base: null, text: `${say("listTemplate")}\n` });
    showFile(own);
  };
  return note("info", el("p", {}, say("notOwn")), role === "list" && actions(button(say("addToList"), addWords)));
}
