// A question, with FineChatBI's tokens labelled and the words that rules matched lit.

/** @import { Child } from "../core/dom.js" */
/** @import { Explanation } from "../core/replies.js" */
import { el, highlight } from "../core/dom.js";
import { userText } from "../core/parts.js";
import { OWN_DATA } from "./open.js";
import { WORDS, say } from "./words.js";

/** These say only that FineChatBI made nothing of the text. */
const UNRECOGNISED = ["UNK", "UNK_NOUN", "UNK_VERB", "SPACE"];

/** @param {Explanation} explanation */
export function litQuestion({ question, tokens, steps }) {
  const matches = steps.flatMap((step) => (step.step === "test" && step.matched && step.span ? step.span : []));
  const wrap = (/** @type {string} */ words) => el("mark", {}, words);
  /** @param {number} from @param {number} to */
  const lit = (from, to) =>
    highlight(
      question.slice(from, to).split(""),
      matches.map(({ start, end }) => ({ start: start - from, end: end - from, wrap })),
    );

  /** @type {Child[]} */
  const parts = [];
  let at = 0;
  for (const { kind, start, end } of [...tokens].sort((a, b) => a.start - b.start)) {
    if (start < at || end <= start || UNRECOGNISED.includes(kind)) continue;
    const attributes = { "data-kind": kind, "data-label": kindName(kind), title: `tokens.${kind}` };
    const token = el(OWN_DATA.includes(kind) ? "span.token.own" : "span.token", attributes, el("span", {}, ...lit(start, end)));
    parts.push(...lit(at, start), token);
    at = end;
  }
  return el("p.question", {}, userText(...parts, ...lit(at, question.length)));
}

/** @param {string} kind */
function kindName(kind) {
  return Object.keys(WORDS).includes(kind) ? say(/** @type {keyof typeof WORDS} */ (kind)) : kind;
}
