// Where the draft is kept: an editor's on the server, by account, and a viewer's in localStorage.
// Each file and item has a key of its own, so that two tabs never write over each other's changes.

/** @import { DraftEntry } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { redraw } from "../core/redraw.js";
import { connection, server } from "../core/server.js";
import { store, stored, storedKeys } from "../core/storage.js";

/** A call takes 8 MiB, and a character up to 3 bytes. */
const MAX_BATCH_CHARACTERS = 2 * 2 ** 20;
const RETRY_MS = 2_000;

/** Rises with each change. */
export let draftVersion = 0;

function changed() {
  draftVersion++;
  redraw();
}

class Entries {
  /** @type {Map<string, DraftEntry>} */
  all = new Map();
  /** The keys whose latest state only this tab has. @type {Set<string>} */
  unsaved = new Set();
  isLoaded = true;
  /** Why the server couldn't be read or written. @type {unknown} */
  failure = null;

  /** @param {string} key @param {DraftEntry | null} entry */
  set(key, entry) {
    if (entry) this.all.set(key, entry);
    else this.all.delete(key);
    changed();
  }

  /** Sets it, and saves it wherever this draft is kept. @param {string} key @param {DraftEntry | null} entry */
  put(key, entry) {
    this.set(key, entry);
  }
}

class BrowserEntries extends Entries {
  #prefix;

  /** @param {string} prefix Of its keys in localStorage. */
  constructor(prefix) {
    super();
    this.#prefix = prefix;
    for (const key of storedKeys(prefix)) this.#load(key.slice(prefix.length));
    addEventListener("storage", ({ key }) => {
      // There is no key when all of the storage was cleared.
      if (key === null) [...this.all.keys()].forEach((one) => this.#load(one));
      else if (key.startsWith(prefix)) this.#load(key.slice(prefix.length));
    });
  }

  /** @param {string} key @param {DraftEntry | null} entry */
  put(key, entry) {
    this.set(key, entry);
    // A removal may make room for those that didn't fit.
    for (const one of entry ? [key] : [key, ...this.unsaved]) {
      const text = this.all.has(one) ? JSON.stringify(this.all.get(one)) : null;
      if (store(this.#prefix + one, text) || text === null) this.unsaved.delete(one);
      else this.unsaved.add(one);
    }
  }

  /** @param {string} key */
  #load(key) {
    if (this.unsaved.has(key)) return;
    try {
      const entry = JSON.parse(stored(this.#prefix + key) ?? "null");
      this.set(key, isEntry(entry) ? entry : null);
    } catch {
      this.set(key, null);
    }
  }
}

class ServerEntries extends Entries {
  isLoaded = false;
  /** Calls go one at a time, so that a read never brings back what a write has replaced. */
  synced = Promise.resolve();
  #isSyncDue = false;
  #retry = 0;
  #wanted = "";
  #loaded = "";
  /** The browser's entries that were taken over. It keeps each until the server has it. @type {Set<string>} */
  #moving = new Set();

  /** @param {string} key @param {DraftEntry | null} entry */
  put(key, entry) {
    this.set(key, entry);
    this.unsaved.add(key);
    this.#sync();
  }

  /** Reads the draft again if these differ from the time before. @param {unknown[]} inputs */
  need(inputs) {
    if (this.#wanted === JSON.stringify(inputs)) return;
    this.#wanted = JSON.stringify(inputs);
    this.#sync();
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
    for (const key of new Set([...this.all.keys(), ...saved.keys()])) {
      const entry = saved.get(key) ?? null;
      if (!this.unsaved.has(key) && entry?.time !== this.all.get(key)?.time) this.set(key, entry);
    }
    if (!this.isLoaded) this.#takeOverBrowsers();
    this.#loaded = wanted;
    this.isLoaded = true;
  }

  /** Of two entries with one key the later counts, but a second text of a file waits for another sign-in. */
  #takeOverBrowsers() {
    for (const [key, entry] of inBrowser().all) {
      const own = this.all.get(key);
      if (own?.file && own.file.text !== entry.file?.text) continue;
      this.put(key, own && own.time > entry.time ? own : entry);
      this.#moving.add(key);
    }
  }

  async #saveBatch() {
    /** @type {Map<string, DraftEntry | null>} */
    const batch = new Map();
    let size = 0;
    for (const key of this.unsaved) {
      const entry = this.all.get(key) ?? null;
      size += JSON.stringify([key, entry]).length;
      if (batch.size > 0 && size > MAX_BATCH_CHARACTERS) break;
      batch.set(key, entry);
    }
    const source = inBrowser();
    await api.saveDraft(Object.fromEntries(batch));
    for (const [key, entry] of batch) {
      if ((this.all.get(key) ?? null) === entry) this.unsaved.delete(key);
      if (this.#moving.delete(key)) source.put(key, null);
    }
    otherTabs.postMessage(null);
  }
}

/** @param {DraftEntry | null} entry */
const isEntry = (entry) => Boolean(entry?.file?.name || entry?.mark?.cells || entry?.route?.words || entry?.subject || entry?.remove);

/** Of someone who has no role. */
const noDraft = new Entries();
/** By prefix. @type {Map<string, BrowserEntries>} */
const inBrowsers = new Map();
/** By editor, so that what was unsaved when a session ended is saved in their next. @type {Map<string, ServerEntries>} */
const onServer = new Map();
const otherTabs = new BroadcastChannel(`intentgate.draft:${location.pathname}`);
/** Rises when the draft may have been changed elsewhere. */
let outsideChanges = 0;

/** The draft of whoever is signed in. @type {Entries} */
export let entries = noDraft;

/** A draft quotes questions, so those who share a browser share one only if they may read the same subjects. */
function inBrowser() {
  const subjects = server.session?.subjects?.map(({ id }) => id.toLowerCase());
  const prefix = `intentgate.draft${subjects ? JSON.stringify(subjects) : ""}:${location.pathname}:`;
  const draft = inBrowsers.get(prefix) ?? new BrowserEntries(prefix);
  inBrowsers.set(prefix, draft);
  return draft;
}

/** Keeps `entries` in step with the session. Each draw begins with this. */
export function followAccount() {
  const editor = isEditor() ? server.session?.user : null;
  if (editor && !onServer.has(editor)) onServer.set(editor, new ServerEntries());
  const next = (editor && onServer.get(editor)) || (server.session?.role ? inBrowser() : noDraft);
  if (next !== entries) {
    entries = next;
    if (next instanceof ServerEntries) next.isLoaded = false;
    outsideChanges++;
    changed();
  }
  if (next instanceof ServerEntries) next.need([connection(), navigation.visit, outsideChanges]);
}

/** Waits for the saves that are under way. */
export const draftSaved = () => (entries instanceof ServerEntries ? entries.synced : Promise.resolve());

function readAgain() {
  outsideChanges++;
  redraw();
}

otherTabs.addEventListener("message", readAgain);
addEventListener("focus", readAgain);

addEventListener("beforeunload", (event) => {
  if (entries.unsaved.size > 0) event.preventDefault();
});
