// Work that has left the draft unpublished. The server keeps it for some days, and it can be brought back.

/** @import { AsideCause, DraftEntry, EntryContent } from "../core/types.js" */
import { ASIDE, entries, nextTime } from "./entries.js";
import { keyOf } from "./entry-keys.js";

export const KEPT_DAYS = 7;

/** @typedef {{time: number, cause: AsideCause, entries: [string, DraftEntry][]}} Bundle What one click put aside. */

/**
 * Each stays an entry of its own, so that the server masks, hides and erases it as it does those of the draft.
 * @param {DraftEntry[]} list @param {AsideCause} cause
 */
export function keepAside(list, cause) {
  const time = nextTime();
  list.forEach((entry, place) => entries.put(`${ASIDE}${time}:${place}`, { ...entry, aside: { time, cause } }));
}

/** Takes these out of the draft. @param {string[]} keys @param {AsideCause} cause */
export function putAside(keys, cause) {
  const present = keys.filter((key) => entries.all.has(key));
  keepAside(present.flatMap((key) => entries.all.get(key) ?? []), cause);
  for (const key of present) entries.put(key, null);
}

/** The same for two entries that would publish the same, whatever the order of their fields. @param {EntryContent} entry */
function gist({ file, mark, route, subject, remove }) {
  return JSON.stringify([file?.text, mark?.expected, mark?.cells.only, route?.type, subject?.name, remove?.key]);
}

/** Adds these to the draft, and puts aside what they replace. Gives how many that is. @param {EntryContent[]} list */
export function addEntries(list) {
  const replaced = list.flatMap((entry) => {
    const own = entries.all.get(keyOf(entry));
    return own && gist(own) !== gist(entry) ? [own] : [];
  });
  keepAside(replaced, "replaced");
  for (const entry of list) entries.put(keyOf(entry), { ...entry, aside: undefined, time: nextTime() });
  return replaced.length;
}

/** Newest first. */
export function bundles() {
  /** @type {Map<number, Bundle>} */
  const byTime = new Map();
  for (const [key, entry] of entries.aside) {
    if (!entry.aside) continue;
    const bundle = byTime.get(entry.aside.time) ?? { ...entry.aside, entries: [] };
    bundle.entries.push([key, entry]);
    byTime.set(bundle.time, bundle);
  }
  return [...byTime.values()].sort((a, b) => b.time - a.time);
}

/** @param {Bundle} bundle */
export function bringBack(bundle) {
  addEntries(bundle.entries.map(([, entry]) => entry).sort((a, b) => a.time - b.time));
  for (const [key] of bundle.entries) entries.put(key, null);
}
