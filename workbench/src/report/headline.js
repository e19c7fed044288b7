// What the report opens with: whether intentgate helps, in a sentence and a chart.

/** @import { Score, Usage } from "../core/replies.js" */
import { isEditor } from "../core/access.js";
import { el } from "../core/dom.js";
import { count, hint, percent } from "../core/parts.js";
import { shareBar } from "./charts.js";
import { auditScope } from "./score.js";
import { say } from "./words.js";

/** @param {Usage} report */
export function headline({ accuracy, total }) {
  if (!accuracy?.router || !accuracy.usersChoice) return unmeasured(accuracy);
  const { marked, router, usersChoice, picks } = accuracy;
  return [
    el("p.lead", {}, say("headline", marked, router.right, usersChoice.right, picks.overruled, picks.right)),
    el(
      "dl.outcomes",
      {},
      bar("withUs", router.right, marked),
      bar("withoutUs", usersChoice.right, marked),
      bar("overruledPicks", picks.overruled, picks.right, marked),
    ),
    hint(say("headlineBasis", auditScope(accuracy)), total.observed > 0 && say("headlineObserved")),
  ];
}

/** @param {Score | null} audit One that has too few marks. */
function unmeasured(audit) {
  return [
    el("p.lead", {}, audit ? say("tooFewMarks", audit.marked) : say("noAudit")),
    hint(say(isEditor() ? "howToAudit" : "askForAudit")),
  ];
}

/**
 * @param {"withUs" | "withoutUs" | "overruledPicks"} name @param {number} part @param {number} whole
 * @param {number} [scale] How many questions the full width stands for.
 */
function bar(name, part, whole, scale = whole) {
  return el(
    `div.${name}`,
    {},
    el("dt", {}, say(name)),
    el("dd.scale", {}, shareBar(part / scale, whole / scale)),
    el("dd", {}, el("strong", {}, count(part)), el("span.quiet", {}, ` / ${count(whole)} · ${percent(part, whole)}`)),
  );
}
