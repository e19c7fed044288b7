// What someone did to marks, word routes, subjects' names and terms, in words.

/** @import { Child } from "./dom.js" */
/** @import { ItemChange, Mark, Route, SubjectName } from "./replies.js" */
import { el } from "./dom.js";
import { isLimitedTo, subjectLabel, subjectOf } from "./items.js";
import { composer } from "./language.js";
import { badge, userText } from "./parts.js";
import { WORDS, say } from "./words.js";

/**
 * @template Item
 * @typedef {{before: Item | null, after: Item | null}} Versions
 */

const MAX_QUOTED = 60;

const compose = composer(WORDS);

/** @param {Child[][]} phrases @param {string} [separator] */
export const joined = (phrases, separator = say("separator")) => phrases.flatMap((phrase, at) => (at > 0 ? [separator, ...phrase] : phrase));

/** @param {string | undefined} text */
function quoted(text = "") {
  const characters = [...text];
  return ["“", userText(characters.length > MAX_QUOTED ? `${characters.slice(0, MAX_QUOTED).join("")}…` : text), "”"];
}

/** Such as "小李 marked “返点” as Knowledge". @param {string | null | undefined} author @param {ItemChange} change */
export const itemSentence = (author, change) => [personName(author), " ", ...itemClause(author, change)];

/** @param {string | null | undefined} name Null for whoever works on the server itself. */
export const personName = (name) => el("strong", {}, name ? userText(name) : say("anOperator"));

/** A clause for each change, but one for all new terms and one for all removed. @param {string | null} author @param {ItemChange[]} changes */
export function itemClauses(author, changes) {
  const terms = changes.filter(({ kind }) => kind === "term");
  const others = withReplacementsPaired(changes.filter(({ kind }) => kind !== "term"));
  const groups = [terms.filter(({ after }) => after), terms.filter(({ after }) => !after)];
  return [...others.map((change) => itemClause(author, change)), ...groups.filter((group) => group.length > 0).map(termsClause)];
}

/** A mark with other limits, or a route with other words, has another key, and so comes as a removal and an addition. @param {ItemChange[]} changes */
function withReplacementsPaired(changes) {
  const removals = new Set(changes.filter(({ after }) => !after));
  const paired = changes.map((change) => {
    const replaced = change.before ? undefined : [...removals].find((removal) => replaces(change, removal));
    return replaced && removals.delete(replaced) ? { ...change, before: replaced.before } : change;
  });
  return paired.filter((change) => change.after || removals.has(change));
}

/** @param {ItemChange} addition @param {ItemChange} removal */
function replaces({ kind, after }, { kind: removedKind, before }) {
  if (kind !== removedKind) return false;
  if (kind === "mark") return /** @type {Mark} */ (after).cells.query === /** @type {Mark} */ (before).cells.query;
  return kind === "route" && /** @type {Route} */ (after).words.some((word) => /** @type {Route} */ (before).words.includes(word));
}

/** @param {string | null | undefined} author @param {ItemChange} change @returns {Child[]} */
function itemClause(author, change) {
  if (change.kind === "mark") return markClause(author, /** @type {Versions<Mark>} */ (change));
  if (change.kind === "route") return routeClause(author, /** @type {Versions<Route>} */ (change));
  return change.kind === "term" ? termsClause([change]) : nameClause(/** @type {Versions<SubjectName>} */ (change));
}

/** @param {string | null | undefined} id */
const inSubject = (id) => (id ? compose("inSubject", userText(subjectLabel(id))) : null);

/** @param {string | null | undefined} author @param {Versions<Mark>} versions */
function markClause(author, { before, after }) {
  if (before && !after) return compose("removedIt", whoseMark(author, before));
  if (!after) return [];
  const label = badge(after.expected);
  if (before && before.expected !== after.expected) return compose("changedType", whoseMark(author, before), badge(before.expected), label);
  const isConfirmed = before && ((after.checkedBy && after.checkedBy !== before.checkedBy) || (before.byLlm && !after.byLlm));
  if (isConfirmed) return compose("confirmedMark", whoseMark(author, before), label);
  const subject = isLimitedTo(after.cells, "subject") ? subjectOf(after.cells) : null;
  return compose(after.byLlm ? "acceptedLabel" : "markedAs", quoted(after.cells.query), label, inSubject(subject));
}

/** @param {string | null | undefined} author @param {Mark} mark */
function whoseMark(author, { cells, markedBy, byLlm }) {
  const question = quoted(cells.query);
  if (byLlm) return compose("llmsMark", question);
  return markedBy && markedBy !== author ? compose("theirMark", question, userText(markedBy)) : compose("theMark", question);
}

/** @param {Route} route */
const wordsOf = ({ words }) => (words.length > 0 ? joined(words.map(quoted)) : [say("allQuestions")]);

/** @param {string | null | undefined} author @param {Versions<Route>} versions */
function routeClause(author, { before, after }) {
  const sent = after ? [wordsOf(after), badge(after.type), inSubject(after.subject)] : [];
  if (!before) return compose("sentTo", ...sent);
  const isOthers = before.markedBy && before.markedBy !== author;
  const route = compose(isOthers ? "theirRoute" : "theRoute", wordsOf(before), inSubject(before.subject), isOthers ? userText(before.markedBy) : null);
  if (!after) return compose("removedIt", route);
  const catchesTheSame = before.subject === after.subject && before.words.join("\n") === after.words.join("\n");
  if (!catchesTheSame) return compose("changedRoute", ...sent, route);
  return before.type === after.type ? compose("sentTo", ...sent) : compose("changedType", route, badge(before.type), badge(after.type));
}

/** @param {Versions<SubjectName>} versions */
function nameClause({ before, after }) {
  if (before && after) return compose("renamed", quoted(before.name), quoted(after.name));
  const { id, name } = after ?? before ?? {};
  return compose(after ? "named" : "removedName", el("code", {}, userText(id)), quoted(name));
}

/** @param {ItemChange[]} changes All additions, or all removals. */
function termsClause(changes) {
  const terms = changes.map(({ before, after }) => quoted(/** @type {{term: string}} */ (after ?? before).term));
  return compose(`${changes[0]?.after ? "added" : "removed"}${terms.length > 1 ? "Terms" : "Term"}`, joined(terms));
}
