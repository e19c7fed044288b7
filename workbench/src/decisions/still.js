// Keeps the list of recent decisions still while someone uses it.

/** @import { Decision, Recent } from "../core/replies.js" */
import { find } from "../core/dom.js";
import { open } from "./open.js";

/** The rows on show. @type {Decision[]} */
let rows = [];
let isAskedForNew = false;

export function takeInNew() {
  isAskedForNew = true;
  find("#decisions")?.scrollTo(0, 0);
}

function isInUse() {
  const list = find("#decisions");
  if (!list) return false;
  return isPointedAt(list) || isScrolled(list) || list.matches(":focus-within") || rows.some(isOpen);
}

/** A finger gives no warning, so on a touch screen any row in the window may be about to be tapped. @param {HTMLElement} list */
function isPointedAt(list) {
  if (matchMedia("(hover: hover)").matches) return list.matches(":hover");
  const { top, bottom } = list.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** In a narrow window the list moves with the page. @param {HTMLElement} list */
function isScrolled(list) {
  const movesWithPage = getComputedStyle(list.closest(".card") ?? list).position !== "sticky";
  return list.scrollTop > 0 || (movesWithPage && scrollY > 0);
}

/** @param {Decision} decision */
const isOpen = ({ id }) => id === open?.decision?.id;

/**
 * The rows to show, and how many newer ones wait.
 * @param {Recent} recent @param {boolean} isNarrowed Whether the reader is looking through some of these rows.
 */
export function stillRows(recent, isNarrowed) {
  const latest = new Map(recent.decisions.map((decision) => [decision.id, decision]));
  if (rows.length > 0 && (isNarrowed || isInUse()) && !isAskedForNew) rows = rows.map((row) => latest.get(row.id) ?? row);
  else rows = [...recent.decisions, ...rows.filter((row) => isOpen(row) && !latest.has(row.id))];
  isAskedForNew = false;

  const shown = new Set(rows.map(({ id }) => id));
  return { rows, waiting: recent.decisions.filter(({ id }) => !shown.has(id)).length };
}
