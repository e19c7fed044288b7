// The type that a question gets, and what counted towards it.

/** @import { Decision, Explanation, Match, Test } from "./api.js" */
import { el, highlight } from "./dom.js";
import { TYPES, badge, fact, place, userText } from "./parts.js";
import { say } from "./words.js";

/**
 * @param {Explanation} explanation
 * @param {Decision | undefined} decision As it was made, if the question is a recent one.
 */
export function answer(explanation, decision) {
  const { question, wording, incoming, type, reason, decidedBy, history, example, guess, llm } = explanation;
  const tests = explanation.steps.filter((step) => step.step === "test");
  const matched = distinct(tests.map((test) => test.matched));
  const blanked = distinct(tests.map((test) => test.blanked));
  const turns = history.map((turn) => el("p", {}, badge(turn.type), " ", userText(turn.question)));
  return [
    el("p.question", { "data-key": "question" }, userText(...litQuestion(explanation, tests))),
    el(
      "p.verdict",
      { "data-key": "verdict" },
      badge(type),
      el("span.quiet", {}, say(reason)),
      decidedBy && el("button.link", { type: "button", "data-reveal": decidedBy.file }, place(decidedBy)),
    ),
    el(
      "dl.facts",
      {},
      decision?.now && fact("atTheTime", badge(decision.type), " ", place(decision.decidedBy)),
      fact("incoming", badge(incoming)),
      turns.length > 0 && fact("history", ...turns),
      wording !== question && fact("wording", userText(wording)),
      matched.length > 0 && fact("matched", ...matched.map(keyword)),
      blanked.length > 0 && fact("blanked", ...blanked.map(({ text }) => el("p", {}, say("blankedText", text)))),
      example && fact("example", place(example)),
      guess && guessFact(guess),
      llm !== null && fact("llm", llmAnswer(llm)),
    ),
  ];
}

/** Several tests often find the same keyword. @param {(Match | null)[]} matches */
function distinct(matches) {
  const found = matches.filter((match) => match !== null);
  return [...new Map(found.map((match) => [JSON.stringify(match), match])).values()];
}

/** @param {Match} match */
function keyword({ keyword, list }) {
  return el("span.chip", {}, userText(keyword), list !== null && el("span.quiet", {}, ` list.${list}`));
}

/** @param {NonNullable<Explanation["guess"]>} guess */
function guessFact({ type, confidence, features }) {
  const chips = features.map(({ text, weight }) =>
    el(
      weight < 0 ? "span.chip.against" : "span.chip.for",
      {},
      userText(text.replaceAll(" ", "␣")),
      el("span.weight", {}, ` ${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`),
    ),
  );
  const sureness = el("span.quiet", {}, say("confidence", confidence));
  return fact("guess", el("p", {}, badge(type), " ", sureness), el("p.features", {}, ...chips));
}

/** @param {string} llm */
function llmAnswer(llm) {
  if (TYPES.includes(llm)) return badge(llm);
  return llm === "off" ? say("llmOff") : say("noAnswer", llm);
}

/** @param {Explanation} explanation @param {Test[]} tests */
function litQuestion({ question, wording }, tests) {
  const stretches = tests.flatMap(({ matched, blanked, value, source }) => {
    const text = (matched ?? blanked)?.text;
    // The value, which may be cut short, tells a test of the question from one of, say, a department.
    const searched = blanked
      ? question
      : [question, wording].find((whole) => typeof value === "string" && whole.startsWith(value));
    if (!text || !searched) return [];
    const at = source.startsWith("endsWith") ? searched.lastIndexOf(text) : searched.indexOf(text);
    const start = searched === question ? at : placeInQuestion(question, wording, text, at);
    const wrap = (/** @type {string} */ words) => el(blanked ? "mark.blanked" : "mark", {}, words);
    return start < 0 ? [] : { start, end: start + text.length, wrap };
  });
  return highlight(question.split(""), stretches);
}

/**
 * Where the text at `at` in the wording stands in the question. It may also stand inside a name that
 * was blanked, so this takes the occurrence whose neighbours agree best.
 * @param {string} question @param {string} wording @param {string} text @param {number} at
 */
function placeInQuestion(question, wording, text, at) {
  const NEIGHBOURS = [-3, -2, -1, text.length, text.length + 1, text.length + 2];
  let best = { start: -1, agreeing: -1 };
  for (let start = question.indexOf(text); start >= 0; start = question.indexOf(text, start + 1)) {
    const agreeing = NEIGHBOURS.filter((offset) => question[start + offset] === wording[at + offset]).length;
    if (agreeing > best.agreeing) best = { start, agreeing };
  }
  return best.start;
}
