// The report tab: what was asked and rerouted in a period, and how accurate that was.

/** @import { Counts, Usage } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { isRefusal } from "../core/http.js";
import { TYPES, actions, awaiting, badge, button, card, count, day, failed, field, hint } from "../core/parts.js";
import { input, note, percent } from "../core/parts.js";
import { Action, Query } from "../core/query.js";
import { connection } from "../core/server.js";
import { accuracyCard } from "./accuracy.js";
import { auditCard, auditsVersion, isAuditing } from "./audit.js";
import { dayChart, subjectChart } from "./charts.js";
import { say } from "./words.js";

export { onAuditKey as onKey } from "./audit.js";

const PRESET_DAYS = [7, 30];
/** A date field reports each digit of a year as it is typed. */
const TYPING_PAUSE_MS = 300;

/** @type {Query<Usage>} */
const reporting = new Query(TYPING_PAUSE_MS);
const downloading = new Action();
const period = { since: firstOfLast(30), until: "" };

/** @param {number} days */
function firstOfLast(days) {
  const date = new Date();
  date.setDate(date.getDate() - days + 1);
  return day(date);
}

export function draw() {
  if (isAuditing()) return [auditCard()];
  if (period.until !== "" && period.since > period.until) return [controls(null), note("warn", say("backwards"))];
  const report = reporting.need([period, auditsVersion, connection()], () => api.report({ ...period })).fresh;
  if (isRefusal(reporting.failure, 409)) return [card("no-report", say("title"), failed(reporting.failure))];
  if (!report) return [controls(null), awaiting(reporting, say("working"))];
  const hasQuestions = report.total.questions > 0;
  return [
    controls(report),
    report.isPartial && note("warn", say("partial")),
    report.skippedLines > 0 && note("warn", say("skipped", report.skippedLines)),
    totals(report),
    accuracyCard(report.accuracy, period),
    hasQuestions && card("by-day", say("byDay"), ...dayChart(report.days), hint(say("timeZone", report.timeZone))),
    hasQuestions && card("by-subject", say("bySubject"), subjectChart(report.subjects)),
  ];
}

/** @param {Usage | null} report */
function controls(report) {
  /** @param {string} label @param {string} since */
  const preset = (label, since) =>
    button(label, () => Object.assign(period, { since, until: "" }), {
      "aria-pressed": period.since === since && period.until === "",
    });
  /** @param {"xlsx" | "html"} format */
  const download = (format) =>
    button(say(format), () => downloading.run(() => api.downloadReport(period, format)), {
      disabled: !report || downloading.isPending,
    });
  return el(
    "section.card",
    { id: "period" },
    actions(...PRESET_DAYS.map((days) => preset(say("lastDays", days), firstOfLast(days))), preset(say("allTime"), "")),
    actions(
      field(say("since"), input(period.since, (date) => (period.since = date), { type: "date" })),
      field(say("until"), input(period.until, (date) => (period.until = date), { type: "date" })),
    ),
    actions(button(say("refresh"), () => reporting.expire(), { disabled: !report }), download("xlsx"), download("html")),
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
