// What the audits say of each subject, and whether it is ready to be enforced.

/** @import { Subject, SubjectAccuracy, Usage } from "../core/replies.js" */
import { isEditor } from "../core/access.js";
import { el } from "../core/dom.js";
import { card, count, hint, linkButton, percent, subjectName, userText } from "../core/parts.js";
import { server } from "../core/server.js";
import { drawAudit, drawingFailure, opening } from "./accuracy.js";
import { intervalChart } from "./charts.js";
import { say } from "./words.js";

const TONES = { ready: "good", notReady: "bad", undecided: "quiet" };

/** @param {Usage} report */
export function subjectAccuracyCard({ accuracyBySubject, subjects, total }) {
  const audited = new Set(accuracyBySubject.map(({ id }) => id.toLowerCase()));
  const unaudited = subjects.filter(({ id }) => id !== "" && !audited.has(id.toLowerCase())).sort((a, b) => b.questions - a.questions);
  if (audited.size + unaudited.length === 0) return null;
  const showsReadiness = Boolean(server.status?.observe || server.status?.rollout) || total.observed > 0;
  const headings = [say("subject"), say("audited"), say("withUsShort"), say("withoutUsShort"), say("overruledShort")];
  const rows = [...accuracyBySubject.map((one) => row(one, one, showsReadiness)), ...unaudited.map((one) => row(one, null, showsReadiness))];
  return card(
    "subject-accuracy",
    say("accuracyBySubject"),
    showsReadiness && el("p.summary", {}, readySummary(accuracyBySubject)),
    el(
      "div.tall.taller",
      { tabindex: 0 },
      el("table", {}, el("thead", {}, el("tr", {}, ...headings.map((text) => el("th", { scope: "col" }, text)))), el("tbody", {}, ...rows)),
    ),
    drawingFailure(true),
    hint(say("subjectBasis"), showsReadiness && say("readinessMeans")),
  );
}

/** @param {SubjectAccuracy[]} subjects */
function readySummary(subjects) {
  const ready = subjects.filter(({ readiness }) => readiness === "ready").map(subjectName);
  return ready.length > 0 ? userText(say("readySubjects", ready.join(say("separator")))) : say("noneReady");
}

/** @param {Subject} subject @param {SubjectAccuracy | null} found @param {boolean} showsReadiness */
function row(subject, found, showsReadiness) {
  const readiness = found?.readiness ?? "undecided";
  const figures = found
    ? [
        [count(found.marked)],
        [percent(found.router.share), intervalChart(found.router)],
        [percent(found.usersChoice.share), intervalChart(found.usersChoice)],
        [`${count(found.picks.overruled)} / ${count(found.picks.right)}`],
      ]
    : [["0"], ["–"], ["–"], ["–"]];
  return el(
    "tr",
    { "data-key": subject.id },
    el(
      "th",
      { scope: "row" },
      el(
        "div.actions",
        {},
        userText(subjectName(subject)),
        showsReadiness && el(`span.readiness.tag.${TONES[readiness]}`, {}, say(readiness)),
        isEditor() && subject.id !== "" && linkButton(say("auditSubject"), () => drawAudit(subject.id), { disabled: opening.isPending }),
      ),
    ),
    ...figures.map((content) => el("td", {}, ...content)),
  );
}
