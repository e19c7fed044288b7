// Marking an audit, one question at a time. Neither our decision nor the score so far is shown,
// since either would sway the person who marks.

/** @import { BlindAudit, BlindItem } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { labelButton, labelButtons, labelOfKey } from "../core/labels.js";
import { actions, busy, button, failed, hint, maskHint, subjectName, userText } from "../core/parts.js";
import { redraw } from "../core/redraw.js";
import { scoreChart } from "./score.js";
import { say } from "./words.js";

const UNCLEAR_KEY = "9";

/**
 * @typedef {object} Sitting
 * @property {BlindAudit} audit As the server last had it.
 * @property {number} at
 * @property {{id: string, mark: string}[]} unsent Oldest first. The next question doesn't wait for them.
 * @property {unknown} failure
 */

/** @type {Sitting | null} */
let sitting = null;
/** Rises when an audit is left, since its marks change the report. */
export let auditsVersion = 0;

export const isAuditing = () => sitting !== null;

/** @param {BlindAudit} audit */
export function startAudit(audit) {
  sitting = { audit, at: firstUnmarked(audit), unsent: [], failure: null };
  scrollTo(0, 0);
}

function leave() {
  sitting = null;
  auditsVersion++;
}

/** @param {BlindAudit} audit */
function firstUnmarked({ items }) {
  const at = items.findIndex(({ mark }) => mark === null);
  return at < 0 ? items.length : at;
}

/** @param {Sitting} sitting @param {BlindItem} item */
const markOf = ({ unsent }, item) => unsent.filter(({ id }) => id === item.id).slice(-1)[0]?.mark ?? item.mark;

export function auditCard() {
  if (!sitting) return null;
  const { audit, at, unsent, failure } = sitting;
  const item = audit.items[at];
  const result = unsent.length > 0 ? [busy(say("saving"))] : [el("p.text", {}, say("finished")), ...scoreChart(audit.score)];
  return el(
    "section.card",
    { id: "audit" },
    el("div.heading", {}, el("h2", {}, say("auditTitle")), button(say("backToReport"), leave, { disabled: unsent.length > 0 })),
    el("progress", { max: audit.items.length, value: at, "aria-label": say("auditTitle") }),
    failed(failure, say("notSaved")),
    ...(item ? question(sitting, item) : result),
    actions(
      button(say("back"), () => move(-1), { disabled: at === 0 }),
      item && button(say("forward"), () => move(1), { disabled: markOf(sitting, item) === null }),
    ),
    item && hint(say("auditHint")),
  );
}

/** @param {Sitting} sitting @param {BlindItem} item */
function question(sitting, item) {
  const { subject, history } = item;
  const chosen = markOf(sitting, item);
  return [
    el(
      "div.asked",
      { "aria-live": "polite" },
      el("p.position", {}, say("position", sitting.at + 1, sitting.audit.items.length), subject && " · ", subject && userText(subjectName(subject))),
      ...history.map((earlier) => hint(say("earlierTurn"), userText(earlier))),
      el("p.text", {}, userText(item.question)),
      maskHint([...history, item.question]),
    ),
    el(
      "div.labels",
      { role: "group", "aria-label": say("whichMode") },
      el("span.quiet", {}, say("whichMode")),
      ...labelButtons(chosen, mark),
      labelButton(say("unclear"), UNCLEAR_KEY, chosen === "unclear", () => mark("unclear")),
    ),
  ];
}

/** Only an unbroken run of marks is scored, so no question can be skipped. @param {1 | -1} step */
function move(step) {
  if (!sitting) return;
  const item = sitting.audit.items[sitting.at];
  if (step < 0 ? sitting.at > 0 : item && markOf(sitting, item) !== null) sitting.at += step;
}

/** @param {string} label */
function mark(label) {
  const item = sitting?.audit.items[sitting.at];
  if (!sitting || !item) return;
  sitting.unsent.push({ id: item.id, mark: label });
  sitting.at++;
  sitting.failure = null;
  if (sitting.unsent.length === 1) void send(sitting);
}

/** @param {Sitting} sitting */
async function send(sitting) {
  for (let next = sitting.unsent[0]; next; next = sitting.unsent[0]) {
    const { id, mark } = next;
    try {
      sitting.audit = await api.markAudit(sitting.audit.score.name, id, mark);
      sitting.unsent.shift();
    } catch (failure) {
      Object.assign(sitting, { failure, unsent: [], at: sitting.audit.items.findIndex((item) => item.id === id) });
    }
    redraw();
  }
}

/** @param {KeyboardEvent} event */
export function onAuditKey(event) {
  if (!sitting) return false;
  const label = event.key === UNCLEAR_KEY && !event.repeat ? "unclear" : labelOfKey(event);
  if (label) mark(label);
  else if (event.key === "ArrowLeft") move(-1);
  else if (event.key === "ArrowRight") move(1);
  else return false;
  return true;
}

addEventListener("beforeunload", (event) => {
  if (sitting?.unsent.length) event.preventDefault();
});
