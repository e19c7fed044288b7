// Writes the rule "these words, in this subject, go to this mode".

/** @import { Subject } from "../core/types.js" */

const SEPARATORS = /[\r\n\t,，、;；|｜]/;
/** English has phrases, but Chinese is written without spaces. */
const SPACE_WITHIN_CHINESE = /(?<=\p{Script=Han})\s+(?=\p{Script=Han})/u;
/** People often quote each word, and don't mean the quotes to be searched for. */
const QUOTED = /^["“'‘「『](.+)["”'’」』]$/;

/** @param {string} text As a person typed it. */
export function keywordsIn(text) {
  const parts = text.split(SEPARATORS).flatMap((part) => part.split(SPACE_WITHIN_CHINESE));
  const keywords = parts.map((part) => part.trim().replace(QUOTED, "$1").trim());
  return [...new Set(keywords.filter(Boolean))];
}

/** @param {string} text */
const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/**
 * The subject goes by its id, which outlives a change of its name.
 * @param {{keywords: string[], subject: Subject | null, type: string, comment: string}} rule
 */
export function ruleText({ keywords, subject, type, comment }) {
  const conditions = [];
  if (subject) conditions.push(`sentence.subjectId = ${quoted(subject.id)}`);
  if (keywords.length > 0) conditions.push(`contains(question, ${keywords.map(quoted).join(", ")})`);
  return `@# ${comment.replace(/\s+/g, " ")}\n@if (${conditions.join(" and ")})\n\t${type}\n@endif\n`;
}

/**
 * The first type written wins, so the newest rule goes first, under any comment that heads the file.
 * @param {string} file @param {string} rule
 */
export function withRuleFirst(file, rule) {
  const heading = file.match(/^(?:@#.*\n)+\n/)?.[0] ?? "";
  const rest = file.slice(heading.length);
  return heading + rule + (rest.trim() === "" ? "" : `\n${rest}`);
}
