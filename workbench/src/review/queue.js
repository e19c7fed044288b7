// A queue of questions to mark, by pointer or by keyboard alone.

/** @import { QueueItem } from "../core/replies.js" */
import { el, find } from "../core/dom.js";
import { labelOfKey } from "../core/labels.js";
import { badge, hint, maskHint, subjectName, typeName, userText } from "../core/parts.js";
import { afterDraw } from "../core/redraw.js";
import { markButtons } from "../draft/marking.js";
import { markOf, putMark } from "../draft/store.js";
import { say } from "./words.js";

/** The question that a key marks. After the last has been marked, there is none. */
const cursor = { source: /** @type {object | null} */ (null), at: 0 };

/** @param {object} source What the items came from. A new one starts at its first unmarked. @param {QueueItem[]} items */
export function queueList(source, items) {
  const marked = items.filter(({ cells }) => markOf(cells) !== null).length;
  if (cursor.source !== source || (marked === 0 && cursor.at >= items.length)) {
    Object.assign(cursor, { source, at: items.findIndex(({ cells }) => markOf(cells) === null) });
  }
  return el(
    "div.queue",
    {},
    el("p.progress", {}, el("strong", {}, say("progress", marked, items.length)), el("span.quiet.keys", {}, say("keys"))),
    maskHint(items.map(({ question }) => question)),
    el("ol", {}, ...items.map(row)),
  );
}

/** @param {QueueItem} item @param {number} index */
function row(item, index) {
  const { question, count, askedAgain, type, isLeftAlone, confidence, subject, previous, expected, cells } = item;
  const choose = (/** @type {string} */ label) => {
    putMark(cells, label);
    cursor.at = index + 1;
  };
  return el(
    markOf(cells) === null ? "li.item" : "li.item.marked",
    { "aria-current": index === cursor.at, tabindex: -1 },
    el(
      "div.about",
      { onclick: () => (cursor.at = index) },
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
        expected !== null && el("span.tag", {}, say("tableSays", typeName(expected))),
        subject && el("span.subject", {}, userText(subjectName(subject))),
      ),
    ),
    markButtons(cells, choose),
  );
}

/** @param {KeyboardEvent} event @param {QueueItem[]} items */
export function onQueueKey(event, items) {
  const label = labelOfKey(event);
  const item = items[cursor.at];
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (label && item) {
    putMark(item.cells, label);
    cursor.at++;
  } else if (step && items.length > 0) {
    cursor.at = Math.max(0, Math.min(items.length - 1, cursor.at + step));
  } else {
    return false;
  }
  afterDraw(() => {
    const current = find('.queue [aria-current="true"]');
    current?.focus({ preventScroll: true });
    current?.scrollIntoView({ block: "nearest" });
  });
  return true;
}
