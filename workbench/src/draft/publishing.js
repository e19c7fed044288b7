// Previewing, publishing and downloading the draft, and the buttons that do so.

/** @import { Preview } from "../core/replies.js" */
/** @import { Cells } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import * as api from "../core/api.js";
import { isRefusal } from "../core/http.js";
import { navigation } from "../core/navigation.js";
import { failed, note, primaryButton } from "../core/parts.js";
import { Action, Query } from "../core/query.js";
import { announce, rulesState, server } from "../core/server.js";
import { draftSaved, draftVersion } from "./entries.js";
import { markKey, markKeys } from "./mark-key.js";
import { draftEntries, dropAll, wholeDraft } from "./store.js";
import { say } from "./words.js";

/** Long enough for the next key press of someone who is marking a queue. */
const PREVIEW_DELAY_MS = 500;

/** @type {Query<Preview>} */
const previewing = new Query(PREVIEW_DELAY_MS);
const publishing = new Action();
const downloading = new Action();
/** The version of the draft that was last sent. A refusal says nothing of a later one. */
let sentVersion = -1;
/** The keys of the marks that this page has published. @type {Set<string>} */
const publishedMarks = new Set();

/** @param {Cells} cells */
export const wasPublished = (cells) => markKeys(cells).some((key) => publishedMarks.has(key));

/** A drop, an undo or a removal may take them out again. */
export const forgetPublishedMarks = () => publishedMarks.clear();

/** What the draft would do. Questions keep coming, so each visit to its tab tries it afresh. */
export function preview() {
  const visit = navigation.tab === "draft" ? navigation.visit : null;
  return previewing.need([draftVersion, rulesState(), visit], () => api.preview(wholeDraft()));
}

/** The best that this user can do with the draft here: publish it, or download it. */
export function publishButton() {
  if (!isEditor()) return downloadButton(primaryButton);
  const result = preview().fresh;
  const isReady = result?.ok && result.conflicts.length === 0 && !publishing.isPending && !server.fault;
  const label = publishing.isPending ? "publishing" : result?.willBeHeld ? "publishForApproval" : "publish";
  return primaryButton(say(label), publish, { disabled: !isReady });
}

/** @param {typeof primaryButton} kind */
export function downloadButton(kind) {
  const download = () => downloading.run(() => api.downloadDraft(wholeDraft()));
  return kind(say("download"), download, { disabled: downloading.isPending });
}

/** Why the draft can't be published from here, if so. */
export const whyNotPublish = () => !isEditor() && note("info", say("onlyEditors"));

export function sendingFailure() {
  return failed((sentVersion === draftVersion && publishing.failure) || downloading.failure);
}

function publish() {
  const [draft, sent] = [wholeDraft(), draftEntries()];
  sentVersion = draftVersion;
  downloading.failure = null;
  void publishing.run(async () => {
    const verdict = await api.publish(draft).catch((failure) => {
      // The rules have changed since the preview, and a new one shows how.
      if (isRefusal(failure, 409) || isRefusal(failure, 422)) previewing.expire();
      throw failure;
    });
    if (draft.remove.length > 0) forgetPublishedMarks();
    for (const { cells } of draft.marks) publishedMarks.add(markKey(cells));
    dropAll(sent);
    await Promise.all([announce(verdict), draftSaved()]);
  });
}
