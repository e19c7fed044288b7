// Small pieces that several panels show.

/** @import { Place } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Word } from "./words.js" */
import { el } from "./dom.js";
import { language, say } from "./words.js";

const UI_NAMES = new Map([
  ["DataQuery", "问数据"],
  ["AnalysisBreak", "问思路"],
  ["Knowledge", "问知识"],
]);

export const TYPES = [...UI_NAMES.keys()];

/** @param {string} type */
export const typeName = (type) => (language === "en" ? type : (UI_NAMES.get(type) ?? type));

/** @param {string} type */
export const badge = (type) => el("span.type", { "data-type": type }, typeName(type));

/** @param {Place | null} at */
export const place = (at) => el("span.place", {}, at ? `${at.file}:${at.line}` : say("noRule"));

/** Isolated, so that a direction mark in it can't reorder what stands around it. @param {Child[]} text */
export const userText = (...text) => el("bdi", { lang: "zh-CN" }, ...text);

/** A row of a `dl.facts`. @param {Word} label @param {Child[]} value */
export const fact = (label, ...value) =>
  el("div", { "data-key": label }, el("dt", {}, say(label)), el("dd", {}, ...value));

/** The time of day, with the date unless it is today. @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const ofDay = date.toTimeString().slice(0, 8);
  if (date.toDateString() === new Date().toDateString()) return ofDay;
  return `${date.toLocaleDateString(language)} ${ofDay}`;
}
