// The report's charts. Positions are percentages, so they fit any width while their text keeps its size.

/** @import { Child } from "../core/dom.js" */
/** @import { Counts, Day, InSubject, Rate } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { count, percent, subjectName, userText } from "../core/parts.js";
import { say } from "./words.js";

/** Each is drawn over the one before. */
const SERIES = /** @type {const} */ (["questions", "rerouted", "askedAgain"]);
const DAY_MS = 86_400_000;
const MAX_DAYS = 1_000;
/** So that a day or two don't fill the chart. */
const MIN_SLOTS = 7;
const MAX_DATE_LABELS = 5;

/** @param {number} fraction */
const at = (fraction) => `${(100 * fraction).toFixed(3)}%`;

/** @param {Day[]} days */
export function dayChart(days) {
  const everyDay = withQuietDays(days);
  const top = roundUp(Math.max(...days.map(({ questions }) => questions)));
  const slots = Math.max(MIN_SLOTS, everyDay.length);
  const labelEvery = Math.ceil(slots / MAX_DATE_LABELS);
  const grid = [0, 0.5, 1].map((level) =>
    el(
      "g.grid",
      {},
      el("line", { x1: 0, x2: "100%", y1: at(1 - level), y2: at(1 - level) }),
      el("text", { x: -6, y: at(1 - level), dy: 4, "text-anchor": "end" }, count(top * level)),
    ),
  );
  const columns = everyDay.map((day, index) => {
    const bars = SERIES.map((series) => {
      const height = day[series] / top;
      return el(`rect.${series}`, { x: at((index + 0.12) / slots), width: at(0.76 / slots), y: at(1 - height), height: at(height) });
    });
    const label = el("text", { x: at((index + 0.5) / slots), y: "100%", dy: 16, "text-anchor": "middle" }, day.date.slice(5));
    const title = el("title", {}, say("dayTitle", day.date, day.questions, day.rerouted, day.askedAgain));
    return el("g.day", {}, title, ...bars, (everyDay.length - 1 - index) % labelEvery === 0 && label);
  });
  return [
    el("ul.legend", {}, ...SERIES.map((series) => el(`li.${series}`, {}, say(series)))),
    el("div.plot", {}, el("svg", { role: "img", "aria-label": say("byDay") }, ...grid, ...columns)),
    el("details", {}, el("summary", {}, say("asTable")), table(say("date"), days.map((day) => [day.date, day]))),
  ];
}

/** A day with no questions is a gap in the chart, and not left out of it. @param {Day[]} days */
function withQuietDays(days) {
  const byDate = new Map(days.map((day) => [day.date, day]));
  const times = days.map(({ date }) => Date.parse(date));
  const last = Math.max(...times);
  const all = [];
  for (let time = Math.max(Math.min(...times), last - MAX_DAYS * DAY_MS); time <= last; time += DAY_MS) {
    const date = new Date(time).toISOString().slice(0, 10);
    all.push(byDate.get(date) ?? { date, questions: 0, rerouted: 0, askedAgain: 0, observed: 0 });
  }
  return all;
}

/** A round number at or above this, whose half is round too. @param {number} most */
function roundUp(most) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  return Math.max(step, Math.ceil(most / step) * step);
}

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
function table(heading, rows) {
  const headings = [heading, ...SERIES.map((series) => say(series))].map((text) => el("th", { scope: "col" }, text));
  const body = rows.map(([label, { questions, rerouted, askedAgain }]) => {
    const share = (/** @type {number} */ part) => el("td", {}, count(part), el("small", {}, percent(part, questions)));
    return el("tr", {}, el("th", { scope: "row" }, label), el("td", {}, count(questions)), share(rerouted), share(askedAgain));
  });
  return el("div.tall.taller", { tabindex: 0 }, el("table", {}, el("thead", {}, el("tr", {}, ...headings)), el("tbody", {}, ...body)));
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
