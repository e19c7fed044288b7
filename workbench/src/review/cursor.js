// Which question of the queue a key marks, and keeping it in view.

/** @import { QueueItem } from "../core/replies.js" */
import { byId, find } from "../core/dom.js";
import { afterDraw } from "../core/redraw.js";
import { markOf } from "../draft/store.js";

const CURRENT = '.queue [aria-current="true"]';
/** Room under the current row, for the next one and for a dock that grows. */
const SLACK_PX = 72;

/** @type {QueueItem[] | null} */
let list = null;
/** Null until the user moves it. Till then it goes by the draft, which may have come from another computer. @type {number | null} */
let moved = null;

/** After the last has been marked, it is past the end. @param {QueueItem[]} items */
export function cursorIn(items) {
  if (list !== items) {
    list = items;
    moved = null;
    afterDraw(() => (cursorIn(items) > 0 || scrollY > 0) && scrollToCursor());
  }
  if (moved !== null && moved < items.length) return moved;
  const isMarked = items.map(({ cells }) => markOf(cells) !== null);
  if (moved !== null && isMarked.includes(true)) return moved;
  const afterLast = isMarked.lastIndexOf(true) + 1;
  return afterLast < items.length || !isMarked.includes(false) ? afterLast : isMarked.indexOf(false);
}

/** @param {number} index */
export const moveCursor = (index) => (moved = index);

const visibleBand = () => ({ top: byId("header").getBoundingClientRect().bottom, bottom: byId("dock").getBoundingClientRect().top });

/** Whether all of its question is in the window, under neither the header nor the dock. */
export function isCursorInView() {
  const text = find(`${CURRENT} .text`)?.getBoundingClientRect();
  const { top, bottom } = visibleBand();
  return text !== undefined && text.top >= top - 1 && text.bottom <= bottom + 1;
}

function scrollToCursor() {
  const row = find(CURRENT)?.getBoundingClientRect();
  const text = find(`${CURRENT} .text`)?.getBoundingClientRect();
  if (!row || !text) return;
  const { top, bottom } = visibleBand();
  // In a window too low for the row, its question comes first.
  const down = Math.min(row.bottom + SLACK_PX - bottom, text.top - top);
  scrollBy(0, down > 0 ? down : Math.min(0, Math.max(row.top - top, text.bottom - bottom)));
}

export function showCursor() {
  afterDraw(() => {
    find(CURRENT)?.focus({ preventScroll: true });
    scrollToCursor();
  });
}
