// A queue of questions to mark, by pointer or by keyboard alone.

/** @import { Queue, QueueItem } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { isKey, keyCap } from "../core/keys.js";
import { labelOfKey } from "../core/labels.js";
import { badge, hint, maskHint, subjectName, typeName, userText } from "../core/parts.js";
import { markButtons } from "../draft/marking.js";
import { unsavedTag } from "../draft/parts.js";
import { markOf, putMark } from "../draft/store.js";
import { cursorIn, isCursorInView, moveCursor, showCursor } from "./cursor.js";
import { say } from "./words.js";

const ACCEPT_KEY = "a";

/** @param {Pick<Queue, "questions" | "withColleagues">} queue */
export function queueList({ questions, withColleagues }) {
  const colleagues = withColleagues.map(({ name, count }) => say("colleagueHas", name, count)).join(say("separator"));
  const others = colleagues !== "" && el("p.colleagues.quiet", {}, userText(say("withColleagues", colleagues)));
  if (questions.length === 0) return [others, el("p.empty", {}, say("empty"))];
  const at = cursorIn(questions);
  const marked = questions.filter(({ cells }) => markOf(cells) !== null).length;
  const keys = say(questions.some(({ suggestions }) => suggestions.length > 0) ? "keysWithAccept" : "keys");
  return [
    others,
    el(
      "div.queue",
      {},
      el("p.progress", {}, el("strong", {}, say("progress", marked, questions.length)), el("span.quiet.keys", {}, keys)),
      maskHint(questions.map(({ question }) => question)),
      el("ol", {}, ...questions.map((item, index) => row(item, index, index === at))),
    ),
  ];
}

/** @param {QueueItem} item @param {number} index @param {boolean} isCurrent */
function row(item, index, isCurrent) {
  const { key, question, count, askedAgain, type, isLeftAlone, confidence, subject, previous, tableLabels, suggestions, cells } = item;
  const choose = (/** @type {string} */ label) => {
    putMark(cells, label);
    moveCursor(index + 1);
  };
  const inTable = tableLabels.map(({ label, count }) => `${typeName(label)} × ${count}`).join(say("separator"));
  return el(
    markOf(cells) === null ? "li.item" : "li.item.marked",
    { "data-key": key, "aria-current": isCurrent, tabindex: -1 },
    el(
      "div.about",
      { onclick: () => moveCursor(index) },
      previous && hint(say("after"), userText(previous.question), " ", badge(previous.type)),
      el("p.text", {}, userText(question)),
      el(
        "p.outcome",
        {},
        say("weSay"),
        badge(isLeftAlone ? "none" : type),
        confidence !== null && el("span", {}, say("confidence", confidence.toFixed(2))),
        count > 1 && el("span.tag", {}, say("asked", count)),
        askedAgain > 0 && el("span.tag.bad", {}, say("askedAgain", askedAgain)),
        inTable !== "" && el("span.tag.warn.table-labels", {}, say("tableDisagrees", inTable)),
        subject && el("span.subject", {}, userText(subjectName(subject))),
        unsavedTag(cells),
      ),
    ),
    markButtons(cells, choose),
    suggestions.length > 0 && el("div.suggestions", {}, ...suggestions.map((one, place) => suggestion(one, place === 0, choose))),
  );
}

/** @param {QueueItem["suggestions"][number]} suggested @param {boolean} hasKey @param {(label: string) => void} choose */
function suggestion({ label, from }, hasKey, choose) {
  return el(
    "button.suggestion",
    { type: "button", "data-key": from, "data-type": label, "aria-keyshortcuts": hasKey ? ACCEPT_KEY : undefined, onclick: () => choose(label) },
    hasKey && keyCap(ACCEPT_KEY),
    say(from === "llm" ? "llmSuggests" : "userSuggests", typeName(label)),
  );
}

/** @param {KeyboardEvent} event @param {QueueItem[]} items */
export function onQueueKey(event, items) {
  if (items.length === 0) return false;
  const at = cursorIn(items);
  const item = items[at];
  const label = isKey(event, ACCEPT_KEY) ? item?.suggestions[0]?.label : labelOfKey(event);
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (step) {
    moveCursor(Math.max(0, Math.min(items.length - 1, at + step)));
  } else if (!label || !item) {
    return false;
  } else if (isCursorInView()) {
    putMark(item.cells, label);
    moveCursor(at + 1);
  }
  showCursor();
  return true;
}
