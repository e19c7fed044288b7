// The subjects: finding one, and giving, changing or removing its name.

/** @import { Keyed, Listing, Subject, SubjectName } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { byline } from "../core/items.js";
import { actions, hint, input, userText, zoneNote } from "../core/parts.js";
import { server } from "../core/server.js";
import { knownSubjects, showDraftedNames } from "../core/subjects.js";
import { draftVersion } from "../draft/entries.js";
import { removeButton } from "../draft/parts.js";
import { draftName, isRemoved, putName, putRemoval, wholeDraft } from "../draft/store.js";
import { foundCount, searchBox } from "./parts.js";
import { isFound } from "./typed-words.js";
import { say } from "./words.js";

/** What the focused field holds, with the spaces that the draft leaves out. */
let typing = /** @type {{id: string, text: string} | null} */ (null);
/** Rows stay where they are once they have been shown, whatever is typed or arrives. @type {Map<string, string>} */
const shownIds = new Map();
let search = "";
let drafted = { version: -1, names: /** @type {Subject[]} */ ([]) };

showDraftedNames(() => {
  if (drafted.version !== draftVersion) drafted = { version: draftVersion, names: wholeDraft().subjects };
  return drafted.names;
});

/** @param {Listing} listing */
export function subjectForm({ subjects, subjectNames }) {
  for (const id of [...knownSubjects(), ...subjectNames].map(({ id }) => id).sort()) {
    if (!shownIds.has(id.toLowerCase())) shownIds.set(id.toLowerCase(), id);
  }
  const rows = [...shownIds].flatMap(([folded, id]) => {
    const isIt = (/** @type {Subject} */ subject) => subject.id.toLowerCase() === folded;
    const [name, published] = [subjects.find(isIt)?.name ?? null, subjectNames.find(isIt)];
    const isShown = typing?.id === id || isFound(search, [id, name, draftName(id), published?.markedBy]);
    return isShown ? row({ id, name }, published) : [];
  });
  return [
    el("h2", {}, say("subjectsTitle")),
    hint(say(shownIds.size > 0 ? "nameSubjects" : "noSubjects")),
    shownIds.size > 0 && searchBox("subject-search", say("searchSubjects"), search, (text) => (search = text)),
    search !== "" && foundCount(rows.length),
    subjectNames.length > 0 && zoneNote(),
    el("ul", { id: "subject-names" }, ...rows),
  ];
}

/** @param {Subject} subject With its live name. @param {Keyed<SubjectName> | undefined} published */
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
    published && actions(byline(published), removeButton("subject", published, () => putName(id, null))),
  );
}
