// Words as people type them: several in one field, or a few to search a list by.

/** The comma of 1,000万 is none. */
const SEPARATORS = /[\r\n\t，、;；|｜]|(?<!\d),|,(?!\d{3}(?!\d))/;
/** English has phrases, but Chinese is written without spaces. */
const SPACE_WITHIN_CHINESE = /(?<=\p{Script=Han})\s+(?=\p{Script=Han})/u;
/** People often quote each word, and don't mean the quotes to be searched for. */
const QUOTED = /^["“'‘「『](.+)["”'’」』]$/;

/** @param {string} text */
export function wordsIn(text) {
  const parts = text.split(SEPARATORS).flatMap((part) => part.split(SPACE_WITHIN_CHINESE));
  const words = parts.map((part) => part.trim().replace(QUOTED, "$1").trim());
  return [...new Set(words.filter(Boolean))];
}

/** Evens out letter case and full-width forms. @param {string} text */
export const fold = (text) => text.normalize("NFKC").toLowerCase();

/** Whether each searched word is in one of these texts. @param {string} search @param {(string | null | undefined)[]} texts */
export function isFound(search, texts) {
  if (search === "") return true;
  const folded = fold(texts.join("\n"));
  return fold(search).split(/\s+/).every((word) => folded.includes(word));
}
