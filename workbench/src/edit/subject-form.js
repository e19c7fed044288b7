// The form that gives subjects their names.

/** @import { Keyed, Listing, Subject, SubjectName } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { hint, input, userText } from "../core/parts.js";
import { knownSubjects, server } from "../core/server.js";
import { removeButton } from "../draft/parts.js";
import { draftName, isRemoved, putName, putRemoval, wholeDraft } from "../draft/store.js";
import { say } from "./words.js";

/** What the focused field holds, with the spaces that the draft leaves out. */
let typing = /** @type {{id: string, text: string} | null} */ (null);
/** Rows stay where they are once they have been shown, whatever is typed or arrives. @type {Map<string, string>} */
const shownIds = new Map();

/** @param {Listing} listing */
export function subjectForm({ subjectNames }) {
  const known = knownSubjects();
  for (const id of [...known, ...subjectNames, ...wholeDraft().subjects].map(({ id }) => id).sort()) {
    if (!shownIds.has(id.toLowerCase())) shownIds.set(id.toLowerCase(), id);
  }
  const rows = [...shownIds].map(([folded, id]) => {
    const isIt = (/** @type {Subject} */ subject) => subject.id.toLowerCase() === folded;
    return row(known.find(isIt) ?? { id, name: null }, subjectNames.find(isIt));
  });
  return [
    el("h2", {}, say("subjectsTitle")),
    hint(say(rows.length > 0 ? "nameSubjects" : "noSubjects")),
    el("ul", { id: "subject-names" }, ...rows),
  ];
}

/** @param {Subject} subject @param {Keyed<SubjectName> | undefined} published */
function row({ id, name }, published) {
  const sample = server.recent?.subjects.find((subject) => subject.id === id)?.sample;
  const rename = (/** @type {string} */ text) => {
    typing = { id, text };
    const typed = text.trim();
    putName(id, typed === "" || typed === published?.name ? null : typed);
    if (published) putRemoval({ kind: "subject", key: published.key }, typed === "" ? published : null);
  };
  const kept = published && !isRemoved({ kind: "subject", key: published.key }) ? published.name : "";
  const text = typing?.id === id ? typing.text : (draftName(id) ?? kept);
  // A name that no analyst published comes from an operator's table.
  const placeholder = (!published && name) || say("unnamed");
  return el(
    "li",
    { "data-key": id },
    input(text, rename, { "aria-label": say("nameOf", id), placeholder, onblur: () => (typing = null) }),
    el("div", {}, el("code", {}, userText(id)), sample && hint(say("forExample"), userText(sample))),
    published && removeButton("subject", published, () => putName(id, null)),
  );
}
