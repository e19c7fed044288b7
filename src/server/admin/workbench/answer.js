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
  const { subject, overruled, llmCause } = explanation;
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
      subject && fact("subject", userText(subject.name ?? subject.id)),
      overruled && fact("overruled", badge(overruled.type), " ", place(overruled.decidedBy)),
      turns.length > 0 && fact("history", ...turns),
      wording !== question && fact("wording", userText(wording)),
      matched.length > 0 && fact("matched", ...matched.map(keyword)),
      blanked.length > 0 && fact("blanked", ...blanked.map(({ text }) => el("p", {}, say("blankedText", text)))),
      example && fact("example", place(example)),
      guess && guessFact(guess),
      llm !== null && fact("llm", llmAnswer(llm), llmCause && el("p.quiet", {}, llmCause)),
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
function guessFact({ type, confidence, none, followUp, model, features }) {
  const chips = features.map(({ text, weight }) =>
    el(
      weight < 0 ? "span.chip.against" : "span.chip.for",
      {},
      userText(text.replaceAll(" ", "␣")),
      el("span.weight", {}, ` ${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`),
    ),
  );
  const sureness = el("span.quiet", {}, say("confidence", confidence));
  const by = say(model === "encoder" ? "byEncoder" : "byBuiltInModel");
  return fact(
    "guess",
    el("p", {}, badge(type), " ", sureness),
    el("p.features", {}, ...chips),
    el("p.quiet", {}, say("otherGuesses", none, followUp), " ", by),
  );
}

/** @param {string} llm */
function llmAnswer(llm) {
  if (TYPES.includes(llm)) return badge(llm);
  return llm === "off" ? say("llmOff") : say("noAnswer", llm);
}

/** @param {Explanation} explanation @param {Test[]} tests */
function litQuestion({ question }, tests) {
  const stretches = tests.flatMap(({ span, blanked }) => {
    const wrap = (/** @type {string} */ words) => el(blanked ? "mark.blanked" : "mark", {}, words);
    return span ? { ...span, wrap } : [];
  });
  return highlight(question.split(""), stretches);
}
