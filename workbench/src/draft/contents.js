// What some entries hold, in an analyst's terms.

/** @import { EntryContent, TermChanges } from "../core/types.js" */
import { itemCounts } from "../core/items.js";
import { say } from "./words.js";

const TERMS_FILE = "lists/terms.txt";

/** @param {EntryContent} entry */
export const isOfTerms = ({ file }) => file?.name === TERMS_FILE;

/** Such as "2 marks, 1 file". @param {EntryContent[]} list */
export function contents(list) {
  const count = (/** @type {keyof EntryContent} */ part) => list.filter((entry) => entry[part] && !isOfTerms(entry)).length;
  const glossary = list.find(isOfTerms);
  const terms = glossary?.terms ? glossary.terms.added.length + glossary.terms.removed.length : 0;
  const counts = { marks: count("mark"), routes: count("route"), subjects: count("subject"), terms, removals: count("removed"), files: count("file") };
  return [itemCounts(counts), glossary && terms === 0 && say("someTerms")].filter(Boolean).join(say("separator"));
}

/** For an entry that came from a download, and so has only the glossary's text. @param {string} diff @returns {TermChanges} */
export function termsInDiff(diff) {
  const lines = diff.slice(Math.max(0, diff.indexOf("@@"))).split("\n");
  const signed = (/** @type {string} */ sign) =>
    new Set(lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1).trim() : [])).filter((term) => term && !term.startsWith("#")));
  const [added, removed] = [signed("+"), signed("-")];
  return { added: [...added].filter((term) => !removed.has(term)), removed: [...removed].filter((term) => !added.has(term)) };
}
