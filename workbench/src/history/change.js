// One change, as the history and the banner of held changes show it: who made it, and what it did.

/** @import { ChangeDetail, ItemChange, Summary } from "../core/replies.js" */
/** @import { RuleItem } from "../core/types.js" */
import * as api from "../core/api.js";
import { diff, fileTitle, trialResult } from "../core/changes.js";
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { itemCounts, itemText } from "../core/items.js";
import { actions, awaiting, clock, hint, linkButton } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { actionButtons } from "./actions.js";
import { say } from "./words.js";

const FIRST_FILES = 6;

/** The unfolded entries. They are read only on request, since a held change is tried afresh each time. */
const unfolded = /** @type {Map<string, Query<ChangeDetail>>} */ (new Map());

/** @param {Summary} change @param {"tab" | "banner"} where */
export function changeEntry(change, where) {
  const { id, revision, state, time, reason } = change;
  const key = `${where} ${id}`;
  const query = unfolded.get(key);
  const toggle = () => unfolded.delete(key) || unfolded.set(key, new Query());
  const standing = standingOf(change);
  return el(
    "li",
    { "data-key": id, "data-standing": standing },
    el(
      "div.heading",
      {},
      el(
        "p.who",
        {},
        el(`span.tag.${standing}`, {}, say(standing)),
        el("span.number", {}, `#${id}`),
        el("time", { datetime: time }, clock(time)),
        el("strong", {}, who(change)),
        state === "live" && el("code.quiet", {}, revision),
      ),
      actions(linkButton(say(query ? "hideDiff" : "showDiff"), toggle, { "aria-expanded": Boolean(query) }), ...actionButtons(change)),
    ),
    reason && (state === "held" || state === "refused") && el("p.reason", {}, ...withCode(reason)),
    state === "held" && !server.status?.mayApprove && whoApproves(id),
    query ? details(change, query) : summary(change),
  );
}

/** @param {Summary} change */
function standingOf({ state, standing, isReverted }) {
  if (state !== "live") return state;
  if (isReverted) return "reverted";
  return standing === "current" ? standing : "earlier";
}

/** @param {Summary} change */
function who({ origin, author, target, state, action, by }) {
  const made = say(`from ${origin}`, author ?? say("someone"), String(target));
  const settled = state === "dropped" ? "droppedBy" : action === "approved" ? "approvedBy" : null;
  return settled ? made + say(settled, by ?? say("someone")) : made;
}

/** @param {number} id */
function whoApproves(id) {
  return el("p", {}, say("approveAsEditor"), el("code", {}, `intentgate approve ${id}`));
}

/** @param {Summary} change */
function summary({ files, marks, routes, subjects }) {
  const counts = itemCounts({ marks, routes, subjects });
  const more = files.length - FIRST_FILES;
  return el(
    "p.file-names",
    {},
    counts && el("span.counts", {}, counts),
    ...files.slice(0, FIRST_FILES).map(fileTitle),
    more > 0 && say("moreFiles", more),
  );
}

/** @param {Summary} change @param {Query<ChangeDetail>} query */
function details({ id, state, marks, routes, subjects }, query) {
  const { value } = query.need([state, rulesState()], () => api.change(id));
  if (!value) return awaiting(query);
  const { items, files, trial } = value;
  const more = marks + routes + subjects - items.length;
  return el(
    "div.diffs",
    {},
    items.length > 0 && el("ul.lines.items", {}, ...items.map(itemChange)),
    more > 0 && hint(say("moreItems", more)),
    ...files.map((file) => el("div.changed-file", {}, el("h3", {}, fileTitle(file)), diff(file))),
    ...(trial?.questions ? trialResult(trial) : []),
  );
}

/** @param {unknown} value @returns {value is RuleItem} */
const isItem = (value) => value instanceof Object && ("cells" in value || "words" in value || "name" in value);

/** @param {ItemChange} item */
function itemChange({ kind, before, after }) {
  if (kind !== "mark" && kind !== "route" && kind !== "subject") return null;
  const change = !before ? "added" : !after ? "removed" : "edited";
  return el(
    "li",
    {},
    el("div", {}, isItem(before) && el("p", {}, el("del", {}, itemText(before))), isItem(after) && el("p", {}, itemText(after))),
    el(`span.tag.${change}`, {}, say(`${change}Item`, say(kind))),
  );
}
