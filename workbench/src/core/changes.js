// What an edit changes: lines of files, and the types of recent questions.

/** @import { Child } from "./dom.js" */
/** @import { ChangedQuestion, Comparison, FileChange } from "./replies.js" */
import { el } from "./dom.js";
import { ground, hint, linkButton, shift, userText } from "./parts.js";
import { say } from "./words.js";

const FIRST_LINES = 200;
const FIRST_QUESTIONS = 50;

/** The long lists that the reader has asked to see whole. @type {WeakSet<object>} */
const shownWhole = new WeakSet();

/**
 * The first of a list's items, and a button for the rest.
 * @template T
 * @param {object} owner Stays the same from one draw to the next.
 * @param {T[]} items @param {number} limit @param {(item: T) => Child} draw
 */
export function firstOf(owner, items, limit, draw) {
  if (items.length <= limit || shownWhole.has(owner)) return items.map(draw);
  const rest = linkButton(say("showAll", items.length), () => shownWhole.add(owner));
  return [...items.slice(0, limit).map(draw), el("li.rest", {}, rest)];
}

/** @param {Pick<FileChange, "name" | "change"> & Partial<FileChange>} file */
export function fileTitle({ name, change, directory }) {
  return el(
    "span.file-change",
    {},
    el(`span.tag.${change}`, {}, say(change)),
    " ",
    el("code", {}, name),
    typeof directory === "number" && el("span.quiet", {}, " ", say(directory > 1 ? "inDirectory" : "onServer", directory)),
  );
}

/** @param {Pick<FileChange, "diff">} file */
export function diff(file) {
  if (typeof file.diff !== "string") return hint(say("noDiff"));
  const lines = file.diff.replace(/\n$/, "").split("\n");
  const body = lines.slice(Math.max(0, lines.findIndex((line) => line.startsWith("@@"))));
  const changes = body.filter((line) => !line.startsWith("\\"));
  return el("ol.diff", { tabindex: 0 }, ...firstOf(file, changes, FIRST_LINES, diffLine));
}

/** @param {string} line */
function diffLine(line) {
  const hunk = line.match(/^@@ -\S+ \+(\d+)/);
  if (hunk) return el("li.hunk", {}, say("fromLine", Math.max(1, Number(hunk[1]))));
  const kind = { "+": "added", "-": "removed" }[line.charAt(0)] ?? "same";
  return el(`li.${kind}`, {}, line);
}

/** @param {Comparison} trial */
export function trialResult(trial) {
  const totals = trial.changes.map(({ from, to, questions }) => el("li", {}, shift(from, to), ` × ${questions}`));
  const summary = say("trialSummary", trial.changed + trial.marked, trial.questions);
  return [el("p.summary", {}, summary), el("ul.totals", {}, ...totals), changeList(trial)];
}

/** @param {Comparison} trial @param {ChangedQuestion[]} [changes] Some of its examples. @param {number} [limit] */
export function changeList(trial, changes = trial.examples, limit = FIRST_QUESTIONS) {
  const row = (/** @type {ChangedQuestion} */ { question, from, to, decidedBy }) =>
    el("li", {}, userText(question), el("span.outcome", {}, shift(from, to), ground(decidedBy)));
  return el("ul.changes", {}, ...firstOf(trial, changes, limit, row));
}
