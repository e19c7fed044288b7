// Publishing and downloading the draft, and the buttons and the key that do so.

/** @import { Preview } from "../core/replies.js" */
/** @import { Cells } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { isRefusal } from "../core/http.js";
import { isKey, keyCap } from "../core/keys.js";
import { navigation } from "../core/navigation.js";
import { failed, note, primaryButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { announce, server } from "../core/server.js";
import { draftSaved, draftVersion } from "./entries.js";
import { markKey, markKeys } from "./entry-keys.js";
import { confirmOverwrites, noteUnforeseen } from "./overwrites.js";
import { canBePublished, isClean, preview, previewing } from "./preview.js";
import { draftEntries, draftSize, dropAll, wholeDraft } from "./store.js";
import { say } from "./words.js";

const PUBLISH_KEY = "p";

const publishing = new Action();
const downloading = new Action();
/** The version of the draft that was last sent. A refusal says nothing of a later one. */
let sentVersion = -1;
/** The version that the key asked to publish before its preview had come. */
let awaitedVersion = -1;
/** The version that the key didn't publish, since its preview wasn't clean. */
let declinedVersion = -1;
/** The keys of the marks that this page has published. @type {Set<string>} */
const publishedMarks = new Set();

/** Rises each time that this page publishes the draft. */
export let publications = 0;

/** @param {Cells} cells */
export const wasPublished = (cells) => markKeys(cells).some((key) => publishedMarks.has(key));

/** A drop, an undo or a removal may take them out again. */
export const forgetPublishedMarks = () => publishedMarks.clear();

/** A preview after each few letters would keep the server busy, so the edit tab has none. */
export const tabHasPreview = () => navigation.tab !== "edit";

const isOffered = () => isEditor() && draftSize() > 0 && tabHasPreview() && !publishing.isPending && !server.fault;

/** The best that this user can do with the draft here: publish it, or download it. */
export function publishButton() {
  if (!isEditor()) return downloadButton(primaryButton);
  const result = preview().fresh;
  const isReady = isOffered() && result !== null && canBePublished(result);
  const attributes = { disabled: !isReady, "aria-keyshortcuts": PUBLISH_KEY };
  return primaryButton(el("span", {}, keyCap(PUBLISH_KEY), say(publishLabel(result))), () => result && publish(result), attributes);
}

/** @param {Preview | null} result */
function publishLabel(result) {
  if (publishing.isPending) return "publishing";
  if (awaitedVersion === draftVersion) return "publishOnceTried";
  return result?.willBeHeld ? "publishForApproval" : "publish";
}

/** @param {KeyboardEvent} event */
export function onPublishKey(event) {
  if (!isKey(event, PUBLISH_KEY) || !isOffered()) return false;
  const { fresh, isPending } = preview();
  if (isPending) awaitedVersion = draftVersion;
  else if (fresh && canBePublished(fresh)) void publish(fresh);
  else declinedVersion = draftVersion;
  return true;
}

/** Carries out a key press that was waiting for the preview. Any change of the draft meanwhile calls it off. */
export function publishIfAwaited() {
  if (awaitedVersion !== draftVersion || (isOffered() && preview().isPending)) return;
  awaitedVersion = -1;
  const result = isOffered() ? preview().fresh : null;
  if (result && isClean(result)) void publish(result);
  else declinedVersion = draftVersion;
}

/** @param {typeof primaryButton} kind */
export function downloadButton(kind) {
  const download = () => downloading.run(() => api.downloadDraft(wholeDraft()));
  return kind(say("download"), download, { disabled: downloading.isPending });
}

/** Why the draft can't be published from here, if so. */
export const whyNotPublish = () => !isEditor() && note("info", say("onlyEditors"));

export function sendingFailure() {
  const failure = (sentVersion === draftVersion && publishing.failure) || downloading.failure;
  return failed(failure) || (declinedVersion === draftVersion && el("p.failure", { role: "alert" }, say("keyDeclined")));
}

/** @param {Preview} foreseen */
async function publish(foreseen) {
  const [draft, sent, version] = [wholeDraft(), draftEntries(), draftVersion];
  declinedVersion = -1;
  if (foreseen.overwritten > 0 && !(await confirmOverwrites(foreseen))) return;
  sentVersion = version;
  downloading.failure = null;
  await publishing.run(async () => {
    const outcome = await api.publish(draft).catch((failure) => {
      // The rules have changed since the preview, and a new one shows how.
      if (isRefusal(failure, 409) || isRefusal(failure, 422)) previewing.expire();
      throw failure;
    });
    if (draft.remove.length > 0) forgetPublishedMarks();
    for (const { cells } of draft.marks) publishedMarks.add(markKey(cells));
    publications++;
    noteUnforeseen(foreseen, outcome);
    dropAll(sent);
    await Promise.all([announce(outcome), draftSaved()]);
  });
}
