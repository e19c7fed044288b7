// The card of the LLM as a teacher: its run, how far it can be trusted, and accepting its labels in bulk.

/** @import { Labelling, LlmLabels } from "../core/replies.js" */
import { confirmed } from "../core/confirm.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { Refusal } from "../core/http.js";
import { actions, awaiting, button, card, failed, hint, linkButton, note, primaryButton, userText, zoneNote } from "../core/parts.js";
import { clock } from "../core/time.js";
import { agreementNote, agreementText, settledLine } from "./agreement.js";
import { acceptLabels, discardLabels, isQueueOutdated, labelling, llmLabels, mayTeach } from "./labelling.js";
import { resumeRun, startRun, stopRun, teaching } from "./labelling.js";
import { ownUpload, refreshQueue } from "./sources.js";
import { say } from "./words.js";

/** @typedef {NonNullable<Labelling["run"]>} Run */

export function teacherCard() {
  const query = labelling();
  return card("teacher", say("teacher"), ...(query.value ? content(query.value) : [awaiting(query)]));
}

const whileIdle = () => ({ disabled: teaching.isPending });

/** @param {Labelling} state */
function content({ isAvailable, run, agreement }) {
  const { failure } = teaching;
  return [
    !isAvailable && el("p.no-llm.quiet", {}, ...withCode(say("noLlm"))),
    isAvailable && !run && hint(say("teacherHint")),
    ...(run ? progress(run, isAvailable) : []),
    isQueueOutdated() && refreshOffer(),
    (run !== null || agreement.asked > 0) && agreementNote(agreement),
    ...(run && mayTeach() ? labels(run, agreement) : []),
    isAvailable && (mayTeach() ? run?.state !== "running" && startButtons() : hint(say("onlyEditorsTeach"))),
    failed(failure),
    failure instanceof Refusal && diagnosticList(failure.diagnostics),
  ];
}

function startButtons() {
  return actions(
    button(say("labelTraffic"), () => startRun("traffic"), whileIdle()),
    ownUpload().value?.upload && button(say("labelUpload"), () => startRun("upload"), whileIdle()),
  );
}

const refreshOffer = () => note("info", el("p", {}, say("hasNewLabels")), actions(primaryButton(say("refreshQueue"), refreshQueue)));

/** @param {Run} run @param {boolean} isAvailable */
function progress(run, isAvailable) {
  const { state, startedBy, startedAt, model, total, done, fault, secondsLeft } = run;
  const stop = state === "running" && button(say("stop"), stopRun, whileIdle());
  const resume = state === "stopped" && isAvailable && button(say("resume"), resumeRun, whileIdle());
  return [
    el("div.heading", {}, el("p.run", {}, el("strong", {}, say(state)), say("doneOf", done, total)), mayTeach() && (stop || resume)),
    state !== "finished" && el("progress", { max: total, value: done, "aria-label": say("teacher") }),
    state === "running" && el("p.time-left", {}, timeLeft(secondsLeft)),
    el("p.started.quiet", {}, userText(say("startedBy", startedBy, clock(startedAt), model))),
    zoneNote(),
    run.failed > 0 && el("p.unanswered", {}, say("unanswered", run.failed)),
    fault !== null && el("p.failure.fault", { role: "alert" }, ...withCode(fault)),
  ];
}

/** @param {number} seconds */
function timeLeft(seconds) {
  const minutes = Math.max(1, Math.ceil(seconds / 60));
  return minutes < 60 ? say("minutesLeft", minutes) : say("hoursLeft", Math.floor(minutes / 60), minutes % 60);
}

/** @param {Run} run @param {Labelling["agreement"]} agreement */
function labels(run, agreement) {
  const query = llmLabels(run);
  const counts = query.value;
  if (run.state === "running") return [counts && settledLine(counts.settled)];
  if (!counts) return [awaiting(query)];
  const { acceptable, disagreements, settled } = counts;
  const attributes = { disabled: teaching.isPending || query.isPending };
  return [
    settledLine(settled),
    el("p.acceptable", {}, acceptable > 0 ? say("acceptable", acceptable, disagreements) : say("noneAcceptable")),
    actions(
      acceptable > 0 && button(say("acceptAll"), () => accept(counts, agreement), attributes),
      linkButton(say("discardLabels"), () => discard(run), attributes),
    ),
  ];
}

/** @param {LlmLabels} counts @param {Labelling["agreement"]} agreement */
async function accept({ acceptable, disagreements }, agreement) {
  const advice = disagreements > 0 ? say("settleFirst", disagreements) : "";
  if (await confirmed(say("acceptQuestion", acceptable, agreementText(agreement), advice), say("acceptAll"))) await acceptLabels();
}

/** @param {Run} run */
async function discard({ startedBy }) {
  if (await confirmed(say("discardLabelsQuestion", startedBy), say("discardLabels"))) await discardLabels();
}
