// The report tab: whether intentgate helps, and what was asked and rerouted in a period.

/** @import { Child } from "../core/dom.js" */
/** @import { Counts, Usage } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { TYPES, actions, awaiting, badge, button, card, count, failed, hint, note, percent, zoneNote } from "../core/parts.js";
import { Action, Query } from "../core/query.js";
import { connection } from "../core/server.js";
import { clock } from "../core/time.js";
import { accuracyCard } from "./accuracy.js";
import { auditCard, auditsVersion, isAuditing } from "./audit.js";
import { subjectChart } from "./charts.js";
import { countsByDay, sharesByDay } from "./day-charts.js";
import { headline } from "./headline.js";
import { period, periodControls } from "./period.js";
import { subjectAccuracyCard } from "./subject-accuracy.js";
import { say } from "./words.js";

export { onAuditKey as onKey } from "./audit.js";

/** A date field reports each digit of a year as it is typed. */
const TYPING_PAUSE_MS = 300;

/** @type {Query<Usage>} */
const reporting = new Query(TYPING_PAUSE_MS);
const downloading = new Action();

/** @param {Child[]} content */
const opening = (...content) => el("section.card", { id: "headline" }, ...content);

export function draw() {
  if (isAuditing()) return [auditCard()];
  const dates = period();
  if (dates.until !== "" && dates.since > dates.until) return [opening(note("warn", say("backwards"))), controls(null)];
  const report = reporting.need([dates, navigation.visit, auditsVersion, connection()], () => api.report(dates)).fresh;
  if (!report) return [opening(awaiting(reporting, say("working"))), controls(null)];
  const hasQuestions = report.total.questions > 0;
  return [
    opening(...headline(report)),
    controls(report),
    report.isPartial && note("warn", say("partial")),
    report.skippedLines > 0 && note("warn", say("skipped", report.skippedLines)),
    subjectAccuracyCard(report),
    hasQuestions && card("by-day", say("byDay"), ...countsByDay(report.days), hint(say("timeZone", report.timeZone))),
    hasQuestions && card("shares-by-day", say("sharesByDay"), ...sharesByDay(report.days), hint(say("unsureMeans"))),
    totals(report),
    accuracyCard(report.accuracy),
    hasQuestions && card("by-subject", say("bySubject"), subjectChart(report.subjects)),
  ];
}

/** @param {Usage | null} report */
function controls(report) {
  /** @param {"xlsx" | "html"} format */
  const download = (format) =>
    button(say(format), () => downloading.run(() => api.downloadReport(period(), format)), {
      disabled: !report || downloading.isPending,
    });
  return el(
    "section.card",
    { id: "period" },
    ...periodControls(),
    actions(button(say("refresh"), () => reporting.expire(), { disabled: !report }), download("xlsx"), download("html")),
    el("div.counted", {}, report && el("p", {}, say("countedAt", clock(report.countedAt))), zoneNote()),
    failed(downloading.failure),
  );
}

/** @param {Usage} report */
function totals({ total, types, trend }) {
  /** @param {"questions" | "rerouted" | "askedAgain"} name */
  const figure = (name) => {
    const measure = (/** @type {Counts} */ counts) =>
      name === "questions" ? count(counts.questions) : percent(counts[name], counts.questions);
    return el(
      "div.figure",
      { "data-key": name },
      el("dt", {}, say(name)),
      el("dd", {}, el("strong", {}, count(total[name])), name !== "questions" && el("span.quiet", {}, ` ${measure(total)}`)),
      trend && el("dd.trend", {}, say("latestDays", trend.days, measure(trend.latest))),
      trend && el("dd.trend", {}, say("daysBefore", trend.days, measure(trend.before))),
    );
  };
  const byType = TYPES.map((type) =>
    el("li", {}, badge(type), ` ${count(types[type] ?? 0)} `, el("span.quiet", {}, percent(types[type] ?? 0, total.questions))),
  );
  return card(
    "totals",
    say("totals"),
    el("dl.figures", {}, figure("questions"), figure("rerouted"), figure("askedAgain")),
    total.questions > 0 ? el("ul.totals", {}, ...byType) : hint(say("noQuestions")),
    total.observed > 0 && hint(say("observed", total.observed)),
    hint(say("glossary")),
  );
}
