// The glossary: adding terms, and finding, changing or removing one.

/** @import { Listing, Terms } from "../core/replies.js" */
import * as api from "../core/api.js";
import { firstOf } from "../core/changes.js";
import { el, find } from "../core/dom.js";
import { byline, itemText } from "../core/items.js";
import { isComposing } from "../core/keys.js";
import { actions, awaiting, button, field, hint, input, linkButton, note, zoneNote } from "../core/parts.js";
import { Query } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { rulesState, server } from "../core/server.js";
import { foundCount, searchBox } from "./parts.js";
import { changeTerms, isComment, termChanges } from "./term-draft.js";
import { fold, isFound, wordsIn } from "./typed-words.js";
import { say } from "./words.js";

const FIRST_TERMS = 100;

/** @typedef {Partial<Terms["terms"][number]> & {term: string, state: "added" | "published" | "removed" | "operators"}} Row */

/** @type {Query<Terms>} */
const reading = new Query();
const adding = { text: "", isSubmitted: false, known: /** @type {string[]} */ ([]) };
let changing = /** @type {{term: string, text: string, isSubmitted: boolean} | null} */ (null);
/** Replaced with each search, so that a list that was shown whole is cut short again. */
let search = { text: "" };

/** @param {Listing} listing */
export function termList({ names }) {
  const live = reading.need([server.status?.history, rulesState()], api.terms).value;
  const heading = el("h2", {}, say("termsTitle"));
  if (!live) return [heading, awaiting(reading)];
  const rows = allRows(live);
  const found = rows.filter(({ term, markedBy }) => isFound(search.text, [term, markedBy]));
  return [
    heading,
    names.includes("list.terms") ? hint(say("termsHint")) : note("warn", say("noGlossary")),
    addForm(live, rows),
    rows.length > 0 &&
      el(
        "div.stack",
        { id: "terms" },
        searchBox("term-search", say("searchTerms"), search.text, (text) => (search = { text })),
        foundCount(found.length),
        zoneNote(),
        el("ul.lines.items", {}, ...firstOf(search, found, FIRST_TERMS, (row) => termRow(row, live, rows))),
      ),
  ];
}

/** The newest first, and operators' last. @param {Terms} live @returns {Row[]} */
function allRows(live) {
  const changes = termChanges(live);
  const removed = new Set(changes.removed);
  /** @type {Row[]} */
  const own = live.terms.map((term) => ({ ...term, state: removed.has(term.term) ? "removed" : "published" }));
  for (const term of changes.added) own.push({ term, state: "added" });
  return own.reverse().concat([...new Set(live.operators)].map((term) => ({ term, state: "operators" })));
}

/** Folded. @param {Row[]} rows */
const standingTerms = (rows) => new Set(rows.filter(({ state }) => state !== "removed").map(({ term }) => fold(term)));

/** @param {string[]} terms */
function faultOf(terms) {
  if (terms.length === 0) return say("needsTerm");
  return terms.some(isComment) ? say("termIsComment") : null;
}

/** @param {Terms} live @param {Row[]} rows */
function addForm(live, rows) {
  const fault = adding.isSubmitted && faultOf(wordsIn(adding.text));
  const add = () => {
    const typed = wordsIn(adding.text);
    adding.isSubmitted = true;
    if (faultOf(typed)) return;
    const standing = standingTerms(rows);
    const known = typed.filter((term) => standing.has(fold(term)));
    const added = typed.filter((term) => !standing.has(fold(term)) && standing.add(fold(term)));
    changeTerms(live, { added });
    Object.assign(adding, { text: "", isSubmitted: false, known });
    search = { text: "" };
  };
  const terms = el("textarea", {
    rows: 2,
    value: adding.text,
    placeholder: say("termsSample"),
    oninput: (event) => Object.assign(adding, { text: event.target.value, known: [] }),
  });
  return el(
    "form.stack",
    { id: "new-terms", onsubmit: add },
    field(say("newTerms"), terms),
    fault && el("p.failure", { role: "alert" }, fault),
    adding.known.length > 0 && note("info", el("p.tall", { role: "status" }, say("termsKnown", adding.known.join(say("wordSeparator"))))),
    actions(el("button.primary", {}, say("addTerms"))),
  );
}

/** @param {Row} row @param {Terms} live @param {Row[]} rows */
function termRow(row, live, rows) {
  const { term, state } = row;
  if (state === "operators") return el("li", { "data-key": `operators ${term}` }, itemText(row), el("span.tag", {}, say("operatorsTerm")));
  const attributes = { "data-key": `own ${term}` };
  if (state === "removed") {
    const keep = linkButton(say("keep"), () => changeTerms(live, { added: [term] }));
    return el("li", attributes, itemText(row), byline(row), el("span.tag.removed", {}, say("willBeRemoved")), keep);
  }
  if (changing?.term === term) return el("li", attributes, changeForm(changing, live, rows));
  const startChanging = () => {
    changing = { term, text: term, isSubmitted: false };
    afterDraw(() => find("#changed-term")?.focus());
  };
  return el(
    "li",
    attributes,
    itemText(row),
    state === "added" ? el("span.tag.added", {}, say("added")) : byline(row),
    linkButton(say("change"), startChanging),
    linkButton(say("remove"), () => changeTerms(live, { removed: [term] })),
  );
}

/** @param {NonNullable<typeof changing>} form @param {Terms} live @param {Row[]} rows */
function changeForm(form, live, rows) {
  const typed = form.text.trim();
  const isTaken = () => fold(typed) !== fold(form.term) && standingTerms(rows).has(fold(typed));
  const fault = () => faultOf(typed === "" ? [] : [typed]) ?? (isTaken() ? say("termsKnown", typed) : null);
  const save = () => {
    form.isSubmitted = true;
    if (fault()) return;
    if (typed !== form.term) changeTerms(live, { added: [typed], removed: [form.term] });
    changing = null;
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && !isComposing(event) && (changing = null);
  return el(
    "form.actions",
    { onsubmit: save },
    input(form.text, (text) => (form.text = text), { id: "changed-term", "aria-label": say("changeTerm", form.term), onkeydown }),
    el("button.primary", {}, say("saveTerm")),
    button(say("cancel"), () => (changing = null)),
    form.isSubmitted && fault() && el("p.failure", { role: "alert" }, fault()),
  );
}
