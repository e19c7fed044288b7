// The form that gives subjects their names.

/** @import { FileText, Files, Subject } from "../core/types.js" */
import { el } from "../core/dom.js";
import { awaiting, hint, input, linkButton, note, userText } from "../core/parts.js";
import { Query } from "../core/query.js";
import { connection, knownSubjects, server } from "../core/server.js";
import { dropFile } from "../draft/store.js";
import { changeText, draftedText, readFromDisk } from "./own-file.js";
import { ownFile, showFile } from "./pane.js";
import { SubjectTable } from "./subject-table.js";
import { say } from "./words.js";

const TABLE = "subjects.csv";

/** @type {Query<FileText>} */
const reading = new Query();
/** What the focused field holds, with the spaces that the table leaves out. */
let typing = /** @type {{id: string, text: string} | null} */ (null);
/** Rows stay where they are once they have been shown, whatever is typed or arrives. @type {Map<string, string>} */
const shownIds = new Map();

/** @param {Files} listing */
export function subjectForm(listing) {
  const heading = el("h2", {}, say("subjectsTitle"));
  const onDisk = reading.need([ownFile(listing.files, TABLE)?.hash, connection()], () => readFromDisk(listing, TABLE)).value;
  if (!onDisk) return [heading, awaiting(reading)];
  const table = SubjectTable.read(draftedText(onDisk));
  if (!table) return [heading, note("warn", say("oddTable"), " ", linkButton(TABLE, () => showFile(TABLE)))];

  const known = knownSubjects();
  for (const id of [...known.map(({ id }) => id).sort(), ...table.ids()]) {
    if (!shownIds.has(id.toLowerCase())) shownIds.set(id.toLowerCase(), id);
  }
  const rows = [...shownIds.values()].map((id) => {
    return row(known.find((subject) => subject.id === id) ?? { id, name: null }, table, onDisk);
  });
  return [heading, hint(say(rows.length > 0 ? "nameSubjects" : "noSubjects")), el("ul", { id: "subject-names" }, ...rows)];
}

/** @param {Subject} subject @param {SubjectTable} table @param {FileText} onDisk */
function row({ id, name }, table, onDisk) {
  const sample = server.recent?.subjects.find((subject) => subject.id === id)?.sample;
  const rename = (/** @type {string} */ text) => {
    typing = { id, text };
    const changed = table.withName(id, text.trim());
    if (onDisk.hash === null && SubjectTable.read(changed)?.ids().length === 0) dropFile(TABLE);
    else changeText(onDisk, changed);
  };
  const text = typing?.id === id ? typing.text : (table.nameOf(id) ?? "");
  return el(
    "li",
    { "data-key": id },
    // A name that this table lacks may come from a workbook, or from another directory.
    input(text, rename, { "aria-label": say("nameOf", id), placeholder: name ?? say("unnamed"), onblur: () => (typing = null) }),
    el("div", {}, el("code", {}, userText(id)), sample && hint(say("forExample"), userText(sample))),
  );
}
