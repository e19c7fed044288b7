// Where the queue's questions come from: the user's upload if they have one, or else live traffic.
// Only what this user does reads them again, so that no row moves under someone who is marking.

/** @import { Classified, OwnUpload, Queue } from "../core/replies.js" */
/** @import { Cells } from "../core/types.js" */
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { Query } from "../core/query.js";
import { publications, wasPublished } from "../draft/publishing.js";

export const choice = { subject: "", prefersLive: false };

/** @type {Query<Queue>} */
const live = new Query();
/** @type {Query<OwnUpload>} */
const uploaded = new Query();
let refreshes = 0;
/** What a write has just answered, which saves reading it again. @type {OwnUpload | null} */
let knownUpload = null;

/** Differs each time that the queue is read again. */
export const edition = () => [navigation.visit, publications, refreshes].join();

export const refreshQueue = () => refreshes++;

/**
 * The server may still list a published mark's question, while it waits for approval or to reach every replica.
 * @template {{cells: Cells}} Item @param {Item[]} items
 */
const unpublished = (items) => items.filter(({ cells }) => !wasPublished(cells));

export function liveQueue() {
  return live.need([edition(), choice.subject], async () => {
    const queue = await api.queue(choice.subject);
    return { ...queue, questions: unpublished(queue.questions) };
  });
}

export function ownUpload() {
  return uploaded.need([edition()], async () => {
    const known = knownUpload;
    knownUpload = null;
    const { upload } = known ?? (await api.upload());
    return { upload: upload && { ...upload, questions: unpublished(upload.questions), labelled: unpublished(upload.labelled) } };
  });
}

/** @param {Classified | null} upload */
export function showUpload(upload) {
  // On another tab it would lie unused, and be out of date by the next visit.
  knownUpload = navigation.tab === "review" ? { upload } : null;
  choice.prefersLive = false;
  refreshQueue();
}

/** Live traffic waits for the upload, since reading a queue reserves its questions in place of any others. */
export function showsLive() {
  const { isPending, value } = ownUpload();
  return !isPending && (choice.prefersLive || !value?.upload);
}

/** @param {boolean} prefersLive */
export function prefer(prefersLive) {
  choice.prefersLive = prefersLive;
  // A user has one set of reserved questions, which the other queue has taken.
  if (prefersLive) live.expire();
  else uploaded.expire();
}

/** The queue on show, once it has come. */
export const shownQueue = () => (showsLive() ? liveQueue().fresh : (ownUpload().fresh?.upload ?? null));
