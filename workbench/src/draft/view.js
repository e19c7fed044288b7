// The draft's tab: what it holds, whether it loads and passes the tests, and what it would change.

/** @import { Preview } from "../core/replies.js" */
/** @import { DraftEntry, DraftFile, DraftMark } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import { diff, fileTitle, firstOf, trialResult } from "../core/changes.js";
import { confirmed } from "../core/confirm.js";
import { diagnosticList } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { itemCounts, itemText } from "../core/items.js";
import { goTo, goToFile } from "../core/navigation.js";
import { PUBLISHED, actions, awaiting, badge, button, card, hint, linkButton, maskHint, note, userText } from "../core/parts.js";
import { KEPT_DAYS, putAside } from "./aside.js";
import { asideCard } from "./aside-list.js";
import { conflictCard } from "./conflict.js";
import { contents, isOfTerms, termsInDiff } from "./contents.js";
import { markKey } from "./entry-keys.js";
import { loadButton, loadingResult } from "./loading.js";
import { brokenTestsNote, colleaguesDrafts, heldNote, limitBoxes, markNotes, overruledMarks, pinnedFollowUps } from "./marking.js";
import { overwritesNote } from "./overwrites.js";
import { awaitingDraft, unsavedTag } from "./parts.js";
import { preview } from "./preview.js";
import { downloadButton, whyNotPublish } from "./publishing.js";
import { discardFile, draftEntries, draftSize, drop, dropMark, keepFile, wholeDraft } from "./store.js";
import { say } from "./words.js";

const FIRST_ROWS = 50;
/** These stand for lists that are made anew for each draw. */
const [MARK_LIST, TERM_LIST] = [{}, {}];

export function draw() {
  const waiting = awaitingDraft();
  if (waiting) return [waiting];
  if (draftSize() === 0) {
    const ways = actions(button(say("toReview"), () => goTo("review")), button(say("toEdit"), () => goTo("edit")), isEditor() && loadButton());
    return [card("draft-empty", say("emptyTitle"), hint(say("emptyText")), ways, ...loadingResult()), asideCard()];
  }
  const query = preview();
  const result = query.fresh;
  const trial = result?.trial;
  return [
    ...(result?.conflicts ?? []).map(conflictCard),
    el(
      "div.column",
      { "data-key": "outcome" },
      card("checks", say("checks"), whyNotPublish(), ...(result ? checks(result) : [awaiting(query, say("trying"))])),
      trial && card("trial-result", say("trialTitle"), ...(trial.questions > 0 ? trialResult(trial) : [hint(say("nothingToTry"))])),
    ),
    el(
      "div.column",
      { "data-key": "contents" },
      ...contentCards(result),
      actions(isEditor() && downloadButton(button), isEditor() && loadButton(), button(say("discard"), discard)),
      ...loadingResult(),
      asideCard(),
    ),
  ];
}

/** @param {Preview | null} result */
function contentCards(result) {
  const all = draftEntries();
  const { marks } = wholeDraft();
  const items = all.flatMap(itemRow);
  const glossary = all.map(([, entry]) => entry).find(isOfTerms);
  const files = all.flatMap(([, entry]) => (isOfTerms(entry) ? [] : (entry.file ?? [])));
  return [
    marks.length > 0 &&
      card(
        "marks",
        itemCounts({ marks: marks.length }),
        maskHint(marks.map(({ cells }) => cells.query)),
        el("ul.lines", {}, ...firstOf(MARK_LIST, marks, FIRST_ROWS, markRow)),
      ),
    items.length > 0 && card("draft-items", say("otherItems"), el("ul.lines.items", {}, ...items)),
    glossary?.file && termsCard(glossary.file, glossary, result),
    files.length > 0 && card("draft-files", itemCounts({ files: files.length }), ...files.map((file) => fileEntry(file, result))),
  ];
}

