// What the draft would do, as the server finds by trying it.

/** @import { Preview } from "../core/replies.js" */
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { draftVersion } from "./entries.js";
import { wholeDraft } from "./store.js";

/** Long enough for the next key press of someone who is marking a queue. */
const PREVIEW_DELAY_MS = 500;
const TEST_FAILED = "IG405";

/** @type {Query<Preview>} */
export const previewing = new Query(PREVIEW_DELAY_MS);

/** Questions keep coming, so each visit to the draft's tab tries it afresh. */
export function preview() {
  const visit = navigation.tab === "draft" ? navigation.visit : null;
  return previewing.need([draftVersion, rulesState(), visit], () => api.preview(wholeDraft()));
}

/** @param {Preview} result */
export const canBePublished = ({ ok, conflicts }) => ok && conflicts.length === 0;

/** The tests that fail with the draft, and not under the live rules. @param {Preview} result */
export function brokenTests({ diagnostics }) {
  const live = server.status?.diagnostics ?? [];
  return diagnostics.filter(({ code, file, line }) => code === TEST_FAILED && !live.some((one) => one.code === code && one.file === file && one.line === line));
}

/** Whether it has nothing that its author should read before it goes live. @param {Preview} result */
export const isClean = (result) => canBePublished(result) && result.marks.every(({ holds }) => holds) && brokenTests(result).length === 0;
