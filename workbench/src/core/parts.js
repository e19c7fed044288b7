// Small pieces that several views show.

/** @import { Attributes, Child } from "./dom.js" */
/** @import { Query } from "./query.js" */
/** @import { Location, Subject } from "./replies.js" */
import { el } from "./dom.js";
import { reason } from "./http.js";
import { siteFiles } from "./server.js";
import { knownSubject } from "./subjects.js";
import { otherZone } from "./time.js";
import { say } from "./words.js";

export const TYPES = /** @type {const} */ (["DataQuery", "AnalysisBreak", "Knowledge"]);
/** What a question can be marked as. */
export const LABELS = /** @type {const} */ ([...TYPES, "none"]);

/** @param {string} type */
export function typeName(type) {
  const label = LABELS.find((label) => label === type);
  return label ? say(label) : type;
}

/** @param {string} type */
export const badge = (type) => el("span.type", { "data-type": type }, typeName(type));

/** @param {string} from @param {string} to */
export const shift = (from, to) => el("span.shift", {}, badge(from), " → ", badge(to));

/** What the server puts before the name of an analyst's file. */
export const PUBLISHED = "(published)/";

/** The analysts' files that stand for a list of items, which is all that an analyst sees of them. */
const ITEM_FILES = /** @type {const} */ ({ "words.rule": "Route", "examples/marks.csv": "Mark", "subjects.csv": "Name", "lists/terms.txt": "Term" });

/** The kind of item that a file holds, if it is one of those. @param {string} path */
export function itemKindOf(path) {
  // A rule file goes by its name alone unless two directories have that name.
  if (path === "words.rule") return siteFiles().value?.files.some(({ name, directory }) => name === path && directory !== null) ? undefined : "Route";
  return Object.entries(ITEM_FILES).find(([name]) => path === PUBLISHED + name)?.[1];
}

/** @param {string} path */
export function fileLabel(path) {
  const kind = itemKindOf(path);
  if (kind) return say(`all${kind}s`);
  return path.startsWith(PUBLISHED) ? say("publishedFile", path.slice(PUBLISHED.length)) : path;
}

/** @param {Location} at */
export function placeLabel({ file, line }) {
  const kind = itemKindOf(file);
  return kind ? say(`one${kind}`) : `${fileLabel(file)}:${line}`;
}

/** @param {Location | null} at */
export const place = (at) => el("span.place", {}, at ? placeLabel(at) : say("noRule"));

/** What the shipped rule files go by, in an analyst's words. */
const SHIPPED_GROUNDS = /** @type {const} */ ({
  "05-examples.rule": "byExample",
  "08-glossary.rule": "byTerm",
  "10-follow-up.rule": "byTurnBefore",
  "30-guess.rule": "byModel",
  "40-unsure.rule": "byModelOrLlm",
});

/** Whether a shipped rule passed on the model's guess, so that its source explains nothing. @param {Location | null} at */
export const isByModel = (at) => at?.file === "30-guess.rule" || at?.file === "40-unsure.rule";

/** As `place`, where no rule is on show to make sense of a file's name. @param {Location | null} at */
export function ground(at) {
  const word = Object.entries(SHIPPED_GROUNDS).find(([file]) => file === at?.file)?.[1];
  return at && word ? el("span.place", { title: placeLabel(at) }, say(word)) : place(at);
}

/** Isolated, so that a direction mark in it can't reorder what stands around it. @param {Child[]} text */
export const userText = (...text) => el("bdi", { lang: "zh-CN" }, ...text);

/** Its latest name, which may be one that is only drafted. @param {Subject} subject */
export const subjectName = ({ id, name }) => knownSubject(id)?.name ?? name ?? (id || say("noSubject"));

/** A row of a `dl.facts`. @param {string} key @param {string} label @param {Child[]} value */
export const fact = (key, label, ...value) =>
  el("div", { "data-key": key }, el("dt", {}, label), el("dd", {}, ...value));

/** @param {string} id @param {Child} title @param {Child[]} content */
export const card = (id, title, ...content) => el("section.card", { id }, el("h2", {}, title), ...content);

/** @param {Child[]} text */
export const hint = (...text) => el("p.quiet", {}, ...text);

/** Says what the asterisks are, if any of these questions has them. @param {(string | undefined)[]} questions */
export const maskHint = (questions) => questions.some((text) => text?.includes("***")) && el("p.masked", {}, say("masked"));

/** @param {"info" | "good" | "warn" | "bad"} tone @param {Child[]} content */
export const note = (tone, ...content) => el(`div.${tone}.note`, {}, ...content);

/** @param {Child} label @param {() => unknown} onclick @param {Attributes} [attributes] */
export const button = (label, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, label);

/** @type {typeof button} */
export const primaryButton = (label, onclick, attributes) => button(label, onclick, { class: "primary", ...attributes });

/** @type {typeof button} */
export const linkButton = (label, onclick, attributes) => button(label, onclick, { class: "link", ...attributes });

/** @param {Child[]} buttons */
export const actions = (...buttons) => el("div.actions", {}, ...buttons);

/** @param {string} label @param {Child} control */
export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);

/** @param {string} value @param {(value: string) => unknown} change @param {Attributes} [attributes] */
export const input = (value, change, attributes) =>
  el("input", { value, oninput: (event) => change(event.target.value), spellcheck: false, ...attributes });

/**
 * @param {string} value @param {(value: string) => unknown} change
 * @param {string[][]} options Each is a value and its label. @param {Attributes} [attributes]
 */
export const select = (value, change, options, attributes) =>
  el(
    "select",
    { value, oninput: (event) => change(event.target.value), ...attributes },
    ...options.map(([value = "", label]) => el("option", { value, "data-key": value }, label)),
  );

/** @param {readonly string[]} types */
export const typeOptions = (types) => types.map((type) => [type, typeName(type)]);

/** @param {Subject[]} subjects @param {string} chosen An id, which stays on offer even if it is no longer seen. */
export function subjectOptions(subjects, chosen) {
  const options = subjects.map((subject) => [subject.id, subjectName(subject)]);
  if (chosen && !subjects.some(({ id }) => id === chosen)) options.push([chosen, chosen]);
  return [["", say("anySubject")], ...options.sort(([, a = ""], [, b = ""]) => a.localeCompare(b, "zh"))];
}

/** With no option for all of them. @param {Subject[]} subjects */
export const oneSubjectOptions = (subjects) => subjectOptions(subjects, "").slice(1);

/** @param {unknown} failure @param {Child[]} remedy */
export const failed = (failure, ...remedy) =>
  Boolean(failure) && el("p.failure", { role: "alert" }, reason(failure), ...remedy.flatMap((part) => [" ", part]));

/** @param {string} [text] */
export const busy = (text = say("loading")) => el("p.busy", { role: "status" }, text);

/** Stands in for a query's answer until there is one. @param {Query<any>} query @param {string} [text] */
export const awaiting = (query, text) =>
  failed(query.failure, linkButton(say("retry"), () => query.expire())) || busy(text);

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} part @param {number} [whole] */
export const percent = (part, whole = 1) => (whole === 0 ? "–" : `${((100 * part) / whole).toFixed(1)}%`);

/** Goes wherever times or days are listed. */
export function zoneNote() {
  const zone = otherZone();
  return zone !== null && el("p.zone", {}, say("zone", zone));
}
