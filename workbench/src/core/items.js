// Marks, word routes, subjects' names and terms, as the lists, the draft and the history show them.

/** @import { Mark } from "./replies.js" */
/** @import { Cells, RuleItem } from "./types.js" */
import { el } from "./dom.js";
import { badge, subjectName, typeName, userText } from "./parts.js";
import { clock } from "./time.js";
import { say } from "./words.js";

/** @param {Cells} cells @param {string} limit */
export const isLimitedTo = (cells, limit) => (cells.only ?? "").split(",").includes(limit);

/** @param {Cells} cells */
export const subjectOf = (cells) => cells["sentence.subjectId"] ?? cells["subject.name"];

/** @param {RuleItem | {term: string}} item */
export function itemText(item) {
  if ("term" in item) return el("span.item-text", {}, userText(item.term));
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
export const subjectLabel = (id) => subjectName({ id, name: null });

export const llmTag = () => el("span.tag.llm", {}, say("llmsLabel"));

/**
 * Who published it, and when. One that came from a table may have neither, or any text for a time.
 * @param {Partial<Pick<Mark, "markedBy" | "markedAt" | "byLlm" | "checkedBy">>} item
 */
export function byline({ markedBy, markedAt, byLlm, checkedBy }) {
  const time = markedAt && !Number.isNaN(Date.parse(markedAt)) ? clock(markedAt) : markedAt;
  return el(
    "span.quiet.byline",
    {},
    byLlm && llmTag(),
    byLlm && " ",
    userText(byLlm && markedBy ? say("acceptedBy", markedBy) : markedBy),
    " ",
    time,
    checkedBy && userText(say("checkedBy", checkedBy)),
  );
}

/** Such as "2 marks, 1 file". @param {Partial<Record<"marks" | "routes" | "subjects" | "terms" | "removals" | "files", number>>} counts */
export function itemCounts(counts) {
  const kinds = /** @type {(keyof typeof counts)[]} */ (Object.keys(counts));
  return kinds.flatMap((kind) => (counts[kind] ? say(kind, counts[kind]) : [])).join(say("separator"));
}
