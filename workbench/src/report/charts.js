// The report's bars and tables. Positions are percentages, so they fit any width while their text keeps its size.

/** @import { Child } from "../core/dom.js" */
/** @import { Counts, InSubject, Rate } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { count, percent, subjectName, userText } from "../core/parts.js";
import { say } from "./words.js";

/** Each is drawn over the one before. */
export const SERIES = /** @type {const} */ (["questions", "rerouted", "askedAgain"]);
export const SHARES = /** @type {const} */ (["rerouted", "unsure", "askedAgain"]);

/** @param {number} fraction */
export const at = (fraction) => `${(100 * fraction).toFixed(3)}%`;

/** @param {InSubject[]} subjects */
export function subjectChart(subjects) {
  const most = Math.max(1, ...subjects.map(({ questions }) => questions));
  const rows = [...subjects].sort((a, b) => b.questions - a.questions);
  const label = (/** @type {InSubject} */ subject) => {
    const bars = SERIES.map((series) => el(`rect.${series}`, { width: at(subject[series] / most), height: "100%" }));
    return el("div", {}, userText(subjectName(subject)), el("svg.bars", { "aria-hidden": true }, ...bars));
  };
  return table(say("subject"), rows.map((subject) => [label(subject), subject]));
}

/** @param {string} heading @param {[Child, Counts][]} rows */
export function table(heading, rows) {
  const headings = [heading, say("questions"), ...SHARES.map((series) => say(series))].map((text) => el("th", { scope: "col" }, text));
  const body = rows.map(([label, counts]) => {
    const { questions } = counts;
    const share = (/** @type {number} */ part) => el("td", {}, count(part), el("small", {}, percent(part, questions)));
    return el("tr", {}, el("th", { scope: "row" }, label), el("td", {}, count(questions)), ...SHARES.map((series) => share(counts[series])));
  });
  return el("div.tall.taller", { tabindex: 0 }, el("table", {}, el("thead", {}, el("tr", {}, ...headings)), el("tbody", {}, ...body)));
}

/** A part of a whole, both as fractions of the full width. @param {number} part @param {number} whole */
export function shareBar(part, whole) {
  return el("svg.share", { "aria-hidden": true }, el("rect.whole", { width: at(whole), height: "100%", rx: 3 }), el("rect.part", { width: at(part), height: "100%", rx: 3 }));
}

/** A share on a scale from none to all, with its interval round it. @param {Rate} rate */
export function intervalChart({ share, low, high }) {
  return el(
    "svg.interval",
    { "aria-hidden": true },
    el("line", { x1: 0, x2: "100%", y1: "50%", y2: "50%" }),
    el("rect", { x: at(low), width: at(high - low), y: "15%", height: "70%", rx: 3 }),
    el("circle", { cx: at(share), cy: "50%", r: 4 }),
  );
}
