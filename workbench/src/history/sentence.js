// A change as one sentence: who did what, and what came of it.

/** @import { Child } from "../core/dom.js" */
/** @import { HistoryEntry, Mark, Summary } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { itemCounts } from "../core/items.js";
import { composer } from "../core/language.js";
import { itemClauses, joined, personName } from "../core/sentences.js";
import { WORDS, say } from "./words.js";

const FIRST_FILES = 3;

const compose = composer(WORDS);

/** @typedef {Summary & Partial<HistoryEntry>} Change The status has held changes without their items. */

/** @param {Change} change */
export const itemCount = ({ marks, routes, subjects, terms = 0 }) => marks + routes + subjects + terms;

/** @param {Change} change @returns {Child[]} */
export function sentence(change) {
  const { id, origin, state, author, target } = change;
  if (origin === "upgrade") return [say("upgraded")];
  if (id === 1 && origin === "disk" && state === "live") return [say("firstRules")];
  const isRetry = origin === "workbench" && target !== null;
  return [personName(author), " ", ...deed(change), isRetry && say("proposedAgain", String(target)), effect(change), verdict(change)];
}

/** @param {Change} change @returns {Child[]} */
function deed(change) {
  const { origin, target, marks, routes, subjects, terms, files, items } = change;
  if (origin === "revert") return [say("undid", String(target))];
  if (origin === "restore") return [say("wentBack", String(target))];
  const counts = itemCounts({ marks, routes, subjects, terms, files: files.length });
  if (counts === "") return [say("changedNothing")];
  if (origin === "import") return [say("imported", counts)];
  if (!items && itemCount(change) > 0) return [say("changedItems", counts)];
  const { clauses, more } = firstClauses(change);
  const text = [...joined(clauses, say("betweenClauses")), more > 0 && say("andMore", more)];
  return origin === "disk" ? compose("onServer", text) : text;
}

/** With how many items and files they leave out. @param {Change} change */
function firstClauses(change) {
  const { author, files, items = [], llmMarks = 0 } = change;
  const own = items.filter(({ after }) => !(/** @type {Partial<Mark> | null} */ (after)?.byLlm));
  const firstFiles = files.slice(0, FIRST_FILES);
  const clauses = [
    ...(llmMarks > 0 ? [[say("acceptedLabels", llmMarks)]] : []),
    ...itemClauses(author, own),
    ...firstFiles.map(({ change, name }) => compose(`${change}File`, el("code", {}, name))),
  ];
  return { clauses, more: itemCount(change) - llmMarks - own.length + files.length - firstFiles.length };
}

/** @param {Change} change */
function effect({ state, changed = null }) {
  if (changed === null) return null;
  if (state === "live") return changed > 0 ? say("questionsChanged", changed) : say("noQuestionChanged");
  return state === "held" && say("questionsWouldChange", changed);
}

/** @param {Change} change */
function verdict({ state, action, by }) {
  if (state === "dropped") return say("droppedBy", by ?? say("someone"));
  return action === "approved" && say("approvedBy", by ?? say("someone"));
}
