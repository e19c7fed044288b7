// The draft's tab: what it holds, whether it loads and passes the tests, and what it would change.

/** @import { Conflict, Preview } from "../core/replies.js" */
/** @import { DraftEntry, DraftFile, DraftMark } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import { diff, fileTitle, firstOf, trialResult } from "../core/changes.js";
import { confirmed } from "../core/confirm.js";
import { diagnosticList } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { itemCounts, itemText } from "../core/items.js";
import { goTo, goToFile } from "../core/navigation.js";
import { PUBLISHED, actions, awaiting, badge, button, card, hint, linkButton, maskHint, note, userText } from "../core/parts.js";
import { markKey } from "./mark-key.js";
import { heldNote, limitBoxes, markNotes, overruledMarks, pinnedFollowUps } from "./marking.js";
import { awaitingDraft } from "./parts.js";
import { downloadButton, preview, whyNotPublish } from "./publishing.js";
import { draftEntries, draftFile, draftSize, drop, dropAll, dropFile, dropMark, putFile, wholeDraft } from "./store.js";
import { say } from "./words.js";

const FIRST_MARKS = 50;
/** Stands for the list of marks, which is made anew for each draw. */
const MARK_LIST = {};

export function draw() {
  const waiting = awaitingDraft();
  if (waiting) return [waiting];
  if (draftSize() === 0) {
    const ways = actions(button(say("toReview"), () => goTo("review")), button(say("toEdit"), () => goTo("edit")));
    return [card("draft-empty", say("emptyTitle"), hint(say("emptyText")), ways)];
  }
  const query = preview();
  const result = query.fresh;
  const { files, marks } = wholeDraft();
  const items = draftEntries().flatMap(itemRow);
  const trial = result?.trial;
  return [
    ...(result?.conflicts ?? []).map(conflict),
    el(
      "div.column",
      { "data-key": "outcome" },
      card("checks", say("checks"), whyNotPublish(), ...(result ? checks(result) : [awaiting(query, say("trying"))])),
      trial && card("trial-result", say("trialTitle"), ...(trial.questions > 0 ? trialResult(trial) : [hint(say("nothingToTry"))])),
    ),
    el(
      "div.column",
      { "data-key": "contents" },
      marks.length > 0 &&
        card(
          "marks",
          itemCounts({ marks: marks.length }),
          maskHint(marks.map(({ cells }) => cells.query)),
          el("ul.lines", {}, ...firstOf(MARK_LIST, marks, FIRST_MARKS, markRow)),
        ),
      items.length > 0 && card("draft-items", say("otherItems"), el("ul.lines.items", {}, ...items)),
      files.length > 0 &&
        card("draft-files", itemCounts({ files: files.length }), ...files.map((file) => fileEntry(file, result))),
      actions(isEditor() && downloadButton(button), button(say("discard"), discard)),
    ),
  ];
}

/** @param {Preview} result */
function checks(result) {
  const { ok, tests, conflicts, diagnostics } = result;
  const verdict = ok ? note("good", say("loads")) : note("bad", say("hasErrors"));
  return [
    conflicts.length > 0 ? note("bad", say("hasConflicts")) : verdict,
    tests && el("p.tests", {}, testResult(tests)),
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
function itemRow([key, { route, subject, removed }]) {
  const item = route ?? subject ?? removed;
  if (!item) return [];
  const tag = removed && el("span.tag.removed", {}, say("willBeRemoved"));
  return el("li", { "data-key": key }, itemText(item), tag, linkButton(say(removed ? "keep" : "takeOut"), () => drop(key)));
}

/** @param {DraftMark} mark */
function markRow({ cells, expected }) {
  return el(
    "li",
    { "data-key": markKey(cells) },
    userText(cells.query),
    badge(expected),
    ...limitBoxes({ cells, expected }),
    linkButton(say("unmark"), () => dropMark(cells)),
  );
}

/** @param {DraftFile} file @param {Preview | null} result */
function fileEntry({ name, base, text }, result) {
  const change = text === null ? "removed" : base === null ? "added" : "edited";
  const shown = result?.files.find((file) => file.name === name);
  return el(
    "div.changed-file",
    { "data-key": name },
    el(
      "h3",
      {},
      fileTitle({ name, change }),
      text !== null && linkButton(say("openFile"), () => goToFile(PUBLISHED + name, null)),
      linkButton(say("revertFile"), () => revert(name)),
    ),
    shown && diff(shown),
  );
}

/** @param {Conflict} theirs */
function conflict(theirs) {
  const { name, hash } = theirs;
  const keepMine = () => {
    const text = draftFile(name)?.text ?? null;
    if (text === null && hash === null) dropFile(name);
    else putFile({ name, base: hash, text });
  };
  return el(
    "section.card.conflict",
    { "data-key": name },
    el("h2", {}, say(hash === null ? "deletedMeanwhile" : "changedMeanwhile", name)),
    hint(say("conflictText")),
    diff(theirs),
    actions(button(say("keepMine"), keepMine), button(say("takeTheirs"), () => dropFile(name))),
  );
}

/** @param {string} name */
async function revert(name) {
  if (await confirmed(say("revertQuestion", name), say("revertFile"))) dropFile(name);
}

async function discard() {
  const shown = draftEntries();
  if (await confirmed(say("discardQuestion"), say("discard"))) dropAll(shown);
}
