// One change, as the history and the banner of held changes show it: who made it, and what it did.

/** @import { ChangeDetail, HistoryEntry, ItemChange, Mark, Summary } from "../core/replies.js" */
/** @import { RuleItem } from "../core/types.js" */
import * as api from "../core/api.js";
import { diff, fileTitle, trialResult } from "../core/changes.js";
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { itemText, llmTag } from "../core/items.js";
import { actions, awaiting, hint, linkButton } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { clock } from "../core/time.js";
import { actionButtons } from "./actions.js";
import { itemCount, sentence } from "./sentence.js";
import { say } from "./words.js";

/** The unfolded entries. They are read only on request, since a held change is tried afresh each time. */
const unfolded = /** @type {Map<string, Query<ChangeDetail>>} */ (new Map());

/** @param {Summary | HistoryEntry} change @param {"tab" | "banner"} where */
export function changeEntry(change, where) {
  const { id, state, time, reason } = change;
  const key = `${where} ${id}`;
  const query = unfolded.get(key);
  const toggle = () => unfolded.delete(key) || unfolded.set(key, new Query());
  const standing = standingOf(change);
  const when = [el(`span.tag.${standing}`, {}, say(standing)), el("span.number", {}, `#${id}`), el("time", { datetime: time }, clock(time))];
  return el(
    "li",
    { "data-key": id, "data-standing": standing },
    el(
      "div.heading",
      {},
      el("div", {}, el("p.when", {}, ...when), el("p.sentence", {}, ...sentence(change))),
      actions(linkButton(say(query ? "hideDiff" : "showDiff"), toggle, { "aria-expanded": Boolean(query) }), ...actionButtons(change)),
    ),
    reason && (state === "held" || state === "refused") && el("p.reason", {}, ...withCode(reason)),
    state === "held" && !server.status?.mayApprove && whoApproves(id),
    query && details(change, query),
  );
}

/** @param {Summary} change */
function standingOf({ state, standing, isReverted }) {
  if (state !== "live") return state;
  if (isReverted) return "reverted";
  return standing === "current" ? standing : "earlier";
}

/** @param {number} id */
function whoApproves(id) {
  return el("p", {}, say("approveAsEditor"), el("code", {}, `intentgate approve ${id}`));
}

/** @param {Summary | HistoryEntry} change @param {Query<ChangeDetail>} query */
function details(change, query) {
  const { id, state, revision } = change;
  const { value } = query.need([state, rulesState()], () => api.change(id));
  if (!value) return awaiting(query);
  const { items, files, trial } = value;
  const more = itemCount(change) - items.length;
  return el(
    "div.diffs",
    {},
    items.length > 0 && el("ul.lines.items", {}, ...items.map(itemChange)),
    more > 0 && hint(say("moreItems", more)),
    ...files.map((file) => el("div.changed-file", {}, el("h3", {}, fileTitle(file)), diff(file))),
    ...(trial?.questions ? trialResult(trial) : []),
    state === "live" && hint(say("revision"), " ", el("code", {}, revision)),
  );
}

/** @param {unknown} value @returns {value is RuleItem | {term: string}} */
const isItem = (value) => value instanceof Object && ["cells", "words", "name", "term"].some((field) => field in value);

/** @param {ItemChange} item */
function itemChange({ kind, before, after }) {
  if (kind !== "mark" && kind !== "route" && kind !== "subject" && kind !== "term") return null;
  const change = !before ? "added" : !after ? "removed" : "edited";
  return el(
    "li",
    {},
    el("div", {}, isItem(before) && el("p", {}, el("del", {}, itemText(before))), isItem(after) && el("p", {}, itemText(after))),
    kind === "mark" && /** @type {Mark} */ (after ?? before).byLlm && llmTag(),
    el(`span.tag.${change}`, {}, say(`${change}Item`, say(kind))),
  );
}
