// Marking an audit, one question at a time. Neither our decision, nor a suggestion, nor the score so far is shown,
// since each would sway the person who marks.

/** @import { BlindAudit, BlindItem } from "../core/replies.js" */
import { firstOf } from "../core/changes.js";
import { el } from "../core/dom.js";
import { reason } from "../core/http.js";
import { labelButton, labelButtons, labelOfKey } from "../core/labels.js";
import { actions, badge, busy, button, failed, hint, linkButton, maskHint, note, subjectName, userText } from "../core/parts.js";
import { Action } from "../core/query.js";
import { scoreChart } from "./score.js";
import { Sitting } from "./sitting.js";
import { say } from "./words.js";

const UNCLEAR_KEY = "9";
const FIRST_MARKS = 50;

/** @type {Sitting | null} */
let sitting = null;
const reloading = new Action();
/** Rises when an audit is left, since its marks change the report. */
export let auditsVersion = 0;

export const isAuditing = () => sitting !== null;

/** @param {BlindAudit} audit */
export function startAudit(audit) {
  sitting = new Sitting(audit);
  scrollTo(0, 0);
}

function leave() {
  sitting = null;
  reloading.failure = null;
  auditsVersion++;
}

export const auditCard = () => sitting && cardOf(sitting);

/** @param {Sitting} sitting */
function cardOf(sitting) {
  const { audit, item, unsent } = sitting;
  return el(
    "section.card",
    { id: "audit" },
    el("div.heading", {}, el("h2", {}, say("auditTitle")), button(say("backToReport"), leave, { disabled: unsent.length > 0 })),
    el("progress", { max: audit.items.length, value: sitting.markedCount, "aria-label": say("auditTitle") }),
    ...(item ? question(sitting, item) : ending(sitting)),
    actions(
      button(say("back"), () => sitting.move(-1), { disabled: !sitting.canMove(-1) }),
      item && button(say("forward"), () => sitting.move(1), { disabled: !sitting.canMove(1) }),
    ),
    // These stand under the buttons, which so stay where the pointer is.
    ...unsavedNotes(sitting),
    item && audit.withColleagues.length > 0 && el("p.colleagues.quiet", {}, userText(say("alsoMarking", colleagues(audit)))),
    item && hint(say("auditHint")),
    !item && unsent.length === 0 && sitting.isFinished && markList(sitting),
  );
}

/** @param {BlindAudit} audit */
const colleagues = ({ withColleagues }) => withColleagues.join(say("separator"));

/** @param {Sitting} sitting */
function unsavedNotes({ unsent, overdue, lost, forestalled }) {
  const row = (/** @type {(typeof forestalled)[number]} */ { question, failure }) =>
    el("li", {}, userText(say("forestalled", question, reason(failure))));
  return [
    overdue.isSo && el("p.failure", { role: "alert", "data-key": "unsaved" }, say("stillUnsaved", unsent.length)),
    lost && failed(lost.failure, say("notSaved", lost.count)),
    forestalled.length > 0 && note("warn", el("ul.forestalled", { role: "alert" }, ...forestalled.map(row))),
  ];
}

/** @param {Sitting} sitting */
function ending(sitting) {
  const { audit, unsent } = sitting;
  if (unsent.length > 0) return [busy(say("saving"))];
  if (sitting.isFinished) return [el("p.text", {}, say("finished")), ...scoreChart(audit.score)];
  return [
    el("p.text", {}, say("ownPartDone")),
    el("p.colleagues", {}, userText(say("restWith", colleagues(audit)))),
    actions(button(say("lookAgain"), () => reloading.run(() => sitting.reload()), { disabled: reloading.isPending })),
    failed(reloading.failure),
  ];
}

/** @param {Sitting} sitting */
function markList(sitting) {
  const show = (/** @type {BlindItem} */ item) => {
    sitting.show(item);
    scrollTo(0, 0);
  };
  const row = (/** @type {BlindItem} */ item) =>
    el(
      "li",
      { "data-key": item.id },
      linkButton(userText(item.question), () => show(item)),
      item.mark === "unclear" ? el("span.tag", {}, say("unclear")) : badge(item.mark ?? ""),
      el("span.marker.quiet", {}, userText(item.markedBy)),
    );
  return el("ol.lines", { id: "audit-marks" }, ...firstOf(sitting, sitting.audit.items, FIRST_MARKS, row));
}

/** @param {Sitting} sitting @param {BlindItem} item */
function question(sitting, item) {
  const { subject, history, markedBy } = item;
  const { items } = sitting.audit;
  const chosen = sitting.markOf(item);
  const disabled = !sitting.mayMark(item);
  return [
    el(
      "div.asked",
      { "aria-live": "polite" },
      el("p.position", {}, say("position", items.indexOf(item) + 1, items.length), subject && " · ", subject && userText(subjectName(subject))),
      ...history.map((earlier) => hint(say("earlierTurn"), userText(earlier))),
      el("p.text", {}, userText(item.question)),
      maskHint([...history, item.question]),
      markedBy !== null && el("p.marker.quiet", {}, userText(say(disabled ? "markedByColleague" : "markedBy", markedBy))),
    ),
    el(
      "div.labels",
      { role: "group", "aria-label": say("whichMode") },
      el("span.quiet", {}, say("whichMode")),
      ...labelButtons(chosen, (label) => sitting.mark(label), disabled),
      labelButton(say("unclear"), UNCLEAR_KEY, chosen === "unclear", () => sitting.mark("unclear"), { disabled }),
    ),
  ];
}

/** @param {KeyboardEvent} event */
export function onAuditKey(event) {
  if (!sitting) return false;
  const label = event.key === UNCLEAR_KEY && !event.repeat ? "unclear" : labelOfKey(event);
  if (label) sitting.mark(label);
  else if (event.key === "ArrowLeft") sitting.move(-1);
  else if (event.key === "ArrowRight") sitting.move(1);
  else return false;
  return true;
}

addEventListener("beforeunload", (event) => {
  if (sitting?.unsent.length) event.preventDefault();
});
