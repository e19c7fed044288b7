// The LLM's run and its labels, as the server has them, and the calls that change them.

/** @import { Labelling, LlmLabels } from "../core/replies.js" */
import { isEditor, isLimited } from "../core/access.js";
import * as api from "../core/api.js";
import { navigation } from "../core/navigation.js";
import { Action, Query } from "../core/query.js";
import { redraw } from "../core/redraw.js";
import { announce, connection, rulesState } from "../core/server.js";
import { edition, refreshQueue } from "./sources.js";

const POLL_MS = 1_000;

/** @type {Query<Labelling>} */
const progress = new Query();
/** @type {Query<LlmLabels>} */
const counts = new Query();
export const teaching = new Action();
let polls = 0;
let nextPoll = 0;
/** The edition of the queue that was on show while the LLM was last at work. */
let outdatedEdition = "";

export const mayTeach = () => isEditor() && !isLimited();

/** Whether a run that has labelled questions has ended since the queue was read. */
export function isQueueOutdated() {
  const run = progress.value?.run;
  return Boolean(run && run.state !== "running" && run.done > run.failed) && outdatedEdition === edition();
}

/** It is polled while a run goes on, for as long as it is drawn. */
export function labelling() {
  const query = progress.need([edition(), connection(), polls], api.labelling);
  if (query.fresh?.run?.state === "running") {
    outdatedEdition = edition();
    nextPoll ||= setTimeout(poll, POLL_MS);
  }
  return query;
}

function poll() {
  clearTimeout(nextPoll);
  nextPoll = 0;
  polls++;
  redraw();
}

/** They are costly to count, so they don't follow each poll. @param {NonNullable<Labelling["run"]>} run */
export const llmLabels = ({ startedAt, state }) => counts.need([navigation.visit, rulesState(), startedAt, state], api.llmLabels);

/** @param {() => Promise<Labelling>} call */
function change(call) {
  return teaching.run(async () => {
    try {
      progress.value = await call();
    } finally {
      poll();
    }
  });
}

/** A short run may be over before the first poll. @param {() => Promise<Labelling>} call */
function setRunning(call) {
  return change(async () => {
    const reply = await call();
    outdatedEdition = edition();
    return reply;
  });
}

/** @param {"traffic" | "upload"} source */
export const startRun = (source) => setRunning(() => api.startLabelling(source));

export const resumeRun = () => setRunning(() => api.actOnLabelling("resume"));

export const stopRun = () => change(() => api.actOnLabelling("stop"));

export const discardLabels = () => change(() => api.actOnLabelling("discard").finally(refreshQueue));

export function acceptLabels() {
  return teaching.run(async () => {
    await announce(await api.acceptLabels());
    refreshQueue();
  });
}
