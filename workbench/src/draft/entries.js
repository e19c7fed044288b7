// Keeps the draft on the server, by account.
// Each file and item has a key of its own, so that two tabs never write over each other's changes.

/** @import { DraftEntry } from "../core/types.js" */
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { Overdue } from "../core/overdue.js";
import { redraw } from "../core/redraw.js";
import { connection, server } from "../core/server.js";

/** Starts the key of an entry that has left the draft, and can be brought back. */
export const ASIDE = "aside:";
/** A call takes 8 MiB, and a character up to 3 bytes. */
const MAX_BATCH_CHARACTERS = 2 * 2 ** 20;
const RETRY_MS = 2_000;

/** Rises with each change. */
export let draftVersion = 0;

let lastTime = 0;

/** An entry's time tells its versions apart, so it rises even within a millisecond. */
export const nextTime = () => (lastTime = Math.max(Date.now(), lastTime + 1));

class Entries {
  /** @type {Map<string, DraftEntry>} */
  all = new Map();
  /** @type {Map<string, DraftEntry>} */
  aside = new Map();
  /** The keys whose latest state only this tab has. @type {Set<string>} */
  unsaved = new Set();
  overdue = new Overdue();
  isLoaded = false;
  /** Why the server couldn't be read or written. @type {unknown} */
  failure = null;
  /** Calls go one at a time, so that a read never brings back what a write has replaced. */
  synced = Promise.resolve();

  #isSyncDue = false;
  #retry = 0;
  #wanted = "";
  #loaded = "";

  /** @param {string} key @param {DraftEntry | null} entry */
  put(key, entry) {
    if (this === noDraft) return;
    this.#set(key, entry);
    this.unsaved.add(key);
    this.overdue.start();
    this.#sync();
  }

  /** Reads the draft again if these differ from the time before. @param {unknown[]} inputs */
  need(inputs) {
    if (this.#wanted === JSON.stringify(inputs)) return;
    this.#wanted = JSON.stringify(inputs);
    this.#sync();
  }

  /** @param {string} key */
  #homeOf(key) {
    return key.startsWith(ASIDE) ? this.aside : this.all;
  }

  /** @param {string} key */
  #get(key) {
    return this.#homeOf(key).get(key) ?? null;
  }

  /** @param {string} key @param {DraftEntry | null} entry */
  #set(key, entry) {
    if (entry) this.#homeOf(key).set(key, entry);
    else this.#homeOf(key).delete(key);
    if (!key.startsWith(ASIDE)) draftVersion++;
    redraw();
  }

  #sync() {
    if (this.#isSyncDue) return;
    this.#isSyncDue = true;
    this.synced = this.synced.then(async () => {
      this.#isSyncDue = false;
      try {
        if (this === entries && this.#loaded !== this.#wanted) await this.#load();
        while (this === entries && this.unsaved.size > 0) await this.#saveBatch();
        this.failure = null;
      } catch (failure) {
        clearTimeout(this.#retry);
        this.#retry = setTimeout(() => this.#sync(), RETRY_MS);
        this.failure = failure;
      }
      redraw();
    });
  }

  async #load() {
    const wanted = this.#wanted;
    const saved = new Map(Object.entries((await api.draft()).entries).filter(([, entry]) => isEntry(entry)));
    if (this !== entries) return;
    for (const key of new Set([...this.all.keys(), ...this.aside.keys(), ...saved.keys()])) {
      const entry = saved.get(key) ?? null;
      if (!this.unsaved.has(key) && entry?.time !== this.#get(key)?.time) this.#set(key, entry);
    }
    this.#loaded = wanted;
    this.isLoaded = true;
  }

  async #saveBatch() {
    /** @type {Map<string, DraftEntry | null>} */
    const batch = new Map();
    let size = 0;
    for (const key of this.unsaved) {
      const entry = this.#get(key);
      size += JSON.stringify([key, entry]).length;
      if (batch.size > 0 && size > MAX_BATCH_CHARACTERS) break;
      batch.set(key, entry);
    }
    await api.saveDraft(Object.fromEntries(batch));
    for (const [key, entry] of batch) {
      if (this.#get(key) === entry) this.unsaved.delete(key);
    }
    this.overdue.clear();
    if (this.unsaved.size > 0) this.overdue.start();
    otherTabs.postMessage(null);
  }
}

/** @param {DraftEntry | null} entry */
export const isEntry = (entry) => Boolean(entry?.file?.name || entry?.mark?.cells || entry?.route?.words || entry?.subject || entry?.remove);

/** Of someone who has no role. It stays empty. */
const noDraft = Object.assign(new Entries(), { isLoaded: true });
/** What was unsaved when a user's session ended is saved in their next. @type {Map<string, Entries>} */
const byUser = new Map();
const otherTabs = new BroadcastChannel(`intentgate.draft:${location.pathname}`);
/** Rises when the draft may have been changed elsewhere. */
let outsideChanges = 0;

/** The draft of whoever is signed in. @type {Entries} */
export let entries = noDraft;

/** Keeps `entries` in step with the session. Each draw begins with this. */
export function followAccount() {
  const user = server.session?.role ? server.session.user : null;
  if (user && !byUser.has(user)) byUser.set(user, new Entries());
  const next = (user && byUser.get(user)) || noDraft;
  if (next !== entries) {
    entries = next;
    next.isLoaded = next === noDraft;
    outsideChanges++;
    draftVersion++;
  }
  if (next !== noDraft) next.need([connection(), navigation.visit, outsideChanges]);
}

/** Waits for the saves that are under way. */
export const draftSaved = () => entries.synced;

/** The keys of the changes that should have reached the server by now, and haven't. @returns {Set<string>} */
export const overdueKeys = () => (entries.failure || entries.overdue.isSo ? entries.unsaved : new Set());

function readAgain() {
  outsideChanges++;
  redraw();
}

otherTabs.addEventListener("message", readAgain);
addEventListener("focus", readAgain);

addEventListener("beforeunload", (event) => {
  if (entries.unsaved.size > 0) event.preventDefault();
});
