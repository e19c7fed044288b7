// Marking a question, and what the marks would do.

/** @import { MarkEffect, Preview } from "../core/replies.js" */
/** @import { Cells, DraftMark } from "../core/types.js" */
import { isLimited, markableCells } from "../core/access.js";
import { changeList, firstOf } from "../core/changes.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { isLimitedTo, subjectOf } from "../core/items.js";
import { labelButtons } from "../core/labels.js";
import { goTo, goToFile } from "../core/navigation.js";
import { actions, awaiting, hint, linkButton, note, place, typeName } from "../core/parts.js";
import { overwritesNote } from "./overwrites.js";
import { brokenTests, preview } from "./preview.js";
import { publishButton, whyNotPublish } from "./publishing.js";
import { dropMark, findMark, limitMark, putMark, wholeDraft } from "./store.js";
import { say } from "./words.js";

const FIRST_CHANGES = 5;
/** The server cuts the questions that it lists, but to no less than this. */
const COMPARED_LENGTH = 90;

const startOf = (question = "") => question.trim().slice(0, COMPARED_LENGTH);

/** @param {Cells} cells @param {(label: string) => void} [choose] */
export function markButtons(cells, choose = (label) => putMark(cells, label)) {
  const markable = markableCells(cells);
  if (!markable) return hint(say("needsOwnSubject"));
  const mark = findMark(cells);
  const chosen = mark?.expected ?? null;
  return el(
    "div.labels",
    { role: "group", "aria-label": say("shouldBe") },
    el("span.quiet", {}, say("shouldBe")),
    ...labelButtons(chosen, choose),
    chosen !== null && linkButton(say("unmark"), () => dropMark(cells)),
    ...(mark && subjectOf(mark.cells) === subjectOf(markable) ? limitBoxes(mark) : []),
    ...(mark ? colleaguesDrafts(mark) : []),
  );
}

/** A tag for each colleague whose own draft has another label for this question. @param {DraftMark} mark */
export function colleaguesDrafts({ cells, expected }) {
  const drafted = preview().value?.draftedByOthers ?? [];
  return drafted
    .filter((theirs) => startOf(theirs.question) === startOf(cells.query) && theirs.expected !== expected)
    .map((theirs) => el("em.tag.warn.drafted", { "data-key": theirs.name }, say("draftedBy", theirs.name, typeName(theirs.expected))));
}

/** A checkbox for each thing that this mark could be limited to. @param {DraftMark} mark */
export function limitBoxes(mark) {
  const { cells } = mark;
  const result = preview().value?.marks.find(({ question, previous }) => isAbout(cells, question) && previous === cells.previous);
  /** @param {string} limit @param {string} text @param {boolean} isImplied */
  const box = (limit, text, isImplied) => {
    const checked = isImplied || isLimitedTo(cells, limit);
    const onchange = () => limitMark(mark, limit, !checked);
    const input = el("input", { type: "checkbox", name: limit, checked, disabled: isImplied, onchange });
    return el("label.limit", {}, input, text);
  };
  return [
    Boolean(subjectOf(cells)) && box("subject", say("onlyInSubject"), isLimited() && isLimitedTo(cells, "subject")),
    cells.previous ? box("previous", say("onlyAfter", typeName(cells.previous)), result?.isFollowUp ?? false) : null,
  ];
}

/** @param {Cells} cells @param {string} question */
const isAbout = (cells, question) => cells.query?.trim() === question.trim();

/**
 * Which questions would change besides the marked ones, and the button that makes it so.
 * @param {Cells} [shown] The question on the page, if there is just one. Notes on other marks are then left out.
 */
export function markEffect(shown) {
  const query = preview();
  return el(
    "div.mark-effect",
    { "aria-live": "polite" },
    ...(query.fresh ? effect(query.fresh, shown) : [awaiting(query, say("tryingOthers"))]),
    whyNotPublish(),
    actions(publishButton(), linkButton(say("seeDraft"), () => goTo("draft"))),
  );
}

/** @param {Preview} result @param {Cells} [shown] */
function effect(result, shown) {
  const { ok, conflicts, diagnostics, trial } = result;
  if (conflicts.length > 0) return [note("bad", say("hasConflicts"))];
  if (!ok) return [note("bad", say("hasErrors")), diagnosticList(diagnostics)];
  const marked = new Set(wholeDraft().marks.map(({ cells }) => startOf(cells.query)));
  const others = trial?.examples.filter(({ question }) => !marked.has(startOf(question))) ?? [];
  const summary = others.length > 0 ? say("othersChange", others.length) : say("noOthersChange");
  return [
    brokenTestsNote(result),
    diagnosticList(brokenTests(result)),
    overwritesNote(result),
    overruledMarks(result),
    pinnedFollowUps(result),
    ...markNotes(shown ? result.marks.filter(({ question }) => isAbout(shown, question)) : result.marks),
    el("p.summary", {}, trial?.questions ? summary : say("nothingToTry")),
    trial && changeList(trial, others, FIRST_CHANGES),
    heldNote(result),
  ];
}

/** @param {Preview} result */
export function brokenTestsNote(result) {
  const broken = brokenTests(result).length;
  return result.ok && broken > 0 && note("warn", say("breaksTests", broken), " ", say("mayStillPublish"));
}

/** @param {Preview} result */
export const heldNote = ({ willBeHeld }) => willBeHeld !== null && note("warn", ...withCode(say("willBeHeld", willBeHeld)));

/** @param {Preview} result */
export function overruledMarks({ marks }) {
  const overruled = marks.filter(({ holds }) => !holds);
  const row = (/** @type {MarkEffect} */ { question, expected, gets, decidedBy }) =>
    el(
      "li",
      {},
      say("overruled", question, typeName(expected), typeName(gets)),
      " ",
      decidedBy && linkButton(place(decidedBy), () => goToFile(decidedBy.file, decidedBy.line)),
    );
  return overruled.length > 0 && note("warn", el("ul.overruled", {}, ...firstOf(marks, overruled, FIRST_CHANGES, row)));
}

/** @param {Preview} result */
export function pinnedFollowUps({ marks }) {
  const pinned = marks.filter(({ pinsFollowUp }) => pinsFollowUp);
  const row = (/** @type {MarkEffect} */ { question, expected }) => el("li", {}, say("pinned", question, typeName(expected)));
  return pinned.length > 0 && note("warn", el("ul.pinned", {}, ...firstOf(marks, pinned, FIRST_CHANGES, row)));
}

/** What an editor wouldn't expect of a mark: that it is doubted, or narrower than they asked. @param {MarkEffect[]} marks */
export function markNotes(marks) {
  /** @param {string} name @param {(mark: MarkEffect) => string | false} sentence */
  const list = (name, sentence) => {
    const sentences = marks.map(sentence).filter((one) => one !== false);
    const rows = firstOf(marks, sentences, FIRST_CHANGES, (one) => el("li", {}, one));
    return sentences.length > 0 && note(name === "doubtful" ? "warn" : "info", el(`ul.${name}`, {}, ...rows));
  };
  return [
    list("doubtful", ({ question, isDoubtful }) => isDoubtful && say("doubtful", question)),
    list("after", ({ question, limits }) => (limits?.previous ? say("holdsAfter", question, typeName(limits.previous)) : false)),
    list("confirms", ({ question, limits }) => (limits?.incoming ? say("confirmsPick", question, typeName(limits.incoming)) : false)),
  ];
}
