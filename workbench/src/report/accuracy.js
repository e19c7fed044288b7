// The report's accuracy, the audits that it comes from, and the form that draws a new one.

/** @import { Audits, Score } from "../core/replies.js" */
import { isEditor } from "../core/access.js";
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { actions, button, card, failed, field, hint, linkButton, percent, select, userText } from "../core/parts.js";
import { Action, Query } from "../core/query.js";
import { connection } from "../core/server.js";
import { auditsVersion, startAudit } from "./audit.js";
import { period } from "./period.js";
import { auditScope, scoreChart } from "./score.js";
import { say } from "./words.js";

const SIZES = [30, 50, 100, 200, 400, 1000];
/** Half the width of a 95% interval round an accuracy of 90%, in points, for a sample of one. */
const MARGIN_OF_ONE = 100 * 1.96 * Math.sqrt(0.9 * 0.1);

/** @type {Query<Audits>} */
const listing = new Query();
export const opening = new Action();
let size = "100";
/** Whether the last audit was asked for beside a subject, which is where its failure then shows. */
let wasOfSubject = false;

/** @param {string} subject Empty for all. */
export function drawAudit(subject) {
  wasOfSubject = subject !== "";
  return opening.run(async () => startAudit(await api.drawAudit(period(), Number(size), subject)));
}

/** @param {string} name */
function openAudit(name) {
  wasOfSubject = false;
  return opening.run(async () => startAudit(await api.audit(name)));
}

/** @param {boolean} isOfSubject */
export const drawingFailure = (isOfSubject) => isOfSubject === wasOfSubject && failed(opening.failure);

/** @param {Score | null} accuracy */
export function accuracyCard(accuracy) {
  const audits = listing.need([navigation.visit, auditsVersion, connection()], api.audits).value?.audits ?? [];
  return card(
    "accuracy",
    say("accuracy"),
    ...scoreChart(accuracy),
    isEditor() ? drawForm() : hint(say("onlyEditors")),
    drawingFailure(false) || failed(listing.failure),
    audits.length > 0 && el("ul.lines.tall", { id: "audits" }, ...audits.map(auditRow)),
  );
}

function drawForm() {
  const sizes = SIZES.map((size) => [String(size), say("size", size, Math.round(MARGIN_OF_ONE / Math.sqrt(size)))]);
  return actions(
    field(say("sample"), select(size, (chosen) => (size = chosen), sizes)),
    button(say(opening.isPending ? "drawing" : "draw"), () => drawAudit(""), { disabled: opening.isPending }),
  );
}

/** @param {Score} score */
function auditRow(score) {
  const { name, marked, unclear, waiting, size, router } = score;
  const isFinished = marked + unclear >= size;
  return el(
    "li",
    { "data-key": name },
    el("span", {}, userText(auditScope(score)), el("span.quiet", {}, " · ", say("progress", marked + unclear + waiting, size))),
    isFinished && router && el("strong", {}, percent(router.share)),
    isEditor() && linkButton(say(isFinished ? "lookOver" : "goOn"), () => openAudit(name)),
  );
}
