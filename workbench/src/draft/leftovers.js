// Earlier releases kept drafts in localStorage, with no owner. The first user who may read all subjects gets those.

/** @import { DraftEntry } from "../core/types.js" */
import { isLimited } from "../core/access.js";
import { server } from "../core/server.js";
import { store, stored, storedKeys } from "../core/storage.js";
import { addEntries, keepAside } from "./aside.js";
import { entries, isEntry } from "./entries.js";
import { keyOf } from "./entry-keys.js";

/** Their keys in localStorage, once they are in the draft. @type {string[] | null} */
let moved = null;

/** @param {string} key @returns {DraftEntry[]} */
function entryAt(key) {
  try {
    return [JSON.parse(stored(key) ?? "null")].filter(isEntry);
  } catch {
    return [];
  }
}

export function moveLeftovers() {
  if (!server.session?.role || isLimited() || !entries.isLoaded) return;
  if (!moved) {
    moved = storedKeys("intentgate.draft").filter((key) => key.includes(`:${location.pathname}:`));
    const found = moved.flatMap(entryAt).sort((a, b) => a.time - b.time);
    const isOutdated = (/** @type {DraftEntry} */ entry) => (entries.all.get(keyOf(entry))?.time ?? 0) > entry.time;
    keepAside(found.filter(isOutdated), "replaced");
    addEntries(found.filter((entry) => !isOutdated(entry)));
  }
  // The browser keeps them until the server has them.
  if (entries.unsaved.size === 0) for (const key of moved.splice(0)) store(key, null);
}
