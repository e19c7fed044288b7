// The type that the open question gets, what counted towards it, and the buttons that mark it.

/** @import { Child } from "../core/dom.js" */
/** @import { ExplainedGuess, Explanation, Match } from "../core/replies.js" */
/** @import { Result } from "./open.js" */
import { isGuest } from "../core/access.js";
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { isRefusal, reason } from "../core/http.js";
import { TYPES, badge, busy, fact, ground, hint, isByModel, itemKindOf, linkButton, maskHint, note, place } from "../core/parts.js";
import { subjectName, typeName, userText } from "../core/parts.js";
import { clock, otherZone } from "../core/time.js";
import { markButtons, markEffect } from "../draft/marking.js";
import { markOf } from "../draft/store.js";
import { markRow } from "../edit/mark-controls.js";
import { conversation } from "./conversation.js";
import { decidingItem, decidingRoute, itemLink, marksOn } from "./deciding-item.js";
import { cellsOf, earlierDecision, explanation, open, show } from "./open.js";
import { litQuestion } from "./question.js";
import { searchConversation } from "./search.js";
import { decidingLines, revealDecidingLine } from "./sources.js";
import { WORDS, say } from "./words.js";

export function answerCard() {
  const query = explanation();
  const card = (/** @type {Child[]} */ ...content) =>
    el("section.card", { id: "answer", "aria-busy": query?.isPending ?? false }, ...content);
  if (!query) return card(hint(say(isGuest() ? "idleGuest" : "idle")));
  if (query.failure) {
    const isBadRequest = open?.origin === "request" && isRefusal(query.failure, 400);
    return card(el("p.failure", { role: "alert" }, ...withCode(say(isBadRequest ? "badRequest" : "failed", reason(query.failure)))));
  }
  return query.value ? card(...answer(query.value)) : card(busy());
}

/** @param {Result} result */
function answer(result) {
  const { explanation, open: { decision } } = result;
  const { type, reason, decidedBy, pick } = explanation;
  const cells = cellsOf(result);
  const item = decidingItem(explanation);
  return [
    el(
      "div.gist",
      {},
      el("div.heading", {}, litQuestion(explanation), linkButton(say("close"), () => show(null))),
      maskHint([explanation.question]),
      el(
        "p.verdict",
        { "aria-live": "polite" },
        badge(type),
        el("span.quiet", {}, say(reason)),
        item ? itemLink(item, explanation) : decidedBy && linkButton((isByModel(decidedBy) ? ground : place)(decidedBy), () => revealDecidingLine(decidedBy.file)),
      ),
      pick && el("p.pick", {}, say(`pick ${pick.reason}`, typeName(pick.reason === "notPlain" ? pick.leansTo : type))),
      item ? decidingRoute(item) : !isByModel(decidedBy) && decidingLines(result),
      leftOut(result),
      !isGuest() && Boolean(cells.query?.trim()) && markButtons(cells),
    ),
    markOf(cells) !== null && markEffect(cells),
    facts(result),
    decision?.sessionId && conversation(decision),
  ];
}

/** What a tried question lacks that the real question had. @param {Result} result */
function leftOut({ open: { origin, sessionId }, isFromCells }) {
  if (isFromCells) return note("info", say("gone"));
  if (origin === "sample") return note("info", say("sampleLacks"));
  if (!sessionId) return null;
  const find = linkButton(say("findConversation"), () => searchConversation(sessionId));
  return note("info", say("requestLacks"), " ", !isGuest() && find);
}

/** @param {Result} result */
function facts({ explanation, open: { decision } }) {
  const { question, wording, incoming, history, example, guess, llm, subject, overruled, llmCause } = explanation;
  const tests = explanation.steps.filter((step) => step.step === "test");
  const matched = distinct(tests.map((test) => test.matched));
  const blanked = distinct(tests.map((test) => test.blanked));
  const turns = [...history].reverse().map((turn) => el("p", {}, badge(turn.type), " ", userText(turn.question)));
  const [marks, zone] = [marksOn(question), otherZone()];
  const isFromEarlierRules = decision && (decision === earlierDecision() || decision.type !== explanation.type);
  /** @param {keyof typeof WORDS} word @param {Child[]} value */
  const row = (word, ...value) => fact(word, say(word), ...value);
  return el(
    "dl.facts",
    {},
    marks.length > 0 && row("publishedMark", el("ul.lines.items", {}, ...marks.map((mark) => markRow(mark)))),
    isFromEarlierRules && row("atTheTime", badge(decision.type), " ", ground(decision.decidedBy)),
    decision && row("askedAt", clock(decision.time), zone && el("span.quiet", {}, " ", zone), decision.observed && el("span.quiet", {}, " ", say("notSent"))),
    row("incoming", badge(incoming)),
    subject && row("subject", userText(subjectName(subject))),
    overruled && row("overruled", badge(overruled.type), " ", place(overruled.decidedBy)),
    turns.length > 0 && row("history", el("div.tall", {}, ...turns)),
    wording !== question && row("wording", el("div.tall", {}, userText(wording))),
    matched.length > 0 && row("matched", ...matched.map(keyword)),
    blanked.length > 0 && row("blanked", ...blanked.map(({ text }) => el("p", {}, say("blankedText", text)))),
    example && row("example", itemKindOf(example.file) ? itemLink(example, explanation) : place(example), explanation.exampleIsDoubtful && hint(say("doubtfulExample"))),
    guess && row("guess", ...guessed(guess)),
    llm !== null && row("llm", llmAnswer(llm), llmCause && hint(llmCause)),
  );
}

/** Several tests often find the same words. @param {(Match | null)[]} matches */
function distinct(matches) {
  const found = matches.filter((match) => match !== null);
  return [...new Map(found.map((match) => [JSON.stringify([match.text, match.list]), match])).values()];
}

/** @param {Match} match */
function keyword({ text, list }) {
  return el("span.chip", {}, userText(text), list !== null && el("span.quiet", {}, ` list.${list}`));
}

/** @param {ExplainedGuess} guess */
function guessed({ type, confidence, none, followUp, model, features }) {
  const chips = features.map(({ text, weight }) =>
    el(
      weight < 0 ? "span.chip.against" : "span.chip.for",
      {},
      userText(text.replaceAll(" ", "␣")),
      el("span.weight", {}, ` ${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`),
    ),
  );
  return [
    el("p", {}, badge(type), " ", el("span.quiet", {}, say("confidence", confidence))),
    el("p.features", {}, ...chips),
    hint(say("otherGuesses", none, followUp), say(model === "encoder" ? "byEncoder" : "byBuiltInModel")),
  ];
}

/** @param {NonNullable<Explanation["llm"]>} llm */
function llmAnswer(llm) {
  if (TYPES.some((type) => type === llm)) return badge(llm);
  if (llm === "off") return say("llmOff");
  const word = `llm ${llm}`;
  return say("noAnswer", Object.keys(WORDS).includes(word) ? say(/** @type {keyof typeof WORDS} */ (word)) : llm);
}
