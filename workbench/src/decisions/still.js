// Keeps the list of recent decisions still while someone uses it.

/** @import { Decision, Recent } from "../core/replies.js" */
import { find } from "../core/dom.js";
import { open } from "./open.js";

/** The rows on show. @type {Decision[]} */
let rows = [];
/** The revision that their `now` was worked out under. */
let revision = "";
let isAskedForNew = false;

export function takeInNew() {
  isAskedForNew = true;
  find("#decisions")?.scrollTo(0, 0);
}

function isInUse() {
  const list = find("#decisions");
  if (!list || rows.length === 0) return false;
  // A touch screen leaves :hover on whatever was touched last.
  const isPointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  return isPointedAt || list.scrollTop > 0 || list.matches(":focus-within") || rows.some(isOpen);
}

/** @param {Decision} decision */
const isOpen = ({ id }) => id === open?.decision?.id;

/** The rows to show, and how many newer ones wait. @param {Recent} recent */
export function stillRows(recent) {
  const latest = new Map(recent.decisions.map((decision) => [decision.id, decision]));
  const isSameRules = revision === recent.revision;
  const kept = rows.map((row) => latest.get(row.id) ?? (isSameRules ? row : { ...row, now: null }));
  if (isInUse() && !isAskedForNew) rows = kept;
  else rows = [...recent.decisions, ...kept.filter((row) => isOpen(row) && !latest.has(row.id))];
  revision = recent.revision;
  isAskedForNew = false;

  const shown = new Set(rows.map(({ id }) => id));
  return { rows, waiting: recent.decisions.filter(({ id }) => !shown.has(id)).length };
}
