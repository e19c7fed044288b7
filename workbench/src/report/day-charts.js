// The charts by day: of the counts, and of their shares.

/** @import { Child } from "../core/dom.js" */
/** @import { Day } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { count, percent } from "../core/parts.js";
import { SERIES, SHARES, at, table } from "./charts.js";
import { say } from "./words.js";

const DAY_MS = 86_400_000;
const MAX_DAYS = 1_000;
/** So that a day or two don't fill the chart. */
const MIN_SLOTS = 7;
const MAX_DATE_LABELS = 5;
/** With more days than this, their dots would hide the lines. */
const MAX_LARGE_DOTS = 62;

/** @typedef {(offset: number) => string} Across A position across the chart, in days from the left edge of one day. */

/** @param {Day[]} days */
export function countsByDay(days) {
  const top = roundUp(Math.max(...days.map(({ questions }) => questions)));
  const everyDay = withQuietDays(days);
  const width = at(0.76 / slotsFor(everyDay));
  const columns = daysOf(everyDay, (day, across) => [
    el("title", {}, say("dayTitle", day.date, day.questions, day.rerouted, day.askedAgain)),
    ...SERIES.map((series) => el(`rect.${series}`, { x: across(0.12), width, y: at(1 - day[series] / top), height: at(day[series] / top) })),
  ]);
  return [
    ...plot(say("byDay"), SERIES, (level) => count(top * level), columns),
    el("details", {}, el("summary", {}, say("asTable")), table(say("date"), days.map((day) => [day.date, day]))),
  ];
}

/** @param {Day[]} days */
export function sharesByDay(days) {
  const everyDay = withQuietDays(days);
  const shares = everyDay.flatMap((day) => (day.questions > 0 ? SHARES.map((series) => day[series] / day.questions) : []));
  const topPercent = Math.min(100, roundUp(100 * Math.max(...shares)));
  const radius = everyDay.length > MAX_LARGE_DOTS ? 1 : 3;
  /** @param {Day} day @param {(typeof SHARES)[number]} series */
  const height = (day, series) => at(1 - (100 * day[series]) / day.questions / topPercent);
  const columns = daysOf(everyDay, (day, across, before) => {
    if (day.questions === 0) return [];
    const marks = SHARES.flatMap((series) => [
      before && before.questions > 0 && el(`line.${series}`, { x1: across(-0.5), y1: height(before, series), x2: across(0.5), y2: height(day, series) }),
      el(`circle.${series}`, { cx: across(0.5), cy: height(day, series), r: radius }),
    ]);
    return [el("title", {}, say("shareTitle", day.date, ...SHARES.map((series) => percent(day[series], day.questions)))), ...marks];
  });
  return plot(say("sharesByDay"), SHARES, (level) => `${topPercent * level}%`, columns);
}

/** @param {Day[]} everyDay */
const slotsFor = (everyDay) => Math.max(MIN_SLOTS, everyDay.length);

/** @param {Day[]} everyDay @param {(day: Day, across: Across, before: Day | undefined) => Child[]} draw */
function daysOf(everyDay, draw) {
  const slots = slotsFor(everyDay);
  const labelEvery = Math.ceil(slots / MAX_DATE_LABELS);
  return everyDay.map((day, index) => {
    /** @type {Across} */
    const across = (offset) => at((index + offset) / slots);
    const label = el("text", { x: across(0.5), y: "100%", dy: 16, "text-anchor": "middle" }, day.date.slice(5));
    return el("g.day", { "data-key": day.date }, ...draw(day, across, everyDay[index - 1]), (everyDay.length - 1 - index) % labelEvery === 0 && label);
  });
}

/**
 * @param {string} title @param {typeof SERIES | typeof SHARES} allSeries
 * @param {(level: number) => string} levelLabel For a height from 0 to 1. @param {Child[]} columns
 */
function plot(title, allSeries, levelLabel, columns) {
  const grid = [0, 0.5, 1].map((level) =>
    el(
      "g.grid",
      {},
      el("line", { x1: 0, x2: "100%", y1: at(1 - level), y2: at(1 - level) }),
      el("text", { x: -6, y: at(1 - level), dy: 4, "text-anchor": "end" }, levelLabel(level)),
    ),
  );
  return [
    el("ul.legend", {}, ...allSeries.map((series) => el(`li.${series}`, {}, say(series)))),
    el("div.plot", {}, el("svg", { role: "img", "aria-label": title }, ...grid, ...columns)),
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
    all.push(byDate.get(date) ?? { date, questions: 0, rerouted: 0, unsure: 0, askedAgain: 0, observed: 0 });
  }
  return all;
}

/** A round number at or above this, whose half is round too. @param {number} most */
function roundUp(most) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  return Math.max(step, Math.ceil(most / step) * step);
}
