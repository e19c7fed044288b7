// The history, a page at a time.

/** @import { Changes, HistoryEntry, Summary } from "../core/replies.js" */
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { Query } from "../core/query.js";
import { connection, server } from "../core/server.js";

/** @type {Query<Changes>} */
const reading = new Query();
let paging = { visit: -1, starts: /** @type {number[]} */ ([]) };

/** Where each page after the first began. Each visit starts at the newest. */
export function pageStarts() {
  if (paging.visit !== navigation.visit) paging = { visit: navigation.visit, starts: [] };
  return paging.starts;
}

export function pageOnShow() {
  const before = pageStarts().slice(-1)[0] ?? null;
  return reading.need([before, server.status?.history, connection()], () => api.changes(before));
}

/**
 * The held changes that the tab on show doesn't list itself, each with its items if the history has them.
 * @param {Summary[]} held @returns {(Summary | HistoryEntry)[]}
 */
export function heldElsewhere(held) {
  if (held.length === 0) return [];
  const { value, isPending } = pageOnShow();
  const listed = (/** @type {Summary} */ change) => value?.changes.find(({ id }) => id === change.id);
  if (navigation.tab === "history") return isPending ? [] : held.filter((change) => !listed(change));
  return held.map((change) => ({ ...listed(change), ...change, files: (listed(change) ?? change).files }));
}

/** The changes that went live after this one, newest first. @param {number} id */
export async function laterChanges(id) {
  /** @type {HistoryEntry[]} */
  const changes = [];
  let page = null;
  do {
    page = await api.changes(page?.next ?? null);
    changes.push(...page.changes);
  } while (page.next !== null && page.next > id);
  const position = changes.find((change) => change.id === id)?.position ?? Infinity;
  return changes.filter((change) => change.position !== null && change.position > position);
}
