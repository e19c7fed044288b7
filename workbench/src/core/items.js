// Marks, word routes and subjects' names, as the lists, the draft and the history show them.

/** @import { Mark, Route } from "./replies.js" */
/** @import { Cells, RuleItem } from "./types.js" */
import { el } from "./dom.js";
import { badge, clock, subjectName, typeName, userText } from "./parts.js";
import { knownSubjects } from "./server.js";
import { say } from "./words.js";

/** @param {Cells} cells @param {string} limit */
export const isLimitedTo = (cells, limit) => (cells.only ?? "").split(",").includes(limit);

/** @param {Cells} cells */
export const subjectOf = (cells) => cells["sentence.subjectId"] ?? cells["subject.name"];

/** @param {RuleItem} item */
export function itemText(item) {
  if ("name" in item) return el("span.item-text", {}, el("code", {}, userText(item.id)), " → ", userText(item.name));
  if ("words" in item) {
    const words = item.words.map((word) => el("span.chip", {}, userText(word)));
    const which = words.length > 0 ? words : [say("everyQuestion")];
    return el("span.item-text", {}, ...which, " → ", badge(item.type), inSubject(item.subject));
  }
  const { cells, expected } = item;
  return el(
    "span.item-text",
    {},
    userText(cells.query),
    " → ",
    badge(expected),
    isLimitedTo(cells, "subject") && inSubject(subjectOf(cells)),
    cells.previous && isLimitedTo(cells, "previous") && el("span.quiet", {}, " ", say("onlyAfter", typeName(cells.previous))),
  );
}

/** @param {string | null | undefined} id */
function inSubject(id) {
  return id ? el("span.quiet", {}, " ", say("onlyIn"), userText(subjectLabel(id))) : null;
}

/** Its name, if it has one. @param {string} id */
export function subjectLabel(id) {
  const subject = knownSubjects().find((subject) => subject.id.toLowerCase() === id.toLowerCase());
  return subject ? subjectName(subject) : id;
}

/** Who published it, and when. One that came from a table may have neither, or any text for a time. @param {Mark | Route} item */
export function byline({ markedBy, markedAt }) {
  const time = markedAt && !Number.isNaN(Date.parse(markedAt)) ? clock(markedAt) : markedAt;
  return el("span.quiet.byline", {}, userText(markedBy), " ", time);
}

/** Such as "2 marks, 1 file". @param {Partial<Record<"marks" | "routes" | "subjects" | "removals" | "files", number>>} counts */
export function itemCounts(counts) {
  const kinds = /** @type {(keyof typeof counts)[]} */ (Object.keys(counts));
  return kinds.flatMap((kind) => (counts[kind] ? say(kind, counts[kind]) : [])).join(say("separator"));
}
