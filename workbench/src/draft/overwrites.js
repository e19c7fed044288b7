// Colleagues' published work that the draft changes or removes.

/** @import { ItemChange, Mark, MarkEffect, Preview } from "../core/replies.js" */
import { firstOf } from "../core/changes.js";
import { confirmed } from "../core/confirm.js";
import { el } from "../core/dom.js";
import { goTo } from "../core/navigation.js";
import { actions, button, linkButton, note } from "../core/parts.js";
import { itemSentence } from "../core/sentences.js";
import { server } from "../core/server.js";
import { say } from "./words.js";

/** @typedef {Pick<Preview, "overwrites" | "overwritten">} Overwrites The list may have only the first of them. */

const FIRST_OVERWRITES = 5;

/** Those of the last publishing that its preview didn't have. @type {Overwrites | null} */
let unforeseen = null;

/** @param {ItemChange} change */
const authorOf = ({ before }) => /** @type {{markedBy?: string | null} | null} */ (before)?.markedBy;

/** @param {Overwrites} result */
export function whoseWork({ overwrites }) {
  const names = new Set(overwrites.flatMap((change) => authorOf(change) ?? []));
  return names.size > 0 ? [...names].join(say("separator")) : say("aColleague");
}

/** A mark that gives way to one with other limits comes as a removal. @param {ItemChange} change @param {MarkEffect[]} drafted */
function withReplacement(change, drafted) {
  if (change.kind !== "mark" || change.after) return change;
  const before = /** @type {Mark} */ (change.before);
  const mark = drafted.find(({ question, expected }) => question === before.cells.query && expected !== before.expected);
  return mark ? { ...change, after: { ...before, expected: mark.expected } } : change;
}

/** @param {Overwrites & Partial<Pick<Preview, "marks">>} result */
function sentences(result) {
  const row = (/** @type {ItemChange} */ change) => el("li", {}, ...itemSentence(server.session?.user, withReplacement(change, result.marks ?? [])));
  return el("ul.overwrites.tall", {}, ...firstOf(result.overwrites, result.overwrites, FIRST_OVERWRITES, row));
}

/** @param {Preview} result */
export function overwritesNote(result) {
  return result.overwritten > 0 && note("warn", el("p.whose", {}, say("overwritesNote", whoseWork(result), result.overwritten)), sentences(result));
}

/** @param {Overwrites} result */
export const confirmOverwrites = (result) => confirmed(say("overwritesQuestion", whoseWork(result), result.overwritten), say("publishAnyway"));

/** A colleague may publish between the preview and the publishing. @param {Overwrites} foreseen @param {Overwrites} outcome */
export function noteUnforeseen(foreseen, outcome) {
  const identity = (/** @type {ItemChange} */ { kind, key, before }) => JSON.stringify([kind, key, before]);
  const known = new Set(foreseen.overwrites.map(identity));
  const overwrites = outcome.overwrites.filter((change) => !known.has(identity(change)));
  const overwritten = Math.max(overwrites.length, outcome.overwritten - foreseen.overwritten);
  if (overwritten > 0) unforeseen = { overwrites, overwritten };
}

/** It stands in the dock, since the draft has gone. */
export function unforeseenBar() {
  if (!unforeseen) return null;
  return el(
    "div.bar",
    { id: "unforeseen", role: "alert" },
    el("div", {}, el("strong", {}, say("unforeseen", whoseWork(unforeseen), unforeseen.overwritten)), sentences(unforeseen)),
    actions(linkButton(say("toHistory"), () => goTo("history")), button(say("dismiss"), () => (unforeseen = null))),
  );
}
