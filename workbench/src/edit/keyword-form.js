// The form for "these words, in this subject, go to this mode", which adds a word route or changes one.

/** @import { Keyed, Route } from "../core/replies.js" */
/** @import { DraftRoute } from "../core/types.js" */
import { isLimited, ownSubjects, subjectOrOwn } from "../core/access.js";
import { el, find } from "../core/dom.js";
import { byline, itemText } from "../core/items.js";
import { goTo } from "../core/navigation.js";
import { TYPES, actions, button, field, hint, note, oneSubjectOptions, select, subjectOptions, typeOptions } from "../core/parts.js";
import { afterDraw } from "../core/redraw.js";
import { knownSubject, knownSubjects } from "../core/subjects.js";
import { draftEntries, dropAll, putRoute, replaceRoute } from "../draft/store.js";
import { wordsIn } from "./typed-words.js";
import { say } from "./words.js";

const forNew = { words: "", subject: "", type: "AnalysisBreak", isSubmitted: false };
/** A change has fields of its own, so that a new route that is half typed outlasts it. */
let change = /** @type {{published: Keyed<Route>, words: string[], form: typeof forNew} | null} */ (null);

/** @param {string[]} words */
const asTyped = (words) => words.join(say("wordSeparator"));

/** @param {Keyed<Route>} published @param {DraftRoute} latest As the draft has it, or else as it is published. */
export function startChanging(published, { words, subject, type }) {
  const id = subject ? (knownSubject(subject)?.id ?? subject) : "";
  change = { published, words, form: { words: asTyped(words), subject: id, type, isSubmitted: false } };
  afterDraw(() => find("#keywords textarea")?.focus());
}

/** @returns {DraftRoute} */
function typedRoute() {
  const { words, subject, type } = change?.form ?? forNew;
  // An imported word may have a separator in it.
  const kept = change && words === asTyped(change.words) ? change.words : null;
  return { words: kept ?? wordsIn(words), subject: subjectOrOwn(subject) || null, type };
}

/** @param {DraftRoute} route */
const isIncomplete = ({ words, subject }) => words.length === 0 && subject === null;

export function keywordForm() {
  const form = change?.form ?? forNew;
  const words = el("textarea", {
    rows: 2,
    value: form.words,
    placeholder: say("wordsSample"),
    oninput: (event) => (form.words = event.target.value),
  });
  const subjects = isLimited() ? oneSubjectOptions(ownSubjects()) : subjectOptions(knownSubjects(), form.subject);
  return el(
    "form.stack",
    { id: "keywords", onsubmit: submit },
    change ? note("info", say("changingRoute"), itemText(change.published), " ", byline(change.published)) : hint(say("keywordsHint")),
    field(say("words"), words),
    field(say("inSubject"), select(subjectOrOwn(form.subject), (id) => (form.subject = id), subjects)),
    field(say("goTo"), select(form.type, (type) => (form.type = type), typeOptions(TYPES))),
    form.isSubmitted && isIncomplete(typedRoute()) && el("p.failure", { role: "alert" }, say("needsWords")),
    actions(el("button.primary", {}, say("addRule")), change && button(say("cancel"), () => (change = null))),
  );
}

function submit() {
  const [form, route] = [change?.form ?? forNew, typedRoute()];
  form.isSubmitted = true;
  if (isIncomplete(route)) return;
  const published = change?.published;
  Object.assign(form, { words: "", isSubmitted: false });
  change = null;
  if (published && isSame(route, published)) return keepRoute(published);
  if (published) replaceRoute(published, route);
  else putRoute(route);
  goTo("draft");
}

/** @param {DraftRoute} a @param {DraftRoute} b */
const isSame = (a, b) => a.type === b.type && a.subject === b.subject && asTyped(a.words) === asTyped(b.words);

/** Takes any change to it out of the draft. @param {Keyed<Route>} published */
export const keepRoute = ({ key }) => dropAll(draftEntries().filter(([, { remove }]) => remove?.kind === "route" && remove.key === key));