/** @param {Preview} result */
function checks(result) {
  const { ok, tests, conflicts, diagnostics } = result;
  const verdict = ok ? note("good", say("loads")) : note("bad", say("hasErrors"));
  return [
    conflicts.length > 0 ? note("bad", say("hasConflicts")) : verdict,
    tests && el("p.tests", {}, testResult(tests)),
    brokenTestsNote(result),
    overwritesNote(result),
    overruledMarks(result),
    pinnedFollowUps(result),
    ...markNotes(result.marks),
    heldNote(result),
    diagnosticList(diagnostics),
  ];
}

/** @param {NonNullable<Preview["tests"]>} tests */
function testResult({ run, failed }) {
  if (run === 0) return say("noTests");
  return failed > 0 ? say("testsFail", failed, run) : say("testsPass", run);
}

/** A route, a name or a removal. @param {[string, DraftEntry]} entry */
function itemRow([key, { route, subject, remove, removed }]) {
  const item = route ?? subject ?? removed;
  if (!item) return [];
  return el(
    "li",
    { "data-key": key },
    itemText(item),
    remove && (removed ? el("span.tag.removed", {}, say("willBeRemoved")) : el("span.tag.edited", {}, say("replacesRoute"))),
    removed ? linkButton(say("keep"), () => drop(key)) : linkButton(say("takeOut"), () => putAside([key], "dropped")),
  );
}

/** @param {DraftMark} mark */
function markRow(mark) {
  const { cells, expected, checkedBy } = mark;
  const isConfirmation = checkedBy !== undefined;
  return el(
    "li",
    { "data-key": markKey(cells) },
    userText(cells.query),
    badge(expected),
    ...colleaguesDrafts(mark),
    unsavedTag(cells),
    ...(isConfirmation ? [el("span.tag.good", {}, say("confirmation"))] : limitBoxes(mark)),
    linkButton(say(isConfirmation ? "takeOut" : "unmark"), () => dropMark(cells)),
  );
}

/** @param {DraftFile} file @param {DraftEntry} entry @param {Preview | null} result */
function termsCard({ name }, { terms }, result) {
  const { added, removed } = terms ?? termsInDiff(result?.files.find((file) => file.name === name)?.diff ?? "");
  const rows = [...added.map((term) => ({ term, isAdded: true })), ...removed.map((term) => ({ term, isAdded: false }))];
  const row = (/** @type {(typeof rows)[number]} */ { term, isAdded }) =>
    el("li", { "data-key": term }, itemText({ term }), el(isAdded ? "span.tag.added" : "span.tag.removed", {}, say(isAdded ? "willBeAdded" : "willBeRemoved")));
  return el(
    "section.card",
    { id: "draft-terms" },
    el("div.heading", {}, el("h2", {}, say("termsTitle")), linkButton(say("revertFile"), () => revert(name, say("theTerms")))),
    el("ul.lines", {}, ...firstOf(TERM_LIST, rows, FIRST_ROWS, row)),
  );
}

/** @param {DraftFile} file @param {Preview | null} result */
function fileEntry({ name, base, text }, result) {
  const change = text === null ? "removed" : base === null ? "added" : "edited";
  const shown = result?.files.find((file) => file.name === name);
  const buttons =
    text === null
      ? [linkButton(say("keep"), () => keepFile(name))]
      : [linkButton(say("openFile"), () => goToFile(PUBLISHED + name, null)), linkButton(say("revertFile"), () => revert(name, name))];
  return el("div.changed-file", { "data-key": name }, el("h3", {}, fileTitle({ name, change }), ...buttons), shown && diff(shown));
}

/** @param {string} name @param {string} label */
async function revert(name, label) {
  if (await confirmed(say("revertQuestion", label, KEPT_DAYS), say("revertFile"))) discardFile(name);
}

async function discard() {
  const shown = draftEntries();
  const question = say("discardQuestion", contents(shown.map(([, entry]) => entry)), KEPT_DAYS);
  if (await confirmed(question, say("discard"))) putAside(shown.map(([key]) => key), "discarded");
}
